"""Certified Chebyshev centres, plain and tolerant."""

import torch
from torch import Tensor

from pere.region import highs
from pere.region.cuts import Balls, Cuts
from pere.region.interior_point import interior_point

_TRIMMING_STEPS = 4


def solve(cuts: Cuts) -> tuple[Balls, Tensor]:
    """The largest balls and the cuts' dual weights [B, L, D]. Every radius is proven by a dual bound."""
    balls, weights = interior_point(cuts)
    for user in (~balls.certified()).nonzero()[:, 0].tolist():
        one = slice(user, user + 1)
        balls[one], weights[one] = highs.simplex(cuts[one])
    if not balls.certified().all():
        raise ArithmeticError("Neither the interior-point method nor HiGHS could certify a Chebyshev centre")
    return balls, weights


def solve_again(cuts: Cuts, previous: Balls) -> Balls:
    """The balls after cuts were added. A ball that no new cut touches stays, and its bound still holds."""
    balls = Balls(previous.centre.clone(), cuts.radius_at(previous.centre), previous.bound.clone())
    touched = (~balls.certified()).nonzero()[:, 0]
    if len(touched):
        balls[touched] = solve(cuts[touched])[0]
    return balls


def solve_trimmed(cuts: Cuts, tolerance: float) -> Balls:
    """A batched stand-in for Theorem 2: in a few steps, give up the cuts that hold the ball back most.

    The result is feasible for the theorem's program, so its radius lies between the plain and the exact one.
    """
    allowed = _allowed(cuts, tolerance)
    balls, weights = solve(cuts)
    for step in range(_TRIMMING_STEPS):
        quota = (allowed + step) // _TRIMMING_STEPS  # over the steps these sum to `allowed`
        order = weights.masked_fill(cuts.scale == 0, -1).flatten(1).argsort(dim=1, descending=True)
        cuts = cuts.without((order.argsort(1) < quota[:, None]).view_as(weights))
        if len(trimmed := quota.nonzero()[:, 0]):
            balls[trimmed], weights[trimmed] = solve(cuts[trimmed])
    return balls


def solve_exact(cuts: Cuts, tolerance: float, seconds: float) -> Balls:
    """Theorem 2's mixed-integer program, one user at a time, each for at most `seconds`."""
    known = solve_trimmed(cuts, tolerance)
    dropped = torch.zeros_like(cuts.scale, dtype=torch.bool)
    for user, allowed in enumerate(_allowed(cuts, tolerance).tolist()):
        if allowed:
            one = slice(user, user + 1)
            dropped[one] = highs.best_to_drop(cuts[one], allowed, known[one], seconds)
    return solve(cuts.without(dropped))[0]


def _allowed(cuts: Cuts, tolerance: float) -> Tensor:
    return ((cuts.scale > 0).sum((1, 2)).double() * tolerance + 1e-9).long()
