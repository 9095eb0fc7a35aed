import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from mdr_plugin import InputError, predict, run, wrap
from mdr_plugin.cli import main
from mdr_plugin.prediction.outputs import summarise
from mdr_plugin.result import Table


def labelled(people, prediction):
    return people.assign(high=[int(risk == "high") for risk in prediction.risks])


def test_the_table_counts_those_with_a_phenotype_and_all_are_predicted(result, draw):
    people = draw(2)
    people["status"] = people.status.where(people.index >= 50)
    prediction = predict(result, people)
    (tn, fn), (fp, tp) = labelled(people, prediction).groupby(["high", "status"]).size().unstack().to_numpy()
    assert None not in prediction.risks
    assert prediction.replication.table == Table(tp, fp, fn, tn, 0, 0)
    assert prediction.replication.effect.estimate == pytest.approx(tp * tn / fp / fn)
    tail = stats.hypergeom.sf(tp - 1, tp + fp + fn + tn, tp + fn, tp + fp)
    assert prediction.replication.p_value == pytest.approx(tail, rel=1e-8, abs=0)
    assert prediction.replication.interaction_p < 1e-10
    assert "The association replicates" in summarise(prediction)


def test_a_model_that_predicts_backwards_does_not_replicate(result, draw):
    prediction = predict(result, draw(2, effect=-2))
    assert prediction.replication.p_value > 0.99
    assert "does not replicate" in summarise(prediction)


def test_the_training_cohort_is_not_called_a_replication(result, draw):
    assert "it is no replication" in summarise(predict(result, draw(1, size=2000)))


def test_an_adjusted_model_is_replicated_with_the_same_covariates(draw, fit):
    result, people = fit(draw(1), covar_name="age", strata="site"), draw(2, effect=0.5)
    people.loc[:9, "age"] = np.nan
    prediction = predict(result, people)
    formulas = "status ~ age + site", "status ~ age + site + high"
    small, large = (smf.logit(formula, labelled(people, prediction)).fit(disp=0) for formula in formulas)
    found = prediction.replication
    assert found.adjusted_for == ["age", "site"]
    assert found.p_value == pytest.approx(stats.chi2.sf(2 * (large.llf - small.llf), 1) / 2)
    expected = np.exp([large.params["high"], *large.conf_int().loc["high"]])
    assert list(vars(found.effect).values()) == pytest.approx(expected, rel=1e-5)
    assert "but this replication is not" in predict(result, people.drop(columns="age")).warnings[0]


def test_a_quantitative_trait_gets_a_t_test(draw, fit):
    result, people = fit(draw(1), "level"), draw(2, effect=0.3)
    prediction = predict(result, people)
    expected = smf.ols("level ~ high", labelled(people, prediction)).fit()
    assert prediction.replication.phenotype == "level"
    assert prediction.replication.effect.estimate == pytest.approx(expected.params["high"])
    assert prediction.replication.p_value == pytest.approx(expected.pvalues["high"] / 2)
    assert "High less low" in summarise(prediction)


def test_an_unusual_case_is_carried_over_only_if_it_is_a_word(draw, fit):
    first, people = (table.assign(status=1 - table.status) for table in (draw(1), draw(2)))
    result = fit(first, case=0)
    with pytest.raises(InputError, match="fitted with --case 0"):
        predict(result, people)
    assert predict(result, people, case=0).replication.p_value < 1e-10
    first, people = (table.assign(status=np.take(["wheezy", "clear"], table.status)) for table in (first, people))
    assert predict(fit(first, case="wheezy"), people).replication.p_value < 1e-10


def test_a_cohort_of_cases_alone_is_predicted_but_not_tested(result, draw):
    prediction = predict(result, draw(2).query("status == 1"))
    assert set(prediction.risks) == {"high", "low"}
    assert prediction.replication is None or prediction.replication.p_value is None
    assert "tested" in summarise(prediction)


def test_a_cohort_too_small_for_its_covariates_is_still_predicted(draw, fit):
    prediction = predict(fit(draw(1), covar_name="age,site"), draw(2, size=6))
    assert None not in prediction.risks
    assert "6 samples allow 1" in prediction.warnings[0]


def test_the_command_writes_the_record_and_spares_its_inputs(result, draw, tmp_path, capsys):
    result.save(tmp_path / "new.json")
    people = draw(2)
    people.loc[0, "id"] = "=1+1"
    people.to_csv(tmp_path / "new.csv", index=False)
    assert main(["predict", tmp_path / "new.json", tmp_path / "new.csv", "--out", tmp_path / "new"]) == 0
    assert "Fisher's exact test" in capsys.readouterr().out
    record = (tmp_path / "new.replication.json").read_text()
    assert json.loads(record)["replication"]["p_value"] == predict(result, people).replication.p_value
    assert '"s1"' not in record
    assert (tmp_path / "new.predictions.tsv").read_text().splitlines()[1].startswith("'=1+1\t")
    people.to_csv(tmp_path / "x.predictions.tsv", sep="\t", index=False)
    assert main(["predict", tmp_path / "new.json", tmp_path / "x.predictions.tsv", "--out", tmp_path / "x"]) == 2


def test_small_cells_do_not_make_a_main_effect_an_interaction():
    def cohort(seed):
        rng = np.random.default_rng(seed)
        calls = rng.binomial(2, 0.3, (1000, 5))
        table = pd.DataFrame(np.take(["AA", "AG", "GG"], calls)).add_prefix("rs")
        return wrap(table.assign(status=(rng.random(1000) < 0.35 + 0.2 * calls[:, 0]).astype(int)), "status")

    result = run(cohort(0), order=5, permutations=0)
    assert sum(predict(result, cohort(seed)).replication.interaction_p <= 0.05 for seed in range(1, 41)) <= 5


def test_a_pack_made_without_the_covariates_is_still_predicted(draw, fit, tmp_path):
    draw(2).to_csv(tmp_path / "new.csv", index=False)
    assert main(["pack", tmp_path / "new.csv", "--pheno-name", "status", "--out", tmp_path / "new"]) == 0
    prediction = predict(fit(draw(1), covar_name="age"), tmp_path / "new.mdrpack")
    assert None not in prediction.risks
    assert "but this replication is not" in prediction.warnings[0]
