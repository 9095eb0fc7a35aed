"""Whether the samples that a saved model calls high risk really are, in a cohort that it has not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import FEWEST_SHOWN, MISSING, Dataset
from mdr_plugin.core.p_values import Z_95
from mdr_plugin.inference import adjustment
from mdr_plugin.inference.adjustment import phenotype_of, response
from mdr_plugin.inference.cells import crossed, representatives
from mdr_plugin.inference.interaction import TOO_LARGE, is_sparse, is_too_large
from mdr_plugin.inference.nested import compare, two_groups
from mdr_plugin.inference.tails import SMALLEST_P
from mdr_plugin.outputs.design import assumption, regression_of
from mdr_plugin.prediction.direction import goes_the_same_way
from mdr_plugin.prediction.matching import MatchedModel
from mdr_plugin.prediction.overlap import is_same_file
from mdr_plugin.prediction.reading import Source
from mdr_plugin.prediction.trial import Trial, trial_of
from mdr_plugin.readers.tables.headings import bare
from mdr_plugin.result import FittedModel, Result, Table
from mdr_plugin.result.naming import is_rank_normal
from mdr_plugin.result.replication import Effect, Replication

HIGH, LOW, UNCLASSIFIED = range(3)
RISKS = {HIGH: "high", LOW: "low", UNCLASSIFIED: None}


class Replicator:
    """Tests a result's models, all on the same samples."""

    def __init__(self, source: Source, models: Sequence[MatchedModel]) -> None:
        self._result, self._whole, self._discovery = source.result, models[0].dataset, source.discovery
        self.trial = trial_of(source, models)
        self._untested = _described(self._result, self._whole, self.trial)

    def replicate(self, model: FittedModel, risks: NDArray[np.uint8], calls: NDArray[np.uint8]) -> Replication:
        """`risks` and `calls` are of the whole cohort."""
        trial = self.trial
        replication = _with_association(self._untested, trial, risks[trial.tested])
        replication = _with_interaction(replication, trial, calls[:, trial.tested])
        if replication.table == model.table:
            return replace(replication, is_training_cohort=True)
        if trial.holds_discovery:
            return replace(
                replication, is_training_cohort=True, p_value=None, interaction_p=None, cautious_interaction_p=None
            )
        if replication.cautious_interaction_p is not None:
            same_direction = goes_the_same_way(self._result, model, trial.dataset, trial.calls(calls))
            replication = replace(replication, same_direction=same_direction)
        return replace(replication, discovery_samples=trial.discovery_samples)

    def warnings(self, replication: Replication) -> list[str]:
        data, warnings = self._result.data, list(self.trial.warnings)
        adjusted_for = dict.fromkeys([*data.covariates, *([data.strata] if data.strata else [])])
        here = set(map(bare, replication.adjusted_for))
        if lacking := [name for name in adjusted_for if bare(name) not in here]:
            warnings.append(
                f"The model was adjusted for {', '.join(lacking)}, but this replication is not. "
                "Give this cohort's own with --covar, --covar-name, --pcs or --strata."
            )
        for option, then, now, lacked in (
            ("--time", data.time, replication.time, "the times"),
            ("--matched", data.matched, replication.matched, "the matched sets"),
        ):
            if then and not now:
                warnings.append(
                    f"The model was fitted with {lacked} of {then}, but this replication is not. "
                    f"If this cohort has its own, give them with {option}."
                )
        if self.trial.lacks_discovery and replication.allows_for_kinship:
            warnings.append(
                "These samples may come from the discovery's own file, and relatives in the discovery would flatter "
                "the test. To allow for them, give that whole file, and choose the samples with --keep or --remove."
            )
        if replication.quantitative != (data.cases is None):
            kinds = ("a case-control status", "a quantitative trait")
            warnings.append(
                f"The model was fitted to {kinds[not replication.quantitative]}, "
                f"but {replication.phenotype} is {kinds[replication.quantitative]}."
            )
        is_unguarded = self._result.roster is None and not self._discovery and not replication.is_training_cohort
        if is_unguarded and is_same_file(self._result, self._whole):
            warnings.append(
                "This may be the discovery's own file, and a result of 0.1.0 does not record who was analysed. "
                "Check that none of them is tested here, or run the discovery again."
            )
        return warnings


def risks_of(result: Result, model: FittedModel, calls: NDArray[np.uint8]) -> NDArray[np.uint8]:
    levels = [result.factor(name).levels for name in model.factors]
    codes = {risk: code for code, risk in RISKS.items()}
    labels = {tuple(map(tuple.index, levels, cell.levels)): codes[cell.risk] for cell in model.cells}
    cells = crossed(calls, calls.shape[1])
    seen = calls[:, representatives(cells)].T.tolist()
    return np.array([labels.get(tuple(cell), UNCLASSIFIED) for cell in seen], np.uint8)[cells]


def _described(result: Result, cohort: Dataset, trial: Trial) -> Replication:
    """Fill in what all the models share."""
    phenotype, sets, relatedness = phenotype_of(cohort), cohort.sets, trial.dataset.relatedness
    adjusted_for = list(dict.fromkeys(covariate.name for covariate in adjustment.adjusted_for(cohort)))
    # As a run on this cohort would describe it, so that the words are a run's.
    data = replace(
        result.data,
        cases=None if phenotype.quantitative else int(phenotype.values[trial.tested].sum()),
        covariates=adjusted_for,
        strata=None,
        time=cohort.times.name if cohort.times else None,
        matched=sets.name if sets else None,
        relatedness=relatedness,
    )
    regression, is_ranked = regression_of(data), phenotype.quantitative and is_rank_normal(result)
    is_conditional = sets is not None and not phenotype.quantitative
    is_t_test = phenotype.quantitative and not trial.dataset.kinship
    return Replication(
        phenotype.name,
        phenotype.case,
        phenotype.quantitative,
        adjusted_for,
        Table(0, 0, 0, 0, 0, 0),
        balanced_accuracy=None,
        effect=None,
        test="t test" if is_t_test else f"{regression.test} test",
        p_value=None,
        interaction_p=None,
        is_training_cohort=False,
        effect_name="conditional " * is_conditional + regression.effect + " in SD" * is_ranked,
        time=data.time,
        matched=data.matched,
        sets=len(np.unique(sets.values[trial.tested])) if sets else None,
        transform="rank-normal" if is_ranked else None,
        relatedness=relatedness,
        assumption=next(iter(assumption(replace(result, data=data))), None),
        conditional_on=trial.given,
        discovery_relatives=trial.discovery_relatives,
    )


def _with_association(replication: Replication, trial: Trial, risks: NDArray[np.uint8]) -> Replication:
    phenotype, weights = phenotype_of(trial.dataset), response(trial.dataset).weights
    cases = (weights > 0 if phenotype.quantitative else phenotype.values > 0)[trial.given :]
    table = Table(*np.bincount(2 * risks + ~cases, minlength=6).tolist())
    effect, p_value = _regression(trial, risks)
    test = replication.test
    if not phenotype.quantitative and not replication.is_adjusted:
        test, p_value = "Fisher's exact test", None if p_value is None else _fisher_p(table)
    accuracy = _balanced_accuracy(table)
    return replace(replication, table=table, balanced_accuracy=accuracy, effect=effect, test=test, p_value=p_value)


def _balanced_accuracy(table: Table) -> float | None:
    cases, controls = table.tp + table.fn, table.fp + table.tn
    return (table.tp / cases + table.tn / controls) / 2 if cases and controls else None


def _regression(trial: Trial, risks: NDArray[np.uint8]) -> tuple[Effect | None, float | None]:
    dataset, classified = trial.dataset, risks != UNCLASSIFIED
    high = risks[classified] == HIGH
    samples, chosen = trial.with_given(classified), np.pad(high, (trial.given, 0))
    if (found := two_groups(dataset, samples, chosen)) is None:
        # Where one group has every event, the ratio has no estimate, but the test holds.
        test = compare(dataset, samples, [], [chosen])
        return None, _one_sided(test.p_value, response(dataset).weights[samples][chosen].sum()) if test else None
    slope, margin = found.value, Z_95 * found.error
    p_value = _one_sided(found.p_value, slope)
    if phenotype_of(dataset).quantitative:
        shown = min(high.sum(), (~high).sum()) >= FEWEST_SHOWN
        return Effect(slope, slope - margin, slope + margin) if shown else None, p_value
    is_separated = margin > 100
    return None if is_separated else Effect(*np.exp([slope, slope - margin, slope + margin]).tolist()), p_value


def _one_sided(p_value: float, slope: float) -> float:
    return p_value / 2 if slope > 0 else 1 - p_value / 2


def _fisher_p(table: Table) -> float:
    from scipy.stats import fisher_exact

    return max(float(fisher_exact([[table.tp, table.fp], [table.fn, table.tn]], "greater").pvalue), SMALLEST_P)


def _with_interaction(replication: Replication, trial: Trial, calls: NDArray[np.uint8]) -> Replication:
    called = np.all(calls != MISSING, axis=0)
    calls = calls[:, called]
    cells = crossed(calls, calls.shape[1])
    if len(calls) < 2 or not called.any():
        return replication
    if is_too_large(trial.dataset, cells):
        return replace(replication, interaction_note=TOO_LARGE)
    test = compare(trial.dataset, trial.with_given(called), list(map(trial.levels, calls)), [trial.levels(cells)])
    if test is None:
        return replication
    p_value = test.cautious_p if is_sparse(cells) else test.p_value
    return replace(replication, interaction_p=p_value, cautious_interaction_p=test.cautious_p)
