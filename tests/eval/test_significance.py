from itertools import product

import numpy as np
import pytest
from scipy import stats

from pere.eval.significance import half_width, holm, wilcoxon_greater


def test_the_interval_is_students():
    values = np.random.default_rng(0).random(12)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert half_width(np.append(values, np.nan)) == pytest.approx((high - low) / 2)


def test_wilcoxon_matches_enumerating_the_signs():
    differences = np.array([0.5, -0.1, 0.3, 0.7, -0.4, 0.9, 0.2])
    ranks = stats.rankdata(abs(differences))
    expected = np.mean([ranks @ signs >= ranks @ (differences > 0) for signs in product((0, 1), repeat=7)])
    assert wilcoxon_greater(np.append(differences, [0, np.nan]), np.zeros(9)) == pytest.approx(expected)
    assert wilcoxon_greater(np.ones(3), np.ones(3)) == 1


def test_holm_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6, 0.7])) == pytest.approx([0.12, 0.05, 0.12, 1, 1])
