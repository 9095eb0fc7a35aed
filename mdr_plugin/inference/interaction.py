"""Whether a model is more than its main effects."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.p_values import ALPHA
from mdr_plugin.inference.adjustment import phenotype_of
from mdr_plugin.inference.cells import Codes, complete_calls, count, crossed
from mdr_plugin.inference.information import information_gain
from mdr_plugin.inference.likelihoods.newton import MOST_LEVELS
from mdr_plugin.inference.linkage import linkage_of, strong_ld
from mdr_plugin.inference.main_effects import levels_of, strong_factors
from mdr_plugin.inference.nested import Comparison, compare
from mdr_plugin.inference.regression import score_statistic
from mdr_plugin.inference.tails import chi_square_tail
from mdr_plugin.result import Gain, Interaction

TOO_FEW = "Too few cells or samples are filled to tell an interaction from main effects."
TOO_LARGE = f"With matched sets, times or relatives, the interaction test takes up to {MOST_LEVELS} occupied cells."
_SPARSE_CELL = 5
_SPARSE_SHARE = 0.2
_PREDICTED_P = 0.01
_MUCH_WEAKER = 10


def assess(dataset: Dataset, model: Sequence[int], searched: int | None = None) -> Interaction | None:
    """Test one free value per cell against genotypic main effects, both beside the covariates. None for one factor.

    `searched` is how many models of its order it was chosen from, if not all.
    """
    if len(model) < 2:
        return None
    calls, called = complete_calls(dataset, model)
    cells, close = crossed(calls, calls.shape[1]), strong_ld(dataset, model)
    gain = information_gain(dataset, model)[0] if called.any() else None
    linked = linkage_of(dataset).holds_linked(model)
    if is_too_large(dataset, cells):
        return Interaction(gain, None, 0, None, True, close, TOO_LARGE, linked=linked)
    if (test := compare(dataset, called, list(calls), [cells])) is None:
        return Interaction(gain, None, 0, None, True, close, TOO_FEW, linked=linked)
    # The search gives one strong factor its luckiest partners, so the bar allows for every choice of them.
    choices = min(searched or math.inf, math.comb(len(dataset.factors) - 1, len(model) - 1))
    cautious, others = test.cautious_p, []
    if cautious <= ALPHA and (others := _tagged_together(dataset, model, cells, called)):
        terms = [levels_of(dataset, factor)[called] for factor in others]
        beside = compare(dataset, called, [*terms, *calls], [*terms, cells])
        cautious = max(cautious, beside.cautious_p if beside else 1.0)
    explained = cautious * choices > ALPHA
    note = _note(test, cells, phenotype_of(dataset).quantitative, explained)
    if cautious > _MUCH_WEAKER * test.cautious_p:
        names = ", ".join(dataset.factors[factor].name for factor in others)
        note = f"Its cells also predict {names}. With so strong a main effect allowed for, p is {cautious:.2g}."
    return Interaction(gain, test.statistic, test.degrees, test.p_value, explained, close, note, cautious, linked)


def _tagged_together(dataset: Dataset, model: Sequence[int], cells: Codes, called: NDArray[np.bool_]) -> list[int]:
    """Return the strong factors that a model's cells predict. Cells can seem to interact by tagging one of those."""
    found = []
    for factor in strong_factors(dataset):
        levels = levels_of(dataset, factor)[called].astype(float)
        if factor not in model and levels.std():
            statistic, rank = score_statistic(levels - levels.mean(), np.full(len(levels), levels.var()), [cells])
            found += [factor] * (chi_square_tail(statistic, rank - 1) <= _PREDICTED_P)
    return found


def graph(dataset: Dataset, factors: Sequence[int]) -> list[Gain]:
    """Return a node for each factor, then an edge for each pair."""
    gains = []
    for size in (1, 2):
        for model in combinations(sorted(set(factors)), size):
            gain, entropy = information_gain(dataset, model)
            gains.append(Gain([dataset.factors[factor].name for factor in model], gain / entropy if entropy else 0.0))
    return gains


def is_too_large(dataset: Dataset, cells: Codes) -> bool:
    return count(cells) > MOST_LEVELS and bool(dataset.sets or dataset.times or dataset.kinship)


def is_sparse(cells: Codes) -> bool:
    """Tell whether so many cells are small that the likelihood ratio is inflated."""
    return bool(np.mean(np.bincount(cells) < _SPARSE_CELL) > _SPARSE_SHARE)


def _note(test: Comparison, cells: Codes, quantitative: bool, explained: bool) -> str | None:
    if test.p_value > ALPHA:
        return None
    if is_sparse(cells) and test.cautious_p > 2 * test.p_value:
        steadier = "on normal scores, which tame outliers, it" if quantitative else "the score test, which is steadier,"
        return (
            f"Many cells hold fewer than {_SPARSE_CELL} samples, which can flatter the interaction test; "
            f"{steadier} gives p = {test.cautious_p:.2g}."
        )
    if explained:
        return "Allowing for small cells and for the search's choice of partners, the interaction may be chance."
    return None
