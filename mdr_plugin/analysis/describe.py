"""Turns what a job found into the result's records."""

import platform
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import compress

import numpy as np

from mdr_plugin.analysis import roster
from mdr_plugin.analysis.fitting import Model, balanced_accuracy, fitted_model, indices_of, names_of, top_models
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.inference import interaction
from mdr_plugin.inference.adjustment import phenotype_of, response
from mdr_plugin.jobs.conclusion import Outcome
from mdr_plugin.jobs.job import Job
from mdr_plugin.jobs.scoring import Scorer
from mdr_plugin.plugins.scheme import Choice
from mdr_plugin.result import Data, OrderModel, Result, Roster, Sampled, Table, TopModel


def untested_result(job: Job, observed: Outcome) -> Result:
    dataset, method, account = job.dataset, job.method, job.dataset.account
    listed = [tuple(model) for models in observed.top_models.values() for model in models[0].tolist()]
    heads = [tuple(models[0, 0].tolist()) for models in observed.top_models.values()]
    if conclusion := observed.conclusion:
        chosen = [tuple(conclusion.choices[order].model[0].tolist()) for order in job.orders]
        orders = [_order_model(job, conclusion.choices[order]) for order in job.orders]
    else:
        chosen, scores = heads, [float(job.scorer.turned(merits)[0, 0]) for merits in observed.top_merits.values()]
        orders = [
            OrderModel(len(model), names_of(dataset, model), None, score, None, None, None, None)
            for model, score in zip(heads, scores, strict=True)
        ]
    origin, top = roster.origin_of(dataset), top_models(dataset, job.response, job.scorer, listed)
    result = Result(
        data=data_of(dataset),
        best=orders[conclusion.best_order[0] - job.orders[0]] if conclusion else None,
        orders=orders,
        top=top,
        models=[],
        factors=[],
        null=None,
        folds=None if orders[0].cvc is None else len(job.plan.training_sets),
        higher_is_better=method.measure.higher_is_better,
        options=method.options,
        digests=method.digests,
        credits=method.credits,
        shuffled_within_groups=bool(job.plan.shuffle_within),
        roster=Roster(origin.cohort, roster.members(origin), []),
        account=replace(account, warnings=[*account.warnings, *job.warnings, *_labeller_warnings(job, top)]),
        p_values=job.p_values,
        sampled=[Sampled(order, len(sample.factors), sample.models) for order, sample in job.sampling.samples.items()],
        searched={str(order): job.models(order) for order in job.orders if job.space.rules},
        versions={
            "mdr-plugin": version("mdr-plugin"),
            "python": platform.python_version(),
            "numpy": np.__version__,
            "numba": version("numba"),
            **method.providers,
            **({f"reader {account.reader}": account.provider} if account.provider else {}),
        },
    )
    return with_models(result, dataset, job.scorer, [*chosen, *heads])


def _labeller_warnings(job: Job, top: Sequence[TopModel]) -> Iterator[str]:
    labelling, name = job.question.labelling, job.method.labeller.name
    if labelling.abstains and labelling.unclassified == "drop":
        yield (
            f"The labeller {name} leaves cells without a label, and with --unclassified drop the models that label the "
            "fewest samples score best by chance. Leave --unclassified out."
        )
    tables = [model.table for model in top]
    if not labelling.cut and not any(one.tp + one.fp and one.fn + one.tn for one in tables):
        yield (
            f"The labeller {name} gave no listed model both a high and a low cell, so the search could find nothing. "
            "Check its options against the cohort's size."
        )


def data_of(dataset: Dataset) -> Data:
    phenotype = phenotype_of(dataset)
    cases = int((phenotype.values > 0).sum())
    return Data(
        cases=None if phenotype.quantitative else cases,
        controls=None if phenotype.quantitative else len(phenotype.values) - cases,
        factors=len(dataset.factors),
        samples=len(dataset.sample_ids),
        phenotype=phenotype.name,
        case=phenotype.case,
        covariates=[covariate.name for covariate in dataset.covariates],
        strata=dataset.strata.name if dataset.strata else None,
        weighted=response(dataset).weighted,
        checksum=dataset.checksum(),
        time=dataset.times.name if dataset.times else None,
        matched=dataset.sets.name if dataset.sets else None,
        sets=len(np.unique(dataset.sets.values)) if dataset.sets else None,
        relatedness=dataset.relatedness,
    )


def with_models(result: Result, dataset: Dataset, scorer: Scorer, models: Sequence[Model]) -> Result:
    """Make these some of the result's `models`, which are shown in full."""
    known = indices_of(dataset, [model.factors for model in result.models])
    new = [model for model in dict.fromkeys(models) if model not in known]
    factors = sorted({factor for model in (*known, *new) for factor in model})
    fitted = [fitted_model(dataset, scorer, model, result.models_searched(len(model))) for model in new]
    names = [model.factors for model in fitted]
    still_listed = [model.factors not in names for model in result.listed]
    marks = result.roster and replace(
        result.roster,
        stretches=[*result.roster.stretches, *roster.stretches_of(dataset, new)],
        listed=list(compress(result.roster.listed, still_listed)),
    )
    return replace(
        result,
        models=[*result.models, *fitted],
        listed=list(compress(result.listed, still_listed)),
        roster=marks,
        factors=[dataset.factors[factor] for factor in factors],
        graph=interaction.graph(dataset, factors),
    )


def _order_model(job: Job, choice: Choice) -> OrderModel:
    return OrderModel(
        order=choice.model.shape[1],
        factors=names_of(job.dataset, choice.model[0]),
        cvc=None if choice.cvc is None else int(choice.cvc[0]),
        train=float(job.scorer.turned(job.scorer.merit(choice.train))[0]),
        test=float(job.scorer.score(choice.test)[0]),
        p_value=None,
        test_balanced_accuracy=balanced_accuracy(job.scorer, choice.test[0]),
        test_table=Table(*(round(float(count)) for count in vars(choice.test[0]).values())),
    )
