"""Independent signals. A round is a response, a search of it, and a decision; the first is the main search."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mdr_plugin.core.contingency import Floats, rounded
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.p_values import ALPHA
from mdr_plugin.inference.adjustment import response
from mdr_plugin.inference.cells import complete_calls, crossed, representatives, sums
from mdr_plugin.inference.conditioning import Model, conditioned
from mdr_plugin.inference.linkage import linkage_of
from mdr_plugin.inference.regression import score_statistic
from mdr_plugin.inference.response import Response
from mdr_plugin.inference.tails import chi_square_tail
from mdr_plugin.inference.trend import trend_p

Models = Callable[[int], int]
"""Gives the number of models of an order that are searched."""

CANDIDATES = 20
"""How far down each order's top list a round looks."""
_JOINT_SHARE = 0.1


@dataclass(frozen=True)
class Findings:
    """One order's top list, best first, and each permutation's best score."""

    models: Sequence[Model]
    scores: Floats
    p_adjusted: Floats
    null: Floats


@dataclass(frozen=True, order=True)
class _Candidate:
    p_adjusted: float
    lag: float
    """Minus the score's lead over the permutations' mean. It ranks equal p-values."""
    order: int
    model: Model


def round_response(dataset: Dataset, earlier: Sequence[Model]) -> Response:
    """Return what the next round searches. All of its weights are 0 if nothing is left to explain."""
    return conditioned(dataset, earlier) if earlier else response(dataset)


def decide(
    dataset: Dataset, earlier: Sequence[Model], searched: Response, tops: Mapping[int, Findings], models: Models
) -> tuple[Model, float] | None:
    """Return the round's signal and its adjusted p-value, or None if nothing new is significant.

    That is the most significant model that is neither two smaller ones side by side nor part of a larger interaction.
    If all are divisible, it is the smallest.
    """
    known, linkage = {factor for model in earlier for factor in model}, linkage_of(dataset)
    candidates = _candidates(dataset, searched, tops, models(1), first=not earlier)
    chosen, divisible = None, []
    for candidate in sorted(candidate for candidate in candidates if candidate.p_adjusted <= ALPHA):
        if chosen and not set(candidate.model) > set(chosen.model):
            continue
        cells = _CellScores(dataset, searched, candidate.model, models)
        old = [factor for factor in candidate.model if any(linkage.are_linked(factor, other) for other in known)]
        if old and not cells.adds_to(old):
            continue
        if cells.is_divisible():
            divisible.append(candidate)
        else:
            chosen = candidate
    chosen = chosen or min(divisible, key=lambda candidate: candidate.order, default=None)
    return (chosen.model, chosen.p_adjusted) if chosen else None


def _candidates(
    dataset: Dataset, searched: Response, tops: Mapping[int, Findings], singles: int, first: bool
) -> Iterator[_Candidate]:
    """Yield the leading models, single variants with the better of two p-values: their score's and their trend's.

    The trend tests are one more family beside the orders, and all share the error rate. The first round keeps the main
    search's p-values instead, and no trend's is let below the best of them, so it never contradicts the verdict.
    """
    families = len(tops) + (1 in tops)
    scale = 1 if first else families / len(tops)
    verdict = min(top.p_adjusted.min(initial=1.0) for top in tops.values())
    for order, top in tops.items():
        leads = rounded(np.abs(top.scores - top.null.mean()))
        floor = verdict if first else families / (1 + len(top.null))
        for model, p_value, lead in zip(top.models[:CANDIDATES], top.p_adjusted * scale, leads, strict=False):
            is_open = p_value > (ALPHA if first else floor) and floor <= ALPHA
            if is_open and order == 1 and model[0] not in dataset.exposures:
                p_value = min(p_value, max(trend_p(dataset, searched, model[0]) * singles * families, floor))
            yield _Candidate(float(rounded(np.asarray(p_value))), -float(lead), order, tuple(map(int, model)))


class _CellScores:
    """A model's cells, and how much of the differences between them its parts account for."""

    def __init__(self, dataset: Dataset, searched: Response, model: Model, models: Models) -> None:
        calls, called = complete_calls(dataset, model)
        cells = crossed(calls, calls.shape[1])
        self._rivals = sum(map(models, range(1, len(model) + 1)))
        self._levels = dict(zip(model, calls[:, representatives(cells)], strict=True))
        self._deviations, self._variances = (sums(cells, values) for values in searched.centred(called))
        self._statistic, self._rank = self._score(model)

    def adds_to(self, part: Sequence[int]) -> bool:
        """Tell whether the other factors add more than luck would."""
        statistic, rank = self._score(part)
        return self._beats_luck(self._statistic - statistic, self._rank - rank)

    def is_divisible(self) -> bool:
        """Tell whether some two parts, with their effects added, explain the model."""
        factors = list(self._levels)
        for size in range(1, len(factors) // 2 + 1):
            for part in combinations(factors, size):
                statistic, rank = self._score(part, [factor for factor in factors if factor not in part])
                joint, degrees = self._statistic - statistic, self._rank - rank
                # In a large cohort any departure from adding is significant, so it must also be a fair share.
                is_slight = joint - degrees < _JOINT_SHARE * (self._statistic - self._rank)
                if is_slight or not self._beats_luck(joint, degrees):
                    return True
        return False

    def _score(self, *parts: Sequence[int]) -> tuple[float, int]:
        terms = [crossed((self._levels[factor] for factor in part), len(self._variances)) for part in parts]
        return score_statistic(self._deviations, self._variances, terms)

    def _beats_luck(self, statistic: float, degrees: int) -> bool:
        """Allow for all models up to this size; allowing for the partners alone lets passengers in."""
        return chi_square_tail(statistic, degrees) * self._rivals <= ALPHA
