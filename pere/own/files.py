"""Opening a file or a data frame as a table."""

import csv
import json
import os
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from pere.core.errors import DataError
from pere.own.delimited import DelimitedTable
from pere.own.table import HEAD_ROWS, ROWS_ABOVE_HEADER, ArrowTable, IsHeader, Table, cell_text, from_frame
from pere.own.text_files import find_encoding, open_text

LARGEST_FILE = 20 * 10**9
_JSON_ROWS_AT_ONCE = 100_000


@contextmanager
def reading(source: Any) -> Iterator[None]:
    """Turns whatever goes wrong inside into one message that names the file."""
    name = source if isinstance(source, str | os.PathLike) else "the table"
    try:
        yield
    except UnicodeError as error:
        cause = f"it is not all in one encoding ({error}). Save it as UTF-8, or set dataset.encoding"
        raise DataError(f"Cannot read {name}: {cause}.") from error
    except (
        DataError,
        csv.Error,
        OSError,
        EOFError,
        ValueError,
        zlib.error,
        pa.ArrowException,
        CalamineError,
    ) as error:
        cause = str(getattr(error, "strerror", None) or error).strip().rstrip(".")
        raise DataError(f"Cannot read {name}: {cause}.") from error


def open_table(
    source: Any, is_header: IsHeader, encoding: str | None = None, sheet: str | None = None
) -> Table:
    """A file's ending tells its format. Any that is not known is taken for delimited text."""
    table = (
        _open_file(Path(source), is_header, encoding, sheet)
        if isinstance(source, str | os.PathLike)
        else from_frame(source)
    )
    if not table.head:
        raise DataError("it has no rows")
    return table


def _open_file(path: Path, is_header: IsHeader, encoding: str | None, sheet: str | None) -> Table:
    if path.stat().st_size > LARGEST_FILE:
        raise DataError(f"it is larger than {LARGEST_FILE // 10**9} GB")
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    if ending in (".pkl", ".pickle", ".pt", ".npy", ".npz", ".zip"):
        raise DataError(f"{ending} files are not read. Save the table as CSV or Parquet")
    if ending in (".parquet", ".pq"):
        file = pyarrow.parquet.ParquetFile(path)
        head = pa.Table.from_batches(islice(file.iter_batches(HEAD_ROWS), 1), file.schema_arrow)
        return ArrowTable("Parquet", head, file.read)
    if ending in (".xlsx", ".xlsm", ".xls", ".ods"):
        return _Sheet(path, is_header, sheet)
    if ending in (".jsonl", ".ndjson", ".json"):
        return _JsonLines(path, encoding or find_encoding(path))
    return DelimitedTable(path, encoding or find_encoding(path), is_header)


class _Sheet(Table):
    def __init__(self, path: Path, is_header: IsHeader, chosen: str | None) -> None:
        book = CalamineWorkbook.from_path(path)
        if chosen is not None and chosen not in book.sheet_names:
            raise DataError(f"it has no sheet {chosen!r}, only {', '.join(book.sheet_names)}")
        sheets = {
            name: [
                [cell_text(cell).strip() for cell in row]
                for row in book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
            ]
            for name in ([chosen] if chosen else book.sheet_names)
        }
        headers = {
            name: number
            for name, rows in sheets.items()
            for number in islice(
                (number for number, row in enumerate(rows[:ROWS_ABOVE_HEADER]) if is_header(row)), 1
            )
        }
        if len(headers) > 1:
            raise DataError(f"the sheets {' and '.join(headers)} could each be meant. Set dataset.sheet=NAME")
        name = next(iter(headers or sheets))
        header = headers.get(name, -1)
        self.layout, self.first_row = f"the sheet {name!r}", header + 2
        self.names = sheets[name][header] if header >= 0 else None
        self._rows = sheets[name][header + 1 :]
        self.head = [row for row in self._rows[:HEAD_ROWS] if any(row)]

    def read(self, places: Collection[int], varied: Collection[int] = ()) -> dict[int, pa.ChunkedArray]:
        return {place: pa.chunked_array([[row[place] for row in self._rows]]) for place in places}


class _JsonLines(Table):
    """Numbers are kept as they were written, so that an id of 20 digits survives."""

    layout = "JSON"

    def __init__(self, path: Path, encoding: str) -> None:
        self._path, self._encoding = path, encoding
        head = list(islice(filter(None, self._records()), HEAD_ROWS))
        self.names = self._names = list(dict.fromkeys(key for record in head for key in record))
        self.head = [[cell_text(record.get(name)) for name in self._names] for record in head]

    def read(self, places: Collection[int], varied: Collection[int] = ()) -> dict[int, pa.ChunkedArray]:
        parts: dict[int, list[pa.Array]] = {place: [] for place in places}
        records = self._records()
        while batch := list(islice(records, _JSON_ROWS_AT_ONCE)):
            for place, arrays in parts.items():
                cells = (record.get(self._names[place], "") for record in batch)
                arrays.append(pa.array([cell if type(cell) is str else cell_text(cell) for cell in cells]))
        return {place: pa.chunked_array(arrays) for place, arrays in parts.items()}

    def _records(self) -> Iterator[dict[str, Any]]:
        decode = json.JSONDecoder(parse_int=str, parse_float=str).decode
        with open_text(self._path, self._encoding) as file:
            for number, line in enumerate(file, 1):
                is_list = line.lstrip().startswith("[")
                try:
                    found = decode(line + file.read()) if is_list else [decode(line.strip() or "{}")]
                except (ValueError, RecursionError) as error:
                    raise DataError(f"line {number} is not valid JSON ({error})") from error
                for record in found:
                    if not isinstance(record, dict):
                        raise DataError(f"line {number} is not an object with named fields")
                    yield record
