"""Personalized embedding region elicitation (Nguyen et al. 2024)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import embedding, normalize, pad

from pere.core.answers import DISLIKE, LIKE
from pere.core.settings import NonNegative
from pere.methods.base import State, Tensors, best_unasked, from_list
from pere.methods.burn_in import BurnInMethod
from pere.methods.training_users import TrainingUsers
from pere.region.questions import question_costs

_FADING_PAIRS = 20  # from this many pairs on, the centres alone decide
_DISLIKE_PUSH = 0.05  # of a like's pull. More ranks worse: people dislike the kinds of item that they try


@dataclass
class Pere(BurnInMethod):
    link: Literal["sigmoid", "tanh"] = "sigmoid"  # in the estimated chance that a user knows an item
    lean: NonNegative = 0.3  # in sides of the cube

    def fit(self, training: TrainingUsers) -> Tensors:
        return {"burn_in": self.opening()}

    def choose(self, state: State, count: int) -> Tensor:
        opening = self.learned["burn_in"]
        if state.items.shape[1] == 0 and state.barred is None:
            return from_list(opening, state, count)
        centres = state.belief["centre"]
        values = -question_costs(self.region, self.pool, centres, state.items, *self.sides(state), self.link)
        if (
            state.items.shape[1] == 0
        ):  # what is left of the burn-in comes first; the other values are at most 1
            values[:, opening] = 1.0 + torch.arange(len(opening), 0, -1, device=self.device)
        return best_unasked(values, state, count)

    def points(self, state: State) -> Tensor:
        """Likes alone, or dislikes alone, cut nothing. So while pairs are few, answers tilt the point."""
        if self.ranker != "own":
            return super().points(state)
        sides = torch.stack([state.answers == LIKE, state.answers == DISLIKE], 1).float()
        pulls = sides @ embedding(state.items, self._directions) / (sides.sum(2, keepdim=True) + 1).sqrt()
        pull = pulls[:, 0] - _DISLIKE_PUSH * pulls[:, 1]
        fading = (1 - state.belief["pairs"] / _FADING_PAIRS).clamp_min(0)
        return super().points(state) + self.lean * fading[:, None] * pull

    def item_vectors(self) -> Tensor:
        return self.space.scoring_vectors()

    def user_vectors(self, state: State) -> Tensor:
        return pad(self.points(state).float(), (0, 1), value=1)

    def influence(self, state: State, items: Tensor) -> Tensor:
        """[L, k] how far each of one user's likes lies in the direction of each of `items`."""
        return self._directions[state.items[state.answers == LIKE]] @ self._directions[items].T

    @cached_property
    def _directions(self) -> Tensor:
        return normalize(self.space.standardised()).float()
