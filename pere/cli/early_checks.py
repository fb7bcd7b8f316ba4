"""Finding a mistake in the settings before torch is imported, which takes seconds.

The classes that own the settings need torch, so their annotations are read from their source. Whatever
passes here is checked again when the class is built.
"""

import ast
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pere.core import settings
from pere.core.errors import DataError, ModelError

_CLASSES = {
    ("dataset", "file"): "pere.own.settings.OwnData",
    ("dataset", None): "pere.data.dataset.Dataset",
    ("embeddings", "lightgcn"): "pere.embeddings.lightgcn.LightGCN",
    ("embeddings", "bivae"): "pere.embeddings.bivae.BiVAE",
    ("embeddings", "file"): "pere.own.settings.OwnEmbeddings",
    ("cube", None): "pere.embeddings.cube.CubeMap",
    ("groups", None): "pere.groups.experiment.GroupExperiment",
}


def check_early(config: dict[str, Any], model: Path | None = None) -> None:
    """`model` is a folder that is to be read."""
    if model and not model.exists():
        raise ModelError(f"There is no model in {model}. Train one with pere.train.")
    _check("", config, "pere.training.Recipe")
    for group, values in config.items():
        if isinstance(values, dict):
            usual = _CLASSES.get((group, str(values.get("name")))) or _CLASSES.get((group, None))
            _check(f"{group}.", values, str(values.get("_target_", usual)))
            for key in ("path", "items") if values.get("name") == "file" and not model else ():
                if values.get(key) and not (path := Path(values[key]).expanduser()).exists():
                    raise DataError(f"{group}.{key}: {path.absolute()} does not exist.")


def declared(target: str) -> dict[str, Any]:
    """The annotations of one of pere's own classes. One that names anything but a plain rule is left out."""
    module, _, name = target.rpartition(".")
    try:
        body = ast.parse(Path(find_spec(module).origin).read_bytes()).body  # type: ignore[union-attr, arg-type]
        found = next(node for node in body if isinstance(node, ast.ClassDef) and node.name == name)
    except (ImportError, AttributeError, StopIteration):
        return {}
    homes = {
        alias.name: node.module for node in body if isinstance(node, ast.ImportFrom) for alias in node.names
    }
    hints: dict[str, Any] = {}
    for base in map(ast.unparse, reversed(found.bases)):
        if str(home := homes.get(base, module)).startswith("pere."):
            hints |= declared(f"{home}.{base}")
    for field in (node for node in found.body if isinstance(node, ast.AnnAssign)):
        hints.pop(ast.unparse(field.target), None)
        with suppress(NameError):
            hints[ast.unparse(field.target)] = eval(ast.unparse(field.annotation), dict(vars(settings)))
    return hints


def _check(prefix: str, values: dict[str, Any], target: str) -> None:
    for name, hint in declared(target).items() if target.startswith("pere.") else ():
        if name in values:
            settings.checked(prefix + name, values[name], hint)
