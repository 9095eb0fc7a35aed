"""A kinship matrix that is never held whole: from genotypes, or from a file's GRM."""

from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from mdr_plugin import engine
from mdr_plugin.core.contingency import Floats
from mdr_plugin.inference.kinship.panel import Indices, Panel

_NEAREST = 8
"""Each sample is compared closely with so many. Chains of those join a family of any size."""
_SKETCHED = 1024
_VARIANTS_AT_ONCE = 128
_ENTRIES_AT_ONCE = 1 << 22
_VARIANTS_GATHERED, _PAIRS_IN_CACHE = 32, 1024
_STRETCHES = 4
_LEAST_SHARE_OF_STRETCH = 1 / 3


class Matrix(Protocol):
    """Its diagonal averages 1. `axes` are some of its eigenvectors, as rows, whose part of it is left out."""

    samples: int

    def times(self, columns: Floats) -> Floats: ...

    def is_genome_wide(self, axes: Floats) -> NDArray[np.bool_]:
        """Tell which are not the work of one stretch in LD."""

    def near_pairs(self) -> Indices:
        """Return two rows of samples. Among those pairs are enough of the close relatives to join each family."""

    def entries(self, pairs: Indices, axes: Floats) -> Floats: ...


class OfGenotypes:
    def __init__(self, panel: Panel, variants: Indices | None = None) -> None:
        self._panel, self.samples = panel, panel.samples
        self._variants = panel.everything if variants is None else variants

    @cached_property
    def _apart(self) -> Indices:
        """Variants in LD would add noise to a pair's kinship, and nothing else."""
        return self._panel.thinned(self._variants)

    def times(self, columns: Floats) -> Floats:
        from scipy.linalg.blas import dgemm

        panel, product = self._panel, np.zeros(columns.shape[::-1], order="F")
        share = 1 / len(self._variants)
        for block in panel.blocks(self._variants, min(_VARIANTS_AT_ONCE, columns.shape[1])):
            scores = np.ascontiguousarray(panel.scores(block))
            # In place, since the product is as large as anything here.
            dgemm(share, (scores @ columns).T, scores.T, 1, product, trans_b=True, overwrite_c=True)
        return product.T

    def is_genome_wide(self, axes: Floats) -> NDArray[np.bool_]:
        panel = self._panel
        squares = np.vstack([(panel.scores(block) @ axes.T) ** 2 for block in panel.blocks(self._variants)])
        weakest = np.min([stretch.mean(0) for stretch in np.array_split(squares, _STRETCHES)], axis=0)
        return np.asarray(weakest > _LEAST_SHARE_OF_STRETCH * squares.mean(0))

    def near_pairs(self) -> Indices:
        panel = self._panel
        commonest = self._apart[np.argsort(np.abs(panel.means[self._apart] - 1).round(9), kind="stable")[:_SKETCHED]]
        bits = np.vstack([panel.calls(block) > panel.means[block, None] for block in panel.blocks(commonest)])
        nearest = engine.nearest_earlier(bits.T, _NEAREST)
        return np.array([np.nonzero(nearest >= 0)[0], nearest[nearest >= 0]])

    def entries(self, pairs: Indices, axes: Floats) -> Floats:
        (ones, others), totals, step = pairs, np.zeros(pairs.shape[1]), _PAIRS_IN_CACHE
        for block in self._panel.blocks(self._apart, _VARIANTS_GATHERED):
            scores = self._panel.scores(block)
            scores = np.ascontiguousarray((scores - scores @ axes.T @ axes if len(axes) else scores).T)
            for start in range(0, len(ones), step):
                some = slice(start, start + step)
                totals[some] += np.einsum("ij,ij->i", scores.take(ones[some], 0), scores.take(others[some], 0))
        return totals / len(self._apart)


class OfFile:
    def __init__(self, grm: Any) -> None:
        """`grm` is an array, or a sparse one."""
        self._grm, self.samples, self._scale = grm, grm.shape[0], 1 / float(grm.diagonal().mean(dtype=float))
        step = max(1, _ENTRIES_AT_ONCE // self.samples) if isinstance(grm, np.ndarray) else self.samples
        self._strips = [slice(start, start + step) for start in range(0, self.samples, step)]

    @property
    def is_sparse(self) -> bool:
        """Whether all but close relatives have been set to 0, which leaves no ancestry."""
        first = self._grm[self._strips[0]]
        return bool(2 * (first != 0).sum() < first.shape[0] * self.samples)

    def times(self, columns: Floats) -> Floats:
        return self._scale * np.vstack([self._grm[strip].astype(float) @ columns for strip in self._strips])

    def is_genome_wide(self, axes: Floats) -> NDArray[np.bool_]:
        return np.ones(len(axes), bool)

    def near_pairs(self) -> Indices:
        if not isinstance(self._grm, np.ndarray):
            ones, others = self._grm.nonzero()
        else:
            kept = min(_NEAREST, self.samples)
            earlier = (np.tril(self._grm[strip], strip.start - 1) for strip in self._strips)
            others = np.vstack(
                [np.argsort(-strip, axis=1, kind="stable")[:, :kept].copy() for strip in earlier]
            ).ravel()
            ones = np.arange(self.samples).repeat(kept)
        return np.array([ones, others])[:, others < ones]

    def entries(self, pairs: Indices, axes: Floats) -> Floats:
        (ones, others), sizes = pairs, np.einsum("ij,ji->i", axes, self.times(axes.T))
        return self._scale * self._grm[ones, others].astype(float) - sizes @ (axes[:, ones] * axes[:, others])
