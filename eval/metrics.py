"""Ranking metrics for each user, from which places of a list hold a target."""

from collections.abc import Sequence

import torch
from torch import Tensor


def ranking_metrics(
    hits: Tensor, targets: Tensor, candidates: Tensor, cutoffs: Sequence[int]
) -> dict[str, Tensor]:
    """Metrics [B] named like `ndcg@10`, from `hits` [B, k] and each user's count of targets and candidates.

    With R targets: recall divides by R; MAP divides by min(R, k); NDCG divides by the DCG of min(R, k) hits
    in a row; AUC is that of all candidates, with those below place k tied.

    >>> metrics = ranking_metrics(torch.tensor([[0, 1]]), torch.tensor([2]), torch.tensor([4]), [2])
    >>> {name: round(value.item(), 3) for name, value in metrics.items()}  # doctest: +NORMALIZE_WHITESPACE
    {'hr@2': 1.0, 'recall@2': 0.5, 'precision@2': 0.5, 'ndcg@2': 0.387, 'map@2': 0.25, 'mrr@2': 0.5,
     'auc@2': 0.375}
    """
    metrics: dict[str, Tensor] = {}
    for k in cutoffs:
        found, gain, precisions, first, misses_above, ideal = _sums(hits, k)
        reachable = targets.clamp(1, k)
        others = candidates - targets
        misses = candidates.clamp_max(k) - found
        in_order = found * others - misses_above + (targets - found) * (others - misses) / 2
        metrics |= {
            f"hr@{k}": found.sign(),
            f"recall@{k}": found / targets,
            f"precision@{k}": found / k,
            f"ndcg@{k}": gain / ideal[reachable - 1],
            f"map@{k}": precisions / reachable,
            f"mrr@{k}": first,
            f"auc@{k}": torch.where(others > 0, in_order / (targets * others), 1),
        }
    return metrics


def authors_metrics(hits: Tensor, cutoffs: Sequence[int]) -> dict[str, Tensor]:
    """The variants in the paper's released code, which look only at the list's own hits.

    One hit at the top scores an `ndcg_hits` and `map_hits` of 1. `auc_within` is the share of (hit, miss)
    pairs of the list that are in order, and 0 if there is no such pair.
    """
    metrics: dict[str, Tensor] = {}
    for k in cutoffs:
        found, gain, precisions, _, misses_above, ideal = _sums(hits, k)
        pairs = found * (k - found)
        metrics |= {
            f"ndcg_hits@{k}": gain / ideal[found.long().clamp_min(1) - 1],
            f"map_hits@{k}": precisions / found.clamp_min(1),
            f"auc_within@{k}": (pairs - misses_above) / pairs.clamp_min(1),
        }
    return metrics


def _sums(hits: Tensor, k: int) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
    top = torch.nn.functional.pad(hits[:, :k], (0, max(0, k - hits.shape[1]))).double()
    places = torch.arange(1, k + 1, dtype=torch.float64, device=hits.device)
    discounts = 1 / torch.log2(places + 1)
    so_far = top.cumsum(1)
    return (
        so_far[:, -1],
        top @ discounts,
        (top * so_far / places).sum(1),
        (top / places).amax(1),
        (top * (places - so_far)).sum(1),
        discounts.cumsum(0),
    )
