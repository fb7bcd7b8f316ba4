"""PERE's score for the next question."""

import torch
from torch import Tensor

from pere.core.batching import pieces
from pere.core.experience import Space, familiarity
from pere.region.cuts import inverse_gaps
from pere.region.region import Region, gather_marked


def question_costs(
    region: Region, askable: Space, centres: Tensor, items: Tensor, liked: Tensor, disliked: Tensor, link: str
) -> Tensor:
    """[B, P], lowest for items that the user probably knows and whose cuts would pass near the centre.

    Users without a pair get minus the chance that they know the item.
    """
    costs = torch.empty(len(centres), len(askable), device=centres.device)
    answered = liked | disliked
    paired = liked.any(1) & disliked.any(1)
    order = (answered.sum(1) * paired).argsort(stable=True)
    distinct = items[answered & paired[:, None]].unique()
    scales = torch.empty(len(distinct), len(askable), device=centres.device)
    for piece in pieces(len(distinct), len(askable), centres.device, 0.25):
        scales[piece] = inverse_gaps(
            region.space.positions[distinct[piece]], askable.positions, region.least_gap
        ).div_(2)

    for piece in pieces(len(order), len(askable), centres.device, 0.25):
        users = order[piece]
        points = centres[users]
        closeness = askable.closeness(points)
        c = askable.distances(points, closeness, askable.diagonal)
        known = familiarity(c, 1, askable.diagonal, link).mul_(askable.popularity)
        costs[users] = -known
        if (has_pair := paired[users]).any():
            users, points, closeness = users[has_pair], points[has_pair], closeness[has_pair]
            # The two spaces' closeness differs by a constant.
            shift = (askable.norms.mean() - region.space.norms.mean()).float()
            sides = []
            for marked in (liked, disliked):
                own, real = gather_marked(items[users], marked[users])
                own_closeness = region.space.closeness_of(points, own) + shift
                rows = torch.searchsorted(distinct, own).clamp_max_(len(distinct) - 1)
                sides.append(
                    (own_closeness, real, _cut_distances(closeness, own_closeness, real, rows, scales))
                )
            (likes, is_like, if_disliked), (dislikes, is_dislike, if_liked) = sides
            seems_liked = closeness >= likes.masked_fill(~is_like, torch.inf).amin(1, True)
            seems_disliked = closeness <= dislikes.masked_fill(~is_dislike, -torch.inf).amax(1, True)
            unsure = torch.minimum(if_liked, if_disliked).mul_(~(seems_liked | seems_disliked))
            distance = unsure.add_(if_liked.mul_(seems_liked)).add_(if_disliked.mul_(seems_disliked))
            costs[users] = distance.mul_(1 - known[has_pair])
    return costs


def _cut_distances(closeness: Tensor, own: Tensor, real: Tensor, rows: Tensor, scales: Tensor) -> Tensor:
    """[B, P] summed distances from the centre to the cuts that each item would make with the user's `own`."""
    total = torch.empty_like(closeness)
    for piece in pieces(len(own), own.shape[1] * closeness.shape[1], closeness.device, 0.5):
        distances = (closeness[piece, None] - own[piece, :, None]).abs_()
        distances *= torch.nn.functional.embedding(rows[piece], scales)
        total[piece] = (real[piece, None].float() @ distances)[:, 0]
    return total
