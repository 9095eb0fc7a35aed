"""A replication is of the same design as the discovery: times, matched sets or ranks."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.duration.hazard_regression import PHReg

import mdr_plugin
from mdr_plugin import predict
from mdr_plugin.prediction.outputs import summarise, write_prediction


@pytest.fixture(scope="module")
def people(draw):
    def table(seed):
        drawn = draw(seed, 400, effect=1.5)
        years = np.ceil(10 * np.random.default_rng(seed).exponential(np.exp(-drawn.level / 3)))
        return drawn.assign(id=f"c{seed}" + drawn.id, years=years, group=[f"g{row // 4}" for row in range(400)])

    return table


def fitted(table, phenotype="status", transform=None, **design):
    columns = ["id", "rs1", "rs2", phenotype, *design.values()]
    dataset = mdr_plugin.wrap(table[columns], phenotype, **design)
    return mdr_plugin.run(dataset, permutations=0, order=2, validation="none", transform=transform)


def labelled(table, prediction):
    table = table.assign(risk=prediction.risks).dropna()
    return table.assign(high=(table.risk == "high") * 1.0)


def interval(fit):
    return pytest.approx(np.exp([np.asarray(fit.params)[0], *np.asarray(fit.conf_int())[0]]), rel=1e-3)


def figures(effect):
    return [effect.estimate, effect.lower, effect.upper]


def test_the_hazard_ratio_is_cox_s(people, tmp_path):
    result, second = fitted(people(1), time="years", covariates="age"), people(2)
    second.loc[:9, "years"] = np.nan
    prediction = predict(result, second)
    rows, replication = labelled(second, prediction), prediction.replication
    full, null = (PHReg(rows.years, rows[terms], rows.status, ties="efron") for terms in (["high", "age"], ["age"]))
    assert figures(replication.effect) == interval(full.fit())
    gain = full.loglike(full.fit().params) - null.loglike(null.fit().params)
    assert replication.p_value == pytest.approx(stats.chi2.sf(2 * gain, 1) / 2, rel=1e-3)
    assert (len(prediction.risks), replication.time, prediction.warnings) == (400, "years", [])
    for words in ("Events  Censored", "Hazard ratio", "before adjustment", "one-sided likelihood-ratio test"):
        assert words in summarise(prediction)

    leaders = predict(result, second, top=1)
    write_prediction(leaders, tmp_path / "out")
    (row,) = pd.read_csv(tmp_path / "out.replication.tsv", sep="\t").itertuples()
    assert (row.effect_name, row.unclassified_events) == ("hazard ratio", replication.table.unclassified_cases)
    assert "Hazard ratio" in summarise(leaders)
    saved = json.loads((tmp_path / "out.replication.json").read_text())["models"][0]["replication"]
    assert saved["relatedness"]["finding"] == "too few variants"


def test_the_conditional_odds_ratio_is_of_the_sets_that_compare_something(people):
    result, second = fitted(people(1), matched="group"), people(2)
    prediction = predict(result, second)
    rows, replication = labelled(second, prediction), prediction.replication
    rows = rows[rows.groupby("group").status.transform("nunique") == 2]
    fit = ConditionalLogit(rows.status, rows[["high"]], groups=rows.group).fit(method="newton")
    assert figures(replication.effect) == interval(fit)
    assert replication.sets == (second.groupby("group").status.nunique() == 2).sum() < 100
    assert replication.test == "likelihood-ratio test"
    assert "Conditional odds ratio" in summarise(prediction)
    by_values = predict(result, second.drop(columns="group"), matched=second.group.to_numpy()).replication
    assert by_values.effect == replication.effect


@pytest.mark.parametrize(("option", "column"), [("time", "years"), ("matched", "group")])
def test_a_cohort_without_the_model_s_design_has_a_warning(people, option, column):
    result = fitted(people(1), **{option: column})
    prediction = predict(result, people(2).drop(columns=column))
    assert prediction.replication.test == "Fisher's exact test"
    (warning,) = prediction.warnings
    assert column in warning
    assert f"--{option}" in warning
    assert predict(result, people(1)).replication.is_training_cohort


def test_the_tested_samples_are_ranked_as_the_discovery_s_were(people):
    result, second = fitted(people(1), "level", "rank-normal"), people(2)
    prediction, skewed = predict(result, second), predict(result, second.assign(level=np.exp(second.level / 3)))
    assert prediction.replication.effect == skewed.replication.effect
    rows = labelled(second.assign(score=stats.norm.ppf((second.level.rank() - 0.5) / 400)), prediction)
    assert prediction.replication.effect.estimate == pytest.approx(np.ptp(rows.groupby("high").score.mean()), rel=0.01)
    assert "High less low, in SD" in summarise(prediction)
    assert predict(result, second, "status").replication.transform is None


def test_too_many_cells_are_not_tested_for_interaction(people, monkeypatch):
    result = fitted(people(1), time="years")
    monkeypatch.setattr("mdr_plugin.inference.interaction.MOST_LEVELS", 4)
    prediction = predict(result, people(2))
    assert (prediction.replication.interaction_p, prediction.replication.p_value < 0.05) == (None, True)
    assert "up to 256 occupied cells" in " ".join(summarise(prediction).split())


@pytest.mark.parametrize(("risk", "replicates"), [("high", True), ("low", False)])
def test_a_group_with_every_event_has_a_test_but_no_ratio(people, risk, replicates):
    result, second = fitted(people(1), time="years"), people(2)
    second["status"] *= np.array(predict(result, second).risks) == risk
    replication = predict(result, second).replication
    assert replication.effect is None
    assert replication.p_value == pytest.approx(0 if replicates else 1, abs=1e-6)
