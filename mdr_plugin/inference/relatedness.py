"""Whether relatives or ancestry would inflate the plain test. Every run asks, so this must be quick.

Variants' scores are too large on average if the phenotype runs in families or populations. But so they are if it is
merely polygenic, which misleads nobody. So the genotypes must also show relatives or ancestry by themselves.
"""

import math
from collections.abc import Callable

import numpy as np

from mdr_plugin.core.contingency import Floats
from mdr_plugin.core.kinship import Relatedness
from mdr_plugin.inference.cells import spread_out
from mdr_plugin.inference.kinship.panel import Indices, Panel
from mdr_plugin.inference.null_model import NullModel
from mdr_plugin.inference.permutations import Integers

LEAST_VARIANTS = 80
"""Common, and not in LD."""
_MOST_COMPARED = 768
_MOST_CORRELATED = 512
_ONE_REGION = 10_000_000
_MOST_IN_A_REGION = 1000
"""Of common variants with no positions."""
_LARGEST_CHI_SQUARE = 25
"""A few true effects, or a few variants in LD, must not pass for a general excess."""
_LEAST_EXCESS = 0.03
_SURE, _LIKELY = 5, 3
"""In standard errors."""


def checked(panel: Panel, model: NullModel, weights: Integers) -> Relatedness:
    residuals = weights - weights.mean()
    tried = spread_out(panel.everything, _MOST_COMPARED)
    apart = panel.thinned(tried)
    if len(tried) < LEAST_VARIANTS or _may_be_one_region(panel, len(tried), len(apart)):
        return Relatedness("too few variants", len(apart))
    halves = _halves(panel, spread_out(apart, _MOST_CORRELATED))
    if too_few := len(apart) < LEAST_VARIANTS:
        # A few genes look like this. So do a few inbred lines, but there distant variants go together too.
        halves = [panel.thinned(half) for half in _halves(panel, tried)]
    excess, error, spread = _excess_correlation(panel, halves, model)
    is_structured = excess > max(_LEAST_EXCESS, _SURE * error)
    if too_few and not is_structured:
        return Relatedness("too few variants", len(apart))
    # A trait may differ between populations in its spread alone.
    sizes = [model.residualiser((np.abs(residuals) - np.abs(residuals).mean())[None])[0]] * model.phenotype.quantitative
    columns = np.array([column / (np.linalg.norm(column) or 1) for column in (residuals, *sizes)], np.float32)
    scores = np.vstack([panel.scores(block, np.float32) @ columns.T for block in panel.blocks(panel.everything)])
    chi_squares = scores.astype(float) ** 2 / spread
    limits = _LARGEST_CHI_SQUARE * np.maximum(1, np.median(chi_squares, axis=0))
    inflation, *of_sizes = np.minimum(chi_squares, limits).mean(0).tolist()
    beyond_chance = 1 + _LIKELY * math.sqrt(2 / len(panel))
    if is_structured:
        matters = inflation > 1 or any(one > beyond_chance for one in of_sizes)
    else:
        matters = inflation > beyond_chance and _halves_agree(panel, scores[:, 0], residuals, model.residualiser)
    return Relatedness("allowed for" if matters else "harmless", len(panel), round(inflation, 3))


def _may_be_one_region(panel: Panel, tried: int, apart: int) -> bool:
    """Its LD would pass for relatives. Thinning left `apart` of the variants that were `tried`."""
    if len(set(panel.chromosomes)) > 1:
        return False
    if not panel.positions.any():
        return apart < LEAST_VARIANTS and len(panel) < _MOST_IN_A_REGION
    return bool(np.ptp(panel.positions) < _ONE_REGION) and apart < max(LEAST_VARIANTS, tried / 2)


def _halves(panel: Panel, variants: Indices) -> list[Indices]:
    """Cut between two chromosomes, or else in the widest gap, near the middle. LD then hardly joins the halves."""
    chromosomes, size = panel.chromosomes[variants], len(variants)
    gaps = np.where(chromosomes[1:] != chromosomes[:-1], np.inf, np.diff(panel.positions[variants]))
    cuts = range(max(1, size // 5), size - size // 5)
    return np.split(variants, [max(cuts, key=lambda cut: (gaps[cut - 1], -abs(2 * cut - size)), default=0)])


def _excess_correlation(panel: Panel, halves: list[Indices], model: NullModel) -> tuple[float, float, float]:
    """Return by what share unlinked variants are more correlated than by chance, beside the covariates.

    That is about the inflation of a wholly heritable phenotype. With it come its standard error, and the variance that
    the covariates leave a variant.
    """
    # A sample's share in its own residual. Only matched sets are so small that it differs much between samples.
    spare = np.ones(model.size) if model.sets is None else 1 - 1 / np.bincount(model.sets)[model.sets]
    spare *= model.residualiser.freedom / spare.sum()
    ones, others = (model.residualiser(panel.scores(half, np.float32)) for half in halves)
    squares = [np.einsum("ij,ij->j", half, half) / len(half) for half in (ones, others)]
    by_chance = float(squares[0] @ squares[1]) * spare.sum() / (spare @ spare) or 1.0
    chi_squares = np.minimum((ones @ others.T) ** 2 / by_chance, _LARGEST_CHI_SQUARE)
    spread = float(sum(map(np.sum, squares)) / 2 / spare.sum()) or 1.0
    return float(chi_squares.mean()) - 1, math.sqrt(2 / chi_squares.size), spread


def _halves_agree(panel: Panel, scores: Floats, residuals: Floats, residualise: Callable[[Floats], Floats]) -> bool:
    """Tell whether polygenic scores from the genome's two halves go together, beyond what the phenotype makes them.

    They do under ancestry that is too faint to show in pairs of variants, but that the phenotype follows closely.
    """
    halves = [
        sum(scores[block] @ panel.scores(block, np.float32) for block in panel.blocks(half))
        for half in _halves(panel, panel.everything)
    ]
    left = residualise(np.array(halves, float))
    left -= np.outer(left @ residuals, residuals) / (residuals @ residuals)
    products = left[0] * left[1]
    return bool(products.sum() > _SURE * np.linalg.norm(products))
