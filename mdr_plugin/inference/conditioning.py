"""The response that is left once some models are accounted for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mdr_plugin.core.dataset import Dataset
from mdr_plugin.inference.adjustment import null_model
from mdr_plugin.inference.bands import SAMPLES_PER_STRATUM
from mdr_plugin.inference.cells import Codes, complete_calls, count, crossed, sums
from mdr_plugin.inference.likelihoods.newton import MOST_LEVELS
from mdr_plugin.inference.linkage import linkage_of
from mdr_plugin.inference.null_model import NullModel
from mdr_plugin.inference.regression import Term, probability, score_statistic
from mdr_plugin.inference.response import Response
from mdr_plugin.inference.tails import chi_square_tail

Model = tuple[int, ...]

_TAG_P = 0.01
_TAGS_PER_MODEL = 3


def conditioned(dataset: Dataset, models: Sequence[Model]) -> Response:
    """Condition on the models, and on those variants in LD with them that still tell something.

    They do when the causal variant is untyped, and they would then fill the next round's top list.
    """
    tagged = list(models)
    remaining = _residual_response(dataset, tagged)
    for index, model in enumerate(models):
        candidates = sorted({tag for factor in model for tag in linkage_of(dataset).tags(factor)})
        for _ in range(_TAGS_PER_MODEL):
            tag = _best_tag(dataset, remaining, tagged[index], candidates)
            if tag is None:
                break
            tagged[index] += (tag,)
            remaining = _residual_response(dataset, tagged)
    return remaining


def _best_tag(dataset: Dataset, remaining: Response, model: Model, candidates: Sequence[int]) -> int | None:
    if not candidates:
        return None
    calls, called = complete_calls(dataset, model)
    cells = crossed(calls, calls.shape[1])
    deviations, variances = remaining.centred(called)
    base, base_rank = score_statistic(deviations, variances, [cells])

    def p_value(candidate: int) -> float:
        finer = crossed([cells, dataset.calls(candidate)[called]], len(cells))
        statistic, rank = score_statistic(deviations, variances, [finer])
        return chi_square_tail(statistic - base, rank - base_rank)

    best_p, best = min((p_value(candidate), candidate) for candidate in candidates)
    return best if best_p <= _TAG_P else None


def _residual_response(dataset: Dataset, models: Sequence[Model]) -> Response:
    """Fit the models as categorical covariates.

    A sample with a missing call in one gets no weight: its share of the signal would show through any linked variant.
    """
    called = complete_calls(dataset, sorted({factor for model in models for factor in model}))[1]
    nothing = Response(np.zeros(len(called), np.int64), np.zeros(len(called), np.intp), weighted=True)
    if not called.any():
        return nothing
    null = null_model(dataset).among(called)
    cells = [crossed((dataset.calls(factor)[called] for factor in model), null.size) for model in models]
    terms = _model_terms(cells, null)
    fit = null.fit(terms)
    if null.explains(fit).all():
        return nothing
    if not (null.phenotype.quantitative or null.likelihood):
        # A second cause shows best among those whom the first leaves at low risk.
        fit = replace(fit, residuals=fit.residuals * probability(null.fit().predictor - fit.predictor))
    return null.response(fit, terms).widened(called)


def _model_terms(cells: list[Codes], null: NullModel) -> list[Term]:
    """Cross the models while their joint cells are well filled; otherwise add their effects."""
    joint, values = crossed(cells, null.size), null.fit().residuals if null.likelihood else null.phenotype.values
    # A linear or logistic fit takes one term of any size. A further large one enters as its cells' means.
    takes_any = null.likelihood is None and null.sets is None
    if count(joint) * SAMPLES_PER_STRATUM <= null.size and (takes_any or count(joint) <= MOST_LEVELS):
        return [joint]
    *smaller, largest = sorted(cells, key=count)
    return [
        codes
        if count(codes) <= MOST_LEVELS or (takes_any and codes is largest)
        else (sums(codes, values) / np.bincount(codes))[codes]
        for codes in (largest, *smaller)
    ]
