"""Confidence intervals and paired tests over users."""

import numpy as np
from scipy.special import stdtrit


def half_width(values: np.ndarray) -> float:
    """Half of Student's 95% interval for the mean. NaNs are left out."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return np.nan
    return float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values)))
