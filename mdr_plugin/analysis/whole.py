"""From a dataset and a method to a result."""

from mdr_plugin.analysis import rounds
from mdr_plugin.analysis.describe import untested_result
from mdr_plugin.analysis.significance import PermutationTest
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.inference.adjustment import response
from mdr_plugin.inference.missingness import evenly_called
from mdr_plugin.jobs.checkpoint import Checkpoint
from mdr_plugin.jobs.conclusion import observed_outcome
from mdr_plugin.jobs.job import Job
from mdr_plugin.jobs.runner import Runner
from mdr_plugin.jobs.watcher import Watcher
from mdr_plugin.plugins.settings import Method
from mdr_plugin.result import Result


def analyse(
    dataset: Dataset,
    method: Method,
    watcher: Watcher | None = None,
    checkpoint: Checkpoint | None = None,
    condition: Result | None = None,
) -> Result:
    """Search, validate and test; or, given `condition`, add one round of signals to that result."""
    runner, dataset = Runner(watcher, checkpoint), evenly_called(dataset)
    if condition:
        return _one_more_round(rounds.continued(condition, dataset, method), dataset, method, runner)
    job = Job(dataset, method, response(dataset))
    runner.start(job)
    result = main_result(job, runner)
    while len(result.signals) < method.settings.signals and not result.signals_exhausted:
        result = _one_more_round(result, dataset, method, runner)
    return result


def main_result(job: Job, runner: Runner) -> Result:
    """Search what is left of the main job, which is also the first round of signals, and conclude it."""
    runner.search(job, job.observed_stages)
    observed = observed_outcome(job)
    result = untested_result(job, observed)
    if not job.permuted_stages:
        return result
    runner.watcher.observed(result)
    runner.search(job, job.permuted_stages)
    test = PermutationTest(job, observed)
    result = test.applied_to(result)
    return rounds.with_round(result, job.method, job, test) if job.method.settings.signals else result


def _one_more_round(result: Result, dataset: Dataset, method: Method, runner: Runner) -> Result:
    job = rounds.next_job(result, dataset, method)
    runner.run(job)
    return rounds.with_round(result, method, job)
