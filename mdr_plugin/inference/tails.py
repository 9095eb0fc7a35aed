"""Tail probabilities that are never 0."""

import numpy as np
from scipy import special

from mdr_plugin.core.contingency import Floats

SMALLEST_P = 1e-300
"""Stands for any smaller p-value, so that none is printed as 0."""


def normal_tail(z: float) -> float:
    return max(float(special.ndtr(-z)), SMALLEST_P)


def chi_square_tail(statistic: float, degrees: int) -> float:
    return max(float(special.chdtrc(degrees, statistic)), SMALLEST_P) if statistic > 0 and degrees > 0 else 1.0


def normal_scores(values: Floats) -> Floats:
    """Return the normal quantile of (rank - 1/2) / N. Ties share their mean rank."""
    from scipy.special import ndtri

    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    return ndtri((ties.cumsum() - ties / 2) / len(values))[places]
