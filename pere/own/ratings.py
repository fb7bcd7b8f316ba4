"""From a team's table of ratings or events to interactions, with an account of what was understood."""

from dataclasses import replace
from typing import Any

import numpy as np

from pere.core.answers import LIKE, SKIP
from pere.core.errors import DataError
from pere.data.interactions import Interactions, Item, Ratings
from pere.own.columns import Wanted
from pere.own.delimited import MOVIELENS
from pere.own.feedback import Reading, looks_like_feedback, read_events, read_ratings
from pere.own.files import open_table, reading
from pere.own.items import describe, read_items
from pere.own.settings import OwnData
from pere.own.table import Column, Table
from pere.own.times import read_times

LONGEST_ID = 500
_DAMAGED_IDS = {
    r"^\d([.,]\d+)?[eE]\+\d+$": "has lost digits by being taken for a number. Export the ids as text",
    "\n": "runs over several lines. A quotation mark is not closed",
    f"^.{{{LONGEST_ID + 1}}}": f"is longer than {LONGEST_ID} characters",
}


def load(source: Any, items: Any, settings: OwnData) -> Interactions:
    """`source` and `items` are paths or data frames, and `items` may be None."""
    with reading(source):
        data = _RatingsTable(source, settings, describes_items=items is None).interactions()
    if items is None:
        return data
    with reading(items):
        described, notes = read_items(items, settings, {item.id for item in data.items})
    titled = [described.get(item.id, item) for item in data.items]
    return replace(data, items=titled, notes=(*data.notes, *notes))


class _RatingsTable:
    def __init__(self, source: Any, settings: OwnData, describes_items: bool) -> None:
        self._settings = settings
        roles = settings.rating_columns() | (settings.description_columns() if describes_items else {})
        wanted = Wanted(roles, ("user", "item"))
        self._table = open_table(source, wanted.is_header, settings.encoding, settings.sheet)
        self._names = _column_names(self._table, settings)
        self._places = wanted.places(self._names)
        if settings.feedback == "rows":
            self._places = {
                role: place for role, place in self._places.items() if role not in ("rating", "event")
            }
        if self._places["user"] == self._places["item"]:
            raise DataError("dataset.user_column and dataset.item_column name the same column")
        self._check_no_feedback_is_overlooked()
        time = [self._places["time"]] if "time" in self._places else []
        cells = self._table.read(self._places.values(), varied=time)
        self._time_cells = cells[time[0]] if time else None
        self._columns = {
            role: Column.of(cells[place]) for role, place in self._places.items() if role != "time"
        }
        self._kept = np.ones(len(self._columns["user"].codes), bool)
        self._dropped: list[str] = []

    def interactions(self) -> Interactions:
        users, items = self._columns["user"], self._columns["item"]
        no_user, no_item = users.equals("", "\\N"), items.equals("", "\\N")
        self._drop(no_user & no_item, "blank")
        self._drop(users.equals(self._name("user")) & items.equals(self._name("item")), "the header again")
        self._drop(no_user, "without a user")
        self._drop(no_item, "without an item")
        self._check_ids()
        feedback = self._feedback()
        self._drop(feedback.missing & (feedback.answers == SKIP), "without a rating or event")
        self._drop(feedback.answers == SKIP, "neither a like nor a dislike")
        kept = self._kept
        if not (feedback.answers[kept] == LIKE).any():
            raise DataError(
                f"no row is a like ({'; '.join([feedback.rule, *self._dropped])}). "
                "Check dataset.like_from and dataset.events"
            )
        times = None
        if self._time_cells is not None:
            times = read_times(self._time_cells, kept, self._name("time"), self._settings.time_format)
            self._time_cells = None
        ratings = Ratings(
            users.encoded(kept), items.encoded(kept), feedback.answers[kept], self._items(), times
        )
        data = Interactions.from_ratings(ratings, like_from=LIKE)
        if repeats := kept.sum() - data.answers.nnz:
            rule = "last" if data.times is None else "latest"
            self._dropped.append(
                f"Dropped {_rows(repeats)}: a user and item again, of which the {rule} counts"
            )
        return replace(data, notes=self._notes(feedback, data))

    def _feedback(self) -> Reading:
        settings, kept = self._settings, self._kept
        events = {str(value): answer for value, answer in (settings.events or {}).items()}
        rated = Reading(np.zeros(len(kept), np.int8), np.ones(len(kept), bool), "")
        if "rating" in self._columns:
            like_from = None if settings.like_from == "auto" else settings.like_from
            column, name = self._columns["rating"], self._name("rating")
            single = {} if "event" in self._columns else events
            rated = read_ratings(column, kept, name, settings.feedback, like_from, single)
            if "event" not in self._columns:
                return rated
        elif "event" not in self._columns:
            return Reading(np.full(len(kept), LIKE, np.int8), ~rated.missing, "every row is a like")
        # Beside events, a rating decides its row. A count, such as an order's quantity, adds nothing.
        decided = ~rated.missing & (not rated.rule.startswith("counts"))
        logged = read_events(self._columns["event"], kept & ~decided, self._name("event"), events)
        rule = "; ".join(filter(None, [rated.rule if decided.any() else "", logged.rule]))
        return Reading(np.where(decided, rated.answers, logged.answers), logged.missing & ~decided, rule)

    def _items(self) -> dict[str, Item]:
        """An export may repeat each item's title beside its ratings."""
        if not self._columns.keys() & {"title", "genres", "image"}:
            return {}
        items = self._columns["item"]
        last = np.full(len(items.values), -1)
        rows = np.flatnonzero(self._kept)
        np.maximum.at(last, items.codes[rows], rows)
        return describe(items, self._columns, last[last >= 0], "")

    def _drop(self, rows: np.ndarray, reason: str) -> None:
        if len(dropped := np.flatnonzero(rows & self._kept)):
            first = ", ".join(map(str, dropped[:5] + self._table.first_row)) + ", ..." * (len(dropped) > 5)
            self._dropped.append(f"Dropped {_rows(len(dropped))}: {reason} (row {first})")
            self._kept &= ~rows

    def _check_ids(self) -> None:
        for role in ("user", "item"):
            for pattern, cause in _DAMAGED_IDS.items():
                if len(rows := np.flatnonzero(self._columns[role].matches(pattern) & self._kept)):
                    (text,) = self._columns[role].at(rows[:1])
                    raise DataError(
                        f"the {role} {text[:40]!r} in row {rows[0] + self._table.first_row} {cause}"
                    )

    def _check_no_feedback_is_overlooked(self) -> None:
        """Taking every row for a like would be silently wrong if some column says otherwise."""
        settings = self._settings
        if self._places.keys() & {"rating", "event"} or settings.feedback == "rows" or settings.rating_column:
            return
        if settings.like_from != "auto" or settings.events or settings.feedback != "auto":
            raise DataError(
                f"none of the columns {self._names} is recognisable as a rating or an event. "
                "Name one with dataset.rating_column=NAME or dataset.event_column=NAME"
            )
        for place in self._unused():
            if looks_like_feedback([row[place] for row in self._table.head if place < len(row)]):
                raise DataError(
                    f"the column {self._names[place]!r} may hold ratings or events. If so, set "
                    "dataset.rating_column=NAME. If every row is a like, set dataset.feedback=rows"
                )

    def _notes(self, feedback: Reading, data: Interactions) -> tuple[str, ...]:
        unused = ", ".join(filter(None, (self._names[place] for place in self._unused())))
        used = ", ".join(f"{role} = {self._name(role)}" for role in self._places)
        likes = int((data.answers.data == LIKE).sum())
        return (
            f"Read {len(self._kept):,} rows of {self._table.layout}",
            f"Columns: {used}" + (f"; not used: {unused}" if unused else ""),
            f"Feedback: {feedback.rule}",
            *self._dropped,
            f"Kept {likes:,} likes and {data.answers.nnz - likes:,} dislikes, "
            f"by {len(data.user_ids):,} users of {len(data.items):,} items",
        )

    def _unused(self) -> list[int]:
        return [place for place in range(len(self._names)) if place not in self._places.values()]

    def _name(self, role: str) -> str:
        return self._names[self._places[role]]


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (int(count) != 1)}"


def _column_names(table: Table, settings: OwnData) -> list[str]:
    width = max(max((place + 1 for place, cell in enumerate(row) if cell), default=0) for row in table.head)
    if settings.columns:
        if not width <= len(settings.columns) <= max(map(len, table.head)):
            raise DataError(f"it has {width} columns, but dataset.columns lists {len(settings.columns)}")
        return settings.columns
    if table.names is not None:
        return table.names
    if table.separator == MOVIELENS and width in (3, 4):
        return ["user", "item", "rating", "time"][:width]
    raise DataError(
        f"no header names a user and an item column; the first row is {str(table.head[0])[:120]}. Without a "
        "header, user and item could be either way round: list the columns in order, as in "
        "dataset.columns=[user,item,rating,time]. If that row is the header, set dataset.user_column=NAME "
        "and dataset.item_column=NAME"
    )
