"""Penetrance tables, and the named models."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdr_plugin.core.errors import UsageError

Floats = NDArray[np.float64]

PATTERNS: dict[str, Callable[[NDArray[np.int64]], ArrayLike]] = {
    "additive": lambda copies: copies.mean(0) / 2,
    "dominant": lambda copies: (copies >= 1).all(0),
    "recessive": lambda copies: (copies == 2).all(0),
    "recessive-dominant": lambda copies: (copies[0] == 2) & (copies >= 1).all(0),
    "xor": lambda copies: (copies == 1).sum(0) % 2,
}
"""From the copies of the counted allele at each locus, how far a genotype is from baseline (0) to full risk (1)."""


@dataclass(frozen=True, eq=False)
class Penetrance:
    """The chance of disease by genotype, at independent loci in Hardy-Weinberg equilibrium."""

    table: Floats
    """An axis per locus, indexed by copies of the counted allele."""
    frequencies: tuple[float, ...]
    """Of each locus's counted allele."""

    @property
    def genotype_shares(self) -> Floats:
        return genotype_shares(self.frequencies)

    @property
    def prevalence(self) -> float:
        return float((self.genotype_shares * self.table).sum())

    @property
    def variance(self) -> float:
        return float((self.genotype_shares * (self.table - self.prevalence) ** 2).sum())

    @property
    def heritability(self) -> float:
        """In the broad sense: the share of the variance of status that genotype explains."""
        return self.variance / (self.prevalence * (1 - self.prevalence))

    def shares_among(self, cases: bool) -> Floats:
        """Return the share of each genotype among cases, or among controls."""
        joint = self.genotype_shares * (self.table if cases else 1 - self.table)
        return joint / joint.sum()


def hardy_weinberg(frequency: float) -> Floats:
    return np.array([(1 - frequency) ** 2, 2 * frequency * (1 - frequency), frequency**2])


def genotype_shares(frequencies: Sequence[float]) -> Floats:
    return reduce(np.multiply.outer, map(hardy_weinberg, frequencies))


def by_odds_ratio(
    name: str, frequencies: Sequence[float], odds_ratio: float, baseline: float, prevalence: float | None = None
) -> Penetrance:
    """Give full risk this odds ratio against the baseline, which follows from `prevalence` if that is given."""

    def from_baseline(low: float) -> Penetrance:
        return _patterned(name, frequencies, low, odds_ratio * low / (1 - low + odds_ratio * low))

    if prevalence is not None:
        baseline = solve(lambda low: from_baseline(low).prevalence, prevalence, 1)
    return from_baseline(baseline)


def by_heritability(
    name: str, frequencies: Sequence[float], heritability: float, baseline: float, prevalence: float | None = None
) -> Penetrance:
    """Raise full risk above the baseline, or about `prevalence` if that is given, until it explains this much."""
    mean = _patterned(name, frequencies, 0, 1).prevalence

    def from_gap(gap: float) -> Penetrance:
        low = baseline if prevalence is None else prevalence - gap * mean
        return _patterned(name, frequencies, low, low + gap)

    widest = 1 - baseline if prevalence is None else min(prevalence / mean, (1 - prevalence) / (1 - mean))
    if heritability > (most := from_gap(widest).heritability):
        anchor = f"baseline {baseline:g}" if prevalence is None else f"prevalence {prevalence:g}"
        raise out_of_reach(heritability, most, f"the {name} model at {anchor}", frequencies)
    return from_gap(solve(lambda gap: from_gap(gap).heritability, heritability, widest))


def out_of_reach(heritability: float, most: float, model: str, frequencies: Sequence[float]) -> UsageError:
    # Rounded down, so that the figure shown is accepted.
    unit = 10.0 ** (math.floor(math.log10(most)) - 2)
    return UsageError(
        f"A heritability of {heritability:g} is out of reach for {model} and allele frequencies "
        f"{', '.join(f'{frequency:g}' for frequency in frequencies)}. The feasible range is above 0 and up to "
        f"{math.floor(most / unit * (1 - 1e-9)) * unit:.3g}; ask for less, or for a commoner disease or allele."
    )


def _patterned(name: str, frequencies: Sequence[float], low: float, high: float) -> Penetrance:
    pattern = np.asarray(PATTERNS[name](np.indices((3,) * len(frequencies))), float)
    return Penetrance(np.clip(low + (high - low) * pattern, 0, 1), tuple(frequencies))


def solve(rising: Callable[[float], float], target: float, most: float) -> float:
    """Find where between 0 and `most` a rising function reaches the target."""
    least = 0.0
    for _ in range(60):
        middle = (least + most) / 2
        least, most = (middle, most) if rising(middle) < target else (least, middle)
    return most
