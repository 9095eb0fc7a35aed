"""Comparisons between a model's cells, each with an estimate or the reason why it has none."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdr_plugin.core.contingency import Floats
from mdr_plugin.core.dataset import FEWEST_SHOWN, Dataset
from mdr_plugin.inference.adjustment import null_model, phenotype_of
from mdr_plugin.inference.cells import complete_calls, crossed, representatives, sums
from mdr_plugin.inference.coefficients import CellRegression, Coefficients, ColumnRegression, Estimate, regression_on
from mdr_plugin.result.effects import Effect

Levels = tuple[int, ...]
"""A level of each factor."""

EMPTY = "an empty cell"
WITHHELD = "a cell of fewer than five"
ONE_STATUS = "only cases or only controls"
ONE_GENOTYPE = "one genotype"
UNDETERMINED = "not determined by these data"
SPARSE = "few cases or controls"

_MOST_ERROR = 5.0
"""Of log odds. Four cells with one case and one control each give 2.8, and separation gives hundreds."""
_MOST_LOG_ODDS = 50.0
_FEWEST_OF_A_STATUS = 5


class Count(NamedTuple):
    samples: int
    cases: int


class Cohort:
    """The samples that a model's effects rest on, by cell.

    A trait's small cells are left out altogether: a slope through three cells would give away the mean of one of
    them to anyone who knows the other two.
    """

    def __init__(self, dataset: Dataset, model: Sequence[int]) -> None:
        phenotype, (calls, called) = phenotype_of(dataset), complete_calls(dataset, model)
        self._dataset, self.quantitative = dataset, phenotype.quantitative
        cells = crossed(calls, calls.shape[1])
        sizes, levels = np.bincount(cells), calls[:, representatives(cells)].T
        is_small = (sizes < FEWEST_SHOWN) & self.quantitative
        self.withheld: dict[Levels, int] = dict(
            zip(map(tuple, levels[is_small].tolist()), sizes[is_small].tolist(), strict=True)
        )
        self._samples = np.flatnonzero(called)[~is_small[cells]]
        self.cell_of_sample = crossed([cells[~is_small[cells]]], len(self._samples))
        self._values = phenotype.values[self._samples]
        cases = sums(self.cell_of_sample, self._values * (not self.quantitative)).astype(int)
        counts = map(Count, sizes[~is_small].tolist(), cases.tolist())
        self.cells: dict[Levels, Count] = dict(zip(map(tuple, levels[~is_small].tolist()), counts, strict=True))

    def regression(self) -> CellRegression | ColumnRegression:
        samples = np.isin(np.arange(len(self._dataset.sample_ids)), self._samples)
        return regression_on(null_model(self._dataset).among(samples), self.cell_of_sample)

    def pooled(self, cells: Sequence[Levels]) -> Count:
        counts = [self.cells[cell] for cell in cells]
        return Count(sum(count.samples for count in counts), sum(count.cases for count in counts))

    def rarer_status(self, count: Count) -> float:
        """How many have it. A trait is never short of one, and hazards need no censored samples."""
        if self._dataset.times:
            return count.cases
        return math.inf if self.quantitative else min(count.cases, count.samples - count.cases)

    def estimate(self, fit: Coefficients, weights: Floats) -> Estimate | None:
        found = fit.contrast(weights)
        if found and not self.quantitative and (found.error > _MOST_ERROR or abs(found.value) > _MOST_LOG_ODDS):
            return None
        return found

    def filled(
        self, blank: Effect, fit: Coefficients, weights: Floats, groups: Sequence[Count], telling: Sequence[Count] = ()
    ) -> Effect:
        """Give an effect the value of a contrast between these groups. A slope rests on their `telling` parts."""
        blank = replace(blank, samples=sum(group.samples for group in groups))
        fewest = min(map(self.rarer_status, groups))
        found = self.estimate(fit, weights) if fewest else None
        if found is None:
            return replace(blank, note=UNDETERMINED if fewest else ONE_STATUS)
        is_sparse = min([fewest, *map(self.rarer_status, telling)]) < _FEWEST_OF_A_STATUS
        blank = replace(blank, note=SPARSE if is_sparse else None)
        return _with_estimate(blank, fit, found, float if self.quantitative else math.exp)


def _with_estimate(blank: Effect, fit: Coefficients, found: Estimate, on_scale: Callable[[float], float]) -> Effect:
    margin = fit.errors_to_95 * found.error
    return replace(
        blank,
        estimate=on_scale(found.value),
        interval=(on_scale(found.value - margin), on_scale(found.value + margin)),
        standard_error=found.error,
        p_value=fit.p_value(found),
    )


class Groups:
    """A fit in which each group of cells has its own value. A group goes by the levels of one of its cells."""

    def __init__(
        self, cohort: Cohort, regression: CellRegression | ColumnRegression, group_of: Callable[[Levels], Levels]
    ) -> None:
        self._cohort, self._places = cohort, dict[Levels, int]()
        codes = np.array([self._places.setdefault(group_of(cell), len(self._places)) for cell in cohort.cells])
        samples, cases = (sums(codes, side).astype(int).tolist() for side in np.array(list(cohort.cells.values())).T)
        self._counts = dict(zip(self._places, map(Count, samples, cases), strict=True))
        self.fit = regression.on_groups(codes)

    def compared(self, blank: Effect, weights: Mapping[Levels, float]) -> Effect:
        counts = [self._counts[group] for group in weights if group in self._counts]
        if len(counts) < len(weights):
            is_empty = any(group not in self._counts and group not in self._cohort.withheld for group in weights)
            samples = sum(count.samples for count in counts) + sum(self._cohort.withheld.get(one, 0) for one in weights)
            return replace(blank, samples=samples, note=EMPTY if is_empty else WITHHELD)
        return self._cohort.filled(blank, self.fit, self._vector(weights), counts)

    def excess_risk(self, blank: Effect, neither: Levels, both: Levels) -> Effect:
        """RERI is OR(both) - OR(one) - OR(other) + 1. Its standard error is from the delta method."""
        signs = corners(neither, both)
        multiplied, log_odds = self.compared(blank, signs), self.log_odds(neither, both)
        blank = replace(blank, samples=multiplied.samples, note=multiplied.note)
        if multiplied.estimate is None:
            return blank
        if log_odds is None:
            return replace(blank, note=UNDETERMINED)
        gradient = {group: sign * math.exp(log_odds[group]) for group, sign in signs.items()}
        excess = sum(gradient.values())
        found = self.fit.contrast(self._vector(gradient | {neither: 1 - excess}))
        if found is None:
            return replace(blank, note=UNDETERMINED)
        # RERI is skewed, so a Wald p-value far in the tail would be wrong by many powers of ten.
        return replace(_with_estimate(blank, self.fit, Estimate(excess, found.error), float), p_value=None)

    def log_odds(self, neither: Levels, both: Levels) -> dict[Levels, float] | None:
        """Of the four corners against `neither`, if all are known."""
        groups, log_odds = corners(neither, both), {neither: 0.0}
        if not groups.keys() <= self._places.keys():
            return None
        for group in groups:
            if group != neither:
                if (found := self._cohort.estimate(self.fit, self._vector({group: 1, neither: -1}))) is None:
                    return None
                log_odds[group] = found.value
        return log_odds

    def _vector(self, weights: Mapping[Levels, float]) -> Floats:
        vector = np.zeros(len(self._places))
        vector[[self._places[group] for group in weights]] = list(weights.values())
        return vector


def corners(neither: Levels, both: Levels) -> dict[Levels, float]:
    """The four groups of two factors at two levels each, with their signs in the interaction."""
    return {neither: 1, (both[0], neither[1]): -1, (neither[0], both[1]): -1, both: 1}
