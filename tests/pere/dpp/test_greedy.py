from itertools import combinations

import numpy as np
import pytest
import torch

from pere.dpp.greedy import greedy, improve_by_swaps


def problem(seed, size=11):
    random = np.random.default_rng(seed)
    features, diagonal = random.normal(size=(size, 3)), random.uniform(0.05, 1, size)
    kernel = features @ features.T + np.diag(diagonal)
    return (
        torch.tensor(features),
        torch.tensor(diagonal),
        lambda items: np.linalg.det(kernel[np.ix_(items, items)]),
    )


@pytest.mark.parametrize("given", [[], [7, 2]])
@pytest.mark.parametrize("seed", range(5))
def test_each_greedy_step_gives_the_largest_determinant(seed, given):
    features, diagonal, determinant = problem(seed)
    expected = list(given)
    while len(expected) < 6:
        expected.append(max(set(range(11)) - set(expected), key=lambda item: determinant([*expected, item])))
    assert greedy(features, diagonal, 6, torch.tensor(given, dtype=torch.long)).tolist() == expected


def test_swaps_reach_a_local_and_mostly_the_global_maximum():
    best_found = 0
    for seed in range(30):
        features, diagonal, determinant = problem(seed)
        chosen = improve_by_swaps(features, diagonal, torch.arange(4)).tolist()
        sets = {subset: determinant(subset) for subset in combinations(range(11), 4)}
        one_swap_away = [value for subset, value in sets.items() if len(set(subset) & set(chosen)) == 3]
        assert determinant(chosen) >= max(one_swap_away) * (1 - 1e-9)
        best_found += determinant(chosen) >= max(sets.values()) * (1 - 1e-9)
    assert best_found >= 24
