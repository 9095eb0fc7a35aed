"""A test for a trend with allele count, which two risk classes capture only in part."""

import math

import numpy as np

from mdr_plugin.core.contingency import Floats, ratio
from mdr_plugin.core.dataset import MISSING, Dataset
from mdr_plugin.inference.cells import crossed, representatives, sums
from mdr_plugin.inference.response import Response
from mdr_plugin.inference.tails import normal_tail

_NORMAL_ENOUGH = 2.0
_BISECTIONS = 40


def trend_p(dataset: Dataset, response: Response, variant: int) -> float:
    """Return the two-sided p-value of allele count against weights shuffled within strata.

    The tail is a saddlepoint approximation: the normal one is far too thin for rare alleles and skewed weights.
    """
    calls = dataset.calls(variant)
    called = calls != MISSING
    calls, strata = calls[called], response.strata[called]
    deviations, variances = response.shuffled(called)
    sizes = np.bincount(strata).astype(float)
    means = ratio(sums(strata, calls), sizes)
    spread = math.sqrt((variances * (calls - means[strata]) ** 2).sum())
    # The tail has the shape that shuffles give it, and the width that the replicates do.
    width = math.sqrt((response.centred(called)[1] * (calls - means[strata]) ** 2).sum())
    z = abs(float((deviations * calls).sum())) / width if spread and width else 0.0
    if z < _NORMAL_ENOUGH:
        return 2 * normal_tail(z)
    # Each sample draws a weight from its stratum. There is a column for each distinct weight of each stratum.
    weights = response.weights[called]
    alike = crossed([strata, weights - weights.min()], len(weights))
    rows = representatives(alike)
    home = crossed([strata[rows]], len(rows))
    scale = np.sqrt(ratio(sizes, sizes - 1))[strata[rows]] / spread
    values = (np.arange(3)[:, None] - means[strata[rows]]) * deviations[rows] * scale
    draws = np.stack([sums(strata, calls == level, len(sizes)) for level in range(3)])[:, sizes > 0]
    kinds = (home + np.arange(3)[:, None] * draws.shape[1]).ravel()
    chances = np.tile(np.bincount(alike) / sizes[strata[rows]], 3)
    return min(sum(_upper_tail(z, sign * values.ravel(), chances, kinds, draws.ravel()) for sign in (1, -1)), 1.0)


def _upper_tail(total: float, values: Floats, chances: Floats, kinds: np.ndarray, draws: Floats) -> float:
    """Approximate the chance that a sum reaches `total`, where `draws[k]` of its terms are of kind `k`."""
    largest = np.full(len(draws), -np.inf)
    np.maximum.at(largest, kinds, values)
    if total > (draws * largest).sum() * (1 + 1e-9):
        return 0.0

    def cumulants(tilt: float) -> tuple[float, float, float]:
        tilted = chances * np.exp(tilt * (values - largest[kinds]))
        mass = sums(kinds, tilted)
        mean = sums(kinds, tilted * values) / mass
        variance = sums(kinds, tilted * (values - mean[kinds]) ** 2) / mass
        return (draws * (np.log(mass) + tilt * largest)).sum(), (draws * mean).sum(), (draws * variance).sum()

    low, high = total / 1000, total * 1000
    for _ in range(_BISECTIONS):
        tilt = math.sqrt(low * high)
        generating, mean, variance = cumulants(tilt)
        low, high = (tilt, high) if mean < total else (low, tilt)
    exponent = tilt * total - generating
    root = math.sqrt(2 * exponent)
    approximation = normal_tail(root + math.log(max(tilt * math.sqrt(variance), 1e-300) / root) / root)
    # Chernoff's bound takes over at the edge of the sum's range, where the approximation fails.
    return max(min(approximation, math.exp(-exponent)), normal_tail(math.inf))
