"""The exact conditional logistic likelihood of matched sets, each with any number of cases and controls.

It needs the chance that independent samples with given risks hold just as many cases as their set does. That is a
mean of their characteristic function over some angles. A few angles serve for a set of any size, since the function
vanishes away from 0, so nothing is summed over the ways of choosing the cases.
"""

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats
from mdr_plugin.inference.cells import Codes, crossed, sums
from mdr_plugin.inference.likelihoods.newton import Local
from mdr_plugin.inference.regression import probability

_MOST_ANGLES = 18
_SPREADS_COVERED, _LEAST_COVERED = 7, 15
"""Counts further than this from a set's own are too unlikely to be told from it."""
_MAX_STEPS = 200


class Conditional:
    def __init__(self, status: Floats, sets: Codes) -> None:
        cases, sizes = sums(sets, status), np.bincount(sets)
        # A set of one status tells nothing.
        members = np.flatnonzero(((cases > 0) & (cases < sizes))[sets])
        self._members = members[np.argsort(sets[members], kind="stable")]
        self._every_set, self._sets = sets, crossed([sets[self._members]], len(members))
        self._starts, self._status = np.flatnonzero(np.diff(self._sets, prepend=-1)), status[self._members]
        self._cases, self._controls = self._sum(self._status), self._sum(1 - self._status)

    def at(self, predictor: Floats) -> Local:
        sets, log_odds = self._sets, self._tilted(predictor[self._members])
        risks, safeties = probability(log_odds), probability(-log_odds)
        counts = np.minimum(
            np.maximum(self._cases, self._controls) + 1,
            _LEAST_COVERED + np.ceil(_SPREADS_COVERED * np.sqrt(self._sum(risks * safeties))),
        )
        # An odd number of angles avoids pi, where the function may be 0. Opposite angles give conjugates.
        counts, steps = counts // 2 * 2 + 1, np.arange(min(_MOST_ANGLES, counts.max(initial=0) // 2 + 1))[:, None]
        angles, repeats = 2 * np.pi * steps / counts, np.where(steps, 2, 1) * (2 * steps < counts)
        turned = risks * np.exp(1j * angles)[:, sets]
        factors = safeties + turned
        terms = repeats * np.multiply.reduceat(factors, self._starts, axis=1) * np.exp(-1j * angles * self._cases)
        chances, turned = terms.real.sum(0) / counts, turned / factors
        weighed = turned * (terms / (chances * counts))[:, sets]
        fitted, own = weighed.real.sum(0).clip(0, 1), (weighed * (1 - turned)).real.sum(0)

        def curvature(rows: Floats) -> Floats:
            rows = rows.take(self._members, -1)
            product = own * rows - fitted * self._sum(fitted * rows).take(sets, -1)
            for left, right in zip(weighed, turned, strict=True):
                product += (left * self._sum(right * rows).take(sets, -1)).real
            return self._of_all(product)

        independent = np.logaddexp(0, np.where(self._status > 0, -log_odds, log_odds)).sum()
        deviance = 2 * float(independent + np.log(chances).sum())
        residuals, variances = self._of_all(self._status - fitted), self._of_all(fitted * (1 - fitted))
        return Local(deviance, residuals, variances, curvature, self._every_set)

    def _tilted(self, log_odds: Floats) -> Floats:
        """Shift each set's log odds until it expects about the cases that it has. The likelihood stays the same."""
        log_odds = log_odds - (self._sum(log_odds) / (self._cases + self._controls))[self._sets]
        for _ in range(_MAX_STEPS):
            expected, unaffected = self._sum(probability(log_odds)), self._sum(probability(-log_odds))
            if np.abs(expected - self._cases).max(initial=0) < 0.5:
                break
            log_odds = log_odds + np.log(self._cases * unaffected / (self._controls * expected))[self._sets]
        return log_odds

    def _sum(self, values: NDArray) -> NDArray:
        return np.add.reduceat(values, self._starts, axis=-1)

    def _of_all(self, values: Floats) -> Floats:
        whole = np.zeros((*values.shape[:-1], len(self._every_set)))
        whole[..., self._members] = values
        return whole
