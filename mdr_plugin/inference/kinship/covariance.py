"""The linear mixed model of a fit's residuals.

Their covariance is V^(1/2) F V^(1/2). V is the identity plus a multiple of the kinship's broad part, fitted by REML.
F is the correlation that is left between close relatives, in proportion to their kinship. Samples are the last axis.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats
from mdr_plugin.core.kinship import Block
from mdr_plugin.inference.kinship.reduction import orthonormal

_RATIOS = np.append(0, 2 ** np.arange(-10, 4.5, 1 / 64))
"""From a fixed list, every machine chooses the same."""
_LEAST_VARIANCE = 0.25
"""The differences between duplicates may not vary at all, and must not be given endless weight."""


class Covariance:
    def __init__(self, loadings: Floats, blocks: Sequence[Block], ratio: float = 0, resemblance: float = 0) -> None:
        self._sizes, self._directions = orthonormal(loadings)
        self._blocks = blocks
        self._families = [(one.members, *np.linalg.eigh(one.kinships - np.eye(one.members.shape[1]))) for one in blocks]
        self.ratio = ratio
        """Of the broad part's variance to the rest."""
        self.resemblance = resemblance
        """The correlation of two close relatives over their kinship."""

    def fitted_to(self, residuals: Floats, spare: int) -> "Covariance":
        """The residuals have `spare` degrees of freedom."""
        fitted = copy(self)
        squares, stretches = (residuals @ self._directions) ** 2, 1 + np.outer(_RATIOS, self._sizes)
        left = max(residuals @ residuals - squares.sum(), 0) + (squares / stretches).sum(1)
        fitted.ratio = float(_RATIOS[np.argmin(spare * np.log(left) + np.log(stretches).sum(1))])
        kinships = sum((sizes**2).sum() for _, sizes, _ in self._families) / len(residuals)
        fitted.resemblance = round(max(0, self.together(fitted.whitened(residuals)) / (kinships or 1)), 4)
        return fitted

    def among(self, samples: NDArray[np.bool_]) -> "Covariance":
        loadings = self._directions[samples]
        loadings *= np.sqrt(self._sizes)
        blocks = [part for block in self._blocks for part in _parts(block, samples)]
        return Covariance(loadings, blocks, self.ratio, self.resemblance)

    def whitened(self, values: Floats) -> Floats:
        """Multiply by V^(-1/2)."""
        if not self.ratio:
            return values
        shrinkage = 1 - 1 / np.sqrt(1 + self.ratio * self._sizes)
        return values - (values @ self._directions * shrinkage) @ self._directions.T

    def weighed(self, white: Floats) -> Floats:
        """Take whitened values the rest of the way to the inverse covariance times the values."""
        return self.whitened(
            self._within(white, lambda sizes: 1 / np.maximum(1 + self.resemblance * sizes, _LEAST_VARIANCE))
        )

    def alike(self, normals: Floats, resemblance: float) -> Floats:
        """Make independent standard normal numbers correlate within families, by so much of their kinship."""

        def roots(sizes: Floats) -> Floats:
            variances = np.maximum(1 + resemblance * sizes, 1e-6)
            return np.sqrt(variances / variances.mean(1, keepdims=True))

        return self._within(normals, roots)

    def together(self, values: Floats) -> float:
        """Return the share by which close relatives add to the variance of a variant's sum of these values."""
        return float((values * self._within(values, lambda sizes: 1 + sizes)).sum() / (values**2).sum() - 1)

    def _within(self, values: Floats, function: Callable[[Floats], Floats]) -> Floats:
        """Multiply each family's by a function of the eigenvalues of its kinships less the identity."""
        rows = np.atleast_2d(values).T.copy()
        for members, sizes, turns in self._families:
            rows[members] = (turns * function(sizes)[:, None]) @ (turns.swapaxes(1, 2) @ rows[members])
        return np.ascontiguousarray(rows.T).reshape(values.shape)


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
