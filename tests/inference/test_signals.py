import json

import numpy as np
import pytest
from inference.planted import dataset_of, genotypes, is_significant, proxy, search, status, xor

import mdr_plugin
from mdr_plugin.cli import main
from mdr_plugin.core.dataset import MISSING
from mdr_plugin.inference.signals import round_response
from mdr_plugin.simulation.cohort import Simulator
from mdr_plugin.simulation.design import Design


def signals(dataset, **options):
    """The models found, in order, as tuples of indices."""
    names = [factor.name for factor in dataset.factors]
    return [tuple(map(names.index, signal.factors)) for signal in search(dataset, signals=5, **options).signals]


def repeated(make, cohorts=10, **options):
    return [signals(make(np.random.default_rng(seed)), **options) for seed in range(cohorts)]


def test_both_public_pairs_are_found_and_nothing_else(reference_data):
    result = mdr_plugin.run(reference_data / "gametes/heterogeneity-50.tsv", signals=5)
    assert sorted(signal.factors for signal in result.signals) == [["M0P0", "M0P1"], ["M1P0", "M1P1"]]
    assert result.signals_exhausted


@pytest.mark.parametrize(("model", "least"), [("additive", 21), ("recessive", 27), ("xor", 14)])
def test_the_two_models_of_the_second_paper_are_found(model, least):
    simulator = Simulator(Design(model=model, heritability=0.05, allele_frequency="0.5", second_share=0.5, variants=25))
    drawn = (simulator.draw(seed, new_variants=True) for seed in range(30))
    assert (
        sum({*map(frozenset, signals(cohort.dataset, top=5))} == {*map(frozenset, cohort.loci)} for cohort in drawn)
        >= least
    )


def test_null_cohorts_have_a_signal_only_where_the_verdict_has_one():
    simulator = Simulator(Design(model="null", variants=12, cases=200))
    results = [search(simulator.draw(seed, new_variants=True).dataset, signals=3, top=2) for seed in range(100)]
    assert [bool(result.signals) for result in results] == [is_significant(result) for result in results]
    assert sum(bool(result.signals) for result in results) <= 10


@pytest.mark.parametrize("quantitative", [False, True])
def test_a_strong_variant_is_one_signal_and_the_next_round_keeps_its_false_rate(quantitative):
    def make(rng):
        calls, age = genotypes(rng, 10, 600, 0.3), rng.normal(size=600)
        calls[1], calls[2] = proxy(rng, calls[0], 0.2), proxy(rng, calls[0], 0.5)
        effect = 2.0 * calls[0] + age / 2 - 2
        noise = rng.normal(size=600) * (1 + calls[0])
        return dataset_of(calls, effect + noise if quantitative else status(rng, effect), age=age)

    found = repeated(make, 40, top=2)
    assert all(models[0] == (0,) for models in found)
    assert sum(len(models) > 1 for models in found) <= 5


def test_a_strong_variant_is_one_signal_at_every_order():
    def make(rng):
        calls = genotypes(rng, 8, 400)
        return dataset_of(calls, status(rng, 1.5 * (calls[0] - 1.0)))

    assert repeated(make, order="1-4").count([(0,)]) >= 9


def test_a_pair_is_reported_without_a_passenger():
    def make(rng):
        calls = genotypes(rng, 8, 800)
        return dataset_of(calls, status(rng, 2 * xor(*calls[:2])))

    assert repeated(make, order="1-3").count([(0, 1)]) >= 9


def test_two_main_effects_are_two_signals_even_in_a_large_cohort():
    rng = np.random.default_rng(1)
    calls = genotypes(rng, 6, 20_000)
    y = rng.random(20_000) < 0.1 + 0.3 * (calls[0] == 2) + 0.2 * (calls[1] == 2)
    assert signals(dataset_of(calls, y), order="1-3") == [(0,), (1,)]


def test_an_interaction_with_marginal_effects_is_one_signal():
    def make(rng):
        calls = genotypes(rng, 10, 1500, 0.3)
        return dataset_of(calls, status(rng, 2.0 * ((calls[0] > 0) & (calls[1] > 0)) - 1))

    assert repeated(make).count([(0, 1)]) >= 9


def test_an_interaction_with_an_earlier_signal_is_found():
    rng = np.random.default_rng(2)
    calls = genotypes(rng, 10, 3000)
    assert signals(dataset_of(calls, status(rng, 2.5 * calls[0] - 2.5 + 0.9 * xor(*calls[:2])))) == [(0,), (0, 1)]


def test_the_proxies_of_an_untyped_variant_are_one_signal_and_hide_no_other():
    def make(rng):
        calls, untyped = genotypes(rng, 30, 3000), genotypes(rng, 1, 3000)[0]
        calls[:24] = [proxy(rng, untyped, 0.1) for _ in range(24)]
        return dataset_of(calls, status(rng, 1.5 * (untyped - 1.0) + 0.7 * xor(*calls[28:])))

    found = repeated(make, 3)
    assert all(len(models[0]) == 1 and models[1] == (28, 29) for models in found)
    assert not any(factor < 24 for models in found for model in models[1:] for factor in model)


def test_a_signal_does_not_return_through_the_samples_that_lack_its_call():
    rng = np.random.default_rng(3)
    calls = genotypes(rng, 6, 5000)
    calls[1] = proxy(rng, calls[0], 0.4)
    y = status(rng, 2.5 * (calls[0] - 1.0))
    calls[0, :1000] = MISSING
    assert signals(dataset_of(calls, y)) == [(0,)]


@pytest.mark.parametrize("measure", ["error", "balanced-accuracy", "chi-square"])
def test_other_measures_find_the_same_signals(measure):
    rng = np.random.default_rng(4)
    calls = genotypes(rng, 10, 1500)
    dataset = dataset_of(calls, status(rng, 1.5 * xor(*calls[:2]) + 0.7 * (calls[2] - 1.0)))
    assert signals(dataset, measure=measure) == [(0, 1), (2,)]


def test_rounds_end_when_a_signal_explains_everything():
    calls = genotypes(np.random.default_rng(5), 4, 200)
    result = search(dataset_of(calls, calls[0] == 1), signals=3)
    assert [signal.factors for signal in result.signals] == [["F0"]]
    assert result.signals_exhausted


def test_two_large_models_can_be_conditioned_on():
    rng = np.random.default_rng(6)
    calls = genotypes(rng, 14, 20_000)
    parities = calls[:7].sum(0) % 2, calls[7:].sum(0) % 2
    dataset = dataset_of(calls, status(rng, parities[0] + (parities[1] - 1.0)))
    weights = round_response(dataset, [tuple(range(7)), tuple(range(7, 14))]).weights
    assert max(abs(np.corrcoef(weights, parity)[0, 1]) for parity in parities) < 0.03


def test_rounds_split_into_parts_give_the_result_of_one_run(tmp_path):
    cohort = ["--model", "xor", "--second-share", "0.5", "--heritability", "0.12", "--allele-frequency", "0.5"]
    assert main(["simulate", *cohort, "--population-share", "0.4", "--missing", "0.02", "--out", tmp_path / "c"]) == 0
    run = ["run", tmp_path / "c.csv", "--strata", "population", "--signals", "4", "--permutations", "199"]
    assert main([*run, "--threads", "2", "--out", tmp_path / "whole"]) == 0
    condition = []
    for number in range(3):
        for part in (1, 2):
            assert main([*run, *condition, "--part", f"{part}/2", "--out", tmp_path / f"p{part}"]) == 0
        assert main(["merge", tmp_path / "p2.part", tmp_path / "p1.part", "--out", tmp_path / f"r{number}"]) == 0
        condition = ["--condition", tmp_path / f"r{number}.json"]
    whole, joined = (json.loads((tmp_path / name).read_text()) for name in ("whole.json", "r2.json"))
    assert len(whole["signals"]) == 2
    assert joined == whole


def test_a_round_with_other_options_names_them_as_typed(tmp_path, capsys):
    assert main(["simulate", "--cases", "50", "--variants", "4", "--out", tmp_path / "c"]) == 0
    (tmp_path / "folds.csv").write_text("id,fold\n" + "".join(f"S{number},{number % 2}\n" for number in range(1, 101)))
    first = mdr_plugin.run(tmp_path / "c.csv", fold_file=tmp_path / "folds.csv", permutations=59, signals=2)
    first.save(tmp_path / "first.json")
    run = ["run", tmp_path / "c.csv", "--signals", "2", "--permutations", "59", "--condition", tmp_path / "first.json"]
    assert main([*run, "--out", tmp_path / "next"]) != 0
    assert "made without --folds, and this run is with --folds 5." in " ".join(capsys.readouterr().err.split())
