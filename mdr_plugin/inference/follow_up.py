"""Deals residuals out so that each sample's has mean 0 and the variance that its own follow-up gives it.

Someone who was censored early can only have a small martingale residual. If censoring differs by genotype, so does the
residuals' variance, and a plain shuffle would make that genotype's cells seem far out. Here the samples are put in
bands of follow-up, and the residuals in classes of size. Each band draws from the classes with chances that are as
even as its mean and variance allow, while all bands together use each class as often as it occurs.
"""

import numpy as np

from mdr_plugin.core.contingency import Floats
from mdr_plugin.inference.cells import Codes, count, crossed, sums

_MOST_BANDS, _MOST_CLASSES = 24, 48
_SAMPLES_PER_BAND = 20
_SLACK, _NO_SLACK = 1e-3, 1e-9
"""No dealing may give a band just its variance, so that is sought only so hard."""
_MAX_STEPS = 200
_DAMPING = 0.1
_CONVERGED = 1e-6


class FollowUp:
    def __init__(self, residuals: Floats, variances: Floats) -> None:
        """`variances` need only be in proportion."""
        size, scores = len(residuals), (residuals - residuals.mean()) / residuals.std()
        self.variances = variances / variances.mean()
        """As multiples of the residuals' own."""
        self._bands = _classes(self.variances, min(_MOST_BANDS, 1 + size // _SAMPLES_PER_BAND))
        classes = _classes(scores, _MOST_CLASSES)
        sizes, shares = np.bincount(self._bands), np.bincount(classes) / size
        moments = np.column_stack([sums(classes, scores**power) / (size * shares) for power in (1, 2)])
        wanted = np.column_stack([np.zeros(len(sizes)), sums(self._bands, self.variances) / sizes])
        chances = _chances(sizes / size, shares, moments, wanted)
        # One rising curve holds every band's distribution: band b's runs from b to b + 1.
        self._curve = np.append(0, chances.cumsum())

    def draws(self, uniforms: Floats) -> Floats:
        """Turn uniform numbers, with samples last, into ones that rank the samples for their residuals."""
        classes = (len(self._curve) - 1) // count(self._bands)
        return np.interp(self._bands + uniforms, self._curve, np.arange(len(self._curve))) - self._bands * classes


def _classes(values: Floats, most: int) -> Codes:
    """Cut at quantiles, and again at even steps, so that a thin tail has classes of its own."""
    values = values.round(9)
    by_rank = np.searchsorted(np.sort(values), values) * most // len(values)
    by_size = ((values - values.min()) * (most // 2) / (np.ptp(values) or 1)).astype(np.intp)
    return crossed([by_rank + by_size], len(values))


def _chances(bands: Floats, classes: Floats, moments: Floats, wanted: Floats) -> Floats:
    """Return the bands-by-classes table of most entropy, by Newton's method on its multipliers.

    `bands` and `classes` are their shares of the samples. `moments` are those of each class, and `wanted` each band's.
    """
    shape = len(bands), len(classes)
    of_classes = np.broadcast_to(np.eye(len(classes)), (*shape, len(classes)))
    of_bands = np.eye(len(bands))[:, None, :, None] * (moments - wanted[:, None])[:, :, None]
    # Each of these must average 0.
    features = np.dstack([of_classes - classes, of_bands.reshape(*shape, -1)])
    slack = np.append(np.full(len(classes), _NO_SLACK), np.outer(bands, [_NO_SLACK, _SLACK]))

    def tried(multipliers: Floats) -> tuple[float, Floats]:
        logs = np.log(classes) + features @ multipliers
        totals = np.logaddexp.reduce(logs, axis=1)
        return float(bands @ totals + slack @ multipliers**2 / 2), np.exp(logs - totals[:, None])

    multipliers = np.zeros(len(slack))
    cost, chances = tried(multipliers)
    for _ in range(_MAX_STEPS):
        means = (chances[:, None] @ features)[:, 0]
        apart = ((features - means[:, None]) * np.sqrt(bands[:, None] * chances)[..., None]).reshape(-1, len(slack))
        gradient = bands @ means + slack * multipliers
        if (error := np.abs(gradient).max()) < _CONVERGED:
            break
        # Damping that fades with the error keeps a band from leaping to one class, where it would stick.
        step = np.linalg.solve(apart.T @ apart + np.diag(slack + _DAMPING * error), -gradient)
        while (trial := tried(multipliers + step))[0] > cost + _CONVERGED**2:
            step /= 2
        multipliers, (cost, chances) = multipliers + step, trial
    return chances
