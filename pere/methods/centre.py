"""Ranking by Chebyshev centres, for PERE and for the baselines that have no predictor of their own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import torch
from torch import Tensor

from pere.core.answers import DISLIKE, LIKE
from pere.core.settings import Auto, BoxShare, Positive, Share
from pere.methods.base import Method, State, Tensors
from pere.methods.training_users import TrainingUsers
from pere.region.cuts import Balls, Cuts
from pere.region.region import Region
from pere.region.solver import solve_again
from pere.region.tolerant import solve_exact, solve_relaxed


@dataclass
class CentreMethod(Method):
    """Recommends the items nearest the mean of the rounds' centres, weighted by the questions behind each."""

    ranker: Literal["own", "chebyshev"] = "own"  # the same, unless the method has a predictor of its own
    box: BoxShare | Auto = "auto"  # the side of the searched box, as a share of the cube's
    skips: bool | Auto = "auto"  # whether skips cut like dislikes; auto: only where nobody can dislike
    tolerance: Share = 0  # the share of pairs that the centre may violate (Theorem 2)
    tolerant_solver: Literal["relaxed", "exact"] = "relaxed"
    exact_seconds: Positive = 2  # the exact solver's time limit for each centre

    after_fit = frozenset({"box", "skips"})

    @cached_property
    def region(self) -> Region:
        return Region(self.space, float(self.box))

    def choices(self, training: TrainingUsers) -> dict[str, Sequence[Any]]:
        return {"box": (1, 0.5, 0.25, 0.12, 0.06, 0.03), "skips": (not training.can_dislike,)}

    def sides(self, state: State) -> tuple[Tensor, Tensor]:
        """Which answers [B, T] stand on the liked side of a cut, and which on the disliked side."""
        liked = state.answers == LIKE
        return liked, ~liked if self.skips else state.answers == DISLIKE

    def prior(self, users: int) -> Tensors:
        balls = Balls.whole_box(users, self.space.positions.shape[1], self.device)
        none_yet = torch.zeros_like(balls.radius)
        return self._belief(balls) | {"estimate": balls.centre, "weight": none_yet, "pairs": none_yet.long()}

    def update(self, state: State) -> Tensors:
        old = state.belief
        liked, disliked = self.sides(state)
        pairs = liked.sum(1) * disliked.sum(1)
        has_new_pair = (pairs > old["pairs"])[:, None]
        previous = Balls(*(old[name] / self.region.half_width for name in ("centre", "radius", "bound")))
        new = self._belief(
            self.region.refine(state.items, liked & has_new_pair, disliked, previous, self._solve)
        )
        weight = old["weight"] + state.items.shape[1]
        estimate = old["estimate"].lerp(new["centre"], (state.items.shape[1] / weight)[:, None])
        return new | {"estimate": estimate, "weight": weight, "pairs": pairs}

    def scores(self, state: State) -> Tensor:
        return self.space.closeness(self.points(state))

    def points(self, state: State) -> Tensor:
        """[B, d] the points whose nearest items are recommended."""
        return state.belief["estimate"]

    def _solve(self, cuts: Cuts, previous: Balls) -> Balls:
        if self.tolerance == 0:
            return solve_again(cuts, previous)
        if self.tolerant_solver == "relaxed":
            return solve_relaxed(cuts, self.tolerance)
        return solve_exact(cuts, self.tolerance, self.exact_seconds)

    def _belief(self, balls: Balls) -> Tensors:
        unit = self.region.half_width
        return {"centre": balls.centre * unit, "radius": balls.radius * unit, "bound": balls.bound * unit}
