"""A time column as numbers. Only their order is used, so the unit does not matter."""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from pere.core.errors import DataError
from pere.own.feedback import MISSING_WORDS, number
from pere.own.table import Column, as_text

_ADVICE = "Give its format, as in dataset.time_format=%d/%m/%Y, or set dataset.time_column=none"


def read_times(cells: pa.ChunkedArray, rows: np.ndarray, name: str, time_format: str | None) -> np.ndarray:
    """The times of the marked `rows`. NaN where there is none."""
    if time_format is None:
        for kind in (pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                _cast(
                    cells.slice(0, 100).combine_chunks(), kind
                )  # a failing cast is slow, so it is tried small
                return np.concatenate([_cast(chunk, kind) for chunk in cells.chunks])[rows]
    column = Column.of(cells.filter(rows))
    texts = pd.Series(column.values.to_pandas())
    texts = texts[~texts.str.casefold().isin(MISSING_WORDS)]
    times = np.full(len(column.values), np.nan)
    if len(texts):
        times[texts.index] = _parse(texts, name, time_format)
    return times[column.codes]


def _cast(cells: pa.Array, kind: pa.DataType) -> np.ndarray:
    if not pa.types.is_timestamp(cells.type):
        text = pc.utf8_trim_whitespace(as_text(cells))
        cells = pc.if_else(pc.equal(text, ""), None, text).cast(kind)
    return (
        (cells.cast(pa.int64()) if pa.types.is_timestamp(cells.type) else cells).to_numpy(False).astype(float)
    )


def _parse(texts: pd.Series, name: str, time_format: str | None) -> np.ndarray:
    if time_format is None and not np.isnan(number(texts.iloc[0])):
        readings = [texts.map(number).to_numpy(float)]
    else:
        readings = [_seconds(texts, time_format or "ISO8601")]
    if time_format is None and np.isnan(readings[0]).any():
        with warnings.catch_warnings(action="ignore"):
            formats = {guess_datetime_format(texts.iloc[0], dayfirst) for dayfirst in (False, True)}
        readings += [_seconds(texts, form) for form in formats if form]
    whole = [times for times in readings if not np.isnan(times).any()]
    if not whole:
        unread = texts[np.isnan(min(readings, key=lambda times: np.isnan(times).sum()))]
        raise DataError(f"{unread.iloc[0][:40]!r} in the column {name!r} is not a time. {_ADVICE}")
    if (whole[0].argsort(stable=True) != whole[-1].argsort(stable=True)).any():
        raise DataError(
            f"dates like {texts.iloc[0]!r} in {name!r} may have the day or month first. {_ADVICE}"
        )
    return whole[0]


def _seconds(texts: pd.Series, time_format: str) -> np.ndarray:
    times = pd.to_datetime(texts, format=time_format, utc=True, errors="coerce")
    return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
