"""Confidence intervals and paired tests over users."""

import numpy as np
from scipy.special import stdtrit


def half_width(values: np.ndarray) -> float:
    """Half of Student's 95% interval for the mean. NaNs are left out."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return np.nan
    return float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values)))


def wilcoxon_greater(first: np.ndarray, second: np.ndarray) -> float:
    """The one-sided signed-rank p-value for "first is larger". NaNs and equal pairs are left out."""
    from scipy.stats import wilcoxon

    differences = np.round(first - second, 7)  # the tables are single precision; rounding keeps ties tied
    differences = differences[~np.isnan(differences) & (differences != 0)]
    return float(wilcoxon(differences, alternative="greater").pvalue) if len(differences) else 1.0


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down correction."""
    order = np.argsort(p_values)
    corrected = np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return corrected.clip(max=1)
