"""Cohorts of relatives, split at random into a discovery and a replication.

`PYTHONPATH=tests python tests/prediction/halves.py 100` prints the rates in docs/predict.md.
"""

import logging
import sys
from dataclasses import replace
from functools import partial

import numpy as np
from inference.kinds import KINDS, simulated

import mdr_plugin
from mdr_plugin.core.dataset import Origin
from mdr_plugin.prediction.subsets import among

COHORTS = {
    "pairs": partial(simulated, sibship_size=2, family_share=0.8, cases=600),
    **{name: KINDS[name] for name in ("sibships, status", "sibships, trait", "sibships, survival")},
    **{name: KINDS[name] for name in ("mice, status", "mice, trait")},
}


def split(dataset, seed, **options):
    """Return the cohort, the result of one half, and the other half with no sign of where it came from."""
    size = len(dataset.sample_ids)
    first, second = map(np.sort, np.array_split(np.random.default_rng([seed, 1]).permutation(size), 2))
    whole = replace(dataset, origin=Origin.of(dataset.sample_ids, np.arange(size)))
    discovery = replace(among(whole, first, True), origin=Origin.of(dataset.sample_ids, first))
    options = {"order": 2, "permutations": 0, "validation": "none", "threads": 1, "top": 1} | options
    return whole, mdr_plugin.run(discovery, **options), among(whole, second, True)


def _rates(make, cohorts, planted):
    rows = []
    for seed in range(cohorts):
        whole, result, second = split(make(seed, planted)[0], seed)
        tests = [
            mdr_plugin.predict(result, data, kinship=kinship).replication
            for data, kinship in ((second, "none"), (second, "auto"), (whole, "auto"))
        ]
        rows.append([*(test.p_value for test in tests), tests[0].interaction_p, tests[2].interaction_p])
    return " | ".join(f"{rate:.0%}" for rate in (np.array(rows, float) <= 0.05).mean(0))


if __name__ == "__main__":
    logging.disable()
    print("| Cohorts | Planted | None | Half alone | Conditional | Interaction, none | Interaction, conditional |")
    for name in sys.argv[2:] or COHORTS:
        for planted, cohorts in ((False, int(sys.argv[1])), (True, int(sys.argv[1]) // 10)):
            print(f"| {name} | {planted} | {_rates(COHORTS[name], cohorts, planted) if cohorts else ''} |", flush=True)
