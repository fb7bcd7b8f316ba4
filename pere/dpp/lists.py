"""From one or several rankings to one varied list."""

from dataclasses import dataclass

from torch import Tensor

from pere.core.settings import Probability, Settings, Whole
from pere.dpp.blends import Blend, BlendName, shares
from pere.dpp.kernels import conditioned, quality, standing
from pere.dpp.sampling import Dice

POOL = 300  # a list is chosen among the members' best items, about this many in all


@dataclass
class Mixing(Settings):
    blend: BlendName = "eigenmixture"
    diversity: Probability = 0.1
    sample: bool = False  # whether the list is drawn at random, and not the likeliest
    seed: Whole = 0


def varied_list(
    features: Tensor,
    scores: Tensor,
    weights: Tensor,
    candidates: Tensor,
    shown: Tensor,
    k: int,
    mixing: Mixing,
) -> Tensor:
    """[k] of the `candidates`, for members with `scores` [M, N], and unlike the items already `shown`.

    Items come in order of their best standing with any member.
    """
    weights = shares(weights, len(scores))
    standings, weights = standing(scores[weights > 0][:, candidates]), weights[weights > 0]
    each = min(len(candidates), max(POOL // len(weights), 2 * k))
    pool = standings.topk(each).indices.unique()
    standings, pool = standings[:, pool], candidates[pool]
    blend = Blend(
        mixing.blend,
        conditioned(features[pool], features[shown]),
        quality(standings, mixing.diversity),
        weights,
    )
    dice = Dice(mixing.seed, pool.new_zeros(1))
    chosen = blend.sample(k, dice)[0] if mixing.sample else blend.best(k, dice)
    return pool[chosen[standings[:, chosen].amax(0).argsort(descending=True, stable=True)]]
