"""Which users train, validate and test."""

from dataclasses import dataclass

import numpy as np
import torch

from pere.core.answers import LIKE
from pere.core.batching import only
from pere.core.errors import DataError
from pere.core.randomness import uniform
from pere.data.interactions import Interactions

TRAINING, VALIDATION, TEST = 0, 1, 2
MOST_TEST_USERS = 5000
MOST_VALIDATION_USERS = 2000
VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Split:
    data: Interactions  # items sorted by their count among training users
    groups: np.ndarray  # [U] TRAINING, VALIDATION or TEST
    counts: np.ndarray  # [N] interactions by training users


def split_users(data: Interactions, holdout: float, split_seed: int, min_item_ratings: int = 1) -> Split:
    """Test users shape nothing, not even the catalogue: an item needs `min_item_ratings` from the others."""
    total = len(data.user_ids)
    order = uniform(split_seed, "split", torch.arange(total), torch.tensor(0)).argsort().numpy()
    tests = min(round(holdout * total), MOST_TEST_USERS)
    validations = min(round(VALIDATION_SHARE * (total - tests)), MOST_VALIDATION_USERS)
    groups = np.full(total, TRAINING, np.int8)
    groups[order[:tests]] = TEST
    groups[order[tests : tests + validations]] = VALIDATION

    known = np.flatnonzero(data.answers[groups != TEST].count_nonzero(axis=0) >= min_item_ratings)
    training = data.answers[groups == TRAINING][:, known]
    if validations == 0 or only(training, LIKE).nnz == 0:
        raise DataError(
            f"Too little is left to train on: {total} users, of whom {tests} are held out, "
            f"{len(known)} items and {only(training, LIKE).nnz} likes. "
            "Check holdout, dataset.like_from and dataset.min_ratings."
        )
    counts = training.count_nonzero(axis=0)
    order = np.argsort(-counts, kind="stable")
    return Split(data.select_items(known[order]), groups, counts[order])
