"""Finds the typing errors and codes among the numbers of a trait or covariate. A few would outweigh all the rest."""

import re

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_CODE = re.compile(r"-?(9{2,}[0-8]?|88|77|(\d)\2{2,}|99+\.9+)")
_MEASURED = 10
"""A column with this many distinct values is a measurement."""
_MOST_LONE = 10
_TAIL = 30
_TAIL_STEPS = 8
"""In a tail that falls off exponentially, or does so on a log scale, about one gap in a thousand is wider."""


def outliers(values: Floats, is_covariate: bool) -> Floats:
    """Return the distinct values that do not belong with the others. A skewed or zero-inflated column has none."""
    values = np.sort(values[~np.isnan(values)])
    found = np.array([])
    for rule in (far_codes, _digit_codes, _negative_codes, _spikes, _lone_values):
        rest = values[~np.isin(values, found)]
        if len(rest) > 2 and rest[0] < rest[-1]:
            more = rule(rest)
            if not (is_covariate and rule in (_spikes, _lone_values) and _is_small_population(rest, more)):
                found = np.union1d(found, more)
    return found


def _gaps(values: Floats, rest: Floats) -> Floats:
    return np.maximum(values - rest[-1], rest[0] - values)


def far_codes(values: Floats) -> Floats:
    """999, 888 and their like, beyond the rest; the more often one occurs, the less far it need be."""
    distinct, counts = np.unique(values, return_counts=True)
    coded = np.array([bool(_CODE.fullmatch(f"{value:.10g}")) for value in distinct.tolist()])
    rest = distinct[~coded]
    if len(rest) < 2:
        return np.array([])
    ranges = np.where(counts == 1, 3, 0.5)
    return distinct[coded & (_gaps(distinct, rest) >= ranges * np.ptp(rest))]


def _digit_codes(values: Floats) -> Floats:
    """7, 8 or 9, well above a short scale such as 1 to 3."""
    is_code = np.isin(values, (7, 8, 9))
    codes, rest = values[is_code], values[~is_code]
    if not 0 < 2 * len(codes) < len(rest) or (rest % 1).any() or np.ptp(rest) == 0:
        return np.array([])
    far = codes[0] - rest[-1] >= max(3, np.ptp(rest) * (0.75 if len(codes) > 2 else 3))
    return np.unique(codes) if far else np.array([])


def _negative_codes(values: Floats) -> Floats:
    """A few whole negative numbers, such as a biobank's -1 and -3, in a measurement that is never negative."""
    (codes, counts), rest = np.unique(values[values < 0], return_counts=True), values[values >= 0]
    if not 0 < len(codes) <= 4 or (codes % 1).any() or len(levels := np.unique(rest)) < 3:
        return np.array([])
    if len(levels) >= _MEASURED and rest[0] > 2 * rest.std():
        return codes
    # A scale such as -3, -1, 1, 3 and 5 has even steps.
    if counts.max() < 2 or (len(levels) < _MEASURED and np.ptp(np.diff([*codes, *levels])) == 0):
        return np.array([])
    if (rest % 1).any():
        return codes if np.mean(rest % 1 > 0) > 0.25 or rest[0] > 0 else np.array([])
    # A whole-numbered score may simply run on below zero, but then it thins out there step by step.
    steps = np.diff([*codes, rest[0]])
    if np.unique(rest, return_counts=True)[1].argmax() == 0:
        is_code = counts.max() >= 3 and (len(codes) == 1 or steps.max() > 1)
    else:
        is_code = (((steps > 1) & (counts >= 5)) | ((steps > 3) & (counts >= 2))).any()
    return codes if is_code else np.array([])


def _spikes(values: Floats) -> Floats:
    """One value, repeated, well apart from a measurement that has no long tail on that side."""
    found = []
    for sign in (1, -1):
        ordered = (sign * values)[::sign]
        rest = ordered[ordered < ordered[-1]]
        if 3 <= len(ordered) - len(rest) < 0.3 * len(ordered) and len(np.unique(rest)) >= _MEASURED:
            # A zero that stands for "not measured" is often nearer than a code would be.
            far = 2 * rest.std() if ordered[-1] == 0 and rest[-1] < np.median(rest) + 5 * rest.std() else np.ptp(rest)
            if ordered[-1] - rest[-1] > far:
                found.append(sign * ordered[-1])
    return np.array(found)


def _lone_values(values: Floats) -> Floats:
    """A few values beyond a gap that is wider than the range of the rest, and than its tail would leave.

    Up to a tenth of the values count as few if they are as far away as another unit would put them.
    """
    few = min(_MOST_LONE, max(3, len(values) // 100))
    counts = np.arange(max(few, len(values) // 10), 0, -1)
    found: list[float] = []
    for sign in (1, -1) if len(values) >= 20 else ():
        ordered = (sign * values)[::sign]
        gaps, spans = ordered[-counts] - ordered[-counts - 1], ordered[-counts - 1] - ordered[few]
        for count in counts[(spans > 0) & (gaps > np.where(counts > few, 10, 1) * spans)].tolist():
            if _is_apart(ordered[few:-count], ordered[-count], count):
                found += (sign * ordered[-count:]).tolist()
                break
    return np.array(found)


def _is_apart(rest: Floats, nearest: float, count: int) -> bool:
    ranges, middle = (nearest - rest[-1]) / np.ptp(rest), np.median(rest)
    if len(np.unique(rest)) < _MEASURED:
        # Beside the few values of a code; not beside the few measurements among many zeros.
        return bool(ranges > 5 and not (rest % 1).any() and np.mean(rest == middle) < 0.8)
    above, below = rest[-1] - middle, middle - rest[0]
    if ranges > (3 if above < 2 * below else 20):
        return True
    # Linear near the start of the scale and logarithmic beyond, so that a long tail is not taken for a gap.
    tail = np.append(rest[-min(_TAIL, len(rest) // 2) :], nearest) - (rest[0] if above > 5 * below else 0)
    tail = np.arcsinh(tail / np.median(np.abs(rest - middle)[rest != middle]))
    steps = np.diff(tail)[::-1] * np.arange(count, count + len(tail) - 1)
    return bool(steps[0] > _TAIL_STEPS * steps[1:].mean())


def _is_small_population(values: Floats, far: Floats) -> bool:
    """A principal component sets a few people of another ancestry far apart, at values that nobody would type."""
    centred = np.quantile(values, 0.02) < 0 < values[-1] or values[0] < 0 < np.quantile(values, 0.98)
    rest = values[~np.isin(values, far)]
    return bool(centred and ((np.abs(far) < 1) | ((far != far.round(2)) & (np.abs(far) < 30 * np.ptp(rest)))).all())
