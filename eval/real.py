"""Held-out users who answer from their own ratings."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from pere.core.answers import DISLIKE, LIKE
from pere.core.batching import only
from pere.eval.protocol import HidingProtocol, Panel, People, World


@dataclass
class Real(HidingProtocol):
    dislikes: bool = True  # if false, a low rating is answered with a skip

    name = "real"

    def likes(self, world: World, people: People) -> csr_array:
        return only(people.histories, LIKE)

    def opinions(self, world: World, people: People, likes: csr_array, seed: int) -> csr_array:
        return people.histories

    def arrange(self, keys: np.ndarray, likes: csr_array, opinions: csr_array, seed: int) -> Panel:
        panel = self._hiding(keys, opinions, opinions, seed)
        return panel if self.dislikes else replace(panel, answers=only(panel.answers, LIKE).astype(np.int8))

    def can_dislike(self, people: People) -> bool:
        return self.dislikes and bool((people.histories.data == DISLIKE).any())
