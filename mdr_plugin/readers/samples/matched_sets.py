"""Matched sets, within which samples are compared."""

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import Covariate, Phenotype
from mdr_plugin.core.errors import InputError


def in_useless_sets(
    sets: Covariate, phenotype: Phenotype, remaining: NDArray[np.bool_]
) -> tuple[str, NDArray[np.bool_]]:
    """Find the remaining samples whose set compares nothing, and say why."""
    members = sets.values[remaining].astype(np.intp)
    sizes, useless = np.bincount(members), np.zeros(len(remaining), bool)
    if phenotype.quantitative:
        reason, needed = "alone in a matched set", "two samples"
        useless[remaining] = sizes[members] < 2
    else:
        reason, needed = "in a matched set with no case or no control", "both a case and a control"
        cases = np.bincount(members, phenotype.values[remaining])
        useless[remaining] = ((cases == 0) | (cases == sizes))[members]
    if useless[remaining].all():
        found = "each sample has a value of its own, as in a column of IDs" if sizes.max() == 1 else "none has"
        raise InputError(
            f"--matched {sets.name}: a set needs {needed}, but among the {len(members):,} samples that are left "
            f"{found}. Give the column whose value the members of a set share."
        )
    return reason, useless


def describe_sets(sets: Covariate) -> str:
    """Name no set, since it may have the ID of its case."""
    sizes = np.bincount(sets.values[~np.isnan(sets.values)].astype(np.intp), minlength=1)
    span = " to ".join(f"{size:,}" for size in sorted({sizes.min(), sizes.max()}))
    return f"Matched sets in {sets.name}: {np.count_nonzero(sizes):,}, of {span} samples each."
