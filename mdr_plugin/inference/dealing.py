"""Replicates that keep what a shuffle would lose: the likeness of relatives, and the spread that follow-up gives.

A replicate is made as the weights were, from residuals that are dealt out anew. It then only ranks the samples, and
each takes the observed weight of its rank. So every replicate has the observed weights, which the engine needs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats
from mdr_plugin.inference.cells import Codes, crossed
from mdr_plugin.inference.follow_up import FollowUp
from mdr_plugin.inference.kinship.covariance import Covariance
from mdr_plugin.inference.permutations import Integers

_AT_ONCE = 32
_TRIALS, _HALVINGS = 16, 9
_MOST_RESEMBLANCE = 4.0
_TIE_BREAK = 1e-7
"""Far above rounding, which differs between machines."""


@dataclass(frozen=True, eq=False)
class Pattern:
    samples: NDArray[np.bool_]
    """The rest is of these. The others have no weight."""
    residuals: Floats
    """With a covariance, they are whitened, which leaves only close relatives alike."""
    follow_up: FollowUp | None
    covariance: Covariance | None
    axes: Floats
    """Orthonormal columns along which the residuals have nothing, though genotypes vary most."""

    def inflation(self, weights: Integers) -> Floats:
        """Return each sample's part in the variance of a variant's sum of weights, over that under shuffling."""
        factors, own = np.ones(len(weights)), weights[self.samples].astype(float)
        factors[self.samples] = self.follow_up.variances if self.follow_up else 1
        return factors * (1 + max(0, self.covariance.families.together(own)) if self.covariance else 1)


class Dealer:
    """Has a `Shuffler`'s methods. Replicate `i` depends on the seed and `i` alone."""

    def __init__(self, weights: Integers, groups: Integers, strata: Codes, seed: int, pattern: Pattern) -> None:
        self._weights, self._seed, self._pattern = weights, seed, pattern
        self._groups = groups[pattern.samples]
        blocks = crossed([self._groups, strata[pattern.samples]], len(self._groups))
        self._residuals_by = _Ranked(pattern.residuals, blocks)

    def responses(self, start: int, stop: int) -> NDArray[np.integer]:
        """Return replicates by samples. Replicate 0 is the observed response."""
        return self._responses(np.ones(len(self._weights), bool), start, stop)

    def of_members(self, members: NDArray[np.bool_]) -> Callable[[int, int], NDArray[np.integer]]:
        return partial(self._responses, members)

    def carried(self, groups: Integers, replicates: range) -> NDArray[np.integer]:
        """They stay where they are, since they may keep families whole."""
        return groups[None]

    def _responses(self, members: NDArray[np.bool_], start: int, stop: int) -> NDArray[np.integer]:
        samples, weights = self._pattern.samples, self._weights * members
        weights = weights.astype(np.min_scalar_type(-np.abs(weights).max() - 1))
        weights_by = _Ranked(weights[samples], 2 * self._groups + members[samples])
        responses = np.tile(weights, (stop - start, 1))
        for first in range(max(start, 1), stop, _AT_ONCE):
            some = range(first, min(first + _AT_ONCE, stop))
            ranks = self._ranks(self._normals(self._seed, some), self._resemblance)
            responses[some.start - start : some.stop - start, samples] = weights_by(ranks)
        return responses

    def _normals(self, seed: int, replicates: range) -> Floats:
        return np.array([np.random.default_rng([seed, one]).standard_normal(len(self._groups)) for one in replicates])

    def _ranks(self, normals: Floats, resemblance: float) -> Floats:
        pattern, covariance = self._pattern, self._pattern.covariance
        ranks = covariance.families.alike(normals, resemblance) if covariance and resemblance else normals
        if pattern.follow_up:
            from scipy.special import ndtr

            ranks = pattern.follow_up.draws(ndtr(ranks))
        if not covariance:
            return ranks
        ranks = covariance.weighed(self._residuals_by(ranks))
        return ranks - ranks @ pattern.axes @ pattern.axes.T + normals * (_TIE_BREAK * pattern.residuals.std())

    @cached_property
    def _resemblance(self) -> float:
        """Find that with which relatives end up as alike as they were observed. Ranking takes some of it away."""
        if (covariance := self._pattern.covariance) is None or not covariance.families.blocks:
            return 0.0
        weights = self._weights[self._pattern.samples].astype(float)
        normals, weights_by = self._normals(0, range(_TRIALS)), _Ranked(weights, self._groups)
        observed, low, high = covariance.families.together(weights), 0.0, _MOST_RESEMBLANCE
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            is_short = covariance.families.together(weights_by(self._ranks(normals, middle))) < observed
            low, high = (middle, high) if is_short else (low, middle)
        return low and high


class _Ranked:
    """Gives each block's values to its samples, the least to the lowest ranked."""

    def __init__(self, values: NDArray, blocks: Integers) -> None:
        self._sorted = values[np.lexsort((values, blocks))]
        # In the smallest types, sorting is by radix.
        self._blocks = blocks.astype(np.min_scalar_type(blocks.max()))

    def __call__(self, ranks: Floats) -> NDArray:
        dealt = np.empty(ranks.shape, self._sorted.dtype)
        for row, queue in zip(dealt, np.argsort(ranks), strict=True):
            row[queue[np.argsort(self._blocks[queue], kind="stable")]] = self._sorted
        return dealt
