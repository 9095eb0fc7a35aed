"""`--top`: the replication of several models at once, with a correction for their number."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields, replace
from typing import TYPE_CHECKING, Literal

from mdr_plugin.core.errors import InputError
from mdr_plugin.core.p_values import bonferroni, is_significant
from mdr_plugin.inference.interaction import TOO_FEW
from mdr_plugin.outputs.replication_text import OTHER_DIRECTION
from mdr_plugin.prediction.choice import Leader, why_no_cells
from mdr_plugin.prediction.matching import MatchedModel, Matcher
from mdr_plugin.prediction.options import PredictOptions
from mdr_plugin.prediction.reading import Source
from mdr_plugin.prediction.replication import Replicator, risks_of
from mdr_plugin.result import Result, Table
from mdr_plugin.result.replication import ModelTest, OfLeaders, is_linked
from mdr_plugin.result.replication_file import digest_of
from mdr_plugin.result.rows import Flat

if TYPE_CHECKING:
    from pandas import DataFrame

_COLUMNS = {
    **{"order": "int64", "factors": "object", "rank": "int64", "discovery_p_adjusted": "float64"},
    **{"tested": "object", "p_value": "float64", "p_adjusted": "float64", "replicates": "boolean", "note": "object"},
}
_FIGURES = {
    **dict.fromkeys(("effect", "effect_low", "effect_high", "balanced_accuracy", "cautious_interaction_p"), "float64"),
    **{entry.name: "Int64" for entry in fields(Table)},
    **{"effect_name": "object", "test": "object"},
}
_WITH_TIMES = {"unclassified_cases": "unclassified_events", "unclassified_controls": "unclassified_censored"}
_DISCOVERY = (
    "These samples include some or all of those that the result was fitted on, so they cannot test it. "
    "Leave the discovery samples out with --remove."
)
_LINKED = "Its variants are linked, so one untyped variant could pass for their interaction in both cohorts."


@dataclass(frozen=True)
class Replications(OfLeaders):
    def __repr__(self) -> str:
        replicating = sum(bool(model.replicates) for model in self.models)
        return f"<Replications: the {self.tested} replicates for {replicating:,} of {len(self.models):,} models>"

    def table(self) -> Flat:
        rows = []
        for model in self.models:
            listed = len(model.factors), tuple(model.factors), model.rank, model.discovery_p_adjusted
            outcome = self.tested, model.p_value, model.p_adjusted, model.replicates, model.note
            rows.append((*listed, *outcome, *_figures(model)))
        has_times = any(model.replication and model.replication.time for model in self.models)
        names = _WITH_TIMES if has_times else {}
        return Flat({names.get(name, name): kind for name, kind in (_COLUMNS | _FIGURES).items()}, rows)

    def frame(self) -> "DataFrame":
        """A row for each model, as in `PREFIX.replication.tsv`."""
        return self.table().frame()


def replicate_leaders(
    result: Result, leaders: Sequence[Leader], options: PredictOptions, matcher: Matcher, source: Source
) -> Replications:
    if matcher.dataset.phenotype is None:
        raise InputError(
            "--top tests models, but this cohort has no usable phenotype. Give one with --pheno or --pheno-name, "
            "or label the samples by one --model."
        )
    rows, matched, warnings, account = [], {}, [], matcher.dataset.account
    if len(leaders) != options.top:
        warnings.append(f"--top is {options.top:,}, but the list has {len(leaders):,}, so the correction is for those.")
    for row, leader in enumerate(leaders):
        note = None if leader.model else why_no_cells(result)
        try:
            if leader.model:
                matched[row] = matcher.matched(leader.model)
        except InputError as fault:
            note = " ".join(str(fault).splitlines())
        rows.append(ModelTest(leader.factors, leader.rank, leader.p_adjusted, note=note))
    if matched:
        replicator = Replicator(source, list(matched.values()))
        account = replicator.trial.dataset.account
        for row, model in matched.items():
            rows[row] = _corrected(_tested(rows[row], result, model, replicator, options.interactions), len(rows))
        warnings += [warning for row in rows if row.replication for warning in replicator.warnings(row.replication)]
        warnings += matcher.warnings(list(matched.values()))
    tested: Literal["association", "interaction"] = "interaction" if options.interactions else "association"
    return Replications(tested, rows, list(dict.fromkeys(warnings)), account, digest_of(result))


def _tested(
    row: ModelTest, result: Result, matched: MatchedModel, replicator: Replicator, of_interaction: bool
) -> ModelTest:
    model, calls = matched.model, matched.calls()
    replication = replicator.replicate(model, risks_of(result, model, calls), calls)
    row = replace(row, found_as=[matched.names[name] for name in row.factors])
    if replication.is_training_cohort:
        return replace(row, note=_DISCOVERY)
    row = replace(row, replication=replication)
    if not of_interaction:
        if replication.p_value is None:
            return replace(row, note="The classified samples do not differ in both label and phenotype.")
        return replace(row, p_value=replication.p_value)
    if replication.cautious_interaction_p is None:
        return replace(row, note=replication.interaction_note or TOO_FEW)
    note = OTHER_DIRECTION if not replication.same_direction else _LINKED if is_linked(result, row.factors) else None
    return replace(row, p_value=replication.directed_interaction_p, note=note)


def _corrected(row: ModelTest, models: int) -> ModelTest:
    if row.p_value is None:
        return row
    adjusted = bonferroni(row.p_value, models)
    passes = is_significant(adjusted)
    return replace(row, p_adjusted=adjusted, replicates=None if passes and row.note == _LINKED else passes)


def _figures(model: ModelTest) -> tuple[object, ...]:
    if (test := model.replication) is None:
        return (None,) * len(_FIGURES)
    effect = astuple(test.effect) if test.effect else (None, None, None)
    return (
        *effect,
        test.balanced_accuracy,
        test.cautious_interaction_p,
        *astuple(test.table),
        test.effect_name,
        test.test,
    )
