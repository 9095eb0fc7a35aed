"""Keeps the measure out of the kernel, with a bound that no table that could lead falls below.

Under `rescale` a score depends only on the high-risk share `h` and on chi-square, and a monotone measure never falls
as chi-square rises. So we find the least chi-square that could lead in each narrow band of `h`, rounding outward, and
lay a straight line in `h(1 - h)` beneath those. The line decides only how many tables the measure scores, never which
one leads.
"""

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.contingency import high_counts
from mdr_plugin.engine.cpu.bit_rows import COLUMNS
from mdr_plugin.engine.cpu.compiler import Pointer, vector_scratch
from mdr_plugin.engine.cpu.layout import Layout
from mdr_plugin.engine.cpu.sifting import Sieve
from mdr_plugin.engine.question import Merit

Floats = NDArray[np.float64]

_HALVINGS = 9
_RUNGS = np.array([0, 0.03, 0.12, 0.3, 0.6])
"""Replicates share the lines of these quantiles of their floors, each taking the nearest below its own."""
_SLOPES = np.array([0, *(2 ** np.arange(-3, 6, 0.5))])


def open_sieve(layout: Layout, replicates: int) -> Sieve:
    """Return a sieve that every table passes."""
    sets = len(layout.question.training_sets)
    return _as_sieve(layout, np.full((sets, replicates), -1.0), np.zeros(sets), np.zeros(sets))


def fitting_cost(layout: Layout, replicates: int) -> int:
    """Return how many tables `fit_sieve` scores."""
    return len(layout.question.training_sets) * min(replicates, len(_RUNGS)) * _band_count(layout) * _HALVINGS


def fit_sieve(layout: Layout, floors: Floats, wins_ties: NDArray[np.bool_]) -> Sieve:
    """Return a sieve for these floors, which are by training set and replicate.

    `wins_ties` says where the last leader comes before all the models that are left.
    """
    replicates, merit = floors.shape[1], layout.question.merit
    rungs = np.sort(floors)[:, np.unique((_RUNGS * replicates).astype(int))]
    base, slope = _lines(layout, merit, rungs)
    rung = (floors[..., None] >= rungs[:, None]).sum(-1) - 1
    cases, controls = layout.question.set_totals.astype(float)
    nobody = np.zeros_like(cases)
    one_label = np.maximum(merit(cases, controls, nobody, nobody), merit(nobody, nobody, cases, controls))[:, None]
    bar = 1e-9 * ((one_label < floors) | ((one_label == floors) & wins_ties)).all(1)
    return _as_sieve(layout, np.take_along_axis(base, rung, 1), slope, bar)


def _band_count(layout: Layout) -> int:
    return int(8 * layout.calls.samples**0.5) + 16


def _lines(layout: Layout, merit: Merit, floors: Floats) -> tuple[Floats, Floats]:
    # Bands narrow toward the ends as sampling error does, so rounding outward loses as much in each.
    edges = np.sin(np.linspace(0, np.pi / 2, 2 * (_band_count(layout) // 2) + 1)) ** 2
    balance = np.maximum(edges[:-1] * (1 - edges[:-1]), edges[1:] * (1 - edges[1:]))
    cases, controls = layout.question.set_totals.astype(float)[..., None, None]
    everyone = np.maximum(cases + controls, 1)
    youden = _most_youden_that_fails(merit, floors[..., None], edges, cases, controls, layout.calls.samples)
    least = youden**2 * (cases * controls / everyone) / balance

    # The rungs of a training set share one slope, so that the kernel has less to load.
    slopes = 4 * np.quantile(least[:, :1], 0.25, axis=-1, keepdims=True, method="lower") * _SLOPES
    bases = (least[..., None, :] - slopes[..., None] * balance).min(-1)
    # A rough rate at which tables of noise would pass each line.
    unit = (layout.question.weights.astype(float) ** 2).sum() / max(np.abs(layout.question.weights).sum(), 1)
    heights = np.maximum(bases[..., None] + slopes[..., None] * balance[::8], 0)
    best = (
        (np.exp(heights / (-3 * max(unit, 1))) * balance[::8] ** 2)
        .sum((1, 3), keepdims=True)[..., 0]
        .argmin(-1, keepdims=True)
    )
    base, slope = np.take_along_axis(bases, best, -1)[..., 0], np.take_along_axis(slopes, best, -1)[..., 0]
    # The margin covers the kernel's floating point. Dividing by everyone, not the classified, only lowers the line.
    return base - 1e-4 * (np.abs(base) + slope) - 1e-6, slope[:, 0] / everyone[:, 0, 0] ** 2


def _most_youden_that_fails(
    merit: Merit, floors: Floats, edges: Floats, cases: Floats, controls: Floats, samples: int
) -> Floats:
    """Bisect, on a log scale, for a Youden index up to which no table of each band reaches the floor; or give 0."""
    shape = (*floors.shape[:-1], len(edges) - 1)
    floors = floors - 1e-9 * np.abs(floors) - 1e-13
    start = np.log(0.1 / samples)
    fails, stride = np.full(shape, start), -start
    for _ in range(_HALVINGS):
        stride /= 2
        youden = np.exp(fails + stride)
        tp, fp = high_counts(edges[1:], youden, cases, controls)[0], high_counts(edges[:-1], youden, cases, controls)[1]
        best = merit(tp.ravel(), fp.ravel(), (cases - tp).ravel(), (controls - fp).ravel())
        fails += stride * (best.reshape(shape) < floors)
    return np.where(fails > start, np.exp(fails), 0)


def _as_sieve(layout: Layout, base: Floats, slope: Floats, bar: Floats) -> Sieve:
    """Fill whole blocks of lanes; for one response, every lane has the same line."""
    lanes = -(-base.shape[1] // COLUMNS) * COLUMNS
    replicate = np.minimum(np.arange(lanes), base.shape[1] - 1)
    kind = f"f{layout.pair_type.itemsize}"
    bases, ratio = vector_scratch(len(base) * lanes, kind), layout.question.labelling.threshold
    bases.array[:] = base[:, replicate].ravel()
    return Sieve(
        threshold=int(layout.pair(*np.array(ratio.as_integer_ratio()))) if ratio else 0,
        tie=-1 if layout.question.labelling.tie == "high" else 0,
        lanes=lanes,
        base=bases,
        slope=Pointer(slope.astype(kind)),
        bar=Pointer(bar.astype(kind)),
    )
