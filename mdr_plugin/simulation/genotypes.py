"""Draws genotypes that no phenotype has selected, for unrelated people or for siblings."""

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.simulation.penetrance import Floats

Calls = NDArray[np.uint8]


def draw_calls(frequencies: Floats, ancestry: Floats, sibship_size: int | None, random: np.random.Generator) -> Calls:
    """Return variants by samples.

    `frequencies` has a column for each population, and `ancestry` is each sample's share of the second.
    Siblings are neighbours.
    """
    if sibship_size:
        return _inherited(_mixed(frequencies, ancestry[::sibship_size]), sibship_size, len(ancestry), random)
    frequency = _mixed(frequencies, ancestry)
    chance = random.random((len(frequencies), len(ancestry)), np.float32)
    return (chance < frequency * (2 - frequency)).view(np.uint8) + (chance < frequency**2)


def _mixed(frequencies: Floats, ancestry: Floats) -> NDArray[np.float32]:
    both, second = frequencies.astype(np.float32), ancestry.astype(np.float32)
    return both[:, :1] * (1 - second) + both[:, 1:] * second if second.any() else both[:, :1]


def _inherited(frequency: NDArray[np.float32], size: int, samples: int, random: np.random.Generator) -> Calls:
    shape = len(frequency), -(-samples // size)
    calls = np.zeros((size, *shape), np.uint8)
    for _parent in range(2):
        one, other = random.random((2, *shape), np.float32) < frequency
        takes_other = random.integers(2, size=calls.shape, dtype=np.bool_)
        calls += one ^ (takes_other & (one ^ other))
    return calls.transpose(1, 2, 0).reshape(shape[0], shape[1] * size)[:, :samples]
