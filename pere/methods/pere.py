"""Personalized embedding region elicitation (Nguyen et al. 2024)."""

from dataclasses import dataclass
from typing import Literal

from torch import Tensor

from pere.methods.base import State, Tensors, best_unasked, from_list
from pere.methods.burn_in import BurnInMethod
from pere.methods.training_users import TrainingUsers
from pere.region.questions import question_costs


@dataclass
class Pere(BurnInMethod):
    link: Literal["sigmoid", "tanh"] = "sigmoid"  # in the estimated chance that a user knows an item

    def fit(self, training: TrainingUsers) -> Tensors:
        return {"burn_in": self.opening()}

    def choose(self, state: State, count: int) -> Tensor:
        if state.items.shape[1] == 0:
            return from_list(self.learned["burn_in"], state, count)
        centres = state.belief["centre"]
        costs = question_costs(self.region, self.pool, centres, state.items, *self.sides(state), self.link)
        return best_unasked(costs.neg_(), state, count)
