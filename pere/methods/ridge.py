"""Ridge regression from the answers to a fixed list onto all likes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from scipy.sparse import csr_array
from torch import Tensor

from pere.core.batching import sparse_tensor
from pere.core.settings import Auto, Positive
from pere.methods.base import State, Tensors
from pere.methods.baseline import PredictingMethod, dense, indicators
from pere.methods.training_users import TrainingUsers

_DEALS = 8  # training users answer this many times, with other answers hidden each time


@dataclass
class RidgeMethod(PredictingMethod):
    penalty: Positive | Auto = "auto"

    after_fit = PredictingMethod.after_fit | {"penalty"}

    def own_choices(self, training: TrainingUsers) -> dict[str, Sequence[Any]]:
        return {"penalty": (3, 10, 30, 100, 300, 1000, 3000)}

    def regression(self, questions: Tensor, training: TrainingUsers) -> Tensors:
        """X'X and X'Y, where X holds the like and dislike indicators and a constant, and Y the likes."""
        if self.ranker != "own":
            return {"questions": questions}
        gram, mean_inputs = torch.tensor(0.0), torch.tensor(0.0)
        for repeat in range(_DEALS):
            inputs = _with_constant(
                dense(training.deal(repeat).answers[:, questions.cpu().numpy()], self.device)
            )
            gram = gram + (inputs.T @ inputs).double() / _DEALS
            mean_inputs = mean_inputs + inputs / _DEALS
        cross = sparse_tensor(csr_array(training.likes.T), self.device) @ mean_inputs
        hiding = torch.tensor(training.hidden_share > 0)
        return {"questions": questions, "gram": gram, "cross": cross.T, "hiding": hiding}

    @cached_property
    def weights(self) -> Tensor:
        gram = self.learned["gram"].clone()
        gram.diagonal()[:-1] += float(self.penalty)
        inverse = torch.linalg.inv(gram)
        weights = inverse @ self.learned["cross"].double()
        if self.learned["hiding"]:
            # An unasked candidate is also one that the user would skip, so an asked item's own skip must not
            # count against it. Its column is refitted without its own two indicators.
            items = self.learned["questions"]
            own = torch.arange(2 * len(items), device=self.device).view(2, -1).T
            pulls = torch.linalg.solve(inverse[own[:, :, None], own[:, None]], weights[own, items[:, None]])
            weights[:, items] -= (inverse[:, own] * pulls).sum(2)
        return weights.float()

    def predict(self, state: State) -> Tensor:
        return _with_constant(self.padded_answers(state)) @ self.weights


@dataclass
class PopularRidge(RidgeMethod):
    def fit(self, training: TrainingUsers) -> Tensors:
        return self.regression(self.most_popular(), training)


def _with_constant(answers: Tensor) -> Tensor:
    return torch.nn.functional.pad(indicators(answers), (0, 1), value=1)
