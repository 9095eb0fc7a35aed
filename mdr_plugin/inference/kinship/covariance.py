"""The linear mixed model of a fit's residuals. Samples are the last axis.

Their covariance is in proportion to F + ratio * L L'. L is the kinship's broad part. F is the identity but within
families, where two relatives' correlation is the resemblance times their kinship. Both numbers are fitted by REML.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats
from mdr_plugin.core.kinship import Block

# From fixed lists, every machine chooses the same.
_RATIOS = np.append(0, 2 ** np.arange(-10, 4.5, 1 / 64))
_RESEMBLANCES = np.arange(65) / 32
_LEAST_VARIANCE = 0.1
_SAMPLES_IN_CACHE = 512
_ALIKE = 0.1
"""Genotypes hardly vary along a direction of less kinship, such as between twins, so it tells nothing of them."""


class Families:
    """Multiplies by functions of their kinships."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self._parts = [
            (members[start : start + step], *np.linalg.eigh(kinships[start : start + step]))
            for members, kinships in blocks
            for step in [_SAMPLES_IN_CACHE // members.shape[1]]
            for start in range(0, len(members), step)
        ]
        sizes = np.concatenate([np.empty(0), *(sizes.ravel() for _, sizes, _ in self._parts)])
        self._telling, self.idle = sizes[sizes > _ALIKE], int((sizes <= _ALIKE).sum())

    def times(self, values: Floats, resemblance: float, power: int) -> Floats:
        """Multiply by F or its inverse, and drop what lies along idle directions."""
        return self._within(values, lambda sizes: (sizes > _ALIKE) * _variances(sizes, resemblance) ** power)

    def log_determinant(self, resemblance: float) -> float:
        return float(np.log(_variances(self._telling, resemblance)).sum())

    def alike(self, normals: Floats, resemblance: float) -> Floats:
        """Make independent standard normal numbers correlate within families, by so much of their kinship."""

        def roots(sizes: Floats) -> Floats:
            variances = _variances(sizes, resemblance, least=1e-6)
            return np.sqrt(variances / variances.mean(1, keepdims=True))

        return self._within(normals, roots)

    def together(self, values: Floats) -> float:
        """Return the share by which relatives add to the variance of a variant's sum of these values."""
        return float((values * self._within(values, lambda sizes: sizes)).sum() / (values**2).sum() - 1)

    def _within(self, values: Floats, function: Callable[[Floats], Floats]) -> Floats:
        rows = np.atleast_2d(values).T.copy()
        for members, sizes, turns in self._parts:
            rows[members] = (turns * function(sizes)[:, None]) @ turns.swapaxes(1, 2) @ rows[members]
        return rows.T.reshape(values.shape)


def _variances(sizes: Floats, resemblance: float, least: float = _LEAST_VARIANCE) -> Floats:
    """Turn the eigenvalues of a family's kinships into those of F."""
    return np.maximum(1 + resemblance * (sizes - 1), least)


class Covariance:
    def __init__(self, loadings: Floats, families: Families, resemblance: float, ratio: float = 0) -> None:
        """`loadings` is L', with the fit's terms taken out."""
        self.families, self.resemblance, self.ratio = families, resemblance, ratio
        weighed = families.times(loadings, resemblance, -1)
        sizes, turns = np.linalg.eigh(weighed @ loadings.T)
        kept = sizes > 1e-10 * sizes.max(initial=0)
        self._sizes, self._weighed, self._turns = sizes[kept], weighed, turns[:, kept] / np.sqrt(sizes[kept])

    @classmethod
    def fitted(cls, loadings: Floats, blocks: Sequence[Block], residuals: Floats, spare: int) -> "Covariance":
        """The residuals have `spare` degrees of freedom."""
        families = Families(blocks)

        @cache
        def loss(place: int) -> float:
            return float(cls(loadings, families, _RESEMBLANCES[place])._losses(residuals, spare).min())

        best = 0
        for step in (16, 8, 4, 2, 1) if blocks else ():
            near = range(0, len(_RESEMBLANCES), step) if step == 16 else (best - step, best, best + step)
            best = min((place for place in near if 0 <= place < len(_RESEMBLANCES)), key=lambda at: round(loss(at), 6))
        fitted = cls(loadings, families, float(_RESEMBLANCES[best])).refitted(residuals, spare)
        return fitted if fitted.ratio else cls(loadings[:0], families, fitted.resemblance)

    def refitted(self, residuals: Floats, spare: int) -> "Covariance":
        """Fit the ratio alone."""
        fitted = copy(self)
        fitted.ratio = float(_RATIOS[np.argmin(self._losses(residuals, spare))])
        return fitted

    def among(self, samples: NDArray[np.bool_]) -> "Covariance":
        loadings = self.families.times(self._weighed, self.resemblance, 1).T[samples].T
        blocks = [part for block in self.families.blocks for part in _parts(block, samples)]
        return Covariance(loadings, Families(blocks), self.resemblance, self.ratio)

    def inverse(self, values: Floats) -> Floats:
        """Multiply by the inverse of the covariance."""
        return self.families.times(values, self.resemblance, -1) - self._broad(values, 1)

    def whitened(self, values: Floats) -> Floats:
        """Turn values of this covariance into ones of covariance F."""
        return values - self.families.times(self._broad(values, 1 / 2), self.resemblance, 1)

    def weighed(self, white: Floats) -> Floats:
        """Take whitened values the rest of the way to `inverse`."""
        return self.families.times(white, self.resemblance, -1) - self._broad(white, 1 / 2)

    def unit(self, residuals: Floats) -> float:
        """Return the multiple of the covariance that these have, over their own variance."""
        size = len(residuals)
        return float(residuals @ self.inverse(residuals) / (size - self.families.idle) / (residuals @ residuals / size))

    def _broad(self, values: Floats, power: float) -> Floats:
        shrinkage = 1 - (1 + self.ratio * self._sizes) ** -power
        return (values @ self._weighed.T @ self._turns * shrinkage) @ self._turns.T @ self._weighed

    def _losses(self, residuals: Floats, spare: int) -> Floats:
        """Return -2 times the log likelihood at each of the ratios."""
        families, stretches = self.families, 1 + np.outer(_RATIOS, self._sizes)
        whole = residuals @ families.times(residuals, self.resemblance, -1)
        squares = (self._weighed @ residuals @ self._turns) ** 2
        left = max(whole - squares.sum(), 0) + (squares / stretches).sum(1)
        logs = np.log(stretches).sum(1) + families.log_determinant(self.resemblance)
        return (spare - families.idle) * np.log(np.maximum(left, 1e-12 * residuals @ residuals)) + logs


def _parts(block: Block, samples: NDArray[np.bool_]) -> Iterator[Block]:
    """Yield what is left of these families, by size, and numbered among the samples."""
    is_kept, places = samples[block.members], samples.cumsum() - 1
    sizes = is_kept.sum(1)
    for size in np.unique(sizes[sizes > 1]).tolist():
        alike = np.flatnonzero(sizes == size)[:, None]
        kept = np.nonzero(is_kept[alike[:, 0]])[1].reshape(-1, size)
        yield Block(
            places[block.members[alike, kept]], block.kinships[alike[..., None], kept[..., None], kept[:, None]]
        )
