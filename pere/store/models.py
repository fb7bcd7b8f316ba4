"""The models under $PERE_HOME: each recipe is trained once, and one model is remembered as the last."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import torch

from pere.core.errors import ModelError
from pere.data.split import split_users
from pere.embeddings.base import Report
from pere.model import Audience, Model, digest
from pere.store.cache import TRAINING_CODE, Fit, cached, code_version
from pere.store.files import lock, write_atomically
from pere.store.folders import home_folder
from pere.store.model_folder import load_audience, load_model, save_model
from pere.training import Recipe, assemble, embed

Trained = tuple[Path, Model, Audience]


def open_model(folder: Path) -> Trained:
    model = load_model(folder)
    return folder, model, load_audience(folder, model)


def obtain_model(
    recipe: Recipe, device: torch.device, reporting: Callable[[], AbstractContextManager[Report]]
) -> Trained:
    """The model for this recipe and today's data, trained first if there is no sound one.

    `reporting` is entered only if embeddings are trained. Models that differ only in the cube share them.
    """
    described = recipe.describe()
    sources = [recipe.dataset.fingerprint(), code_version(parts=TRAINING_CODE)]
    names = "-".join(described[part]["name"] for part in ("dataset", "embeddings", "cube"))
    folder = home_folder() / "models" / f"{names}-{digest([described, sources])[:8]}"
    with lock(folder):
        with suppress(ModelError):
            return open_model(folder)
        split = split_users(
            recipe.dataset.load(), recipe.holdout, recipe.split_seed, recipe.dataset.min_item_ratings
        )

        def train() -> Fit:
            with reporting() as report:
                return {}, embed(split, recipe.embeddings, device, report)

        key = digest([described | {"cube": None}, sources])
        _, vectors = cached(home_folder() / "cache" / f"embeddings-{key}", train, device)
        model, audience = assemble(split, recipe, vectors, device)
        save_model(folder, model, audience)
        return folder, model, audience


def remember_last(folder: Path) -> None:
    write_atomically(_pointer(), json.dumps(str(folder.resolve())).encode())


def last_model() -> Path | None:
    if not _pointer().exists():
        return None
    try:
        return Path(json.loads(_pointer().read_bytes()))
    except (ValueError, TypeError) as error:
        raise ModelError(f"{_pointer()} is damaged. Delete it, or name a model with model=DIR.") from error


def _pointer() -> Path:
    return home_folder() / "last-model.json"
