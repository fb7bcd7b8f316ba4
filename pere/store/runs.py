"""An evaluation on disk. summary.json is written last, so a folder that has it is complete."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from pere.core.errors import DataError
from pere.store.files import is_staging, staging

if TYPE_CHECKING:
    from pere.eval.results import Results

FORMAT = 1
SUMMARY = "summary.json"


def save_run(folder: Path, summary: dict[str, Any], results: "Results", config: str) -> None:
    with staging(folder / "run") as staged:
        results.users.astype({"user": str}).to_parquet(staged / "users.parquet", index=False)
        results.rounds.to_parquet(staged / "rounds.parquet", index=False)
        results.transcripts.to_parquet(staged / "transcripts.parquet", index=False)
        (staged / "config.yaml").write_text(config, "utf-8")
        (staged / SUMMARY).write_text(json.dumps({"format": FORMAT, **summary}, indent=2, allow_nan=False))
        (folder / SUMMARY).unlink(missing_ok=True)
        for path in sorted(staged.iterdir(), key=lambda path: path.name == SUMMARY):
            path.replace(folder / path.name)


def is_run(folder: Path) -> bool:
    """Other programs write a summary.json too."""
    return (folder / "rounds.parquet").exists() and not is_staging(folder)


def check_run_destination(folder: Path) -> None:
    """A run replaces an earlier run, but no other file that has one of its names."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    if folder.is_file():
        raise DataError(f"{folder} is a file. Name a folder with out=DIR.")
    if not is_run(folder):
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


def read_table(folder: Path, name: str) -> pd.DataFrame:
    """`users`, `rounds` or `transcripts`."""
    try:
        return pd.read_parquet(folder / f"{name}.parquet").astype({"user": str})
    except (OSError, ValueError, KeyError) as error:
        raise DataError(
            f"{folder / name}.parquet is missing or damaged. Delete the run and repeat it."
        ) from error
