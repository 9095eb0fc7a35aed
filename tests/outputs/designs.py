"""Cohorts and results with times, matched sets, kinship or normal scores."""

from dataclasses import replace
from functools import cache

import numpy as np
from cohorts import dataset_of
from outputs.made_up import made_up

from mdr_plugin import inspect
from mdr_plugin.core.dataset import MISSING, Covariate


@cache
def followed(samples=600):
    """F0 and F1 raise the hazard together. Times have ties, some of them on round numbers; F0 has missing calls."""
    random = np.random.default_rng(1)
    calls = random.binomial(2, 0.45, (3, samples))
    onset = random.exponential(np.where(calls[:2].sum(0) % 2, 4, 12))
    end = random.uniform(0, 11, samples)
    calls[0, : samples // 30] = MISSING
    return replace(
        dataset_of(calls, onset <= end),
        times=Covariate("years", np.minimum(onset, end).round(2) + 0.01),
        covariates=[Covariate("age", random.normal(60, 8, samples))],
    )


@cache
def inspected():
    return inspect(followed(), "F0,F1")


def with_survival():
    """A run's result, whose best model has the cells, effects and curves of that cohort."""
    inspection = inspected()
    result = made_up(inspection.as_result.factors)
    return replace(result, data=replace(inspection.data, factors=20), models=[result.models[0], *inspection.models])


def designed(result, options=None, **data):
    return replace(result, data=replace(result.data, **data), options=result.options | (options or {}))
