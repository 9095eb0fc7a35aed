"""Fits any likelihood of a linear predictor, and tests terms beside it. Terms become columns of numbers here."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from mdr_plugin.core.contingency import Floats, ratio
from mdr_plugin.inference.cells import Codes, count, crossed, sums
from mdr_plugin.inference.regression import Equations, Fit, Term, is_categorical

MOST_LEVELS = 256
"""Of a model's cells. Each is a column, so time grows with their square."""
_COLLINEAR = 1e-9
_CONVERGED = 1e-9
_MAX_STEPS = 60
_MAX_CHANGE = 8.0


class Local(NamedTuple):
    """A likelihood near one predictor."""

    deviance: float
    residuals: Floats
    """The gradient of the log likelihood, by sample."""
    variances: Floats
    """Roughly those of the residuals."""
    curvature: Callable[[Floats], Floats]
    """Multiplies rows of values by the information matrix of the samples."""
    groups: Codes | None = None
    """The likelihood is blind to what is constant within these."""
    expected: Floats | None = None
    """Right for the variances of any group of samples, if not for one alone."""

    @classmethod
    def of_independent(cls, residuals: Floats, variances: Floats, groups: Codes | None = None) -> "Local":
        """That of a linear or logistic fit, which may have a term for each group."""
        return cls(0.0, residuals, variances, lambda rows: variances * _centred(rows, variances, groups), groups)

    def by_cell(self, cells: Codes) -> "Local":
        """Give each cell its own variance, which for times depends on its follow-up."""
        if self.expected is None:
            return self
        factors = ratio(sums(cells, self.expected), sums(cells, self.variances))
        return self._replace(variances=self.variances * factors[cells])

    def centred(self, rows: Floats) -> Floats:
        return _centred(rows, self.variances, self.groups)


class Likelihood(Protocol):
    def at(self, predictor: Floats) -> Local: ...


def _centred(rows: Floats, weights: Floats, groups: Codes | None) -> Floats:
    if groups is None:
        return rows
    totals = sums(groups, weights)
    return np.array([row - ratio(sums(groups, row * weights), totals)[groups] for row in rows]).reshape(rows.shape)


def columns_of(terms: Sequence[Term], size: int) -> Floats:
    """Return a row for each number and for each level of a category, and last a constant."""
    blocks = []
    for term in terms:
        if is_categorical(term):
            codes = crossed([term], size)
            blocks.append(np.arange(count(codes))[:, None] == codes)
        elif np.ptp(term) > 0:
            blocks.append(((term - term.mean()) / np.ptp(term))[None])
    return np.vstack([*blocks, np.ones((1, size))])


def equations_of(columns: Floats, local: Local) -> Equations:
    lengths = np.einsum("ij,ij,j->i", columns, columns, local.variances)
    scale = 1 / np.sqrt(np.where(lengths > 0, lengths, 1))
    sizes, directions = np.linalg.eigh(columns @ local.curvature(columns).T * scale * scale[:, None])
    kept, directions, none = sizes > _COLLINEAR, directions * scale[:, None], np.empty(0)
    return Equations(none, none, scale, sizes[kept], directions[:, kept], directions[:, ~kept])


def score_of(columns: Floats, local: Local) -> float:
    """Return the score statistic of all the columns. Those that were fitted add nothing to it."""
    equations = equations_of(columns, local)
    return float((columns @ local.residuals @ equations.known) ** 2 @ (1 / equations.sizes))


class Maximum(NamedTuple):
    fit: Fit
    slopes: Floats
    local: Local


def maximum_of(likelihood: Likelihood, columns: Floats) -> Maximum:
    """Take Newton steps, halving any that overshoots. Terms may be collinear, or separate the outcomes."""
    slopes, rank = np.zeros(len(columns)), 0
    local = likelihood.at(slopes @ columns)
    for _ in range(_MAX_STEPS):
        equations = equations_of(columns, local)
        rank, along = max(rank, equations.rank), columns @ local.residuals @ equations.known
        if along**2 @ (1 / equations.sizes) < _CONVERGED:
            break
        step = equations.known @ (along / equations.sizes)
        step *= _MAX_CHANGE / np.abs(local.centred((step @ columns)[None])).max(initial=_MAX_CHANGE)
        for _ in range(_MAX_STEPS):
            if (trial := likelihood.at((slopes + step) @ columns)).deviance <= local.deviance + _CONVERGED:
                break
            step /= 2
        else:
            break
        slopes, local = slopes + step, trial
    return Maximum(Fit(slopes @ columns, local.residuals, local.deviance, rank), slopes, local)
