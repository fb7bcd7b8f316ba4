"""An evaluation on disk. summary.json is written last, so a folder that has it is complete."""

import json
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from pere.core.errors import DataError
from pere.store.files import is_staging, staging

if TYPE_CHECKING:
    from pere.eval.results import Results

FORMAT = 1
SUMMARY = "summary.json"


def save_run(folder: Path, summary: dict[str, Any], results: "Results", config: str) -> None:
    tables: dict[str, Iterable[pd.DataFrame]] = {
        "users": [results.users.astype({"user": str})],
        "rounds": results.round_tables(),
        "transcripts": results.transcript_tables(),
    }
    save_tables(folder, summary, tables, config)


def save_tables(
    folder: Path, summary: dict[str, Any], tables: dict[str, Iterable[pd.DataFrame]], config: str
) -> None:
    """Each table comes in parts, which are written one at a time."""
    with staging(folder / "run") as staged:
        for name, frames in tables.items():
            parts = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
            first = next(parts)
            with pyarrow.parquet.ParquetWriter(staged / f"{name}.parquet", first.schema) as writer:
                for part in chain([first], parts):
                    writer.write_table(part)
        (staged / "config.yaml").write_text(config, "utf-8")
        (staged / SUMMARY).write_text(json.dumps({"format": FORMAT, **summary}, indent=2, allow_nan=False))
        (folder / SUMMARY).unlink(missing_ok=True)
        for path in sorted(staged.iterdir(), key=lambda path: path.name == SUMMARY):
            path.replace(folder / path.name)


def is_run(folder: Path, table: str = "rounds") -> bool:
    """Other programs write a summary.json too. A run of the group experiment has the table `groups`."""
    return (folder / f"{table}.parquet").exists() and not is_staging(folder)


def check_run_destination(folder: Path, table: str = "rounds") -> None:
    """A run replaces an earlier run, but no other file that has one of its names."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    if folder.is_file():
        raise DataError(f"{folder} is a file. Name a folder with out=DIR.")
    if not is_run(folder, table):
        for name in ("config.yaml", "users.parquet", "transcripts.parquet", SUMMARY):
            if (folder / name).exists():
                raise DataError(f"Will not overwrite {folder / name}. Name another folder with out=DIR.")


def read_summary(folder: Path) -> dict[str, Any]:
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        newer = summary["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DataError(f"{folder / SUMMARY} is not the summary of a finished evaluation.") from error
    if newer:
        raise DataError(f"{folder / SUMMARY} was written by a newer version of pere. Upgrade pere.")
    return summary


def is_finished(folder: Path, key: str) -> bool:
    """Whether a sweep may skip the job with this `key`."""
    with suppress(DataError):
        if read_summary(folder).get("key") == key:
            (folder / SUMMARY).touch()  # reports take the most recent of a method's versions
            return True
    return False


def read_table(folder: Path, name: str) -> pd.DataFrame:
    """`users`, `rounds`, `transcripts` or `groups`."""
    try:
        table = pd.read_parquet(folder / f"{name}.parquet")
        return table if name == "groups" else table.astype({"user": str})
    except (OSError, ValueError, KeyError) as error:
        raise DataError(
            f"{folder / name}.parquet is missing or damaged. Delete the run and repeat it."
        ) from error
