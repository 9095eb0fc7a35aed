"""One method, as a study applies it to one scenario's cohorts."""

from dataclasses import replace
from typing import Any

import numpy as np

from mdr_plugin.analysis.preparing import transformed, with_kinship
from mdr_plugin.analysis.whole import analyse_briefly
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.errors import UsageError
from mdr_plugin.core.p_values import least_permutations
from mdr_plugin.host.host import Host
from mdr_plugin.inference.adjustment import response
from mdr_plugin.jobs.conclusion import chance_of, observed_outcome
from mdr_plugin.jobs.estimate import seconds_to_conclude
from mdr_plugin.jobs.job import Job
from mdr_plugin.jobs.searching import search
from mdr_plugin.plugins.options import build, flag_of, names_of
from mdr_plugin.plugins.settings import Method
from mdr_plugin.simulation.cohort import POPULATION, SET, TIME, Simulated
from mdr_plugin.simulation.design import Design
from mdr_plugin.simulation.estimates import significance
from mdr_plugin.simulation.record import Finding, Null
from mdr_plugin.simulation.study import Adjustment, Options, Protocol


class Arm:
    def __init__(self, options: Options, design: Design, protocol: Protocol, host: Host) -> None:
        others = names_of(Design) | names_of(Adjustment) | {"name"}
        self.method = host.method(**{name: value for name, value in options.items() if name not in others})
        self._adjustment = build(Adjustment, options)
        settings = self.method.settings
        self._own_permutations = settings.permutations if protocol.null == "own" else 0
        self.shared_permutations = settings.permutations - self._own_permutations
        _check(self.method, self._adjustment, design, protocol.alpha)

    def finding(self, cohort: Simulated, seed: int) -> Finding:
        dataset = self._dataset(cohort)
        job = self._job(dataset, seed, self._own_permutations)
        search(job, job.stages)
        outcome, chosen, test = observed_outcome(job), None, None
        if outcome.conclusion is not None and outcome.chosen_test is not None:
            chosen = outcome.conclusion.choices[int(outcome.conclusion.best_order[0])].model[0].tolist()
            test = float(outcome.chosen_test[0])
        finding = Finding(
            chosen,
            test,
            [outcome.top_models[order][0, 0].tolist() for order in job.orders],
            [float(outcome.top_merits[order][0, 0]) for order in job.orders],
            self._signals(dataset, seed) if self.method.settings.signals else None,
            true_merits=[
                _best_merit(job, [loci for loci in cohort.loci if len(loci) == order]) for order in job.orders
            ],
        )
        if not self._own_permutations:
            return finding
        null = _null(job)
        tests = None if null.test is None else np.array(null.test)
        return replace(finding, significance=significance(finding, tests, np.array(null.top), job.least_p))

    def null(self, cohort: Simulated, seed: int, permutations: int) -> Null:
        dataset = self._dataset(cohort)
        # A share of the permutations is estimated if all of them would be.
        p_values = self._job(dataset, seed, self.shared_permutations).p_values
        job = self._job(dataset, seed, permutations, p_values=p_values)
        search(job, job.permuted_stages)
        return _null(job)

    def seconds(self, cohort: Simulated, seed: int, replicates: int) -> float:
        dataset, settings = self._dataset(cohort), self.method.settings
        plain, permuted = (seconds_to_conclude(self._job(dataset, seed, count)) for count in (0, settings.permutations))
        permuted_runs = (replicates if self._own_permutations else 1) + replicates * settings.signals
        return replicates * plain + permuted_runs * (permuted - plain)

    def _dataset(self, cohort: Simulated) -> Dataset:
        covariate, strata = (column == POPULATION for column in (self._adjustment.covar_name, self._adjustment.strata))
        dataset = cohort.adjusted(covariate, strata, self._adjustment.matched == SET)
        dataset = dataset if self._adjustment.time == TIME else replace(dataset, times=None)
        return with_kinship(transformed(dataset, self.method.settings.transform), self.method.settings.kinship)

    def _job(self, dataset: Dataset, seed: int, permutations: int, **changes: Any) -> Job:
        method = self._with(seed=seed, permutations=permutations, top=1, signals=0, **changes)
        return Job(dataset, method, response(dataset))

    def _signals(self, dataset: Dataset, seed: int) -> list[list[int]]:
        places = {factor.name: place for place, factor in enumerate(dataset.factors)}
        signals = analyse_briefly(dataset, self._with(seed=seed, allow_long=True)).signals
        return [[places[name] for name in signal.factors] for signal in signals]

    def _with(self, **changes: Any) -> Method:
        return replace(self.method, settings=replace(self.method.settings, threads=1, **changes))


def _best_merit(job: Job, models: list[list[int]]) -> float | None:
    """Score models of one order on all samples, as the top list would."""
    if not models:
        return None
    responses = job.question.responses(0, 1).astype(np.int32)
    everyone = np.ones(responses.shape, bool)
    tables = job.backend.count_tables(responses, np.sort([models]), everyone, everyone)
    return float(job.scorer.merit(job.scorer.score(tables)).max())


def _null(job: Job) -> Null:
    chance = chance_of(job)
    return Null(None if chance.test is None else chance.test.tolist(), [top.tolist() for top in chance.top.values()])


def _check(method: Method, adjustment: Adjustment, design: Design, alpha: float) -> None:
    for name, column in vars(adjustment).items():
        if column == POPULATION and not design.population_share:
            raise UsageError(f"{flag_of(name)} {column} needs two populations; give --population-share.")
        if column == SET and not design.has_sets:
            raise UsageError(f"{flag_of(name)} {column} needs matched sets; give --set-sizes.")
    settings = method.settings
    if settings.kinship not in ("auto", "none"):
        raise UsageError(f"--kinship is {settings.kinship!r}, but no file fits a study's cohorts; give auto or none.")
    if method.scheme.name == "none" and not settings.permutations:
        raise UsageError("--validation none chooses no model, so without --permutations there is nothing to count.")
    least = least_permutations(len(settings.orders), alpha)
    if 0 < settings.permutations < least:
        raise UsageError(
            f"With --permutations {settings.permutations}, no adjusted p-value can reach {alpha}. "
            f"Give at least {least}, or 0 to leave out significance."
        )
