import numpy as np
import pytest
import statsmodels.api as sm
from inference import scenarios
from inference.planted import dataset_of, genotypes, indicators, is_significant, search, status, xor

import mdr_plugin
from mdr_plugin.core.errors import InputError
from mdr_plugin.inference.adjustment import response
from mdr_plugin.inference.response import as_weights
from mdr_plugin.simulation.cohort import Simulator
from mdr_plugin.simulation.design import Design
from mdr_plugin.validation import CrossValidation, ThreeWay

POPULATIONS = {"variants": 12, "population_share": 0.3, "fst": 0.2}


@pytest.fixture
def people():
    rng = np.random.default_rng(1)
    age, site = rng.normal(size=400), rng.integers(0, 3, 400)
    return genotypes(rng, 3, 400), status(rng, age + site - 1), age, site


def test_a_plain_run_sees_status_itself(people):
    calls, y, _, _ = people
    plain = response(dataset_of(calls, y))
    assert (plain.weights == 2 * y - 1).all()
    assert not plain.weighted
    assert not plain.strata.any()


@pytest.mark.parametrize("family", [sm.families.Binomial(), sm.families.Gaussian()])
def test_weights_are_the_rounded_residuals_of_an_independent_fit(people, family):
    calls, y, age, site = people
    y = y if isinstance(family, sm.families.Binomial) else y + age**2
    residuals = sm.GLM(y, indicators(age, site), family).fit().resid_response
    adjusted = response(dataset_of(calls, y, strata=site, age=age))
    assert adjusted.weights == pytest.approx(32 * residuals / np.abs(residuals).mean(), abs=0.501)
    assert all(len(set(site[adjusted.strata == stratum])) == 1 for stratum in set(adjusted.strata))


def test_a_categorical_covariate_gives_the_strata(people):
    calls, y, _, site = people
    assert (response(dataset_of(calls, y, site=site)).strata == site).all()


def test_the_units_of_a_trait_change_nothing(people):
    calls, y, age, _ = people
    metres, nanometres = (response(dataset_of(calls, trait, age=age)) for trait in (y + age, (y + age + 170) * 1e9))
    assert (metres.weights == nanometres.weights).all()
    assert (metres.strata == nanometres.strata).all()


def test_the_sums_of_a_huge_cohort_fit_32_bits():
    weights = as_weights(np.resize([1.0, -1.0], 8_000_000))
    assert 0 < weights[weights > 0].sum() < 2**31


def test_collinear_covariates_change_nothing_and_are_noted(people):
    calls, y, age, site = people
    plain = response(dataset_of(calls, y, age=age, site=site))
    repeated = response(dataset_of(calls, y, strata=site, age=age, months=age * 12, site=site))
    assert (plain.weights == repeated.weights).all()
    assert not plain.notes
    assert "collinear: 1 of" in repeated.notes[0]


def test_a_site_of_cases_alone_carries_no_weight(people):
    calls, y, age, site = people
    dataset = dataset_of(calls, y | (site == 2), age=age, site=site)
    assert not response(dataset).weights[site == 2].any()
    assert any(f"{(site == 2).sum()} samples perfectly" in warning for warning in search(dataset).account.warnings)


@pytest.mark.parametrize("quantitative", [False, True])
def test_a_covariate_that_repeats_the_phenotype_is_refused(people, quantitative):
    calls, _, age, site = people
    with pytest.raises(InputError, match="predicted perfectly by score, site"):
        response(dataset_of(calls, 2 * age if quantitative else age > 0, score=age, site=site))


def test_tiny_strata_are_pointed_out(people):
    calls, _, age, _ = people
    assert "hold 5 samples on average" in response(dataset_of(calls, age, strata=np.arange(400) // 5)).notes[0]


def test_a_covariate_of_ids_is_refused_by_name(people):
    calls, y, age, _ = people
    with pytest.raises(InputError, match="barcode has 400 categories"):
        response(dataset_of(calls, y, age=age, barcode=np.arange(400)))


def test_two_populations_give_a_false_model_unless_adjusted_for():
    simulator = Simulator(Design(model="null", population_odds_ratio=4, **POPULATIONS))
    drawn = [simulator.draw(seed, new_variants=True) for seed in range(100)]
    assert sum(is_significant(search(cohort.dataset, top=1)) for cohort in drawn[:20]) >= 18
    assert sum(is_significant(search(cohort.adjusted(covariate=True), top=1)) for cohort in drawn) <= 10


@pytest.mark.parametrize("adjustment", ["covariate", "strata"])
@pytest.mark.parametrize("scheme", [CrossValidation(), ThreeWay()])
def test_a_planted_interaction_is_found_among_two_populations(adjustment, scheme):
    design = Design(model="xor", allele_frequency="0.5", heritability=0.05, population_odds_ratio=4, **POPULATIONS)
    cohort = Simulator(design).draw(1)
    result = search(cohort.adjusted(**{adjustment: True}), scheme=scheme)
    assert result.best.factors == [cohort.dataset.factors[locus].name for locus in sorted(cohort.loci[0])]
    assert is_significant(result)
    assert not result.model(result.best.factors).interaction.main_effects_explain


def test_the_false_rate_holds_for_a_trait_whose_spread_differs():
    design = Design(model="null", quantitative=True, population_shift=1, population_spread=3, **POPULATIONS)
    drawn = (Simulator(design).draw(seed, new_variants=True) for seed in range(100))
    assert sum(is_significant(search(cohort.adjusted(strata=True), top=1)) for cohort in drawn) <= 10


@pytest.mark.parametrize("labeller", ["ratio", "best-split", "mb-mdr"])
def test_the_false_rate_holds_where_only_a_numeric_covariate_shows_the_group(labeller):
    false = [scenarios.false_findings(scenario, 20, labeller=labeller) for scenario in scenarios.SCENARIOS]
    assert max(false) <= 4
    assert sum(false) <= 14


def test_many_categorical_covariates_leave_enough_to_shuffle():
    rng = np.random.default_rng(2)
    calls, habits = genotypes(rng, 10, 600), {f"habit{number}": rng.integers(0, 4, 600) for number in range(7)}
    y = status(rng, 1.3 * xor(*calls[:2]) + habits["habit0"] / 2 - 1)
    assert is_significant(search(dataset_of(calls, y, **habits), scheme=CrossValidation()))


def test_the_true_pair_of_a_public_quantitative_trait_comes_first(reference_data):
    result = mdr_plugin.run(reference_data / "gametes/two-way-quantitative.tsv", permutations=199)
    assert result.best.factors == result.leaders()[1].factors == ["M0P0", "M0P1"]
    assert is_significant(result)
