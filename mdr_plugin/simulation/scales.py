"""What a penetrance table means for a trait, for a hazard, and for siblings with a given share of cases."""

import numpy as np

from mdr_plugin.core.errors import UsageError
from mdr_plugin.simulation.penetrance import Floats, Penetrance, solve

_WIDEST_LOG_ODDS = 40
_ROUNDING = 1e-12


def trait_means(penetrance: Penetrance) -> Floats:
    """Return the table, rescaled to explain its heritability in a trait of mean 0 and variance 1."""
    prevalence = penetrance.prevalence
    return (penetrance.table - prevalence) / np.sqrt(prevalence * (1 - prevalence))


def hazard_ratios(penetrance: Penetrance) -> Floats:
    """Return each cell's odds over the lowest odds that are not 0."""
    if penetrance.table.max() > 1 - _ROUNDING:
        raise UsageError(
            "The model has a penetrance of 1, which is no finite hazard; give a weaker model, or leave out --survival."
        )
    odds = np.where(penetrance.table < _ROUNDING, 0, penetrance.table / (1 - penetrance.table))
    return np.asarray(odds / odds[odds > 0].min())


def risks_at(penetrance: Penetrance, case_share: float) -> Floats:
    """Return the table with the same odds ratios and this prevalence."""
    table, shares = penetrance.table, penetrance.genotype_shares

    def shifted(step: float) -> Floats:
        raised = table * np.exp(step - _WIDEST_LOG_ODDS)
        return np.asarray(raised / (raised + (1 - table)))

    def prevalence(step: float) -> float:
        return float((shares * shifted(step)).sum())

    least, most = shares[table > 1 - _ROUNDING].sum(), shares[table > _ROUNDING].sum()
    if not least < case_share < most:
        raise UsageError(
            f"Sibships with {case_share:.1%} cases are out of reach for a model in which {least:.1%} of people are "
            f"always affected and {1 - most:.1%} never; change --cases, --controls or the model."
        )
    return shifted(solve(prevalence, case_share, 2 * _WIDEST_LOG_ODDS))
