"""Which model was trained last."""

import json
from pathlib import Path

from pere.core.errors import ModelError
from pere.store.files import write_atomically
from pere.store.folders import home_folder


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
