"""Cox's partial likelihood, with Efron's rule for tied times. Its residuals are the martingale residuals."""

from itertools import pairwise

import numpy as np

from mdr_plugin.core.contingency import Floats, ratio
from mdr_plugin.inference.cells import Codes, sums
from mdr_plugin.inference.likelihoods.newton import Local

_LEAST_LOG_HAZARD = -300.0


class Cox:
    """Each stratum has its own baseline hazard. Inside, samples stand by stratum, and the longest followed first."""

    def __init__(self, events: Floats, times: Floats, strata: Codes) -> None:
        self._order = order = np.lexsort((-times, strata))
        self._places, self._strata = np.argsort(order), strata
        self._events = events[order]
        is_first = np.diff(strata[order], prepend=-1) > 0
        starts_tie = is_first | (np.diff(times[order], prepend=0) != 0)
        self._starts, self._ties = np.flatnonzero(starts_tie), starts_tie.cumsum() - 1
        self._stretches = list(pairwise([*self._ties[is_first].tolist(), len(self._starts)]))
        earlier = self._events.cumsum() - self._events
        # Of three tied events, the second sees a third of their hazard gone, and the third two thirds.
        self._gone = ratio(earlier - earlier[self._starts][self._ties], self._of_ties(self._events)[self._ties])

    def at(self, predictor: Floats) -> Local:
        highest = np.full(len(self._stretches), -np.inf)
        np.maximum.at(highest, self._strata, predictor)
        log_hazards = np.maximum(predictor - highest[self._strata], _LEAST_LOG_HAZARD)[self._order]
        hazards, events = np.exp(log_hazards), self._events
        totals = np.where(events > 0, self._at_risk(hazards), 1)
        expected = hazards * self._over_follow_up(events / totals)

        def curvature(rows: Floats) -> Floats:
            rows = rows.take(self._order, -1)
            means = self._at_risk(rows * hazards) / totals
            return (expected * rows - hazards * self._over_follow_up(events * means / totals)).take(self._places, -1)

        strata = self._strata[self._order]
        # From the hazard alone: a sample's own follow-up would make an early event seem to have no variance.
        typical = hazards * ratio(sums(strata, events), sums(strata, hazards))[strata]
        deviance = -2 * float(events @ (log_hazards - np.log(totals)))
        residuals, variances = (events - expected)[self._places], (typical / (1 + typical))[self._places]
        return Local(deviance, residuals, variances, curvature, self._strata, expected[self._places])

    def _of_ties(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts, axis=-1)

    def _at_risk(self, values: Floats) -> Floats:
        """Give each event the sum of the values of those at risk."""
        running = self._of_ties(values)
        for start, stop in self._stretches:
            running[..., start:stop] = running[..., start:stop].cumsum(-1)
        return running.take(self._ties, -1) - self._gone * self._of_ties(values * self._events).take(self._ties, -1)

    def _over_follow_up(self, values: Floats) -> Floats:
        """Give each sample the sum of the values of the events at which it was at risk."""
        running = self._of_ties(values)
        for start, stop in self._stretches:
            running[..., start:stop] = running[..., start:stop][..., ::-1].cumsum(-1)[..., ::-1]
        return running.take(self._ties, -1) - self._events * self._of_ties(values * self._gone).take(self._ties, -1)
