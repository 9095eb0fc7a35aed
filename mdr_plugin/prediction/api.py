"""`predict`: from a result and a cohort, in whatever form each comes, to a prediction."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, overload

from mdr_plugin import api, readers
from mdr_plugin.host.host import Host
from mdr_plugin.plugins.options import build, names_of
from mdr_plugin.prediction.apply import Prediction, apply
from mdr_plugin.prediction.choice import chosen_model, leading_models
from mdr_plugin.prediction.discovery import read_discovery
from mdr_plugin.prediction.leaders import Replications, replicate_leaders
from mdr_plugin.prediction.matching import Matcher
from mdr_plugin.prediction.options import PredictOptions
from mdr_plugin.prediction.reading import Source
from mdr_plugin.result import FittedModel, Result
from mdr_plugin.result.replication import outcome_of

_MOST_LOGGED = 20
_logger = logging.getLogger(__name__)


@overload
def predict(
    result: Result | api.StrPath, data: Any, phenotype: Any = None, *, top: int, plugins: api.Paths = (), **options: Any
) -> Replications: ...
@overload
def predict(
    result: Result | api.StrPath,
    data: Any,
    phenotype: Any = None,
    *,
    top: None = None,
    plugins: api.Paths = (),
    **options: Any,
) -> Prediction: ...
def predict(
    result: Result | api.StrPath, data: Any, phenotype: Any = None, *, plugins: api.Paths = (), **options: Any
) -> Prediction | Replications:
    """Apply a result's model to a cohort: files, a Dataset, a DataFrame or an array.

    `verdict`, `order`, `signal` or `model` choose the model, `counted` settles alleles, `discovery` is the result's
    own pack or genotype file, and `kinship` is as in `run`; the other options are those of `read`, or for a DataFrame
    or array those of `wrap`, as is `phenotype`. With `top`, test so many leading models instead: those of the top
    list, of one `order`, or of the list of `interactions`.
    """
    saved = result if isinstance(result, Result) else Result.load(result)
    return predict_with(Host(api.as_paths(plugins)), saved, data, options | _given(phenotype=phenotype))


def predict_with(host: Host, result: Result, data: Any, options: Mapping[str, Any]) -> Prediction | Replications:
    choice = build(PredictOptions, options)
    reading = {name: value for name, value in options.items() if name not in names_of(PredictOptions)}

    if choice.kinship not in ("auto", "none"):
        readers.find_grm(choice.kinship)  # A wrong name should not wait for a long read.

    def cohort_for(models: Iterable[FittedModel | None]) -> tuple[Matcher, Source]:
        names = dict.fromkeys(name for model in models if model for name in model.factors)
        factors = list(map(result.factor, names))
        discovery = read_discovery(result, [choice.discovery], factors, host.readers()) if choice.discovery else None
        source = Source(host, result, factors, data, reading, choice.kinship, discovery)
        return Matcher(result, source.factors, source.read(), choice.counted), source

    found: Prediction | Replications
    if choice.top is None:
        model = chosen_model(result, choice)
        found = apply(result, model, *cohort_for([model]))
        if choice.verdict:
            found = replace(found, outcome=outcome_of(result, found))
    else:
        leaders = leading_models(result, choice)
        found = replicate_leaders(result, leaders, choice, *cohort_for(leader.model for leader in leaders))
    for warning in found.warnings[:_MOST_LOGGED]:
        _logger.warning("%s", warning)
    if (more := len(found.warnings) - _MOST_LOGGED) > 0:
        _logger.warning("There are %s more; the replication's `warnings` has them all.", f"{more:,}")
    return found


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
