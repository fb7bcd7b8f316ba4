"""Writing files so that an interruption leaves the old ones or the new ones, never a mixture."""

import hashlib
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock


@contextmanager
def staging(target: Path) -> Iterator[Path]:
    """An empty hidden folder beside `target`, so that what is written in it can be renamed into place."""
    folder = target.parent / f".{target.name}.{uuid.uuid4().hex[:8]}.partial"
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def is_staging(folder: Path) -> bool:
    """A killed process can leave one behind."""
    return folder.name.startswith(".") and folder.name.endswith(".partial")


def write_atomically(path: Path, content: bytes) -> None:
    with staging(path) as folder:
        (folder / "file").write_bytes(content)
        (folder / "file").replace(path)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def lock(path: Path) -> FileLock:
    """Held while `path` is being made, so that parallel jobs make it once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_name(f".{path.name}.lock"))
