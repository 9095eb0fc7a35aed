"""Siblings, matched sets, times to an event and skewed traits have what their options ask for."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg

import mdr_plugin
from mdr_plugin.cli import main
from mdr_plugin.core.errors import UsageError
from mdr_plugin.simulation.cohort import Simulator
from mdr_plugin.simulation.design import Design

XOR = {"model": "xor", "odds_ratio": 3, "variants": 4}


def drawn(**options):
    return Simulator(Design(**options)).draw(1)


def between_neighbours(values, size):
    return np.corrcoef(values[0::size], values[size - 1 :: size])[0, 1]


def at_risk(cohort):
    one, other = (cohort.dataset.calls(locus) == 1 for locus in cohort.loci[0])
    return one ^ other


def odds_ratio(status, exposed):
    odds = [status[group].mean() / (1 - status[group].mean()) for group in (exposed, ~exposed)]
    return odds[0] / odds[1]


def hazard_ratios(times, events, *terms):
    return np.exp(PHReg(times, np.column_stack(terms).astype(float), events, ties="efron").fit().params)


@pytest.mark.parametrize("kind", [{"cases": 60_000}, {"quantitative": True}, {"survival": True, "censoring_ratio": 2}])
def test_siblings_inherit_every_variant_from_parents_in_equilibrium(kind):
    size = {} if "cases" in kind else {"samples": 120_000}
    cohort = drawn(sibship_size=3, **XOR | {"variants": 6}, **kind, **size)
    for variant, frequency in enumerate(cohort.frequencies[:, 0]):
        calls, shares = cohort.dataset.calls(variant), stats.binom.pmf([0, 1, 2], 2, frequency)
        assert between_neighbours(calls, 3) == pytest.approx(0.5, abs=0.025)
        assert np.corrcoef(calls[2:-1:3], calls[3::3])[0, 1] == pytest.approx(0, abs=0.02)
        assert np.bincount(calls) / len(calls) == pytest.approx(shares, abs=0.007)
        # Opposite homozygotes need two heterozygous parents, which a mere correlation would not give.
        opposite = (calls[0::3] == 0) & (calls[1::3] == 2)
        assert opposite.mean() == pytest.approx(shares[1] ** 2 / 16, abs=0.002)


@pytest.mark.parametrize(("share", "correlation"), [(0, 0), (None, 0.25), (0.8, 0.4)])
def test_siblings_share_half_of_a_background_that_no_variant_explains(share, correlation):
    dataset = drawn(model="null", quantitative=True, samples=80_000, sibship_size=2, family_share=share).dataset
    trait = dataset.phenotype.values
    assert (trait.var(), between_neighbours(trait, 2)) == pytest.approx((1, correlation), abs=0.02)
    assert max(abs(np.corrcoef(trait, dataset.calls(variant))[0, 1]) for variant in range(20)) < 0.015


@pytest.mark.parametrize("groups", [{"sibship_size": 4}, {"set_sizes": "4"}])
def test_a_trait_keeps_its_variance_and_heritability_in_groups(groups):
    cohort = drawn(model="xor", heritability=0.2, variants=2, quantitative=True, samples=100_000, **groups)
    trait = cohort.dataset.phenotype.values
    assert (trait.var(), np.corrcoef(trait, at_risk(cohort))[0, 1] ** 2) == pytest.approx((1, 0.2), abs=0.015)


def test_siblings_statuses_have_exact_counts_and_a_correlated_liability():
    status = drawn(model="null", variants=1, cases=40_000, sibship_size=2, family_share=0.8).dataset.phenotype.values
    assert (status.sum(), len(status)) == (40_000, 80_000)
    assert between_neighbours(status, 2) == pytest.approx(2 / np.pi * np.arcsin(0.4), abs=0.015)


def test_sibships_keep_the_odds_ratios_of_the_model_and_of_their_population():
    populations = {"population_share": 0.3, "population_odds_ratio": 4}
    cohort = drawn(cases=40_001, controls=120_000, sibship_size=4, **XOR, **populations)
    status, second = cohort.dataset.phenotype.values, cohort.adjusted(strata=True).strata.values == 1
    assert (status.sum(), len(status), cohort.dataset.family_ids[-2:]) == (40_001, 160_001, ["F40000", "F40001"])
    assert (second == second[::4].repeat(4)[:-3]).all()
    assert (second[status == 0].mean(), odds_ratio(status, second)) == pytest.approx((0.3, 4), rel=0.04)
    for population in (0, 1):
        members = second == population
        assert odds_ratio(status[members], at_risk(cohort)[members]) == pytest.approx(3, rel=0.05)
        found = [cohort.dataset.calls(variant)[members].mean() / 2 for variant in range(4)]
        assert found == pytest.approx(cohort.frequencies[:, population], abs=0.01)


def test_each_sibling_of_a_mixture_follows_one_model():
    cohort = drawn(model="dominant", odds_ratio=9, second_share=0.25, variants=2, cases=50_000, sibship_size=2)
    status = cohort.dataset.phenotype.values
    first, second = (np.corrcoef(status, cohort.dataset.calls(locus) > 0)[0, 1] for [locus] in cohort.loci)
    assert (first, second) == pytest.approx((0.75 * 0.5, 0.25 * 0.5), abs=0.015)


def test_sets_take_their_compositions_in_turn():
    dataset = drawn(cases=6, set_sizes="1:4,3:1").adjusted(matched=True)
    sets, status = dataset.sets.values.astype(int), dataset.phenotype.values
    assert (np.bincount(sets, status).tolist(), np.bincount(sets, 1 - status).tolist()) == ([1, 3, 1, 1], [4, 1, 4, 1])
    assert [dataset.sets.levels[code] for code in sets] == dataset.columns["set"]


@pytest.mark.parametrize(("samples", "sizes"), [(10, [2, 5, 3]), (11, [2, 5, 2, 2]), (2, [2])])
def test_no_sample_of_a_trait_is_alone_in_its_set(samples, sizes):
    sets = drawn(quantitative=True, samples=samples, set_sizes="2,5").adjusted(matched=True).sets
    assert np.bincount(sets.values.astype(int)).tolist() == sizes


@pytest.mark.parametrize(
    "options", [{"cases": 1500, "set_sizes": "1:4,2:1"}, {"quantitative": True, "samples": 4000, "set_sizes": "4"}]
)
def test_ancestry_confounds_between_sets_and_not_within_them(options):
    dataset = drawn(model="null", variants=300, **options).adjusted(matched=True)
    columns = pd.DataFrame(np.column_stack([dataset.phenotype.values, *map(dataset.calls, range(300))]))
    within = columns - columns.groupby(dataset.sets.values).transform("mean")

    def mean_chi_square(frame, degrees):
        return degrees * np.nanmean(np.corrcoef(frame.loc[:, frame.std() > 0].T)[0, 1:] ** 2)

    assert mean_chi_square(columns, len(columns)) > 10
    assert mean_chi_square(within, len(columns) - len(dataset.sets.levels)) == pytest.approx(1, abs=0.25)


def test_sets_keep_the_odds_ratio_and_a_traits_set_effect():
    cohort = drawn(cases=30_000, set_sizes="1:2", **XOR)
    assert odds_ratio(cohort.dataset.phenotype.values, at_risk(cohort)) == pytest.approx(3, rel=0.04)
    trait = drawn(model="null", variants=1, quantitative=True, samples=60_000, set_sizes="3", set_share=0.3)
    assert between_neighbours(trait.dataset.phenotype.values, 3) == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("relatives", [{}, {"sibship_size": 4, "family_share": 0.8}])
def test_hazards_follow_the_table_and_censoring_follows_its_own_variants(relatives):
    populations = {"population_share": 0.5, "population_odds_ratio": 2, "noise_frequency": "0.4"}
    cohort = drawn(survival=True, samples=4000, censored=0.4, censoring_ratio=2, **XOR, **populations, **relatives)
    dataset = cohort.adjusted(strata=True)
    times, status = dataset.times.values, dataset.phenotype.values
    assert (status.sum(), times.min() >= 1, (times == times.round()).all()) == (2400, True, True)
    assert sorted(cohort.loci[0] + cohort.censoring_loci) == [0, 1, 2, 3]
    terms = at_risk(cohort), dataset.strata.values, *map(dataset.calls, cohort.censoring_loci)
    assert hazard_ratios(times, status, *terms) == pytest.approx([3, 2, 1, 1], rel=0.15)
    assert hazard_ratios(times, 1 - status, *terms) == pytest.approx([1, 1, 2, 2], rel=0.15)


def test_siblings_times_are_correlated():
    dataset = drawn(model="null", variants=1, survival=True, samples=40_000, censored=0, sibship_size=2).dataset
    assert dataset.phenotype.values.all()
    ranks = stats.rankdata(dataset.times.values)
    assert between_neighbours(ranks, 2) == pytest.approx(6 / np.pi * np.arcsin(0.25 / 2), abs=0.02)


def test_a_penetrance_of_zero_has_no_event():
    cohort = drawn(model="0,0.1,0.2", survival=True, censored=0.6)
    status = cohort.dataset.phenotype.values
    assert (status.sum(), status[cohort.dataset.calls(cohort.loci[0][0]) == 0].sum()) == (400, 0)
    assert np.isfinite(cohort.dataset.times.values).all()


def test_a_skewed_trait_is_the_plain_one_exponentiated():
    plain, skewed = (drawn(quantitative=True, skew=skew).dataset for skew in (None, 1.5))
    assert skewed.phenotype.values == pytest.approx(np.exp(1.5 * plain.phenotype.values), rel=1e-5, abs=1e-6)
    assert (skewed.packed == plain.packed).all()


@pytest.mark.parametrize(("name", "suffix"), [("table", ".csv"), ("plink", ".pheno.tsv"), ("vcf", ".pheno.tsv")])
def test_every_format_holds_the_columns_and_the_truth_remakes_them(tmp_path, name, suffix):
    options = "--survival --samples 50 --sibship-size 3 --censoring-ratio 2 --model xor --odds-ratio 3 --variants 4"
    assert main(["simulate", *options.split(), "--format", name, "--out", tmp_path / "c"]) == 0
    cohort = drawn(survival=True, samples=50, sibship_size=3, censoring_ratio=2, **XOR)
    table = pd.read_csv(tmp_path / f"c{suffix}", sep="," if name == "table" else "\t")
    assert table.time.tolist() == cohort.dataset.times.values.tolist()
    assert table.status.tolist() == cohort.dataset.phenotype.values.tolist()
    assert table.family.tolist() == cohort.dataset.family_ids
    if name == "plink":
        assert list(mdr_plugin.read(tmp_path / "c.bed").family_ids) == cohort.dataset.family_ids
    truth = json.loads((tmp_path / "c.truth.json").read_text())
    factors = [f"snp{locus + 1}" for locus in cohort.censoring_loci]
    assert truth["censoring"] == {"share": 0.3, "factors": factors, "hazard_ratio": 2}
    assert truth["sibships"] == {"count": 17, "size": 3, "family_share": 0.5}
    assert truth["models"][0]["hazard_ratios"] == [[1, 3, 1], [3, 1, 3], [1, 3, 1]]
    assert main([*shlex.split(truth["command"])[1:], "--out", tmp_path / "again"]) == 0
    assert (tmp_path / f"again{suffix}").read_bytes() == (tmp_path / f"c{suffix}").read_bytes()


def test_sets_and_skew_are_written_and_recorded(tmp_path):
    options = "--quantitative --samples 6 --set-sizes 3 --skew 1"
    assert main(["simulate", *options.split(), "--out", tmp_path / "c"]) == 0
    assert pd.read_csv(tmp_path / "c.csv")["set"].tolist() == ["set1"] * 3 + ["set2"] * 3
    truth = json.loads((tmp_path / "c.truth.json").read_text())
    assert (truth["sets"], truth["skew"]) == ({"count": 2, "sizes": "3", "fst": 0.1, "set_share": 0.5}, 1)
    assert len(truth["allele_frequencies"]["snp1"]) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sibship_size": 1}, "feasible range is 2 to 100"),
        ({"family_share": 0.5}, "without --sibship-size"),
        ({"sibship_size": 2, "quantitative": True, "family_share": 1}, "leaves only 0.95"),
        ({"sibship_size": 2, "model": "0,0,1"}, "91.0% never"),
        ({"set_sizes": "4"}, "give cases:controls"),
        ({"set_sizes": "1:0"}, "give cases:controls"),
        ({"set_sizes": ""}, "give cases:controls"),
        ({"set_sizes": "1:2", "quantitative": True}, "give sizes from 2"),
        ({"set_sizes": "1:1000", "cases": 20_000}, "ask for up to 10,000,000"),
        ({"set_sizes": "1:2", "controls": 9}, "--controls does not apply beside --set-sizes"),
        ({"set_sizes": "1:2", "set_share": 0.2}, "without --quantitative"),
        ({"set_sizes": "1:2", "sibship_size": 3}, "to matched sets"),
        ({"set_sizes": "1:2", "population_share": 0.5}, "to matched sets"),
        ({"set_share": 0.2, "quantitative": True}, "without --set-sizes"),
        ({"survival": True, "set_sizes": "1:2"}, "to survival"),
        ({"survival": True, "cases": 5}, "to survival"),
        ({"survival": True, "quantitative": True}, "to a quantitative trait"),
        ({"survival": True, "model": "0.1,0.5,1"}, "no finite hazard"),
        ({"survival": True, "model": "0,0.1,0.2"}, "49.0% of people"),
        ({"survival": True, "censored": 0, "censoring_ratio": 2}, "if nobody is censored"),
        ({"survival": True, "censoring_variants": 3}, "without --censoring-ratio"),
        ({"survival": True, "censoring_ratio": 2, "variants": 3}, "give at least 4"),
        ({"survival": True, "censoring_ratio": 2, "variants": 1, "model": "null"}, "give at least 2"),
        ({"censored": 0.2}, "without --survival"),
        ({"skew": 1}, "without --quantitative"),
        ({"skew": 3, "quantitative": True, "population_share": 0.5, "population_spread": 99}, "too extreme"),
    ],
)
def test_senseless_cohorts_are_refused_before_any_is_drawn(options, message):
    with pytest.raises(UsageError, match=message):
        Simulator(Design(**{"model": "xor"} | options))
