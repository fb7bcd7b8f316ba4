"""Held-out users who answer from their own ratings."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from pere.core.answers import DISLIKE, LIKE
from pere.core.batching import only
from pere.core.settings import Share
from pere.eval.protocol import Panel, People, Protocol, World


@dataclass
class Real(Protocol):
    hide: Share = 0.3

    name = "real"

    def likes(self, world: World, people: People) -> csr_array:
        return only(people.histories, LIKE)

    def opinions(self, world: World, people: People, likes: csr_array, seed: int) -> csr_array:
        return people.histories

    def arrange(self, keys: np.ndarray, likes: csr_array, opinions: csr_array, seed: int) -> Panel:
        return self._hiding(keys, opinions, opinions, self.hide, seed)

    def can_dislike(self, people: People) -> bool:
        return bool((people.histories.data == DISLIKE).any())
