"""Exact draws from DPPs, for a batch of sets."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from pere.core.batching import pieces
from pere.core.randomness import uniform
from pere.dpp.greedy import VACANT
from pere.dpp.spectra import RANK_TOLERANCE, Spectra, cumulative_shares


@dataclass(frozen=True)
class Dice:
    """The randomness of a batch of sets. A set's depends only on the seed and its own number."""

    seed: int
    sets: Tensor  # [S]

    def __getitem__(self, sets: Tensor | slice) -> "Dice":
        return replace(self, sets=self.sets[sets])

    def roll(self, purpose: str, count: int, first: int = 0) -> Tensor:
        """[S, count] uniform numbers."""
        keys = torch.arange(first, first + count, device=self.sets.device)
        return uniform(self.seed, purpose, self.sets[:, None], keys)


def sample_dpp(spectra: Spectra, dice: Dice) -> Tensor:
    """[S, r] sets of any size from one kernel, by det L_S, each followed by vacant places."""
    (values,) = spectra.values
    kept = dice.roll("eigenvectors", len(values)) < values / (1 + values)
    rows = torch.where(kept, torch.arange(len(values), device=values.device), VACANT)
    return project(spectra, rows.sort(descending=True).values, dice, orthonormal=True)


def sample_sized(spectra: Spectra, sizes: Tensor, count: int, dice: Dice) -> Tensor:
    """[S, count] sets from `sizes` [M, S] eigenvectors of each kernel. From one kernel, that is its k-DPP.

    A set has vacant places at its end where its eigenvectors span fewer than `count` dimensions.
    """
    draws = dice.roll("eigenvectors", len(sizes) * count).unflatten(1, (-1, count)).transpose(0, 1)
    one_kernel_each = bool(((sizes > 0).sum(0) <= 1).all())
    return project(spectra, spectra.draw(sizes, draws), dice, orthonormal=one_kernel_each)


def project(spectra: Spectra, rows: Tensor, dice: Dice, orthonormal: bool) -> Tensor:
    """[S, k] items, drawn in proportion to det(F_S)^2, where F stacks each set's eigenvectors `rows`."""
    count, size = rows.shape[1], spectra.vectors.shape[1]
    step_cells = 4 * count * count
    return torch.cat(
        [
            (_project_orthonormal if orthonormal else _project_any)(spectra, rows[piece], dice[piece])
            for piece in pieces(len(rows), step_cells + (0 if orthonormal else size // 4), rows.device)
        ]
    )


def _project_orthonormal(spectra: Spectra, rows: Tensor, dice: Dice) -> Tensor:
    """An item's marginal is the mean of its squares, so a proposal costs nothing that grows with N."""
    present = rows != VACANT
    ranks = present.sum(1)

    def propose(sets: Tensor, draws: Tensor) -> Tensor:
        spot = draws * ranks[sets, None]
        return _look_up(spectra.cumulative, rows[sets].gather(1, spot.long()), spot.frac(), spectra)

    return _accept_in_turn(spectra, rows, present.double().diag_embed(), ranks, propose, dice)


def _project_any(spectra: Spectra, rows: Tensor, dice: Dice) -> Tensor:
    """Eigenvectors of different kernels overlap, so each set's are whitened and their marginals summed."""
    whiteners, marginals, ranks = [], [], []
    for piece in pieces(len(rows), rows.shape[1] * spectra.vectors.shape[1], rows.device, 1 / 4):
        stacked = stack(spectra, rows[piece])
        values, axes = torch.linalg.eigh(stacked @ stacked.mT)
        real = values > RANK_TOLERANCE
        whiteners.append(axes.mT * (real * values.clamp_min(RANK_TOLERANCE).rsqrt())[..., None])
        marginals.append((whiteners[-1] @ stacked).square_().sum(1))
        ranks.append(real.sum(1))
    cumulative = cumulative_shares(torch.cat(marginals))

    def propose(sets: Tensor, draws: Tensor) -> Tensor:
        return _look_up(cumulative, sets[:, None], draws, spectra)

    return _accept_in_turn(spectra, rows, torch.cat(whiteners), torch.cat(ranks), propose, dice)


def stack(spectra: Spectra, rows: Tensor) -> Tensor:
    """[S, k, N] each set's eigenvectors, with zeros for a vacant place."""
    stacked = torch.nn.functional.embedding(rows.clamp_min(0), spectra.vectors)
    return stacked * (rows != VACANT)[..., None] if (rows == VACANT).any() else stacked


def _accept_in_turn(
    spectra: Spectra,
    rows: Tensor,
    whiteners: Tensor,
    ranks: Tensor,
    propose: Callable[[Tensor, Tensor], Tensor],
    dice: Dice,
) -> Tensor:
    """The chain rule by rejection, in about k log k proposals a set.

    Items are proposed by their marginals, and accepted by the share of their whitened feature that the items
    drawn so far do not span.
    """
    chosen = torch.full_like(rows, VACANT)
    spanned = torch.zeros_like(whiteners)  # [S, k, k] an orthonormal row for each item drawn
    starts, flat, most = (
        rows.clamp_min(0) * spectra.vectors.shape[1],
        spectra.vectors.flatten(),
        int(ranks.max()),
    )
    for step in range(most):
        waiting, tried = (ranks > step).nonzero()[:, 0], 0
        while len(waiting):
            tries = math.ceil(2 * most / (most - step)) * (2 if tried else 1)
            draws = dice[waiting].roll("items", 2 * tries, (step << 32) + 2 * tried)
            items = propose(waiting, draws[:, ::2])
            features = flat.take(starts[waiting, None] + items[..., None]) @ whiteners[waiting].mT
            basis = spanned[waiting, :step]
            novel = features - features @ basis.mT @ basis
            lengths = novel.square().sum(2)
            accepted, first = (lengths > draws[:, 1::2] * features.square().sum(2)).max(1)
            done = accepted.nonzero()[:, 0]
            first = first[done]
            chosen[waiting[done], step] = items[done, first]
            spanned[waiting[done], step] = novel[done, first] * lengths[done, first, None].rsqrt()
            waiting, tried = waiting[~accepted], tried + tries
    return chosen


def _look_up(cumulative: Tensor, rows: Tensor, draws: Tensor, spectra: Spectra) -> Tensor:
    size = spectra.vectors.shape[1]
    return (torch.searchsorted(cumulative, rows + draws) - rows * size).clamp_(0, size - 1)
