"""How the phenotype arises if no searched factor acts. It gives the search its weights and their replicates.

| The cohort has | The regression | Replicates |
|---|---|---|
| nothing more | linear or logistic | shuffles within strata of like samples |
| matched sets | linear with a term for each, or conditional logistic | shuffles within the sets |
| times | Cox's | dealt by follow-up |

With relatives, the residuals of any of these go through a mixed model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats
from mdr_plugin.core.dataset import Phenotype
from mdr_plugin.core.errors import InputError
from mdr_plugin.inference.bands import shuffling_strata
from mdr_plugin.inference.cells import Codes, count, crossed
from mdr_plugin.inference.dealing import Pattern
from mdr_plugin.inference.follow_up import FollowUp
from mdr_plugin.inference.kinship.covariance import Covariance
from mdr_plugin.inference.kinship.reduction import orthonormal
from mdr_plugin.inference.likelihoods.conditional import Conditional
from mdr_plugin.inference.likelihoods.cox import Cox
from mdr_plugin.inference.likelihoods.newton import Likelihood, Local, columns_of, maximum_of
from mdr_plugin.inference.regression import Design, Fit, Term, fit_linear, fit_logistic, probability
from mdr_plugin.inference.response import Response, as_weights

_EXPLAINED = 1e-6


@dataclass(frozen=True, eq=False)
class NullModel:
    phenotype: Phenotype
    covariates: Sequence[Term] = ()
    strata: Codes | None = None
    sets: Codes | None = None
    times: Floats | None = None
    axes: Sequence[Floats] = ()
    """Of ancestry. They are covariates too."""
    covariance: Covariance | None = None

    @property
    def size(self) -> int:
        return len(self.phenotype.values)

    def among(self, samples: NDArray[np.bool_]) -> "NullModel":
        if samples.all():
            return self
        phenotype = replace(self.phenotype, values=self.phenotype.values[samples])
        strata, sets = (
            None if codes is None else crossed([codes[samples]], len(phenotype.values))
            for codes in (self.strata, self.sets)
        )
        covariates, axes = ([term[samples] for term in terms] for terms in (self.covariates, self.axes))
        times, covariance = None if self.times is None else self.times[samples], self.covariance
        return NullModel(phenotype, covariates, strata, sets, times, axes, covariance and covariance.among(samples))

    @cached_property
    def likelihood(self) -> Likelihood | None:
        """None for a linear or logistic regression, which has a quicker way."""
        if self.times is not None:
            strata = np.zeros(self.size, np.intp) if self.strata is None else self.strata
            return Cox(self.phenotype.values, self.times, strata)
        if self.sets is not None and not self.phenotype.quantitative:
            return Conditional(self.phenotype.values, self.sets)
        return None

    @property
    def is_ordinary(self) -> bool:
        """Whether the samples are independent terms of a linear or logistic regression."""
        return self.likelihood is None and self.covariance is None

    @property
    def absorbed(self) -> Codes | None:
        """The groups that have a term each, but no column."""
        return self.sets if self.times is None else self.strata

    def terms(self, more: Sequence[Term] = (), absorbed: bool = True) -> list[Term]:
        groups = (one for one in (self.strata, self.sets) if one is not None and (absorbed or one is not self.absorbed))
        return [*self.covariates, *self.axes, *groups, *more]

    def columns(self, more: Sequence[Term] = ()) -> Floats:
        return columns_of(self.terms(more, absorbed=False), self.size)

    def fit(self, more: Sequence[Term] = ()) -> Fit:
        """Regress on the covariates and these terms, as if nobody were related."""
        if self.likelihood:
            return maximum_of(self.likelihood, self.columns(more)).fit
        return (fit_linear if self.phenotype.quantitative else fit_logistic)(self.phenotype.values, self.terms(more))

    def near(self, fit: Fit, precision: Floats | None = None) -> Local:
        """Return the likelihood near a fit. A trait's may have been weighted by `precision`."""
        if self.likelihood:
            return self.likelihood.at(fit.predictor)
        if not self.phenotype.quantitative:
            return Local.of_independent(fit.residuals, probability(fit.predictor) * probability(-fit.predictor))
        precision = (np.ones(self.size) if precision is None else precision) * (self.size - fit.rank) / fit.deviance
        return Local.of_independent(fit.residuals * precision, precision, self.sets)

    def explains(self, fit: Fit) -> NDArray[np.bool_]:
        """Tell which samples the fit predicts perfectly."""
        span = 1 if self.times is not None else np.ptp(self.phenotype.values) or np.inf
        return np.abs(fit.residuals) <= _EXPLAINED * span

    def response(self, fit: Fit, more: Sequence[Term] = (), strata: Codes | None = None) -> Response:
        """Make weights of the residuals of a fit on the covariates and these terms, and say how to replicate them."""
        if self.sets is not None:
            strata = self.sets
        elif self.times is not None:
            strata = np.zeros(self.size, np.intp)
        elif strata is None:
            required = [] if self.strata is None else [self.strata]
            strata = shuffling_strata(self.phenotype, fit, self.terms(more), required)
        residuals = white = fit.residuals
        if covariance := self.covariance and self.covariance.refitted(residuals, self.spare(fit)):
            white = covariance.whitened(residuals)
            residuals = covariance.weighed(white)
            if np.abs(residuals).max() <= _EXPLAINED * np.abs(fit.residuals).max():
                raise InputError(
                    f"{self.phenotype.name} differs only between samples with the same genotypes, such as twins, so "
                    "no variant can explain it. To search exposures, give --kinship none."
                )
        weights = as_weights(residuals)
        if self.sets is not None:
            # Pairs with no covariate get +1 and -1, which are searched several times faster.
            weights //= np.gcd.reduce(weights)
        if covariance is None and self.times is None:
            return Response(weights, strata, weighted=True)
        # A martingale residual is the event less its expectation, which is also its variance.
        follow_up = None if self.times is None else FollowUp(white, self.phenotype.values - fit.residuals)
        axes = orthonormal(np.reshape(self.axes, (-1, self.size)).T)[1]
        return Response(
            weights, strata, True, pattern=Pattern(np.ones(self.size, bool), white, follow_up, covariance, axes)
        )

    def spare(self, fit: Fit) -> int:
        """Return the degrees of freedom of its residuals."""
        return self.size - fit.rank - (count(self.absorbed) if self.likelihood and self.absorbed is not None else 0)

    @cached_property
    def residualiser(self) -> "Residualiser":
        return Residualiser(self.terms(), self.size)


class Residualiser:
    """Takes some terms out of rows of values whose mean is 0, by least squares and in place."""

    def __init__(self, terms: Sequence[Term], size: int) -> None:
        self._design = Design(terms, size)
        self._equations = self._design.equations(np.ones(size))
        self.freedom = size - self._equations.rank

    def __call__(self, rows: NDArray) -> NDArray:
        for row in rows if self._equations.rank > 1 else ():
            row -= self._design.fit(self._equations, row.astype(float))[0]
        return rows
