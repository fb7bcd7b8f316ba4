"""Three ways to make one set from several DPPs."""

from functools import cached_property
from typing import Literal, get_args

import torch
from torch import Tensor

from pere.core.batching import pieces
from pere.core.errors import SettingError
from pere.dpp.greedy import VACANT, complete, greedy
from pere.dpp.sampling import Dice, sample_sized, stack
from pere.dpp.spectra import Spectra

BlendName = Literal["mixture", "convex", "eigenmixture"]
BLENDS = get_args(BlendName)
_JITTER = 1e-9  # a diagonal of this share of the quality decides once the features have nothing left to say


class Blend:
    """Kernels L_ab = sqrt(q_a q_b) x_a . x_b, from `features` [N, d] and each row of `quality` [M, N].

    Each is scaled to a trace of 1, so that only `weights` [M] says how much it counts.
    """

    def __init__(self, name: str, features: Tensor, quality: Tensor, weights: Tensor) -> None:
        if name not in BLENDS:
            raise SettingError(f"blend must be {' or '.join(BLENDS)}, not {name!r}")
        self._name, self._features = name, features.double()
        self._weights = shares(weights, len(quality))
        quality = quality.double() / quality.amax(1, keepdim=True)
        traces = quality @ self._features.square().sum(1)
        self._quality = quality / torch.where(traces > 0, traces, 1)[:, None]

    def sample(self, count: int, dice: Dice) -> Tensor:
        """[S, count] exact draws. Where rank runs out, the rest are drawn one by one."""
        self._check(count)
        draws = dice.roll("members", count if self._name == "eigenmixture" else 1).expand(-1, count)
        sizes = self._sizes(draws)
        sets = sample_sized(self._spectra, sizes, count, dice)
        is_short = sets[:, -1] == VACANT
        # A mixture's set stays with its member, and any other is completed from the convex kernel.
        members = sizes.argmax(0) if self._name == "mixture" else torch.zeros_like(sizes[0])
        for member in members[is_short].unique():
            short = (is_short & (members == member)).nonzero()[:, 0]
            kernel = self._stacked(sizes[:, short[0]] / count) if self._name == "mixture" else self._convex
            for piece in pieces(len(short), count * len(self._features), sets.device):
                rest = dice[short[piece]].roll("rest", count)
                sets[short[piece]] = complete(*kernel, sets[short[piece]], rest.T.__getitem__)
        return sets

    def best(self, count: int, dice: Dice) -> Tensor:
        """[count] a likeliest set, found greedily. The dice decide only which members have a say."""
        self._check(count)
        if self._name == "convex" or len(self._weights) == 1:
            return greedy(*self._convex, count)
        draw = dice[:1].roll("members", 1)
        if self._name == "mixture":
            member = self._sizes(draw)[:, 0]
            return greedy(*self._stacked(member.double()), count)
        # Evenly spaced draws give each member their share of the places, rounded up or down.
        sizes = self._sizes((draw + torch.arange(count, device=draw.device)) / count)
        joint = Spectra.of(stack(self._spectra, self._spectra.strongest(sizes, count)).mT)
        spanning = joint.vectors[joint.values[0] > 0].T
        given = greedy(spanning, torch.full_like(self._quality[0], 1e-30), spanning.shape[1])
        return given if len(given) == count else greedy(*self._convex, count, given)

    def _sizes(self, draws: Tensor) -> Tensor:
        """[M, S] how many eigenvectors each kernel gives, where each of `draws` [S, k] picks a kernel."""
        if self._name == "convex":
            return torch.full((1, len(draws)), draws.shape[1], device=draws.device)
        bounds = self._weights.cumsum(0)
        members = torch.searchsorted(bounds / bounds[-1], draws.contiguous())
        return torch.nn.functional.one_hot(members, len(bounds)).sum(1).T.contiguous()

    @cached_property
    def _spectra(self) -> Spectra:
        if self._name == "convex":
            return Spectra.of(self._convex[0][None])
        return Spectra.of(self._quality.sqrt()[..., None] * self._features)

    @cached_property
    def _convex(self) -> tuple[Tensor, Tensor]:
        return self._stacked(self._weights)

    def _stacked(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """The features and the jitter of the kernels' weighted sum."""
        weighted = (weights[:, None] * self._quality)[weights > 0].T
        features = (weighted.sqrt()[..., None] * self._features[:, None]).flatten(1)
        return features, (_JITTER * weighted.sum(1)).clamp_min(1e-280)

    def _check(self, count: int) -> None:
        if not 1 <= count <= len(self._features):
            raise SettingError(
                f"k must be from 1 to the {len(self._features):,} items there are, not {count}"
            )


def shares(weights: Tensor, members: int) -> Tensor:
    """`weights` scaled to sum to 1."""
    if members == 0:
        raise SettingError("A group needs at least one member")
    if weights.shape != (members,):
        raise SettingError(f"weights must hold one number for each of the {members} members")
    if not (weights.isfinite().all() and (weights >= 0).all() and (weights > 0).any()):
        raise SettingError(f"weights must be 0 or more, and not all 0, not {weights.tolist()}")
    weights = weights.double() / weights.max()
    return weights / weights.sum()
