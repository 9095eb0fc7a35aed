"""Makes a result fit to publish: the listed models' cells, tests and variants, the effects, and the verdict."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from mdr_plugin.analysis import roster
from mdr_plugin.analysis.describe import with_models
from mdr_plugin.analysis.fitting import Model, fitted_model, indices_of
from mdr_plugin.core.dataset import MISSING, Dataset
from mdr_plugin.inference.effects import effects_of
from mdr_plugin.inference.interaction import assess
from mdr_plugin.inference.linkage import linkage_of
from mdr_plugin.inference.survival_curves import survival_of
from mdr_plugin.jobs.limits import MOST_DESCRIBED
from mdr_plugin.jobs.scoring import Scorer
from mdr_plugin.plugins.settings import Method
from mdr_plugin.readers.variants.genes import Genes
from mdr_plugin.result import Chromosome, Reach, Result, Site
from mdr_plugin.result.verdict import decided


class Finisher:
    """Make it before the search, so that a bad file of genes is refused at once."""

    def __init__(self, dataset: Dataset, method: Method) -> None:
        self._dataset, self._scorer = dataset, Scorer(method.measure, method.labelling)
        self._genes = Genes(method.settings.genes, dataset) if method.settings.genes else None

    def described(self, result: Result) -> Result:
        """Add what does not depend on the permutations."""
        dataset, top, wanted = self._dataset, [], [pair.factors for pair in result.interactions]
        for _, of_order in groupby(result.top, lambda model: model.order):
            models = list(of_order)
            names = [model.factors for model in models[:MOST_DESCRIBED]]
            firsts = findings(dataset, indices_of(dataset, names))
            top += [replace(model, finding=first) for model, first in zip(models, firsts, strict=False)]
            top += models[MOST_DESCRIBED:]
            wanted += names
        new = list(dict.fromkeys(indices_of(dataset, [one for one in wanted if frozenset(one) not in result.fitted])))
        linkage = linkage_of(dataset)
        result = replace(
            result,
            top=top,
            listed=[fitted_model(dataset, self._scorer, model, result.models_searched(len(model))) for model in new],
            roster=result.roster and replace(result.roster, listed=roster.stretches_of(dataset, new)),
            chromosomes=_chromosomes(dataset),
            reach=Reach(linkage.reach, "bases" if linkage.has_positions else "columns") if linkage.reach else None,
        )
        return self._with_details(result)

    def _renewed(self, result: Result) -> Result:
        """Test again the models of a result that was saved before linked variants were looked for."""
        models = [
            replace(model, interaction=assess(self._dataset, factors))
            if model.interaction and model.interaction.linked is None
            else model
            for model, factors in zip(
                result.models, indices_of(self._dataset, (one.factors for one in result.models)), strict=True
            )
        ]
        return replace(result, models=models)

    def concluded(self, result: Result) -> Result:
        """Decide the verdict, and show in full the interaction that it claims."""
        result = decided(self._renewed(result))
        if claimed := result.verdict.interaction:
            result = with_models(result, self._dataset, self._scorer, indices_of(self._dataset, [claimed]))
        return self._with_details(result)

    def _with_details(self, result: Result) -> Result:
        """Give each of its `models` their effects and curves, and each listed factor its site."""
        dataset, shown = self._dataset, indices_of(self._dataset, [model.factors for model in result.models])
        (factors,) = indices_of(dataset, [set().union(*result.fitted, *(model.factors for model in result.top))])
        return replace(
            result,
            models=[
                replace(
                    model,
                    effects=model.effects or effects_of(dataset, indices),
                    survival=model.survival or survival_of(dataset, indices, model.cells),
                )
                for model, indices in zip(result.models, shown, strict=True)
            ],
            sites=[site_of(dataset, factor, self._genes) for factor in sorted(factors)],
        )


def findings(dataset: Dataset, models: Sequence[Model]) -> list[int]:
    """Give each model the rank of the first whose factors are its own, or linked to them, one for one."""
    if not models:
        return []
    factors, places = np.unique(models, return_inverse=True)
    places, linkage = places.reshape(len(models), -1), linkage_of(dataset)
    is_alike = linkage.proxies_among(factors.tolist()) | (
        linkage.are_near(factors[:, None], factors) & linkage.has_positions
    )
    leaders, firsts = list[int](), []
    for rank, model in enumerate(places):
        matches = is_alike[model][:, places[leaders]]
        alike = np.flatnonzero(np.all(matches.any(0), 1) & np.all(matches.any(2), 0))
        if not alike.size:
            leaders.append(rank)
        firsts.append(1 + (leaders[alike[0]] if alike.size else rank))
    return firsts


def site_of(dataset: Dataset, index: int, genes: Genes | None) -> Site:
    factor, calls = dataset.factors[index], dataset.calls(index)
    calls = calls[calls != MISSING]
    frequency = float(calls.mean() / 2) if factor.kind == "variant" and calls.size else None
    return Site(factor, frequency, genes.holding(factor) if genes else [])


def _chromosomes(dataset: Dataset) -> list[Chromosome]:
    positions: dict[str, list[int]] = {}
    for factor in dataset.factors:
        if factor.chromosome and factor.position:
            positions.setdefault(factor.chromosome, []).append(factor.position)
    return [Chromosome(name, min(places), max(places)) for name, places in positions.items()]
