"""Shuffles of the response, and the p-values that they give."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


class Shuffler:
    """Shuffles weights within each group and stratum. Replicate `i` depends on the seed and `i` alone."""

    def __init__(self, weights: Integers, groups: Integers, strata: Integers, seed: int) -> None:
        blocks = np.unique(groups * (strata.max() + 1) + strata, return_inverse=True)[1]
        # In the smallest types, sorting is by radix and replicates take little memory.
        self._blocks = blocks.astype(np.min_scalar_type(blocks.max()))
        self._weights = weights.astype(np.min_scalar_type(-np.abs(weights).max() - 1))
        self._seats = np.argsort(self._blocks, kind="stable")
        self._seed = seed

    def responses(self, start: int, stop: int) -> NDArray[np.integer]:
        """Return replicates by samples. Replicate 0 is the observed response."""
        responses = np.tile(self._weights, (stop - start, 1))
        for replicate in range(max(start, 1), stop):
            queue = np.random.default_rng([self._seed, replicate]).permutation(len(self._weights))
            queue = queue[np.argsort(self._blocks[queue], kind="stable")]
            responses[replicate - start, self._seats] = self._weights[queue]
        return responses

    def of_members(self, members: NDArray[np.bool_]) -> Callable[[int, int], NDArray[np.integer]]:
        """Give the others no weight. A shuffle of the weights then moves the membership with the phenotype."""
        return self._of(self._weights * members).responses

    def carried(self, groups: Integers, replicates: range) -> NDArray[np.integer]:
        """Return each sample's group in each of these replicates, if the groups move with the phenotype."""
        return self._of(groups).responses(replicates.start, replicates.stop)

    def _of(self, values: Integers) -> "Shuffler":
        blocks = self._blocks.astype(np.int64)
        return Shuffler(values.astype(np.int64), blocks, 0 * blocks, self._seed)


def p_values(observed: Floats, null: Floats, tests: int = 1, least: float = 0) -> Floats:
    """Compare rounded merits (higher is better) with the permutations', and correct for so many tests."""
    as_good = len(null) - np.searchsorted(np.sort(null), observed)
    return np.minimum(1, np.maximum(tests * (1 + as_good) / (1 + len(null)), tests * least))
