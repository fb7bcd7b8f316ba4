"""The settings of dataset=file and embeddings=file."""

import codecs
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pere.core.answers import CODES
from pere.core.errors import DataError, SettingError
from pere.core.settings import Auto, Settings, Whole
from pere.data.dataset import Dataset
from pere.data.interactions import Interactions

FILE = "file"


@dataclass
class OwnData(Dataset):
    name: str = FILE
    like_from: float | Auto = "auto"  # type: ignore[assignment]
    path: str | None = None
    items: str | None = None
    feedback: Literal["auto", "ratings", "counts", "rows"] = "auto"
    events: dict[Any, str] | None = None
    columns: list[str] | None = None
    user_column: str | None = None
    item_column: str | None = None
    rating_column: str | None = None
    event_column: str | None = None
    time_column: str | None = None
    id_column: str | None = None
    title_column: str | None = None
    genres_column: str | None = None
    image_column: str | None = None
    time_format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    items_sheet: str | None = None

    def __post_init__(self) -> None:
        Settings.__post_init__(self)
        self.path, self.items = _absolute(self.path), _absolute(self.items)
        if self.events is not None:
            if not isinstance(self.events, dict) or not all(
                str(word) in CODES for word in self.events.values()
            ):
                raise SettingError(
                    f"events must map each value to like, dislike or skip, not {self.events!r}"
                )
            self.events = {str(value): answer for value, answer in self.events.items()}
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise SettingError(f"encoding must be one like utf-8 or cp1251, not {self.encoding!r}") from None

    def rating_columns(self) -> dict[str, str | None]:
        return {role: getattr(self, f"{role}_column") for role in ("user", "item", "rating", "event", "time")}

    def description_columns(self) -> dict[str, str | None]:
        return {role: getattr(self, f"{role}_column") for role in ("title", "genres", "image")}

    def files(self) -> list[Path]:
        return [
            _file(self.path, "dataset.path"),
            *([_file(self.items, "dataset.items")] if self.items else []),
        ]

    def read(self) -> Interactions:
        from pere.own.ratings import load

        return load(self.files()[0], self.items, self)


@dataclass
class OwnEmbeddings(Settings):
    path: str | None = None
    id_column: str | None = None
    seed: Whole = 0  # for the live methods' fits

    def __post_init__(self) -> None:
        super().__post_init__()
        self.path = _absolute(self.path)

    def file(self) -> Path:
        return _file(self.path, "embeddings.path")


def _absolute(path: str | None) -> str | None:
    """A model's settings may be used again from another folder."""
    return str(Path(path).expanduser().absolute()) if path else None


def _file(path: str | None, key: str) -> Path:
    if path is None:
        raise SettingError(f"{key} is missing. Name the file with {key}=FILE")
    if not Path(path).is_file():
        raise DataError(
            f"{key}: {path} {'is a folder, not one file' if Path(path).is_dir() else 'does not exist'}."
        )
    return Path(path)
