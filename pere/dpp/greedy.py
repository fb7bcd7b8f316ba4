"""The most probable set of a DPP whose kernel is L = V V' + diag(w), without building L."""

import torch
from torch import Tensor

_LEAST_GAIN = 1 + 1e-9


def greedy(features: Tensor, diagonal: Tensor, count: int, given: Tensor | None = None) -> Tensor:
    """`given`, then the items that each raise det L_S most, `count` in all. Incremental Cholesky."""
    residual = features.square().sum(1) + diagonal
    factor = features.new_zeros(count, len(features))
    chosen = torch.zeros(count, dtype=torch.long, device=features.device)
    for step in range(count):
        item = given[step] if given is not None and step < len(given) else residual.argmax()
        # The entry that lacks w belongs to the item itself, which is never looked at again.
        column = features @ features[item] - factor[:step, item] @ factor[:step]
        factor[step] = column / residual[item].clamp_min(1e-12).sqrt()
        residual -= factor[step].square()
        residual[item] = -torch.inf
        chosen[step] = item
    return chosen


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
