"""Who liked and disliked what."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from pere.core.answers import DISLIKE, LIKE


@dataclass(frozen=True)
class Item:
    id: str
    title: str
    genres: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ratings:
    """The rows of a data set as they were read, and its items' descriptions by id."""

    users: pa.ChunkedArray
    items: pa.ChunkedArray
    stars: np.ndarray | None  # None for implicit data, in which every row is a like
    descriptions: dict[str, Item]


@dataclass(frozen=True)
class Interactions:
    user_ids: list[str]
    items: list[Item]
    answers: csr_array  # [U, N] int8 answer codes

    @classmethod
    def from_ratings(cls, ratings: Ratings, like_from: float | None) -> "Interactions":
        """Users and items are sorted by id. Of repeated user-item rows, the last counts."""
        user_ids, users = _number(ratings.users)
        item_ids, items = _number(ratings.items)
        codes = np.full(len(users), LIKE, np.int8)
        if ratings.stars is not None and like_from is not None:
            codes[ratings.stars < like_from] = DISLIKE
        _, from_end = np.unique((users.astype(np.int64) * len(item_ids) + items)[::-1], return_index=True)
        last = len(users) - 1 - from_end
        answers = csr_array((codes[last], (users[last], items[last])), shape=(len(user_ids), len(item_ids)))
        described = [ratings.descriptions.get(item_id) or Item(item_id, item_id) for item_id in item_ids]
        return cls(user_ids, described, answers)

    def select_users(self, users: np.ndarray) -> "Interactions":
        return replace(self, user_ids=[self.user_ids[user] for user in users], answers=self.answers[users])

    def select_items(self, items: np.ndarray) -> "Interactions":
        answers = self.answers[:, items].sorted_indices()
        return replace(self, items=[self.items[item] for item in items], answers=answers)

    def without_light_users(self, min_ratings: int) -> "Interactions":
        return self.select_users(np.flatnonzero(np.diff(self.answers.indptr) >= min_ratings))


def _number(ids: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    """The distinct ids, shortest first so that 9 precedes 10, and each row's position among them."""
    distinct = pc.unique(ids)
    order = pc.sort_indices(
        pa.table({"length": pc.utf8_length(distinct), "id": distinct}),
        [("length", "ascending"), ("id", "ascending")],
    )
    distinct = distinct.take(order)
    return distinct.to_pylist(), pc.index_in(ids, distinct).to_numpy()
