"""The rounds of `--signals`: the job that each one searches, and what it adds to the result."""

from dataclasses import replace

from mdr_plugin.analysis.describe import with_models
from mdr_plugin.analysis.fitting import indices_of
from mdr_plugin.analysis.significance import PermutationTest
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.errors import InputError
from mdr_plugin.engine import Space
from mdr_plugin.host.offers import LABELLER
from mdr_plugin.inference import signals
from mdr_plugin.jobs.conclusion import observed_outcome
from mdr_plugin.jobs.job import Job
from mdr_plugin.jobs.scoring import Scorer
from mdr_plugin.plugins.options import flag_of, options_of
from mdr_plugin.plugins.settings import Method, Settings
from mdr_plugin.result import Result, Signal
from mdr_plugin.validation import NoValidation


def continued(result: Result, dataset: Dataset, method: Method) -> Result:
    """Return the result that `--condition` adds a round to, if it is of the same data and options."""
    if result.data.checksum != dataset.checksum():
        raise InputError("The result given to --condition is of other data. Give the files and selection that made it.")
    if result.null is None:
        raise InputError("The result given to --condition is untested. Run it to its end, with permutations, first.")
    # A result does not name the options that its release lacked.
    later = {LABELLER.selector: LABELLER.default} | {one.name: one.default for one in options_of(type(method.scheme))}
    later["kinship"] = "none" if dataset.kinship else method.settings.kinship
    typed = replace(method, settings=Settings(p_values=result.p_values)).options | later | result.options
    made_with = typed | result.digests
    for name, value in (method.options | method.digests).items():
        had_file = result.options.get(name) not in (None, [], "", "auto", "none")
        if name in method.digests and had_file and made_with[name] != value:
            cause = "another file for" if name in result.digests else "a release that kept no checksum of"
            raise InputError(f"The result given to --condition was made with {cause} {flag_of(name)}. Run it again.")
        # Rounds get their p-values as the result did, whichever way that was asked for.
        is_free = name in ("signals", "genes") or (name == "p_values" and value in ("auto", result.p_values))
        if not is_free and made_with.get(name) != value:
            raise InputError(
                f"The result given to --condition was made {_as_typed(name, typed.get(name))}, "
                f"and this run is {_as_typed(name, method.options[name])}. Give the options that made it."
            )
    then, now = result.data.relatedness, dataset.relatedness
    if then and now and (then.finding, then.variants) != (now.finding, now.variants):
        raise InputError(
            "The result given to --condition judged kinship by other variants. Give the genotype file that made it."
        )
    rounds = len(result.signals) + (not result.signals_exhausted)
    # Settings refuses rounds that have too few permutations.
    settings = replace(method.settings, signals=max(method.settings.signals, rounds))
    return replace(result, options=result.options | {"signals": settings.signals, "genes": method.options["genes"]})


def _as_typed(name: str, value: object) -> str:
    if value is None or value is False or value == []:
        return f"without {flag_of(name)}"
    value = " ".join(map(str, value)) if isinstance(value, list) else value
    return f"with {flag_of(name)}" + ("" if value is True else f" {value}")


def next_job(
    result: Result, dataset: Dataset, method: Method, space: Space, part: int = 1, parts: int = 1
) -> Job | None:
    """Return the search of the round after the result's signals, or None if nothing is left to find."""
    if result.signals_exhausted:
        return None
    earlier = indices_of(dataset, [signal.factors for signal in result.signals])
    response = signals.round_response(dataset, earlier)
    if not (response.weights > 0).any() or not (response.weights < 0).any():
        return None
    method = replace(method, settings=replace(method.settings, p_values=result.p_values, interactions=False))
    if earlier:
        # Folds would only confine the shuffling.
        settings = replace(method.settings, top=signals.CANDIDATES)
        method = replace(method, settings=settings, scheme=NoValidation())
    return Job(dataset, method, response, part, parts, space)


def with_round(result: Result, method: Method, job: Job | None, test: PermutationTest | None = None) -> Result:
    """Add the signal that a finished job found, or mark the signals as exhausted."""
    if job is None:
        return replace(result, signals_exhausted=True)
    dataset, account = job.dataset, result.account
    unheard = [note for note in job.sampling.notes if note not in account.warnings]
    result = replace(result, account=replace(account, warnings=[*account.warnings, *unheard]))
    earlier = indices_of(dataset, [signal.factors for signal in result.signals])
    tops = (test or PermutationTest(job, observed_outcome(job))).tops
    found = signals.decide(dataset, earlier, job.response, tops, job.models)
    if found is None:
        return replace(result, signals_exhausted=True)
    model, p_adjusted = found
    signal = Signal([dataset.factors[factor].name for factor in model], p_adjusted)
    result = replace(result, signals=[*result.signals, signal], signals_exhausted=False)
    return with_models(result, dataset, Scorer(method.measure, method.labelling), [model])
