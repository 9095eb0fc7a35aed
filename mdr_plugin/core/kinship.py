"""How the samples of a cohort are related."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Relatedness:
    """What an analysis found of relatives and ancestry. It goes into results, so it names no sample."""

    finding: Literal["allowed for", "harmless", "too few variants", "not checked"]
    """`harmless` is no relatives or ancestry, or none that inflate the test. `not checked` is `--kinship none`."""
    variants: int = 0
    """How many it was judged by; 0 with a whole GRM. Where they are too few, how many are common and not in LD."""
    inflation: float | None = None
    """Their mean chi-square with no allowance, which is 1 by chance."""
    axes: int = 0
    """The principal components that were added to the covariates."""
    families: int = 0
    relatives: int = 0
    """The samples in those families of close relatives."""


class Block(NamedTuple):
    """Some families of one size."""

    members: NDArray[np.intp]
    """Families by size."""
    kinships: NDArray[np.float64]
    """Families by size by size: 1 on the diagonal, and about 0.5 between siblings."""


@dataclass(frozen=True, eq=False)
class Kinship:
    """A kinship matrix, in a size that grows only with the samples."""

    axes: NDArray[np.float64]
    """Of ancestry: a row for each."""
    loadings: NDArray[np.float64]
    """Samples by further directions. `loadings @ loadings.T` is the broad part of the matrix."""
    families: NDArray[np.intp]
    """Each sample's family. One with no close relative is a family by itself."""
    blocks: list[Block]
    """Of the families of two or more."""
