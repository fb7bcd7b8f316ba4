"""From a batch of answers to the centres of their regions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from pere.core.batching import pieces
from pere.core.experience import Space
from pere.region.cuts import Balls, Cuts

_NEAR_IDENTICAL = 1e-3  # of the items' root-mean-square spread


@dataclass(frozen=True)
class Region:
    space: Space
    box: float  # the side of the box that is searched, as a share of the cube's

    @property
    def half_width(self) -> float:
        return self.box / 2

    @cached_property
    def least_gap(self) -> float:
        spread = self.space.positions.var(0, correction=0).sum().sqrt().item()
        return max(_NEAR_IDENTICAL * spread, 1e-12)

    def groups(self, items: Tensor, liked: Tensor, disliked: Tensor) -> Iterator[tuple[Tensor, Cuts]]:
        """Users with a pair, in groups of like size that need little padding. Arguments are [B, T]."""
        pairs = liked.sum(1) * disliked.sum(1)
        order = pairs.argsort(stable=True)[int((pairs == 0).sum()) :]
        width = self.space.positions.shape[1] ** 2 + items.shape[1] ** 2 // 4
        for piece in pieces(len(order), width, items.device):
            users = order[piece]
            likes, is_like = gather_marked(items[users], liked[users])
            dislikes, is_dislike = gather_marked(items[users], disliked[users])
            both = torch.cat([likes, dislikes], 1)
            paired = is_like[:, :, None] & is_dislike[:, None]
            positions, norms = self.space.positions[both], self.space.norms[both]
            yield users, Cuts.between(positions, norms, paired, self.half_width, self.least_gap)

    def refine(
        self,
        items: Tensor,
        liked: Tensor,
        disliked: Tensor,
        previous: Balls,
        solver: Callable[[Cuts, Balls], Balls],
    ) -> Balls:
        """`previous` with the balls of users who have a pair solved afresh."""
        balls = Balls(previous.centre.clone(), previous.radius.clone(), previous.bound.clone())
        for users, cuts in self.groups(items, liked, disliked):
            balls[users] = solver(cuts, previous[users])
        return balls


def gather_marked(items: Tensor, marked: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's marked items moved to the front, and which places hold one."""
    order = marked.argsort(dim=1, descending=True, stable=True)[:, : int(marked.sum(1).max())]
    return items.gather(1, order), marked.gather(1, order)
