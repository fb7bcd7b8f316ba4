"""A trained model, and the users that it was trained and is evaluated on."""

import hashlib
import json
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array

from pere.core.answers import LIKE
from pere.core.batching import only
from pere.core.experience import Space
from pere.data.dataset import label
from pere.data.interactions import Item
from pere.embeddings.cube import Cube
from pere.eval.protocol import People


@dataclass(frozen=True)
class Model:
    """Everything that an interview needs. It holds no user's id or history."""

    recipe: dict[str, Any]  # the settings it was trained with
    items: list[Item]  # most popular first
    counts: np.ndarray  # [N] interactions by training users
    vectors: np.ndarray  # [N, d] item embeddings
    cube: Cube
    kappa: float

    @cached_property
    def id(self) -> str:
        described = [self.recipe, self.kappa, [astuple(item) for item in self.items]]
        return digest(described, self.counts, self.vectors, *astuple(self.cube))

    @property
    def description(self) -> str:
        dataset, embeddings, cube = (self.recipe[part]["name"] for part in ("dataset", "embeddings", "cube"))
        return f"{label(dataset)}, {embeddings}, {cube} cube"

    def space(self, device: torch.device) -> Space:
        items = torch.as_tensor(self.cube.items, device=device)
        return Space(
            positions=items[:, : len(self.cube.origin)].contiguous(),
            norms=items.square().sum(1),
            popularity=torch.as_tensor(self.counts / self.counts.max(), device=device).float(),
            stretch=self.recipe["cube"]["name"] == "ranked",
        )


@dataclass(frozen=True)
class Audience:
    """The private part of a model, which only fitting and evaluation read."""

    user_ids: list[str]
    groups: np.ndarray  # [U] training, validation or test
    histories: csr_array  # [U, N] answer codes
    points: np.ndarray  # [U, d] true vectors in the cube

    @cached_property
    def id(self) -> str:
        histories = self.histories
        return digest(self.user_ids, self.groups, histories.indptr, histories.indices, histories.data)

    def people(self, group: int) -> People:
        """The group's users who like something. The others have neither a true vector nor a target."""
        users = np.flatnonzero((self.groups == group) & (np.diff(only(self.histories, LIKE).indptr) > 0))
        return People(users, self.histories[users], self.points[users])


def digest(described: Any, *arrays: np.ndarray) -> str:
    """A short name for JSON-like data and arrays."""
    hasher = hashlib.sha256(json.dumps(described, sort_keys=True).encode())
    for array in arrays:
        hasher.update(np.ascontiguousarray(array, np.int64 if array.dtype.kind == "i" else None).data)
    return hasher.hexdigest()[:16]
