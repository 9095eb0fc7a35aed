"""Regressions on terms that depend on a sample's cell alone, beside the covariates, and contrasts of those terms."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from mdr_plugin.core.contingency import Floats
from mdr_plugin.inference.cells import Codes, crossed, representatives, sums
from mdr_plugin.inference.kinship.estimating import related_equations
from mdr_plugin.inference.likelihoods.newton import equations_of, maximum_of
from mdr_plugin.inference.null_model import NullModel
from mdr_plugin.inference.regression import (
    Category,
    Design,
    Equations,
    Term,
    fit_linear,
    is_categorical,
    maximise,
    probability,
)
from mdr_plugin.inference.tails import SMALLEST_P, chi_square_tail

_ROUNDING = 1e-20
_ALONG_UNKNOWN = 1e-12
"""The share of a contrast's squared length that rounding may leave where terms are collinear."""
_MOST_INFLATION = 1e8
"""Of a variance by the other terms. Beyond it they are collinear but for rounding."""


class Estimate(NamedTuple):
    value: float
    error: float
    """The standard error."""


@dataclass(frozen=True)
class Coefficients:
    """Those of the cells' terms. Where terms are collinear or separate the statuses, only some contrasts mean much."""

    slopes: Floats
    equations: Equations
    deviance: float
    """The sum of squares, for a trait."""
    residuals: Floats | None = None
    """Of a trait."""
    is_related: bool = False
    """If so, the equations allow for relatives, and for a trait's variance."""

    @cached_property
    def spare(self) -> float:
        """The degrees of freedom of a trait's variance. A status has no variance to estimate."""
        return math.inf if self.residuals is None or self.is_related else len(self.residuals) - self.equations.rank

    def contrast(self, weights: Floats) -> Estimate | None:
        """Return a weighted sum of the coefficients, or None if the data do not determine it."""
        equations, own = self.equations, slice(len(weights))
        length = np.square(weights * equations.scale[own]).sum()
        variance = float((weights @ equations.known[own]) ** 2 @ (1 / equations.sizes))
        if np.square(weights @ equations.unknown[own]).sum() > _ALONG_UNKNOWN * length:
            return None
        if self.spare <= 0 or variance > _MOST_INFLATION * length:
            return None
        variance *= 1 if self.spare == math.inf else self.deviance / self.spare
        return Estimate(float(weights @ self.slopes[own]), math.sqrt(variance)) if variance > 0 else None

    @cached_property
    def errors_to_95(self) -> float:
        """How many standard errors a 95% interval reaches to either side."""
        return float(special.ndtri(0.975) if self.spare == math.inf else special.stdtrit(self.spare, 0.975))

    def p_value(self, estimate: Estimate) -> float:
        """Of the two-sided Wald or t test against 0."""
        below = -abs(estimate.value) / estimate.error
        return max(
            2 * float(special.ndtr(below) if self.spare == math.inf else special.stdtr(self.spare, below)), SMALLEST_P
        )

    def lack_of_fit(self, fuller: "Coefficients") -> float:
        """Return the p-value of this fit against one that holds it."""
        degrees, gain = fuller.equations.rank - self.equations.rank, self.deviance - fuller.deviance
        if self.residuals is None:
            return chi_square_tail(gain, degrees)
        if self.is_related:
            return chi_square_tail(gain / (fuller.deviance or math.inf) * len(self.residuals), degrees)
        if min(degrees, gain, fuller.spare, fuller.deviance) <= 0:
            return 1.0
        return float(special.fdtrc(degrees, fuller.spare, gain / degrees / (fuller.deviance / fuller.spare)))


class CellRegression:
    """Logistic regression of a status, or ordinary least squares of a trait, on some samples."""

    def __init__(self, null: NullModel, cells: Codes) -> None:
        values, quantitative, covariates = null.phenotype.values, null.phenotype.quantitative, null.terms()
        self._values, self._controls, self._cells = values, None if quantitative else 1 - values, cells
        if not quantitative and all(map(is_categorical, covariates)):
            alike = crossed([cells, *covariates], len(cells))
            rows = representatives(alike)
            self._values, self._controls, self._cells = sums(alike, values), sums(alike, 1 - values), cells[rows]
            covariates = [term[rows] for term in covariates]
        self._covariates = Design(covariates, len(self._cells))

    def on_groups(self, group_of_cell: Codes) -> Coefficients:
        """Give each group of cells a value of its own."""
        return self._fit(Category(group_of_cell[self._cells]))

    def on_columns(self, columns: Floats) -> Coefficients:
        """`columns` has a row for each cell."""
        return self._fit(Category(self._cells, columns))

    def _fit(self, terms: Category) -> Coefficients:
        design = self._covariates.led_by(terms)
        if self._controls is None:
            centred, equations = self._values - self._values.mean(), design.equations(np.ones(len(self._values)))
            fitted, slopes = design.fit(equations, centred)
            squares = float(np.square(centred - fitted).sum())
            is_exact = squares <= _ROUNDING * np.square(self._values).sum()
            return Coefficients(slopes, equations, 0.0 if is_exact else squares, centred - fitted)
        start = terms.codes if terms.columns is None else design.groups
        log_odds, deviance = maximise(design, self._values, self._controls, start)
        weights = (self._values + self._controls) * probability(log_odds) * probability(-log_odds)
        equations = design.equations(weights)
        return Coefficients(design.fit(equations, weights * log_odds)[1], equations, deviance)


class ColumnRegression:
    """The same for matched sets of a status, times or relatives, where every term needs a column."""

    def __init__(self, null: NullModel, cells: Codes, precision: Floats | None = None) -> None:
        self._null, self._cells, self._precision, self._others = null, cells, precision, null.columns()

    def on_groups(self, group_of_cell: Codes) -> Coefficients:
        return self._fit(np.eye(group_of_cell.max() + 1)[group_of_cell], [group_of_cell[self._cells]])

    def on_columns(self, columns: Floats) -> Coefficients:
        return self._fit(columns, list(columns.T[:, self._cells]))

    def _fit(self, of_cells: Floats, terms: list[Term]) -> Coefficients:
        null, is_trait = self._null, self._null.phenotype.quantitative
        columns = np.vstack([of_cells.T[:, self._cells], self._others])
        if null.likelihood:
            fit, slopes, near = maximum_of(null.likelihood, columns)
            equations = equations_of(columns, near)
        else:
            fit = fit_linear(null.phenotype.values, null.terms(terms), self._precision) if is_trait else null.fit(terms)
            is_exact = is_trait and (
                fit.deviance <= _ROUNDING * np.square(fit.predictor).sum() or fit.rank >= null.size
            )
            near = null.near(replace(fit, deviance=1.0, rank=0) if is_exact else fit, self._precision)
            equations = equations_of(columns, near)
            along = columns @ near.curvature(fit.predictor[None])[0] @ equations.known
            slopes = equations.known @ (along / equations.sizes)
            if is_exact:
                return Coefficients(slopes, equations, 0.0, fit.residuals)
        if null.covariance:
            equations, scores = related_equations(columns, near.by_cell(self._cells), null.covariance)
            slopes = slopes + equations.known @ (scores / equations.sizes)
        return Coefficients(slopes, equations, fit.deviance, fit.residuals if is_trait else None, bool(null.covariance))


def regression_on(null: NullModel, cells: Codes) -> CellRegression | ColumnRegression:
    return CellRegression(null, cells) if null.is_ordinary else ColumnRegression(null, cells)
