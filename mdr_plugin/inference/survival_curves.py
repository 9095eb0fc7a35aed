"""Kaplan-Meier curves of a model's high and low groups, and the hazard ratio between them."""

import math
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import Floats
from mdr_plugin.core.dataset import FEWEST_SHOWN, Dataset
from mdr_plugin.core.p_values import Z_95
from mdr_plugin.inference.adjustment import phenotype_of
from mdr_plugin.inference.cells import complete_calls, crossed, representatives
from mdr_plugin.inference.nested import two_groups
from mdr_plugin.result import Cell
from mdr_plugin.result.survival import Curve, Survival

Chosen = NDArray[np.bool_]

_STEPS = 50
_DECIMALS = 4
_MOST_ERROR = 5.0
"""Of the log hazard ratio. One event in each group gives about 1.4, and a fit that diverged gives hundreds."""


def survival_of(dataset: Dataset, model: Sequence[int], cells: Sequence[Cell]) -> Survival | None:
    """`cells` are the model's own, with their labels. None without times."""
    if dataset.times is None:
        return None
    times, events = dataset.times.values, phenotype_of(dataset).values > 0
    groups = _groups(dataset, model, cells)
    ends = [np.sort(times[group])[-FEWEST_SHOWN] for group in groups if group.sum() >= FEWEST_SHOWN]
    grid = _round_times(float(max(ends, default=0)))
    high, low = (_curve(times[group], events[group], grid) for group in groups)
    if high and low and all(events[group].any() for group in groups):
        classified = groups[0] | groups[1]
        found = two_groups(dataset, classified, groups[0][classified])
        if found and found.error < _MOST_ERROR:
            lower, ratio, upper = (math.exp(found.value + side * Z_95 * found.error) for side in (-1, 0, 1))
            return Survival(grid.tolist(), high, low, ratio, (lower, upper))
    return Survival(grid.tolist(), high, low)


def _groups(dataset: Dataset, model: Sequence[int], cells: Sequence[Cell]) -> tuple[Chosen, Chosen]:
    """The samples at high risk, and at low. One with a missing call, or in a cell with no label, is in neither."""
    calls, called = complete_calls(dataset, model)
    codes, labels = crossed(calls, calls.shape[1]), {tuple(cell.levels): cell.risk for cell in cells}
    risks = [
        labels[tuple(dataset.factors[factor].levels[call] for factor, call in zip(model, own, strict=True))]
        for own in calls[:, representatives(codes)].T.tolist()
    ]
    high, low = np.zeros((2, len(called)), bool)
    high[called], low[called] = (np.array([risk == label for risk in risks], bool)[codes] for label in ("high", "low"))
    return high, low


def _round_times(end: float) -> Floats:
    """About `_STEPS` multiples of 1, 2 or 5 times a power of ten, from 0 and not beyond `end`."""
    if end <= 0:
        return np.zeros(1)
    power = math.floor(math.log10(end / _STEPS))
    digit = min((1, 2, 5, 10), key=lambda digit: abs(math.log(digit * 10.0**power * _STEPS / end)))
    # Read as a file's times are, so that an event at 0.3 is at this 0.3 and not beside it.
    times = np.array([float(f"{digit * step}e{power}") for step in range(2 * _STEPS)])
    return times[times <= end]


def _curve(times: Floats, events: Chosen, grid: Floats) -> Curve | None:
    from scipy.stats import CensoredData, ecdf

    at_risk = len(times) - np.searchsorted(np.sort(times), grid)
    shown = at_risk >= FEWEST_SHOWN
    if not shown.any():
        return None
    estimate = ecdf(CensoredData.right_censored(times, ~events)).sf
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The confidence interval is undefined", RuntimeWarning)
        band = estimate.confidence_interval(0.95, method="log-log")
    shares = np.array([line.evaluate(grid[shown]) for line in (estimate, band.low, band.high)])
    # At 1 and at 0 the band is undefined, and has no width.
    event_free, lower, upper = np.where(np.isnan(shares), shares[0], shares).round(_DECIMALS).tolist()
    return Curve(event_free, lower, upper, at_risk[shown].tolist())
