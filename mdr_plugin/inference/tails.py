"""Tail probabilities that are never 0."""

from scipy import special

SMALLEST_P = 1e-300
"""Stands for any smaller p-value, so that none is printed as 0."""


def normal_tail(z: float) -> float:
    return max(float(special.ndtr(-z)), SMALLEST_P)


def chi_square_tail(statistic: float, degrees: int) -> float:
    return max(float(special.chdtrc(degrees, statistic)), SMALLEST_P) if statistic > 0 and degrees > 0 else 1.0
