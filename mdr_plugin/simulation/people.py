"""Draws people: their phenotype, ancestry and causal genotypes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from mdr_plugin.core.errors import UsageError
from mdr_plugin.simulation.design import Design
from mdr_plugin.simulation.genotypes import draw_calls
from mdr_plugin.simulation.models import Cause
from mdr_plugin.simulation.penetrance import Floats, Penetrance
from mdr_plugin.simulation.scales import hazard_ratios, risks_at, trait_means
from mdr_plugin.simulation.sets import ancestry_by_rank, case_control_sets

Cells = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class People:
    values: Floats
    """The status, the trait, or the time to the event if nobody were censored."""
    ancestry: Floats
    """The share of the second population."""
    cells: list[Cells]
    """For each model, the place in its table."""


def people_of(design: Design, causes: Sequence[Cause]) -> "_Status | _Unselected":
    """Return what draws the design's people. A model that cannot give them is refused."""
    if design.quantitative:
        return _Trait(design, causes)
    if design.survival:
        return _Survival(design, causes)
    return _SiblingStatus(design, causes) if design.sibship_size else _Status(design, causes)


class _Status:
    """Genotypes are drawn given status, so a rare disease costs no more than a common one."""

    def __init__(self, design: Design, causes: Sequence[Cause]) -> None:
        self._design, self._causes = design, causes

    def draw(self, random: np.random.Generator) -> People:
        case, ancestry = self._in_sets(random) if self._design.has_sets else self._singly(random)
        genotypes = []
        for cause, under in zip(self._causes, _members(self._causes, len(case), random), strict=True):
            cells = _cells(cause.penetrance.genotype_shares, len(case), random)
            for status in (True, False):
                chosen = under & (case == status)
                cells[chosen] = _cells(cause.penetrance.shares_among(status), int(chosen.sum()), random)
            genotypes.append(cells)
        return People(case.astype(float), ancestry, genotypes)

    def _singly(self, random: np.random.Generator) -> tuple[Mask, Floats]:
        design = self._design
        case = random.permutation(design.sample_count) < design.case_count
        second = random.random(len(case)) < np.where(case, _second_among_cases(design), design.population_share)
        return case, second.astype(float)

    def _in_sets(self, random: np.random.Generator) -> tuple[Mask, Floats]:
        sets = case_control_sets(str(self._design.set_sizes), self._design.case_count)
        sizes = sets.sum(1)
        case = np.tile([True, False], len(sets)).repeat(sets.ravel())
        return case, ancestry_by_rank(sets[:, 0] / sizes, random).repeat(sizes)


class _Unselected:
    """Genotypes come first. The phenotype follows from them and from normal noise, part of which a group shares."""

    def __init__(self, design: Design, causes: Sequence[Cause]) -> None:
        self._design, self._causes, self._sizes = design, causes, design.group_sizes
        self._second_share = design.population_share
        # Siblings have half of their polygenic background in common.
        self._shared = design.background_share / (2 if design.sibship_size else 1)

    def draw(self, random: np.random.Generator) -> People:
        design, samples = self._design, int(self._sizes.sum())
        ancestry = (random.random(len(self._sizes)) < self._second_share).astype(float)
        own = random.normal(size=samples)
        cells = [self._genotypes(cause.penetrance, samples, random) for cause in self._causes]
        # A place in the models' tables laid end to end, so that one look-up serves a mixture and the null model.
        places, start = np.zeros(samples, np.int64), 0
        for cause, its_cells, under in zip(self._causes, cells, _members(self._causes, samples, random), strict=True):
            places[under] = start + its_cells[under]
            start += cause.penetrance.table.size
        common = random.normal(size=len(self._sizes)) if self._shared else np.zeros(len(self._sizes))
        if design.has_sets:
            ancestry = ancestry_by_rank(common, random)
        ancestry = ancestry.repeat(self._sizes)
        left = np.maximum(1 - self._explained()[places] - self._shared, 0)
        noise = np.sqrt(left) * own + np.sqrt(self._shared) * common.repeat(self._sizes)
        return People(self._values(places, ancestry == 1, noise), ancestry, cells)

    def _genotypes(self, penetrance: Penetrance, samples: int, random: np.random.Generator) -> Cells:
        if not self._design.sibship_size:
            return _cells(penetrance.genotype_shares, samples, random)
        frequencies = np.array([penetrance.frequencies] * 2).T
        calls = draw_calls(frequencies, np.zeros(samples), self._design.sibship_size, random)
        return np.asarray(np.ravel_multi_index(tuple(calls), penetrance.table.shape))

    def _explained(self) -> Floats:
        """Return, for each place, what the noise's variance is short of 1."""
        return _end_to_end([np.zeros_like(cause.penetrance.table) for cause in self._causes], 0)

    def _values(self, places: Cells, second: Mask, noise: Floats) -> Floats:
        raise NotImplementedError


class _Trait(_Unselected):
    def __init__(self, design: Design, causes: Sequence[Cause]) -> None:
        super().__init__(design, causes)
        if design.background_share > (left := max(1 - self._explained().max(), 0)) + 1e-9:
            raise UsageError(
                f"{'--set-share' if design.has_sets else '--family-share'} is {design.background_share:g}, but the "
                f"model leaves only {left:.3g} of the trait's variance; ask for less of either."
            )

    def _explained(self) -> Floats:
        penetrances = (cause.penetrance for cause in self._causes)
        return _end_to_end([np.full_like(one.table, one.heritability, float) for one in penetrances], 0)

    def _values(self, places: Cells, second: Mask, noise: Floats) -> Floats:
        design = self._design
        trait = _end_to_end([trait_means(cause.penetrance) for cause in self._causes], 0)[places] + noise
        trait[second] = (design.population_shift or 0) + (design.population_spread or 1) * trait[second]
        return (np.exp(design.skew * trait) if design.skew else trait).round(6)


class _SiblingStatus(_Unselected):
    """The cases are those of the highest liability, so their number is exact."""

    def __init__(self, design: Design, causes: Sequence[Cause]) -> None:
        super().__init__(design, causes)
        cases = design.case_count / design.sample_count
        among_cases = _second_among_cases(design)
        self._second_share = second = cases * among_cases + (1 - cases) * design.population_share
        shares = cases * (1 - among_cases) / (1 - second), cases * among_cases / second if second else cases
        risks = [_end_to_end([risks_at(cause.penetrance, share) for cause in causes], share) for share in shares]
        # Finite, so that the noise and not the samples' order decides among those who are certain.
        self._liabilities = special.ndtri(np.array(risks)).clip(-10, 10)

    def _values(self, places: Cells, second: Mask, noise: Floats) -> Floats:
        liability = self._liabilities[second.astype(int), places] + noise
        status = np.zeros(len(liability))
        status[np.argsort(-liability)[: self._design.case_count]] = 1
        return status


class _Survival(_Unselected):
    """The noise is a time's quantile, so each time is exponential and the hazard ratios hold among siblings too."""

    def __init__(self, design: Design, causes: Sequence[Cause]) -> None:
        super().__init__(design, causes)
        hazards, never = [], 0.0
        for cause in causes:
            ratios, shares = hazard_ratios(cause.penetrance), cause.penetrance.genotype_shares
            hazards.append(ratios / (ratios * shares).sum())
            never += cause.share * shares[ratios == 0].sum()
        if never > design.censored_share:
            raise UsageError(
                f"--censored is {design.censored_share:g}, but {never:.1%} of people have a penetrance of 0 and so "
                "no event; ask for more."
            )
        self._hazards = _end_to_end(hazards, 1)

    def _values(self, places: Cells, second: Mask, noise: Floats) -> Floats:
        hazard = self._hazards[places] * np.where(second, self._design.population_odds_ratio or 1, 1)
        return np.asarray(np.divide(-special.log_ndtr(noise), hazard, np.full(len(noise), np.inf), where=hazard > 0))


def _second_among_cases(design: Design) -> float:
    odds = design.population_share / (1 - design.population_share) * (design.population_odds_ratio or 1)
    return odds / (1 + odds)


def _end_to_end(tables: Sequence[Floats], under_null: float) -> Floats:
    return np.concatenate([table.ravel() for table in tables] or [np.full(1, under_null, float)])


def _members(causes: Sequence[Cause], samples: int, random: np.random.Generator) -> list[Mask]:
    if not causes:
        return []
    chosen = _cells(np.array([cause.share for cause in causes]), samples, random)
    return [chosen == index for index in range(len(causes))]


def _cells(shares: Floats, samples: int, random: np.random.Generator) -> Cells:
    return random.choice(shares.size, samples, p=shares.ravel())
