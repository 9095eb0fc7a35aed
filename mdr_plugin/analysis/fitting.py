"""A model on all samples: its cells, its table, its score and its interaction test."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mdr_plugin.core.contingency import Tables
from mdr_plugin.core.dataset import FEWEST_SHOWN, MISSING, Dataset
from mdr_plugin.core.labelling import HIGH, LOW, NO_LABEL, Labelling, Labels
from mdr_plugin.inference import interaction
from mdr_plugin.inference.adjustment import phenotype_of, response
from mdr_plugin.inference.response import Response
from mdr_plugin.jobs.scoring import Scorer
from mdr_plugin.measures import BalancedAccuracy
from mdr_plugin.plugins.scheme import Integers
from mdr_plugin.result import Cell, FittedModel, Table, TopModel

Model = tuple[int, ...]

_RISKS: dict[int, Literal["high", "low"] | None] = {HIGH: "high", LOW: "low", NO_LABEL: None}


def names_of(dataset: Dataset, model: Sequence[int]) -> list[str]:
    return [dataset.factors[factor].name for factor in model]


def indices_of(dataset: Dataset, models: Iterable[Iterable[str]]) -> list[Model]:
    index = {factor.name: number for number, factor in enumerate(dataset.factors)}
    return [tuple(index[name] for name in model) for model in models]


@dataclass(frozen=True)
class _Fit:
    """A model's cells on all samples. Index 0 stands for the samples with a missing call."""

    cell_of_sample: Integers
    samples: Integers
    weights: Integers
    """Both are cases and controls by cell."""
    labels: Labels

    def table(self, counts: Integers) -> Integers:
        return ((self.labels == np.array([[HIGH], [LOW], [NO_LABEL]])) @ counts.T).ravel()


def _fit(dataset: Dataset, adjusted: Response, labelling: Labelling, model: Model) -> _Fit:
    phenotype, weights = phenotype_of(dataset), adjusted.weights
    calls = np.array([dataset.calls(factor) for factor in model])
    shape = [len(dataset.factors[factor].levels) for factor in model]
    cells = (1 + np.ravel_multi_index(tuple(calls), shape, mode="clip")) * (calls != MISSING).all(0)
    cases = weights > 0 if phenotype.quantitative else phenotype.values > 0
    sides = cases, ~cases, np.maximum(weights, 0), np.maximum(-weights, 0)
    sums = np.array([np.bincount(cells, side, 2) for side in sides], np.int64)
    return _Fit(cells, sums[:2], sums[2:], np.append(np.int8(NO_LABEL), labelling.labels(*sums[2:, 1:])))


def balanced_accuracy(scorer: Scorer, tables: Tables) -> float:
    return float(Scorer(BalancedAccuracy(), scorer.labelling).score(tables))


def top_models(dataset: Dataset, adjusted: Response, scorer: Scorer, models: Sequence[Model]) -> list[TopModel]:
    """The list may be long, so its tables are scored together."""
    labelling = scorer.labelling.for_weights(adjusted.weights)
    fits = (_fit(dataset, adjusted, labelling, model) for model in models)
    weighed, counted = np.array([(fit.table(fit.weights), fit.table(fit.samples)) for fit in fits]).transpose(1, 2, 0)
    scores, accuracies = (
        Scorer(measure, scorer.labelling).score(Tables(*weighed)).tolist()
        for measure in (scorer.measure, BalancedAccuracy())
    )
    return [
        TopModel(len(model), names_of(dataset, model), score, None, accuracy, Table(*table))
        for model, score, accuracy, table in zip(models, scores, accuracies, counted.T.tolist(), strict=True)
    ]


def fitted_model(dataset: Dataset, scorer: Scorer, model: Model, searched: int) -> FittedModel:
    """`searched` is how many models of its order it was chosen from."""
    adjusted, phenotype = response(dataset), phenotype_of(dataset)
    fit = _fit(dataset, adjusted, scorer.labelling.for_weights(adjusted.weights), model)
    levels = [dataset.factors[factor].levels for factor in model]
    sizes, sums = fit.samples.sum(0), np.bincount(fit.cell_of_sample, phenotype.values)
    cells = []
    for cell in 1 + np.flatnonzero(sizes[1:]):
        calls = np.unravel_index(cell - 1, [len(names) for names in levels])
        shown = not phenotype.quantitative or sizes[cell] >= FEWEST_SHOWN
        cells.append(
            Cell(
                levels=[names[call] for names, call in zip(levels, calls, strict=True)],
                cases=int(fit.samples[0, cell]),
                controls=int(fit.samples[1, cell]),
                risk=_RISKS[fit.labels[cell]],
                weights=fit.weights[:, cell].tolist() if adjusted.weighted and shown else None,
                mean=float(sums[cell] / sizes[cell]) if phenotype.quantitative and shown else None,
            )
        )
    weighed = Table(*fit.table(fit.weights).tolist()) if adjusted.weighted else None
    (listed,), test = top_models(dataset, adjusted, scorer, [model]), interaction.assess(dataset, model, searched)
    return FittedModel(listed.factors, listed.score, listed.balanced_accuracy, listed.table, cells, test, weighed)
