"""What the search sees of the phenotype: integer weights, and the way to their replicates."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats, ratio
from mdr_plugin.inference.cells import Codes, crossed, sums
from mdr_plugin.inference.dealing import Dealer, Pattern
from mdr_plugin.inference.permutations import Integers, Shuffler

_MEAN_WEIGHT = 32


@dataclass(frozen=True)
class Response:
    weights: Integers
    """Positive weights count as a cell's cases, negative ones as its controls."""
    strata: Codes
    """Weights are shuffled within these."""
    weighted: bool
    """False where the weights are plain status, +1 and -1."""
    notes: tuple[str, ...] = ()
    pattern: Pattern | None = None
    """What the replicates must keep, where the samples of a stratum are not interchangeable."""

    def replicates(self, groups: Integers, seed: int) -> Shuffler | Dealer:
        """Each replicate has the same weights within each group, in other places."""
        if self.pattern:
            return Dealer(self.weights, groups, self.strata, seed, self.pattern)
        return Shuffler(self.weights, groups, self.strata, seed)

    def centred(self, samples: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """Return these samples' weights less their stratum's mean, and the variance that the replicates give each."""
        deviations, variances = self.shuffled(samples)
        return deviations, variances * (self.pattern.inflation(self.weights)[samples] if self.pattern else 1)

    def shuffled(self, samples: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """The same, with the variance that plain shuffles would give."""
        weights, strata = self.weights[samples], self.strata[samples]
        sizes = np.bincount(strata).astype(float)
        deviations = weights - ratio(sums(strata, weights), sizes)[strata]
        return deviations, ratio(sums(strata, deviations**2), sizes - 1)[strata]

    def widened(self, samples: NDArray[np.bool_]) -> "Response":
        """Take this as the response of those samples, and give the others no weight."""
        weights, strata = np.zeros(len(samples), np.int64), np.zeros(len(samples), np.intp)
        weights[samples], strata[samples] = self.weights, 1 + self.strata
        pattern = self.pattern and replace(self.pattern, samples=samples)
        return replace(self, weights=weights, strata=crossed([strata], len(strata)), pattern=pattern)


def as_weights(residuals: Floats) -> Integers:
    """Scale and round residuals. Samples alike are rounded alike, so larger cohorts need finer steps to hide it."""
    size = len(residuals)
    mean_weight = min(max(_MEAN_WEIGHT, math.sqrt(size) / 4), 2**30 / size)
    return np.rint(residuals * (mean_weight / np.abs(residuals).mean())).astype(np.int64)
