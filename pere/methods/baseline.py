"""What the baselines share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from pere.core.answers import DISLIKE, LIKE
from pere.core.settings import Auto, Positive
from pere.methods.base import State, Tensors, from_list
from pere.methods.centre import CentreMethod
from pere.methods.training_users import TrainingUsers


@dataclass
class ListMethod(CentreMethod):
    """Asks every user the `questions` that `fit` returned."""

    def choose(self, state: State, count: int) -> Tensor:
        return from_list(self.learned["questions"], state, count)

    def most_popular(self) -> Tensor:
        return torch.arange(self.budget, device=self.device)


@dataclass
class PredictingMethod(ListMethod):
    """Ranks with its own predictor, unless `ranker` is chebyshev."""

    @abstractmethod
    def own_choices(self, training: TrainingUsers) -> dict[str, Sequence[Any]]:
        """As `choices`. Those in `after_fit` must matter only to `predict`."""

    @abstractmethod
    def predict(self, state: State) -> Tensor:
        """[B, N] scores."""

    def choices(self, training: TrainingUsers) -> dict[str, Sequence[Any]]:
        own = self.own_choices(training)
        if self.ranker == "own":
            return own
        return {name: values for name, values in own.items() if name not in self.after_fit} | super().choices(
            training
        )

    def prior(self, users: int) -> Tensors:
        return {} if self.ranker == "own" else super().prior(users)

    def update(self, state: State) -> Tensors:
        return {} if self.ranker == "own" else super().update(state)

    def scores(self, state: State) -> Tensor:
        return self.predict(state) if self.ranker == "own" else super().scores(state)

    def padded_answers(self, state: State) -> Tensor:
        """[B, budget] the answers to the list, with skips for the questions still to come."""
        return torch.nn.functional.pad(state.answers, (0, self.budget - state.answers.shape[1]))


@dataclass
class BoostingMethod(PredictingMethod):
    """For predictors of the chance of a like that take an item's own skip as evidence against it.

    Where likes are hidden, every candidate is one that the user would skip, asked or not. The boost restores
    the asked ones' standing.
    """

    skip_boost: Positive | Auto = "auto"

    after_fit = PredictingMethod.after_fit | {"skip_boost"}

    def own_choices(self, training: TrainingUsers) -> dict[str, Sequence[Any]]:
        return {"skip_boost": (1, 1.5, 2, 3) if training.hidden_share else (1,)}

    def boosted(self, chances: Tensor, state: State, used: Tensor | int = 1) -> Tensor:
        """`chances` [B, N] with asked items boosted where the predictor `used` [B, T] their answers."""
        factor = 1 + (float(self.skip_boost) - 1) * used
        return chances.scatter_(1, state.items, chances.gather(1, state.items) * factor)


def indicators(answers: Tensor) -> Tensor:
    """[B, 2 T] float32: 1 for each like, then 1 for each dislike."""
    return torch.cat([answers == LIKE, answers == DISLIKE], 1).float()


def dense(matrix: csr_array, device: torch.device) -> Tensor:
    return torch.as_tensor(np.ascontiguousarray(matrix.toarray()), device=device)
