"""How big a job is, and about how long it will take. The prices here were timed; the back end has its own."""

from math import log

from mdr_plugin.inference.adjustment import adjusted_for
from mdr_plugin.jobs.job import Job, Stage
from mdr_plugin.jobs.limits import MOST_DESCRIBED, JobSize, usable_cpus

_SECONDS_PER_PACKED_CALL = 2e-9
_SECONDS_PER_SHUFFLED_SAMPLE = 3e-8
_SECONDS_PER_DEALT_SAMPLE = 1.2e-7
_SECONDS_PER_JUDGED_SAMPLE = 1.1e-9
_SECONDS_PER_JUDGED_MODEL = 1e-6
_SECONDS_PER_RISE = 7e-7
"""For a model that reaches a board, with those that pass the sieve beside it."""
_SCREENED_PER_RISE = 60
_SECONDS_PER_SCREENED_PAIR = 7e-7
_SECONDS_PER_LISTED_MODEL = 8e-5
_SECONDS_PER_LISTED_SAMPLE = 2e-8
_SECONDS_PER_TESTED_MODEL = 4e-3
_SECONDS_PER_TESTED_SAMPLE = 1.3e-7
"""For an interaction test, and as much again for each parameter of the covariates."""
_PARAMETERS_OF_COLUMNS = 15
"""Matched sets, times and relatives cost a test about as much as so many parameters."""
_TESTS_PER_EFFECTS = 2
_SECONDS_OF_OUTPUTS = 1.5


def size_of(job: Job) -> JobSize:
    factors = job.question.factors
    return JobSize(
        samples=factors.samples,
        factors=factors.count,
        models=sum(map(job.models, job.orders)) // job.parts,
        permutations=job.method.settings.permutations,
        threads=job.threads,
        # A part leaves its conclusion to the merge.
        seconds=_searching(job) + (_concluding(job) + _reporting(job) if job.parts == 1 else 0),
        sampled=job.sampled_models() // job.parts,
        could_sample=job.sampling.forgone,
    )


def seconds_to_conclude(job: Job) -> float:
    """Leave out the description of the models, and the outputs."""
    return _searching(job) + _concluding(job)


def stage_seconds(job: Job, stage: Stage) -> float:
    """On one thread."""
    scope, route = job.scope(stage), job.route(stage)
    models = route.length / job.parts
    # Of models in no particular order, the k-th reaches a board of n places with the chance n / k.
    rises = sum(min(places, models) * (1 + log(max(1, models / places))) for places in job.places(stage))
    scanning = models * scope.backend.seconds_per_model(route, stage.replicates)
    scoring = _SECONDS_PER_RISE * rises
    if stage.interactions:
        scoring += _SECONDS_PER_SCREENED_PAIR * min(models, _SCREENED_PER_RISE * rises)
    return scanning + scoring * len(stage.replicates)


def _searching(job: Job) -> float:
    factors, scopes = job.question.factors, len(set(map(job.scope, job.permuted_stages)))
    shuffling = _seconds_per_replicated_sample(job) * job.method.settings.permutations * scopes
    preparing = factors.samples * (_SECONDS_PER_PACKED_CALL * factors.count + shuffling)
    return preparing + sum(stage_seconds(job, stage) for stage in job.stages) / min(job.threads, usable_cpus())


def _seconds_per_replicated_sample(job: Job) -> float:
    return _SECONDS_PER_DEALT_SAMPLE if job.response.pattern else _SECONDS_PER_SHUFFLED_SAMPLE


def _concluding(job: Job) -> float:
    samples, replicates = job.question.factors.samples, job.method.settings.permutations + 1
    sets = job.plan.training_sets
    leaders = sum(min(training.leaders, job.models(order)) for training in sets for order in job.orders)
    counting = samples * _SECONDS_PER_JUDGED_SAMPLE / min(job.threads, usable_cpus())
    return replicates * (
        samples * _seconds_per_replicated_sample(job) + leaders * (_SECONDS_PER_JUDGED_MODEL + counting)
    )


def _reporting(job: Job) -> float:
    samples, settings = job.question.factors.samples, job.method.settings
    listed = {order: min(settings.top, job.models(order)) for order in job.orders}
    tests = sum(min(count, MOST_DESCRIBED) * (order > 1) + _TESTS_PER_EFFECTS for order, count in listed.items())
    if settings.interactions:
        tests += 2 * min(settings.top, MOST_DESCRIBED, job.models(2))
    covariates = adjusted_for(job.dataset)
    # A regression absorbs its largest set of categories, at next to no cost.
    categories = sorted(len(covariate.levels) - 1 for covariate in covariates if covariate.levels)
    parameters = len(covariates) - len(categories) + sum(categories[:-1])
    parameters += _PARAMETERS_OF_COLUMNS * bool(job.dataset.sets or job.dataset.times or job.dataset.kinship)
    listing = sum(listed.values()) * (_SECONDS_PER_LISTED_MODEL + samples * _SECONDS_PER_LISTED_SAMPLE)
    testing = tests * (_SECONDS_PER_TESTED_MODEL + samples * (1 + parameters) * _SECONDS_PER_TESTED_SAMPLE)
    return _SECONDS_OF_OUTPUTS + listing + testing
