"""Any listed model can be applied, and `--top` tests several with a correction for their number."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mdr_plugin
from mdr_plugin import InputError, UsageError, predict, run, wrap
from mdr_plugin.cli import main
from mdr_plugin.outputs.replication_section import section_of
from mdr_plugin.outputs.tables import top_list
from mdr_plugin.prediction.outputs import summarise

STORED = Path(__file__).parents[1] / "outputs/version-1.json"


def cohort(seed, size=600, interaction=0.0, main_effect=0.0):
    """rs0 and rs1 may interact, and rs2 may act alone."""
    random = np.random.default_rng(seed)
    calls = random.binomial(2, 0.35, (size, 8))
    risk = interaction * (((calls[:, 0] > 0) != (calls[:, 1] > 0)) - 0.5) + main_effect * (calls[:, 2] - 0.7)
    return (
        pd.DataFrame(np.take(["AA", "AG", "GG"], calls))
        .add_prefix("rs")
        .assign(
            id=[f"c{seed}_{row}" for row in range(size)],
            status=(random.logistic(size=size) < risk).astype(int),
            level=(risk + random.normal(size=size)).round(3),
        )
    )


@pytest.fixture(scope="module")
def first():
    return cohort(1, interaction=2, main_effect=1)


@pytest.fixture(scope="module")
def second():
    return cohort(2, interaction=2, main_effect=1)


@pytest.fixture(scope="module")
def found(first):
    return run(wrap(first, "status"), permutations=99, interactions=True, top=10)


def test_every_listed_model_is_applied_with_its_own_cells(found, first, second):
    names = {tuple(model.factors) for model in (*found.top, *found.interactions)}
    assert len(names) > len(found.models) + 10
    for factors in map(list, names):
        shares = first.groupby(factors).status.mean().rename("share")
        expected = second.join(shares, on=factors).share >= first.status.mean()
        assert [risk == "high" for risk in predict(found, second, model=factors[::-1]).risks] == expected.tolist()


def test_the_leaders_are_the_report_s_and_each_has_its_own_test_times_their_number(found, second):
    models = predict(found, second, top=12).models
    assert [", ".join(model.factors) for model in models] == top_list(found, 20).columns[2].texts[:12]
    for model in models:
        alone = predict(found, second, model=model.factors).replication
        table = alone.table
        assert model.replication == alone
        p_value = stats.fisher_exact([[table.tp, table.fp], [table.fn, table.tn]], "greater").pvalue
        assert model.p_adjusted == pytest.approx(min(1, 12 * p_value), rel=1e-9, abs=0)
        assert model.replicates == (12 * p_value <= 0.05)
    assert {model.replicates for model in models} == {True, False}


def test_one_order_and_an_untested_result_go_by_rank(found, first, second):
    pairs = [model.factors for model in found.top if model.order == 2]
    assert [model.factors for model in predict(found, second, top=4, order=2).models] == pairs[:4]
    untested = predict(run(wrap(first, "status"), permutations=0), second, top=3).frame()
    assert list(zip(untested.order, untested["rank"], strict=True)) == [(1, 1), (2, 1), (1, 2)]
    short = predict(found, second, top=50, order=1)
    assert short.models[0].p_adjusted == 8 * short.models[0].p_value
    assert "the list has 8" in short.warnings[0]


@pytest.mark.parametrize(("phenotype", "covariates"), [("status", None), ("status", ["age"]), ("level", None)])
def test_an_interaction_replicates_only_beyond_main_effects_and_in_its_own_direction(first, phenotype, covariates):
    def aged(people):
        return people.assign(age=np.random.default_rng(0).normal(size=len(people)).round(2))

    result = run(wrap(aged(first), phenotype, covariates=covariates), permutations=0, interactions=True)
    same, opposite, additive = (
        predict(result, aged(cohort(3, interaction=effect, main_effect=1)), top=5, interactions=True)
        for effect in (2, -2, 0)
    )
    assert [model.factors for model in same.models] == [pair.factors for pair in result.interactions[:5]]
    assert [model.replicates for model in same.models] == [True, False, False, False, False]
    assert same.models[0].p_adjusted == 5 * same.models[0].replication.cautious_interaction_p
    assert "The interaction replicates for 1 of 5 pairs" in summarise(same)
    assert opposite.models[0].replication.cautious_interaction_p < 1e-6
    assert (opposite.models[0].p_adjusted, opposite.models[0].replicates) == (1, False)
    assert not any(model.replicates for model in additive.models)


def test_a_linked_pair_is_pointed_out(found, second):
    def linked(model):
        return replace(model, interaction=model.interaction and replace(model.interaction, linked=True))

    result = replace(found, models=list(map(linked, found.models)))
    assert predict(found, second, top=1, interactions=True).models[0].note is None
    leaders = predict(result, second, top=1, interactions=True)
    assert "Its variants are linked" in summarise(leaders)
    assert (leaders.models[0].p_adjusted < 0.05, leaders.models[0].replicates) == (True, None)
    for text in (summarise(leaders), section_of(result, leaders).outcome):
        assert "replicates for 0 of" in text
        assert "leaves out 1 linked pair" in text


@pytest.mark.parametrize("interactions", [False, True])
def test_null_models_replicate_no_more_often_than_the_level(interactions):
    """With interactions, a main effect is no reason to replicate either."""
    result = run(wrap(cohort(0, 300, main_effect=1), "status"), permutations=0, interactions=True)
    base, random = wrap(cohort(4, 300), "status"), np.random.default_rng(5)
    risk, least = interactions * (base.calls(2) - 0.7), []
    for _ in range(120):
        status = (random.logistic(size=300) < risk).astype(float)
        dataset = replace(base, phenotype=replace(base.phenotype, values=status))
        models = predict(result, dataset, top=8, interactions=interactions).models
        least.append((min(model.p_value for model in models), any(model.replicates for model in models)))
    uncorrected, claims = np.array(least).T
    assert claims.mean() <= 0.075 < 0.15 <= np.mean(uncorrected <= 0.05)


def test_a_model_that_cannot_be_matched_has_its_reason_and_still_counts(found, second):
    whole = predict(found, second, top=18)
    damaged = second.drop(columns="rs0").assign(rs3=second.rs3.str.translate(str.maketrans("AG", "TC")))
    outcome = predict(found, damaged, top=18)
    for model, intact in zip(outcome.models, whole.models, strict=True):
        if {"rs0", "rs3"}.isdisjoint(model.factors):
            # Fewer variants were read to judge relatives by.
            relatedness = replace(intact.replication.relatedness, variants=model.replication.relatedness.variants)
            assert model == replace(intact, replication=replace(intact.replication, relatedness=relatedness))
        else:
            assert (model.p_value, model.p_adjusted, model.replicates) == (None, None, None)
            assert ("needs rs0" if "rs0" in model.factors else "other strand") in model.note
    assert "not tested" in summarise(outcome) and "needs rs0" in summarise(outcome)


def test_an_absent_exposure_stops_only_its_own_models(first, second):
    result = run(
        wrap(first.assign(habit=np.where(first.rs0 == "AA", "no", "yes")), "status", factor="habit"), permutations=0
    )
    models = predict(result, second, top=20).models
    assert {"habit" in model.factors for model in models} == {True, False}
    for model in models:
        assert "needs the exposure habit" in model.note if "habit" in model.factors else model.p_value is not None


def test_counted_alleles_serve_every_model(found, second):
    counts = second.assign(**{f"rs{number}": second[f"rs{number}"].str.count("A") for number in range(8)})
    assert "--counted rs" in predict(found, counts, top=18).models[0].note
    given = ",".join(f"rs{number}=A" for number in range(8))
    assert predict(found, counts, top=18, counted=given).models == predict(found, second, top=18).models


def test_discovery_samples_cannot_vouch_for_any_listed_model(found, first, second):
    joined = pd.concat([second, first[:300]], ignore_index=True)
    for model in found.listed:
        replication = predict(found, joined, model=model.factors).replication
        assert (replication.is_training_cohort, replication.p_value) == (True, None)
    for people in (joined, first):
        for interactions in (False, True):
            outcome = predict(found, people, top=10, interactions=interactions)
            assert {(model.p_value, model.replication) for model in outcome.models} == {(None, None)}
            assert "Every model: These samples include" in summarise(outcome)


def test_discovery_samples_are_left_out_of_every_test_but_namesakes_are_not(first, second, tmp_path):
    first.to_csv(tmp_path / "first.csv", index=False)
    result = run(tmp_path / "first.csv", pheno_name="status", permutations=0)
    joined = pd.concat([first, second]).sample(frac=1, random_state=1).reset_index(drop=True)
    # One call has changed since, so the models that hold it no longer know their own samples.
    joined.loc[joined.id == first.id[first.rs2 == "AA"].iloc[0], "rs2"] = "GG"
    clean = predict(result, second, top=20, order=1).models
    for model, expected in zip(predict(result, joined, top=20, order=1).models, clean, strict=True):
        assert (model.p_value, model.replication.discovery_samples) == (expected.p_value, 600)
    namesakes = predict(result, second.assign(id=first.id), top=20).models
    assert {model.replication.discovery_samples for model in namesakes} == {0}


def test_a_result_of_the_first_release_tests_the_models_whose_cells_it_has(tmp_path):
    design = "--allele-frequency 0.4 --heritability 0.08 --prevalence 0.2 --variants 50 --seed 2 --format vcf"
    assert main(["simulate", *design.split(), "--out", tmp_path / "new"]) == 0
    data, options = tmp_path / "new.vcf.gz", {"pheno": tmp_path / "new.pheno.tsv"}
    best, lacking, *_ = predict(STORED, data, top=4, **options).models
    assert best.p_adjusted == 4 * predict(STORED, data, **options).replication.p_value
    assert lacking.p_value is None and "earlier release" in lacking.note
    with pytest.raises(UsageError, match=r"lists snp16, snp47, but holds no cells.*Run the discovery again"):
        predict(STORED, data, model="snp16,snp47", **options)
    with pytest.raises(UsageError, match="lists no interactions"):
        predict(STORED, data, top=2, interactions=True, **options)


@pytest.mark.parametrize(
    "choice",
    [
        {"top": 0},
        {"top": 2, "model": "rs0"},
        {"top": 2, "signal": 1},
        {"top": 2, "order": 3},
        {"interactions": True},
        {"top": 2, "interactions": True, "order": 1},
    ],
)
def test_choices_that_are_at_odds_are_refused(found, second, choice):
    with pytest.raises(UsageError):
        predict(found, second, **choice)


def test_there_is_nothing_to_test_without_a_phenotype(found, second):
    with pytest.raises(InputError, match="no usable phenotype"):
        predict(found, second.drop(columns=["status", "level"]), top=3)


def test_the_command_reads_once_and_leaves_no_other_run_s_file(found, second, tmp_path, capsys, monkeypatch):
    found.save(tmp_path / "r.json")
    second.to_csv(tmp_path / "new.csv", index=False)
    command, readings = ["predict", tmp_path / "r.json", tmp_path / "new.csv", "--out", tmp_path / "out"], []
    assert main(command) == 0
    read = mdr_plugin.readers.read_dataset
    monkeypatch.setattr(mdr_plugin.readers, "read_dataset", lambda *given: readings.append(given) or read(*given))
    assert main([*command, "--top", "5"]) == 0
    assert len(readings) == 1
    assert "Adjusted p is p times 5" in capsys.readouterr().out
    assert {path.name for path in tmp_path.glob("out.*")} == {"out.replication.json", "out.replication.tsv"}
    expected, record = predict(found, second, top=5).frame(), (tmp_path / "out.replication.json").read_text()
    table = pd.read_csv(tmp_path / "out.replication.tsv", sep="\t")
    assert list(table) == list(expected)
    assert table.p_adjusted.tolist() == pytest.approx(expected.p_adjusted.tolist(), rel=1e-9, abs=0)
    assert [model["p_adjusted"] for model in json.loads(record)["models"]] == expected.p_adjusted.tolist()
    assert "c2_" not in record
    assert main(command) == 0
    assert not (tmp_path / "out.replication.tsv").exists()
