"""Kernels that weigh how good items are against how alike."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

MOST_FEATURES = 64
_REFERENCE_RANK = 100
_LEAST_DIVERSITY = 0.01  # keeps qualities inside the range of double precision
_LEAST_LOG_QUALITY = -500


def unit_features(vectors: Tensor) -> Tensor:
    """[N, d] float64 directions, reduced by SVD to at most `MOST_FEATURES` dimensions."""
    vectors = vectors.double()
    if vectors.shape[1] > MOST_FEATURES:
        vectors = vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -MOST_FEATURES:]
    return normalize(vectors)


def standing(scores: Tensor) -> Tensor:
    """[M, N] scores on a scale that all methods and users share: 0 for the best, -1 for the hundredth."""
    best = scores.topk(min(_REFERENCE_RANK, scores.shape[1])).values.double()
    return (scores - best[:, :1]) / (best[:, :1] - best[:, -1:]).clamp_min(1e-30)


def quality(standings: Tensor, diversity: float) -> Tensor:
    """exp(standing / temperature). At a `diversity` of 1 all items are as good; near 0 only the best is."""
    sharpness = 1.5 * (1 - diversity) / max(diversity, _LEAST_DIVERSITY)
    return (sharpness * standings).clamp_min(_LEAST_LOG_QUALITY).exp()


def conditioned(features: Tensor, shown: Tensor) -> Tensor:
    """Features [N, d] of the same DPP, given that items with the features `shown` are in the set."""
    if len(shown) == 0:
        return features
    _, values, axes = torch.linalg.svd(shown, full_matrices=False)
    axes = axes[values > 1e-7 * values[0]]
    rest = features - features @ axes.T @ axes
    return rest * (rest.norm(dim=1, keepdim=True) > 1e-6 * features.norm(dim=1, keepdim=True))
