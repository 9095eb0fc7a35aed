"""Whether relatives or ancestry would inflate the plain test. Every run asks, so this must be quick.

Variants' scores are too large on average if the phenotype runs in families or populations. But so they are if it is
merely polygenic, which misleads nobody. So the genotypes must also show relatives or ancestry by themselves.
"""

import math
from collections.abc import Callable

import numpy as np

from mdr_plugin.core.contingency import Floats
from mdr_plugin.core.errors import InputError
from mdr_plugin.core.kinship import Relatedness
from mdr_plugin.inference.cells import sums
from mdr_plugin.inference.kinship.panel import Indices, Panel
from mdr_plugin.inference.null_model import NullModel
from mdr_plugin.inference.permutations import Integers

LEAST_VARIANTS = 80
"""Common, and not in LD."""
_MOST_COMPARED = 768
_MOST_CORRELATED = 512
_ONE_REGION = 10_000_000
_LARGEST_CHI_SQUARE = 25
"""A few true effects, or a few variants in LD, must not pass for a general excess."""
_LEAST_EXCESS = 0.03
_SURE, _LIKELY = 5, 3
"""In standard errors."""
_FEWEST_DUPLICATES = 5
_MOST_BY_CHANCE = 0.1


def checked(panel: Panel, model: NullModel, weights: Integers) -> Relatedness:
    residuals = weights - weights.mean()
    tried = _spread(panel.everything, _MOST_COMPARED)
    apart = panel.thinned(tried)
    is_one_region = len(set(panel.chromosomes)) == 1 and 0 < np.ptp(panel.positions) < _ONE_REGION
    if len(apart) < LEAST_VARIANTS or (is_one_region and 2 * len(apart) < len(tried)):
        _refuse_duplicates(panel, apart, residuals)
        return Relatedness("too few variants", len(apart))
    excess, error, spread = _excess_correlation(panel, _spread(apart, _MOST_CORRELATED), model)
    # A trait may differ between populations in its spread alone.
    sizes = [model.residualiser((np.abs(residuals) - np.abs(residuals).mean())[None])[0]] * model.phenotype.quantitative
    columns = np.array([column / (np.linalg.norm(column) or 1) for column in (residuals, *sizes)], np.float32)
    scores = np.vstack([panel.scores(block, np.float32) @ columns.T for block in panel.blocks(panel.everything)])
    chi_squares = scores.astype(float) ** 2 / spread
    limits = _LARGEST_CHI_SQUARE * np.maximum(1, np.median(chi_squares, axis=0))
    inflation, *of_sizes = np.minimum(chi_squares, limits).mean(0).tolist()
    beyond_chance = 1 + _LIKELY * math.sqrt(2 / len(panel))
    if excess > max(_LEAST_EXCESS, _SURE * error):
        matters = inflation > 1 or any(one > beyond_chance for one in of_sizes)
    else:
        matters = inflation > beyond_chance and _halves_agree(panel, scores[:, 0], residuals, model.residualiser)
    return Relatedness("allowed for" if matters else "harmless", len(panel), round(inflation, 3))


def _spread(variants: Indices, most: int) -> Indices:
    return variants[np.arange(most) * len(variants) // most] if len(variants) > most else variants


def _halves(panel: Panel, variants: Indices) -> tuple[Indices, Indices]:
    """Cut between two chromosomes if that is near the middle, so that LD does not join the halves."""
    chromosomes, middle = panel.chromosomes[variants], len(variants) // 2
    ends = 1 + np.flatnonzero(chromosomes[1:] != chromosomes[:-1])
    cut = min(
        (end for end in ends if abs(end - middle) < middle / 2), key=lambda end: abs(end - middle), default=middle
    )
    return variants[:cut], variants[cut:]


def _excess_correlation(panel: Panel, variants: Indices, model: NullModel) -> tuple[float, float, float]:
    """Return by what share unlinked variants are more correlated than by chance, beside the covariates.

    That is about the inflation of a wholly heritable phenotype. With it come its standard error, and the variance that
    the covariates leave a variant.
    """
    # A sample's share in its own residual. Only matched sets are so small that it differs much between samples.
    spare = np.ones(model.size) if model.sets is None else 1 - 1 / np.bincount(model.sets)[model.sets]
    spare *= model.residualiser.freedom / spare.sum()
    ones, others = (model.residualiser(panel.scores(half, np.float32)) for half in _halves(panel, variants))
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


def _refuse_duplicates(panel: Panel, apart: Indices, residuals: Floats) -> None:
    """They are plain if far more samples share all their calls than could by chance, and share their phenotype too."""
    size, random = panel.samples, np.random.default_rng(0)
    shares = panel.counts[apart] / size
    by_chance = math.comb(size, 2) * float(((shares**2).sum(1) + (1 - shares.sum(1)) ** 2).prod())
    if by_chance > _MOST_BY_CHANCE * 10 * size:
        return
    keys, missing = np.zeros(size, np.int64), np.zeros(size)
    for block in panel.blocks(panel.everything):
        calls = panel.calls(block)
        keys, missing = keys + random.integers(2**48, size=len(block)) @ calls, missing + (calls < 0).sum(0)
    # Samples with few calls are alike for want of them.
    is_typed = 2 * missing < len(panel)
    _, alike, sizes = np.unique(keys[is_typed], return_inverse=True, return_counts=True)
    pairs, own = int((sizes * (sizes - 1)).sum() // 2), residuals[is_typed]
    together = ((sums(alike, own) ** 2).sum() - own @ own) / 2 / residuals.var()
    is_plain = pairs >= _FEWEST_DUPLICATES and by_chance < _MOST_BY_CHANCE * pairs
    if is_plain and together > max(_LIKELY * math.sqrt(pairs), _LEAST_EXCESS * size / 2):
        raise InputError(
            f"{int((sizes - 1).sum()):,} samples repeat another's calls at all {len(panel):,} common variants, which "
            "chance cannot explain. Duplicates give false findings, and there are too few variants to allow for them. "
            "Keep one sample of each with --remove, or give a GRM with --kinship FILE. If they are different people, "
            "give --kinship none."
        )
