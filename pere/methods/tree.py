"""A like / dislike / skip decision tree over the training users (after Golbandi, Koren and Lempel 2011)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from pere.core.answers import DISLIKE
from pere.core.batching import sparse_product, sparse_tensor
from pere.core.settings import Auto, Count, NonNegative
from pere.methods.base import State, Tensors, best_unasked, in_rounds, latest_round
from pere.methods.baseline import BoostingMethod
from pere.methods.training_users import TrainingUsers
from pere.methods.tree_growth import LEAF, grow_tree

_TASTE_RANK = 32  # splits are judged on the users' likes projected to this many dimensions


@dataclass
class Tree(BoostingMethod):
    round_size: Count = 5
    least_users: Count | Auto = "auto"  # a node with fewer is not split
    shrinkage: NonNegative | Auto = "auto"  # how many users the parent's mean counts for

    after_fit = BoostingMethod.after_fit | {"shrinkage"}

    def own_choices(self, training: TrainingUsers) -> dict[str, Sequence[Any]]:
        return super().own_choices(training) | {
            "least_users": (20, 100, 400),
            "shrinkage": (10, 30, 100, 300, 1000),
        }

    def rounds(self) -> list[int]:
        return in_rounds(self.budget, self.round_size)

    def fit(self, training: TrainingUsers) -> Tensors:
        tastes = training.likes @ training.item_factors(_TASTE_RANK).T
        answers = training.deal(0).answers[:, : len(self.pool)]
        tree, order = grow_tree(answers, tastes, self.rounds(), int(self.least_users))
        by_item = csr_array(training.likes[order].T)
        arrays = tree | {"item_starts": by_item.indptr, "likers": by_item.indices}
        return {name: torch.as_tensor(array, device=self.device) for name, array in arrays.items()}

    def prior(self, users: int) -> Tensors:
        return super().prior(users) | {"node": torch.zeros(users, dtype=torch.long, device=self.device)}

    def choose(self, state: State, count: int) -> Tensor:
        """The node's plan for this round. Users at a leaf get the most popular items that are left."""
        planned = self.learned["plans"][state.belief["node"], :count]
        popular = -torch.arange(self.budget, device=self.device).float().repeat(len(planned), 1)
        return torch.where(planned == LEAF, best_unasked(popular, state, count), planned)

    def update(self, state: State) -> Tensors:
        node = state.belief["node"]
        for place in latest_round(state, self.round_size):
            first = self.learned["first_child"][node]
            node = torch.where(first == LEAF, node, first + state.answers[:, place] - DISLIKE)
        return super().update(state) | {"node": node}

    def predict(self, state: State) -> Tensor:
        """A node's mean is (its likes + shrinkage x the parent's mean) / (its users + shrinkage).

        Unrolled, that weighs each training user. A node's users are a range, so weights are a running sum.
        """
        node, position = state.belief["node"].unique(return_inverse=True)
        steps = torch.zeros(
            len(node), self._likes_by_item.shape[1] + 1, dtype=torch.float64, device=self.device
        )
        left = steps.new_ones(len(node), 1)
        node = node[:, None]
        depth = torch.zeros_like(node)
        while left.any() or node.any():
            start, size = self.learned["starts"][node], self.learned["sizes"][node]
            inherited = (node > 0) * (float(self.shrinkage) + 1e-9)
            weight = left / (size + inherited)
            steps.scatter_add_(1, start, weight * (size > 0)).scatter_add_(
                1, start + size, -weight * (size > 0)
            )
            depth += node > 0
            left, node = weight * inherited, self.learned["parents"][node]
        means = sparse_product(self._likes_by_item, steps.cumsum(1)[:, :-1].float().T).T[position]
        return self.boosted(
            means, state, torch.arange(state.items.shape[1], device=self.device) < depth[position]
        )

    @cached_property
    def _likes_by_item(self) -> Tensor:
        starts, likers = (self.learned[name].cpu().numpy() for name in ("item_starts", "likers"))
        shape = (len(self.space), int(self.learned["sizes"][0]))
        return sparse_tensor(
            csr_array((np.ones(len(likers), np.float32), likers, starts), shape), self.device
        )
