"""The sizes of a model's effects, beside the covariates.

For a pair of variants A and B there are five regressions, each with the covariates and strata:

    cells, and genotypes at each level of the partner   a value for each cell
    A per allele at each level of B, and the reverse    a value and a slope for each level of the partner
    the product term                                    A + B + A * B, in copies of the effect alleles
    carriers and RERI                                   a value for each cell, once the carriers are joined
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import TypeVar

import numpy as np

from mdr_plugin.core.dataset import FEWEST_SHOWN, MAX_LEVELS, Dataset
from mdr_plugin.inference.cells import sums
from mdr_plugin.inference.coding import Coding, coding_of
from mdr_plugin.inference.coefficients import Coefficients
from mdr_plugin.inference.contrasts import EMPTY, ONE_GENOTYPE, UNDETERMINED, WITHHELD, Cohort, Groups, Levels, corners
from mdr_plugin.inference.tails import chi_square_tail
from mdr_plugin.result.effects import Effect, Effects, Kind, Scale

T = TypeVar("T")

MOST_CELLS = MAX_LEVELS**2
"""So every pair has effects. The time grows with the cube of the cells."""
_MISFIT_P = 0.01
_WIDE_VARIANCE, _WIDE_P = 1.5, 0.001


def effects_of(dataset: Dataset, model: Sequence[int]) -> Effects:
    cohort = Cohort(dataset, model)
    scale: Scale = "difference" if cohort.quantitative else "hazard ratio" if dataset.times else "odds ratio"
    if (occupied := len(cohort.cells) + len(cohort.withheld)) > MOST_CELLS:
        reason = f"Effects are given for models of up to {MOST_CELLS} occupied cells, and this has {occupied:,}."
        return Effects(scale, notes=[reason])
    if len(cohort.cells) < 2:
        enough = " five or more" if cohort.quantitative else ""
        return Effects(scale, notes=[f"There are no effects, since fewer than two cells hold{enough} samples."])
    estimator = _Estimator(cohort, [coding_of(dataset, factor) for factor in model])
    estimates = list(estimator.estimates())
    return Effects(
        scale,
        len(cohort.cell_of_sample),
        estimator.names(estimator.reference),
        estimates,
        estimator.per_allele_fits,
        list(estimator.notes()),
    )


class _Estimator:
    def __init__(self, cohort: Cohort, codings: list[Coding]) -> None:
        self._cohort, self._codings, self._regression = cohort, codings, cohort.regression()
        self._cells = Groups(cohort, self._regression, lambda cell: cell)
        self._unexposed = tuple(coding.reference for coding in codings)
        self._variants = [place for place, coding in enumerate(codings) if coding.is_variant]
        self.reference = self._reference_cell()
        self._slopes = {place: self._slope_fit(place) for place in self._variants if len(codings) <= 2}
        self._trend = self._product_fit() if len(self._slopes) == 2 else next(iter(self._slopes.values()), None)
        self.per_allele_fits = self._trend is None or self._trend.lack_of_fit(self._cells.fit) > _MISFIT_P

    def names(self, levels: Levels) -> list[str]:
        return [coding.factor.levels[level] for coding, level in zip(self._codings, levels, strict=True)]

    def estimates(self) -> Iterator[Effect]:
        for cell in sorted({*self._cohort.cells, *self._cohort.withheld} - {self.reference}):
            yield self._between("cell", cell, self.reference)
        is_pair = len(self._codings) == 2
        for place in range(len(self._codings)):
            if place in self._slopes:
                yield from self._per_allele(place)
            if is_pair:
                yield from self._by_level(place)
        if is_pair:
            yield from self._products()
            if not self._cohort.quantitative:
                yield from self._excess_risks()

    def notes(self) -> Iterator[str]:
        if self.reference != self._unexposed:
            yield (
                f"The cell {', '.join(self.names(self._unexposed))} is too sparse to be the reference, so the fullest "
                "that can be is used."
            )
        if withheld := sum(self._cohort.withheld.values()):
            yield (
                f"Cells of fewer than five are left out of every effect, which would show their values; they hold "
                f"{withheld:,} of the samples."
            )
        if not self.per_allele_fits:
            summaries = (
                "effects per allele and the product term miss" if self._codings[1:] else "effect per allele misses"
            )
            yield f"The cells do not follow a steady step for each allele, so the {summaries} part of their pattern."
        if self._has_wide_cell():
            yield "The trait varies much more in some cells than in others, so their intervals are too narrow."

    def _reference_cell(self) -> Levels:
        cells, rarer_status = self._cohort.cells, self._cohort.rarer_status
        usable = [cell for cell, count in cells.items() if count.samples >= FEWEST_SHOWN and rarer_status(count)]
        if self._unexposed in usable or not usable:
            return self._unexposed
        return max(usable, key=lambda cell: cells[cell].samples)

    def _between(self, kind: Kind, cell: Levels, reference: Levels) -> Effect:
        return self._cells.compared(Effect(kind, self.names(cell), self.names(reference)), {cell: 1, reference: -1})

    def _settings(self, place: int) -> list[Levels]:
        """The levels of a factor's partner. A factor that has none has one setting, which is empty."""
        return list(product(*(coding.levels for coding in _without(self._codings, place))))

    def _by_level(self, place: int) -> Iterator[Effect]:
        coding = self._codings[place]
        for level, setting in product(coding.others, self._settings(place)):
            yield self._between("level", _inserted(setting, place, level), _inserted(setting, place, coding.reference))

    def _slope_fit(self, place: int) -> Coefficients:
        """The slopes come first, in the order of the settings."""
        cells, settings = self._cohort.cells, self._settings(place)
        within = np.array([[_without(cell, place) == setting for setting in settings] for cell in cells], float)
        copies = np.array([[self._codings[place].copies(cell[place])] for cell in cells])
        return self._regression.on_columns(np.hstack([within * copies, within]))

    def _product_fit(self) -> Coefficients:
        one, other = np.array([list(map(Coding.copies, self._codings, cell)) for cell in self._cohort.cells], float).T
        return self._regression.on_columns(np.column_stack([one * other, one, other]))

    def _per_allele(self, place: int) -> Iterator[Effect]:
        for setting in self._settings(place):
            yield self._of_slopes("allele", place, {setting: 1})

    def _of_slopes(self, kind: Kind, place: int, signs: dict[Levels, float]) -> Effect:
        """A variant's slope in one setting, or that of the first setting less that of the second."""
        cohort, settings = self._cohort, list(signs)
        reference, levels = (self.names(_inserted(setting, place, 0)) for setting in (settings[-1], settings[0]))
        reference[place], levels[place] = self._codings[place].alleles
        groups = [[cell for cell in cohort.cells if _without(cell, place) == setting] for setting in settings]
        counts = [cohort.pooled(group) for group in groups]
        blank = Effect(kind, levels, reference, sum(count.samples for count in counts))
        for setting, group in zip(settings, groups, strict=True):
            if len(group) < 2:
                is_withheld = any(_without(cell, place) == setting for cell in cohort.withheld)
                return replace(blank, note=WITHHELD if is_withheld else ONE_GENOTYPE if group else EMPTY)
        weights = np.array([signs.get(setting, 0.0) for setting in self._settings(place)])
        beside_fullest = [cohort.pooled(sorted(group, key=cohort.cells.__getitem__)[:-1]) for group in groups]
        return cohort.filled(blank, self._slopes[place], weights, counts, beside_fullest)

    def _products(self) -> Iterator[Effect]:
        if self._trend is None:
            for both in product(*(coding.others for coding in self._codings)):
                blank = Effect("product", self.names(both), self.names(self._unexposed))
                yield self._cells.compared(blank, corners(self._unexposed, both))
        elif len(self._variants) == 1:
            unexposed, *others = self._settings(self._variants[0])
            for setting in others:
                yield self._of_slopes("product", self._variants[0], {setting: 1, unexposed: -1})
        else:
            yield self._product_of_variants(self._trend)

    def _product_of_variants(self, fit: Coefficients) -> Effect:
        reference, levels = map(list, zip(*(coding.alleles for coding in self._codings), strict=True))
        cells = list(self._cohort.cells)
        everyone = self._cohort.pooled(cells)
        blank = Effect("product", levels, reference, everyone.samples)
        # Where main effects could fit any such cells, as of two copies of a variant, the product measures dominance.
        main_effects = np.eye(3)[np.array(cells)].reshape(len(cells), -1)
        if np.linalg.matrix_rank(main_effects) == len(cells):
            return replace(blank, note=UNDETERMINED)
        carrying_both = self._cohort.pooled([cell for cell in cells if all(map(Coding.copies, self._codings, cell))])
        return self._cohort.filled(blank, fit, np.ones(1), [everyone], [carrying_both])

    def _excess_risks(self) -> Iterator[Effect]:
        codings, neither, groups = self._codings, self._unexposed, self._cells

        def blank(kind: Kind, levels: Levels, reference: Levels) -> Effect:
            ones, others = (list(map(Coding.joined_name, codings, group)) for group in (levels, reference))
            return Effect(kind, ones, others)

        choices = [list(dict.fromkeys(map(coding.joined, coding.levels))) for coding in codings]
        if self._variants:
            groups = Groups(self._cohort, self._regression, lambda cell: tuple(map(Coding.joined, codings, cell)))
            for group in list(product(*choices))[1:]:
                yield groups.compared(blank("carriers", group, neither), {group: 1, neither: -1})
        for both in product(*(levels[1:] for levels in choices)):
            yield groups.excess_risk(blank("reri", both, neither), neither, both)
            # RERI has its usual meaning only where each factor raises the risk (Knol et al. 2011).
            log_odds = groups.log_odds(neither, both)
            if log_odds and (lowest := min(log_odds, key=log_odds.__getitem__)) != neither:
                opposite = tuple(a + b - level for a, b, level in zip(neither, both, lowest, strict=True))
                yield groups.excess_risk(blank("reri_recoded", opposite, lowest), lowest, opposite)

    def _has_wide_cell(self) -> bool:
        """The intervals of least squares assume one variance."""
        fit, cells = self._cells.fit, self._cohort.cell_of_sample
        if fit.residuals is None or not fit.deviance:
            return False
        squares = sums(cells, fit.residuals**2) * (len(cells) / fit.deviance)
        return any(
            total > _WIDE_VARIANCE * size and chi_square_tail(total, size) < _WIDE_P
            for total, size in zip(squares.tolist(), np.bincount(cells).tolist(), strict=True)
        )


def _without(items: Sequence[T], place: int) -> tuple[T, ...]:
    return (*items[:place], *items[place + 1 :])


def _inserted(setting: Levels, place: int, level: int) -> Levels:
    return (*setting[:place], level, *setting[place:])
