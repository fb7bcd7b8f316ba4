"""Mehrotra's predictor-corrector method for a batch of Chebyshev centres.

The unknowns are z = (x, t, r). The program is: maximise r subject to the cuts, |x_k| <= t, t <= 1 and
t + r <= 1. That keeps the ball inside the box while r >= 0, and the point inside it when r < 0.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from pere.region.cuts import Balls, Batched, Cuts

_MOST_ITERATIONS = 40
_STEP_SHARE = 0.995
_NEGLIGIBLE = 1e-100  # the weight of a padding row, so that padding changes no iterate


@dataclass(frozen=True)
class _Iterates(Batched):
    """The unsolved problems. The R rows of each are its L x D cuts and then the box's 2 d + 2."""

    user: Tensor  # [B] position in the batch that was given
    cuts: Cuts
    share: Tensor  # [B, R] 1 for a real row, negligible for padding
    z: Tensor  # [B, d + 2]
    slack: Tensor  # [B, R]
    dual: Tensor  # [B, R]


def interior_point(cuts: Cuts) -> tuple[Balls, Tensor]:
    """The balls, and the cuts' dual weights [B, L, D]. The caller checks which balls are certified."""
    users, dim = cuts.items.shape[::2]
    box = _box_rows(dim, cuts.items)
    balls, weights = Balls.whole_box(users, dim, box.device), torch.zeros_like(cuts.scale)
    state = _start(cuts, box)
    for iteration in range(1, _MOST_ITERATIONS + 1):
        _step(state, box)
        gap = (state.slack * state.dual).sum(1)
        if iteration < _MOST_ITERATIONS and not (gap < 1e-4).any():
            continue
        centre = state.z[:, :dim].clamp(-1, 1)
        duals = _cut_part(state.cuts, state.dual)
        found = Balls(centre, state.cuts.radius_at(centre), state.cuts.radius_bound(duals, state.dual[:, -1]))
        balls[state.user], weights[state.user] = found, duals
        unsolved = (~found.certified() & gap.isfinite()).nonzero()[:, 0]
        if len(unsolved) == 0:
            break
        if len(unsolved) < len(centre):
            state = state[unsolved]
    return balls, weights


def _box_rows(dim: int, like: Tensor) -> Tensor:
    rows = like.new_zeros(2 * dim + 2, dim + 2)
    rows[:dim, :dim].diagonal().fill_(1)
    rows[dim:-2, :dim].diagonal().fill_(-1)
    rows[:-2, dim] = -1
    rows[-2:, dim] = 1
    rows[-1, -1] = 1
    return rows


def _start(cuts: Cuts, box: Tensor) -> _Iterates:
    """A strictly feasible point on which every row has the same slack x dual."""
    users, dim = cuts.items.shape[::2]
    z = box.new_zeros(users, dim + 2)
    z[:, dim] = 0.7
    z[:, -1] = cuts.limit.amin((1, 2)).clamp_max(0.3) - 1
    limits = torch.cat([cuts.limit.flatten(1), z.new_zeros(users, 2 * dim), z.new_ones(users, 2)], 1)
    share = torch.ones_like(limits)
    _cut_part(cuts, share).masked_fill_(cuts.scale == 0, _NEGLIGIBLE)
    slack = limits - _apply(cuts, share, box, z)
    dual = share / slack
    dual /= _cut_part(cuts, dual).sum((1, 2))[:, None] + dual[:, -1:]
    return _Iterates(torch.arange(users, device=z.device), cuts, share, z, slack, dual)


def _step(state: _Iterates, box: Tensor) -> None:
    cuts, share, slack, dual = state.cuts, state.share, state.slack, state.dual
    factor = _factor(cuts, box, dual / slack)
    products = slack * dual
    gap = products.sum(1, keepdim=True)

    def direction(right_side: Tensor) -> tuple[Tensor, Tensor]:
        """The move of z, and the share of each slack that it uses up."""
        right_side[:, -1] += 1
        half = torch.linalg.solve_triangular(factor, right_side[..., None], upper=False)
        move = torch.linalg.solve_triangular(factor.mT, half, upper=True)[..., 0]
        return move, _apply(cuts, share, box, move).div_(slack)

    _, used = direction(torch.zeros_like(state.z))
    dual_used = 1 - used
    reached = ((1 - _longest(used) * used) * (1 - _longest(dual_used) * dual_used) * products).sum(1, True)
    target = (reached / gap) ** 3 * gap / share.sum(1, keepdim=True)
    correction = (target * share).div_(products).sub_(used * dual_used)

    move, used = direction(-_transposed(cuts, box, correction * dual))
    dual_used = 1 - used - correction
    primal_step, dual_step = _STEP_SHARE * _longest(used), _STEP_SHARE * _longest(dual_used)
    state.z.addcmul_(primal_step, move)
    slack.addcmul_(slack, used.mul_(primal_step), value=-1)
    dual.addcmul_(dual, dual_used.mul_(dual_step), value=-1)


def _longest(used: Tensor) -> Tensor:
    return used.amax(1, keepdim=True).clamp_min_(1).reciprocal_()


def _factor(cuts: Cuts, box: Tensor, weights: Tensor) -> Tensor:
    """The Cholesky factor of A' diag(weights) A.

    The cuts' part is S' Lap S, where S holds the answered items and Lap is the Laplacian of the bipartite
    graph between likes and dislikes.
    """
    likes, dim = cuts.scale.shape[1], cuts.items.shape[2]
    on_cuts, on_box = _cut_part(cuts, weights), weights[:, -len(box) :]
    edges = on_cuts * cuts.scale.square()
    items = torch.nn.functional.pad(cuts.items, (0, 2))
    spread = torch.cat([edges.sum(2), edges.sum(1)], 1)[..., None] * items
    spread[:, :likes] -= edges @ items[:, likes:]
    spread[:, likes:] -= edges.mT @ items[:, :likes]
    normal = items.mT @ spread
    normal.diagonal(0, 1, 2).add_(on_box @ box.square())
    # Only the lower triangle is read, so the rows of t and r are all that is left to fill.
    normal[:, dim, :dim] = on_box[:, dim:-2] - on_box[:, :dim]
    normal[:, -1, :dim] = cuts.combine(on_cuts)
    normal[:, -1, dim] = on_box[:, -1]
    normal[:, -1, -1] += on_cuts.sum((1, 2))
    normal.diagonal(0, 1, 2).mul_(1 + 1e-14)
    return torch.linalg.cholesky_ex(normal).L


def _cut_part(cuts: Cuts, rows: Tensor) -> Tensor:
    """A view [B, L, D] of the cuts' entries in `rows` [B, R]."""
    return rows[:, : cuts.scale[0].numel()].unflatten(1, cuts.scale.shape[1:])


def _apply(cuts: Cuts, share: Tensor, box: Tensor, z: Tensor) -> Tensor:
    on_cuts = cuts.heights(z[:, :-2]).addcmul_(_cut_part(cuts, share), z[:, -1:, None])
    return torch.cat([on_cuts.flatten(1), z @ box.T], 1)


def _transposed(cuts: Cuts, box: Tensor, rows: Tensor) -> Tensor:
    on_cuts = _cut_part(cuts, rows)
    total = rows[:, -len(box) :] @ box
    total[:, :-2] += cuts.combine(on_cuts)
    total[:, -1] += on_cuts.sum((1, 2))
    return total
