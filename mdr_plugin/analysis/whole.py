"""From a dataset and a method to a result."""

from mdr_plugin.analysis import rounds
from mdr_plugin.analysis.describe import untested_result
from mdr_plugin.analysis.finishing import Finisher
from mdr_plugin.analysis.interactions import InteractionList
from mdr_plugin.analysis.preparing import prepared
from mdr_plugin.analysis.significance import PermutationTest
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.engine import Space
from mdr_plugin.inference.adjustment import response
from mdr_plugin.inference.missingness import evenly_called
from mdr_plugin.jobs.checkpoint import Checkpoint
from mdr_plugin.jobs.conclusion import observed_outcome
from mdr_plugin.jobs.job import Job
from mdr_plugin.jobs.restriction import space_of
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
    runner, dataset = Runner(watcher, checkpoint), prepared(dataset, method.settings)
    space, finisher = space_of(dataset, method.settings), Finisher(dataset, method)
    if condition:
        result = rounds.continued(condition, dataset, method)
        return finisher.concluded(_one_more_round(result, dataset, method, space, runner))
    return finisher.concluded(_all_rounds(Job(dataset, method, response(dataset), space=space), runner, finisher))


def analyse_briefly(dataset: Dataset, method: Method) -> Result:
    """Leave out the verdict, the effects and the listed models' details, which outweigh a small cohort's search.

    The dataset must have its transform and kinship already.
    """
    dataset = evenly_called(dataset)
    return _all_rounds(Job(dataset, method, response(dataset)), Runner(None, None), None)


def _all_rounds(job: Job, runner: Runner, finisher: Finisher | None) -> Result:
    runner.start(job)
    result = main_result(job, runner, finisher)
    while len(result.signals) < job.method.settings.signals and not result.signals_exhausted:
        result = _one_more_round(result, job.dataset, job.method, job.space, runner)
    return result


def main_result(job: Job, runner: Runner, finisher: Finisher | None) -> Result:
    """Search what is left of the main job, which is also the first round of signals, and test it."""
    runner.search(job, job.observed_stages)
    observed = observed_outcome(job)
    pairs = InteractionList(job) if job.method.settings.interactions else None
    result = untested_result(job, observed)
    result = pairs.untested(result) if pairs else result
    result = finisher.described(result) if finisher else result
    if not job.permuted_stages:
        return result
    runner.watcher.observed(result)
    runner.search(job, job.permuted_stages)
    test = PermutationTest(job, observed)
    result = test.applied_to(pairs.tested(result) if pairs else result)
    return rounds.with_round(result, job.method, job, test) if job.method.settings.signals else result


def _one_more_round(result: Result, dataset: Dataset, method: Method, space: Space, runner: Runner) -> Result:
    job = rounds.next_job(result, dataset, method, space)
    runner.run(job)
    return rounds.with_round(result, method, job)
