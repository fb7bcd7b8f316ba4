"""CSV and its relatives."""

import csv
import gzip
import io
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pandas as pd
import pyarrow as pa

from pere.core.errors import DataError
from pere.own.table import HEAD_ROWS, IsHeader, Table

MOVIELENS = "::"
_SEPARATORS = {"\t": "tabs", MOVIELENS: "::", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_UNIT_SEPARATOR = "\x1f"  # stands in for ::, since the parsers split on one character
_MOST_ROWS_ABOVE_HEADER = 30
_BLOCK = 1 << 20
_CELLS_AT_ONCE = 4_000_000


def open_bytes(path: Path) -> IO[bytes]:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # type: ignore[return-value]


def open_text(path: Path, encoding: str) -> IO[str]:
    return io.TextIOWrapper(open_bytes(path), encoding)


def find_encoding(path: Path) -> str:
    """Judged by the first block that is not plain ASCII, wherever it lies."""
    with open_bytes(path) as file:
        blocks = iter(lambda: file.read(_BLOCK) + file.readline(_BLOCK), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
    sample += b"\0" * (len(sample) % 2)  # a line of UTF-16 may have been cut between its last two bytes
    readings = charset_normalizer.from_bytes(
        sample, cp_isolation=["utf_8", "cp1252", *["utf_16"] * (b"\0" in sample[:-1])], threshold=1
    )
    possible = {name for reading in readings for name in reading.could_be_from_charset}
    if possible & {"utf_8", "utf_16"}:
        return "utf-16" if "utf_16" in possible else "utf-8-sig"
    # No Western word has four accented letters in a row, as text of another code page would seem to.
    if not possible or re.search(rb"[\x80-\xff]{4}", sample):
        raise DataError(
            "it is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding: dataset.encoding=cp1251, say"
        )
    return "cp1252"


class DelimitedTable(Table):
    def __init__(self, path: Path, encoding: str, is_header: IsHeader) -> None:
        self._path, self._encoding = path, encoding
        with open_text(path, encoding) as file:
            lines = file.read(_BLOCK).split("\n")[:HEAD_ROWS]
        parsed = {separator: [_split(line, separator) for line in lines] for separator in _SEPARATORS}
        headers = (
            (separator, number)
            for separator, rows in parsed.items()
            for number, row in enumerate(rows[:_MOST_ROWS_ABOVE_HEADER])
            if len(row) > 1 and is_header(row)
        )
        self.separator, header = next(headers, None) or (
            max(parsed, key=lambda s: _regularity(parsed[s])),
            -1,
        )
        rows = parsed[self.separator]
        self.names = rows[header] if header >= 0 else None
        self.first_row = header + 2
        self.head = [row for row in rows[header + 1 :] if any(row)]
        self._width = len(self.names or max(self.head, key=len, default=[]))
        # Dumps with tabs or :: quote nothing, so there a title may open with a quotation mark of its own.
        own_quotes = any(re.search(r'(^|\t)"[^"\t]*"[^"\t]|(^|\t)"[^"]*$', line) for line in lines)
        self._quoted = self.separator != MOVIELENS and not (self.separator == "\t" and own_quotes)
        self.layout = (
            f"{encoding.removesuffix('-sig').upper()} text separated by {_SEPARATORS[self.separator]}"
        )

    def read(self, places: Collection[int], varied: Collection[int] = ()) -> dict[int, pa.ChunkedArray]:
        parts = defaultdict(list)
        for chunk in self._chunks(places, varied):
            if (overflowing := (chunk.iloc[:, self._width :].to_numpy() != b"").any(axis=1)).any():
                raise self._too_long(chunk.index[overflowing.argmax()] + self.first_row)
            for place in set(places):
                cells = pa.array(chunk[place]).cast(pa.large_string())
                parts[place].append(cells if place in varied else cells.dictionary_encode())
        return {place: pa.chunked_array(parts[place] or [[""]]) for place in places}

    def _chunks(self, places: Collection[int], varied: Collection[int]) -> Iterator[pd.DataFrame]:
        # Two spare columns show a row that is too long. Of a column that is not wanted, one byte is kept.
        columns = range(self._width + 2)
        kinds = {place: object if place in places else "S1" for place in columns if place not in varied}
        with open_text(self._path, self._encoding) as file:
            for _ in range(self.first_row - 1):
                file.readline()
            lines, rows = _Lines(file, self.separator), 0
            try:
                for chunk in pd.read_csv(
                    lines,
                    sep=_UNIT_SEPARATOR if self.separator == MOVIELENS else self.separator,
                    names=columns,
                    index_col=False,
                    dtype=kinds,
                    quoting=csv.QUOTE_MINIMAL if self._quoted else csv.QUOTE_NONE,
                    na_filter=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    chunksize=_CELLS_AT_ONCE // len(columns),
                    low_memory=False,
                ):
                    rows += len(chunk)
                    yield chunk
            except pd.errors.ParserError as error:
                if line := re.search(r"fields in line (\d+)", str(error)):
                    raise self._too_long(int(line[1]) + self.first_row - 1) from error
                if row := re.search(r"inside string starting at row (\d+)", str(error)):
                    number = int(row[1]) + self.first_row
                    raise DataError(f"row {number} opens a quotation mark that is never closed") from error
                raise
        if lines.count > rows:  # right for a review's text, but also what a stray quotation mark does
            self.layout += f", with {lines.count - rows:,} line breaks inside quotation marks"

    def _too_long(self, row: int) -> DataError:
        return DataError(
            f"row {row} has more than {self._width} fields. "
            f"A value that holds {_SEPARATORS[self.separator]} must be in quotation marks"
        )


class _Lines(io.TextIOBase):
    """Whole lines for the parser, counted, and with one character in the place of :: if that separates."""

    def __init__(self, file: IO[str], separator: str) -> None:
        self._file, self._separator, self.count = file, separator, 0

    def read(self, size: Any = -1) -> str:
        text = self._file.read(size) + self._file.readline()
        self.count += text.count("\n") + (text[-1:] not in "\n")
        return text.replace(MOVIELENS, _UNIT_SEPARATOR) if self._separator == MOVIELENS else text


def _split(line: str, separator: str) -> list[str]:
    line = line[: csv.field_size_limit()]
    if separator == MOVIELENS:
        return [cell.strip() for cell in line.split(separator)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _regularity(rows: list[list[str]]) -> int:
    """How many rows share the commonest number of fields above one."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
