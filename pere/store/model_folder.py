"""A model on disk: JSON and safetensors, and no pickle.

Each part's file name holds its checksum, and model.json lists the parts. Replacing that one file therefore
replaces the whole model at once.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError
from scipy.sparse import csr_array

from pere.core.errors import ModelError
from pere.data.interactions import Item
from pere.embeddings.cube import Cube
from pere.model import Audience, LiveFit, Model, digest, item_rows
from pere.store.files import checksum, staging

FORMAT = 1
MANIFEST = "model.json"
_PART_NAME = re.compile(r"(items|vectors|methods|user-ids|users)-([0-9a-f]{16})\.(json|safetensors)")


def save_model(folder: Path, model: Model, audience: Audience | None = None) -> None:
    """Write the model, replacing one that is there. Users' ids and histories go in only with `audience`."""
    check_destination(folder)
    folder = folder.resolve()
    cube = model.cube
    parts = {
        "items.json": json.dumps(item_rows(model.items)).encode(),
        "vectors.safetensors": _pack(
            counts=model.counts,
            vectors=model.vectors,
            items=cube.items,
            origin=cube.origin,
            matrix=cube.matrix,
            trending=model.trending,
        ),
        "methods.safetensors": _pack(
            **{
                f"{name}.{key}": array
                for name, fit in model.live.items()
                for key, array in fit.learned.items()
            }
        ),
    }
    if audience is not None:
        histories = audience.histories
        parts["user-ids.json"] = json.dumps(audience.user_ids).encode()
        parts["users.safetensors"] = _pack(
            groups=audience.groups,
            points=audience.points,
            starts=histories.indptr,
            items=histories.indices,
            answers=histories.data,
            times=audience.times,
        )
    names = {
        part: part.replace(".", f"-{hashlib.sha256(content).hexdigest()[:16]}.")
        for part, content in parts.items()
    }
    manifest = {
        "format": FORMAT,
        "id": model.id,
        "recipe": model.recipe,
        "kappa": model.kappa,
        "live": {name: fit.settings for name, fit in model.live.items()},
        "notes": model.notes,
        "parts": names,
    }
    manifest["checksum"] = digest(manifest)
    with staging(folder) as staged:
        for part, content in parts.items():
            (staged / names[part]).write_bytes(content)
        (staged / MANIFEST).write_text(json.dumps(manifest, indent=2))
        if not folder.exists():
            staged.rename(folder)
            return
        for name in [*names.values(), MANIFEST]:
            (staged / name).replace(folder / name)
    for path in folder.iterdir():
        if _PART_NAME.fullmatch(path.name) and path.name not in names.values():
            path.unlink()


def check_destination(folder: Path) -> None:
    """A model goes into a new or empty folder or over another model, never among other files."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise ModelError(f"Cannot save a model as {folder}: that is a file. Name a folder.")
    names = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
    if names and not any(_PART_NAME.fullmatch(name) for name in names):
        raise ModelError(f"Will not save a model in {folder}: it holds other files. Name a new folder.")


def load_model(folder: Path) -> Model:
    with _reading(folder) as manifest:
        items = json.loads(_checked_part(folder, manifest, "items.json").read_bytes())
        arrays = safetensors.numpy.load_file(_checked_part(folder, manifest, "vectors.safetensors"))
        learned = safetensors.numpy.load_file(_checked_part(folder, manifest, "methods.safetensors"))
        live = {name: LiveFit(settings, {}) for name, settings in manifest["live"].items()}
        for key, array in learned.items():
            name, _, table = key.partition(".")
            live[name].learned[table] = array
        model = Model(
            manifest["recipe"],
            [Item(item_id, title, tuple(genres), image) for item_id, title, genres, image in items],
            arrays["counts"],
            arrays["vectors"],
            Cube(arrays["items"], arrays["origin"], arrays["matrix"]),
            manifest["kappa"],
            arrays.get("trending"),
            live,
            tuple(manifest["notes"]),
        )
        vars(model)["id"] = manifest["id"]  # the checksums vouch for it, so it need not be worked out again
        return model


def load_audience(folder: Path, model: Model) -> Audience:
    with _reading(folder) as manifest:
        if manifest["id"] != model.id:
            raise ModelError(f"The model in {folder} has been replaced since it was loaded. Load it again.")
        if "users.safetensors" not in manifest["parts"]:
            raise ModelError(
                f"The model in {folder} was saved without its users, so it has no known or test users. "
                "Train it with holdout above 0 to evaluate it, or with keep_users=true."
            )
        user_ids = json.loads(_checked_part(folder, manifest, "user-ids.json").read_bytes())
        arrays = safetensors.numpy.load_file(_checked_part(folder, manifest, "users.safetensors"))
        shape = (len(user_ids), len(model.items))
        histories = csr_array((arrays["answers"], arrays["items"], arrays["starts"]), shape=shape)
        return Audience(user_ids, arrays["groups"], histories, arrays["points"], arrays.get("times"))


@contextmanager
def _reading(folder: Path) -> Iterator[dict[str, Any]]:
    if not (folder / MANIFEST).is_file():
        raise ModelError(f"There is no model in {folder}: {MANIFEST} is missing. Train one with pere.train.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise ModelError(
                f"The model in {folder} has format {manifest['format']}, and this version of pere reads up "
                f"to {FORMAT}. Upgrade pere."
            )
        if manifest.pop("checksum") != digest(manifest):
            raise ValueError(f"{MANIFEST} has been changed")
        yield manifest
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        cause = f"{MANIFEST} is not valid" if isinstance(error, json.JSONDecodeError | LookupError) else error
        raise ModelError(
            f"The model in {folder} is damaged: {cause}. Restore it or train it again."
        ) from error


def _checked_part(folder: Path, manifest: dict[str, Any], part: str) -> Path:
    name = manifest["parts"][part]
    match = _PART_NAME.fullmatch(name)
    if not match or not (folder / name).is_file():
        raise ValueError(f"{name} is missing")
    if not checksum(folder / name).startswith(match[2]):
        raise ValueError(f"{name} does not match its checksum")
    return folder / name


def _pack(**arrays: np.ndarray | None) -> bytes:
    present = {
        name: np.require(array, requirements="C") for name, array in arrays.items() if array is not None
    }
    return safetensors.numpy.save(present)
