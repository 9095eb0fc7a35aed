"""Censors times to an event."""

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.simulation.design import Design
from mdr_plugin.simulation.penetrance import Floats

_MEDIAN_DAYS = 1000


def followed(
    design: Design, waits: Floats, copies: NDArray[np.int64], random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return each sample's status, and its time in whole days. `copies` counts the alleles that speed censoring."""
    leaves = random.exponential(size=len(waits)) / (design.censoring_ratio or 1.0) ** copies
    # An event is seen if follow-up is stretched by its ratio or more; one stretch gives the share that was asked for.
    ratios = waits / leaves
    events = max(1, round(len(waits) * (1 - design.censored_share)))
    seen = np.sort(ratios[np.isfinite(ratios)])[:events]
    stretch = seen[-1] if len(seen) else 1.0
    event = ratios <= stretch
    times = np.where(event, waits, stretch * leaves)
    return event.astype(float), np.ceil(times / np.median(times) * _MEDIAN_DAYS)
