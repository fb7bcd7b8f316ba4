"""The most probable set of a DPP whose kernel is L = V V' + diag(w), without building L."""

from collections.abc import Callable

import torch
from torch import Tensor

_LEAST_GAIN = 1 + 1e-9
VACANT = -1


def greedy(features: Tensor, diagonal: Tensor, count: int, given: Tensor | None = None) -> Tensor:
    """`given`, then the items that each raise det L_S most, `count` in all."""
    sets = torch.full((1, count), VACANT, device=features.device)
    if given is not None:
        sets[0, : len(given)] = given[:count]
    return complete(features, diagonal, sets)[0]


def complete(
    features: Tensor, diagonal: Tensor, sets: Tensor, draws: Callable[[int], Tensor] | None = None
) -> Tensor:
    """`sets` [S, k] with the vacant places at their ends filled, by incremental Cholesky.

    Each place gets the item that raises det L_S most. With `draws`, which gives uniform numbers [S] for a
    place, an item is drawn in proportion to that gain instead. `diagonal` must be above 0.
    """
    sets, rows = sets.clone(), torch.arange(len(sets), device=sets.device)
    residual = (features.square().sum(1) + diagonal).repeat(len(sets), 1)
    floor = diagonal.repeat(len(sets), 1)  # no gain is below it but by rounding; 0 for a member of the set
    factor = features.new_zeros(len(sets), sets.shape[1], len(features))
    for step in range(sets.shape[1]):
        if draws is None:
            picks = residual.argmax(1)
        else:
            cumulative = residual.cumsum(1)
            picks = torch.searchsorted(cumulative, draws(step)[:, None] * cumulative[:, -1:])[:, 0]
        sets[:, step] = items = torch.where(sets[:, step] == VACANT, picks, sets[:, step])
        # The entry that lacks w belongs to the item itself, which is never looked at again.
        column = features[items] @ features.T - (factor[rows, :step, items][:, None] @ factor[:, :step])[:, 0]
        factor[:, step] = column / residual[rows, items, None].sqrt()
        residual -= factor[:, step].square()
        residual[rows, items] = floor[rows, items] = 0
        residual = torch.maximum(residual, floor)
    return sets


def improve_by_swaps(features: Tensor, diagonal: Tensor, chosen: Tensor) -> Tensor:
    """Make the best single swap until none raises det L_S. `diagonal` must be above 0.

    With G = L_S^-1, z = G L_Sj and g = L_jj - L_jS z, swapping member a for j multiplies the determinant
    by G_aa g + z_a^2.
    """
    chosen = chosen.clone()
    own = features.square().sum(1) + diagonal
    while 0 < len(chosen) < len(features):
        cross = features[chosen] @ features.T
        inverse = torch.linalg.inv(cross[:, chosen] + diagonal[chosen].diag())
        z = inverse @ cross
        gains = inverse.diagonal()[:, None] * (own - (cross * z).sum(0)) + z.square()
        gains[:, chosen] = 0
        member, item = divmod(int(gains.argmax()), len(features))
        if not gains[member, item] > _LEAST_GAIN:
            break
        chosen[member] = item
    return chosen
