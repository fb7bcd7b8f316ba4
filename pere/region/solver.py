"""Certified Chebyshev centres."""

from pere.region import highs
from pere.region.cuts import Balls, Cuts
from pere.region.interior_point import interior_point


def solve(cuts: Cuts) -> Balls:
    """The largest balls. Every radius is proven by a dual bound, and HiGHS steps in where that fails."""
    balls = interior_point(cuts)
    for user in (~balls.certified()).nonzero()[:, 0].tolist():
        balls[user : user + 1] = highs.simplex(cuts[user : user + 1])
    if not balls.certified().all():
        raise ArithmeticError("Neither the interior-point method nor HiGHS could certify a Chebyshev centre")
    return balls


def solve_again(cuts: Cuts, previous: Balls) -> Balls:
    """The balls after cuts were added. A ball that no new cut touches stays, and its bound still holds."""
    balls = Balls(previous.centre.clone(), cuts.radius_at(previous.centre), previous.bound.clone())
    touched = (~balls.certified()).nonzero()[:, 0]
    if len(touched):
        balls[touched] = solve(cuts[touched])
    return balls
