"""Whether the samples that have one ID in two cohorts are one person, by their calls.

Only whether a call is heterozygous is compared, since no choice of allele or strand changes that.
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from mdr_plugin.core.contingency import Floats
from mdr_plugin.core.dataset import MISSING, Dataset, unpack
from mdr_plugin.core.errors import InputError
from mdr_plugin.prediction.subsets import Mask, Rows
from mdr_plugin.prediction.twins import Packed, shared_variants
from mdr_plugin.readers.samples.ids import Ids, ids_of, join

_MOST_VARIANTS = 512
_MOST_STRANGERS = 256
_BLOCK_SAMPLES = 4096
_UNRELIABLE = 0.05
"""The share of one person's calls that may be anything."""
_FEWEST_HETEROZYGOTES = 0.05
"""At rarer variants, errors are about as common as carriers."""
_DOUBT = math.log(20)
"""A discovery sample flatters the test, while a stranger who is left out only weakens it. So it takes these odds."""
_FALSE_MATCH = 1e-3
"""The chance that a cohort of strangers loses anyone to a lone match."""


def namesakes_in(discovery: Ids, cohort: Dataset) -> Rows:
    """Return the row of each sample's namesake, or -1."""
    try:
        rows = join(ids_of(cohort), discovery).rows
    except InputError as fault:
        # The join's own message quotes IDs, and this one goes into reports.
        raise InputError(
            "This cohort's IDs resemble the discovery's, but cannot be paired with them, so discovery samples may be "
            "among those tested. Spell the IDs alike in both, or leave any such samples out with --remove."
        ) from fault
    plain = list(map(_unjoined, discovery.individuals))
    counts = Counter(plain)
    row_of = {name: row for row, name in enumerate(plain) if counts[name] == 1}
    for sample in np.flatnonzero(rows < 0).tolist():
        own = cohort.sample_ids[sample]
        # The very same ID was passed over for its other family.
        if (row := row_of.get(_unjoined(own))) is not None and own != discovery.individuals[row]:
            rows[sample] = row
    return rows


def _unjoined(name: str) -> str:
    """PLINK writes S1 as S1_S1 or 0_S1 where it has no family."""
    half = name[: len(name) // 2]
    return half if name == f"{half}_{half}" else name.removeprefix("0_")


def are_same_people(cohort: Dataset, rows: Rows, discovery: Dataset, namesakes: Rows) -> Mask:
    """Few variants say little of one sample, so first judge whether all, some or none of the pairs are one person."""
    evidence = _evidence(cohort, rows, discovery, namesakes)
    of_all, of_half = evidence.sum(), (np.logaddexp(0, evidence) - math.log(2)).sum()
    if max(of_all, of_half) < -_DOUBT:
        return evidence > math.log(len(rows) / _FALSE_MATCH)
    return (evidence > -_DOUBT) | (of_all >= of_half)


def _evidence(cohort: Dataset, rows: Rows, discovery: Dataset, namesakes: Rows) -> Floats:
    """Return the log likelihood ratio of one person against two, for each pair."""
    from scipy.special import logsumexp

    shared = list(islice(_shared(cohort, discovery), _MOST_VARIANTS))
    if not shared:
        return np.zeros(len(rows))
    now, then, shares = (np.array(column) for column in zip(*shared, strict=True))
    chances = np.concatenate([shares, 1 - shares])[:, None]
    agreeing, differing = np.log((1 - _UNRELIABLE) / chances + _UNRELIABLE), math.log(_UNRELIABLE)
    size = len(discovery.sample_ids)
    strangers = np.arange(0, size, math.ceil(size / _MOST_STRANGERS))
    others, blocks = _states(then, strangers), []
    for block in np.array_split(np.arange(len(rows)), math.ceil(len(rows) / _BLOCK_SAMPLES)):
        states = _states(now, rows[block])
        gains = states * agreeing + np.roll(states, len(shared), axis=0) * differing
        own = (gains * _states(then, namesakes[block])).sum(0)
        # Variants in LD repeat each other's evidence. Then other people fit as well, and that is taken off.
        rivals = np.where(strangers == namesakes[block, None], -np.inf, gains.T @ others)
        blocks.append(own - np.maximum(0, logsumexp(rivals, axis=1) - math.log(len(strangers))))
    return np.concatenate(blocks)


def _states(packed: Packed, samples: Rows) -> Floats:
    """Return a row for each variant's heterozygotes, and then one for each one's homozygotes."""
    calls = (packed[:, samples // 4] >> (2 * (samples % 4))) & 3
    return np.vstack([calls == 1, calls % 2 == 0]).astype(float)


def _shared(cohort: Dataset, discovery: Dataset) -> Iterator[tuple[Packed, Packed, float]]:
    """Yield each telling variant's calls in both, and its share of heterozygotes."""
    shared = list(shared_variants(cohort, discovery))
    # Neighbours tell less than variants that are far apart.
    for index in np.random.default_rng(0).permutation(len(shared)).tolist():
        _, now, then = shared[index]
        calls = unpack(then, len(discovery.sample_ids))
        share = int((calls == 1).sum()) / max(1, int((calls != MISSING).sum()))
        if _FEWEST_HETEROZYGOTES <= share <= 1 - _FEWEST_HETEROZYGOTES:
            yield now, then, share
