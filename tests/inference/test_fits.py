"""The fits of matched sets, times and relatives, against statsmodels."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from inference.kinds import KINDS
from inference.planted import covariate, dataset_of, genotypes, indicators, status
from scipy import stats
from statsmodels.discrete.conditional_models import ConditionalLogit

import mdr_plugin
from mdr_plugin.analysis.preparing import with_kinship
from mdr_plugin.core.dataset import MISSING
from mdr_plugin.core.kinship import Kinship
from mdr_plugin.inference.adjustment import null_model, response
from mdr_plugin.inference.cells import crossed
from mdr_plugin.inference.effects import effects_of
from mdr_plugin.inference.interaction import assess
from mdr_plugin.inference.nested import two_groups


def assert_cells_agree(dataset, fit, names, **close):
    """The fit's first coefficients are those of the cells, in order, against the first."""
    cells = effects_of(dataset, (0, 1)).of_kind("cell")
    found = [effect.estimate if names == "difference" else np.log(effect.estimate) for effect in cells]
    assert effects_of(dataset, (0, 1)).scale == names
    assert found == pytest.approx(fit.params[:8], **close)
    assert [effect.standard_error for effect in cells] == pytest.approx(fit.bse[:8], **close)


def designs(calls, age):
    """Of the cells, and of the main effects. Neither has a constant."""
    return indicators(3 * calls[0] + calls[1], age)[:, 1:], indicators(*calls, age)[:, 1:]


@pytest.mark.parametrize("strata", [1, 3])
def test_cox_with_ties_and_missing_calls(strata):
    rng = np.random.default_rng(strata)
    calls, age, site = genotypes(rng, 2, 500, 0.4), rng.normal(size=500), rng.integers(strata, size=500)
    times = (rng.exponential(size=500) / np.exp(age / 2 + calls[0] * calls[1] / 4 + site)).round(1)
    events = rng.random(500) < 0.7
    calls[0, :20] = MISSING
    dataset = replace(dataset_of(calls, events, site if strata > 1 else None, age=age), times=covariate("years", times))
    cells, main = (
        sm.PHReg(times[20:], design, events[20:], strata=site[20:], ties="efron").fit()
        for design in designs(calls[:, 20:], age[20:])
    )
    assert_cells_agree(dataset, cells, "hazard ratio", abs=1e-5)
    test = assess(dataset, (0, 1))
    assert (test.statistic, test.degrees_of_freedom) == (pytest.approx(2 * (cells.llf - main.llf), abs=1e-5), 4)


def test_the_weights_of_times_are_martingale_residuals():
    rng = np.random.default_rng(0)
    age, events = rng.normal(size=300), rng.random(300) < 0.6
    times = rng.exponential(size=300) / np.exp(age)
    hazards = np.exp(age * sm.PHReg(times, age[:, None], events).fit().params[0])
    at_risk = times[:, None] >= times
    expected = events - hazards * (at_risk @ (events / (hazards @ at_risk)))
    dataset = replace(dataset_of(genotypes(rng, 1, 300), events, age=age), times=covariate("years", times))
    assert response(dataset).weights == pytest.approx(32 * expected / np.abs(expected).mean(), abs=0.501)


def test_conditional_logistic_regression_in_sets_of_any_size():
    rng = np.random.default_rng(1)
    sets = np.concatenate([np.arange(60).repeat(2), 60 + np.arange(20).repeat(7), np.full(70, 80)])
    calls, age = genotypes(rng, 2, len(sets), 0.42), rng.normal(size=len(sets))
    cases = status(rng, age / 2 + calls[0] / 3 + rng.normal(size=81)[sets])
    dataset = replace(dataset_of(calls, cases, age=age), sets=covariate("set", sets))
    with warnings.catch_warnings(action="ignore"):
        cells, main = (ConditionalLogit(cases, one, groups=sets).fit(method="newton") for one in designs(calls, age))
    assert_cells_agree(dataset, cells, "odds ratio", abs=1e-5)
    assert assess(dataset, (0, 1)).statistic == pytest.approx(2 * (cells.llf - main.llf), abs=1e-5)


def test_pairs_give_mcnemars_odds_ratio_and_plain_weights():
    exposed = np.repeat([[1, 0], [0, 1], [1, 1], [0, 0]], [30, 10, 25, 35], axis=0).ravel()
    dataset = replace(dataset_of([exposed], np.arange(200) % 2 == 0), sets=covariate("set", np.arange(200) // 2))
    found = two_groups(dataset, np.ones(200, bool), exposed > 0)
    assert (np.exp(found.value), found.error) == pytest.approx((3, np.sqrt(1 / 30 + 1 / 10)), abs=1e-4)
    assert set(response(dataset).weights) == {1, -1}


def test_a_matched_trait_has_a_term_for_each_set():
    rng = np.random.default_rng(2)
    calls, age, sets = genotypes(rng, 2, 600, 0.4), rng.normal(size=600), np.arange(600) // 3
    trait = rng.normal(size=600) + age + 3 * rng.normal(size=200)[sets]
    dataset = replace(dataset_of(calls, trait, age=age), sets=covariate("set", sets))
    fit = sm.OLS(trait, np.hstack([designs(calls, age)[0], indicators(sets)])).fit()
    assert_cells_agree(dataset, fit, "difference", abs=1e-8)


def test_the_mixed_model_is_that_of_reml():
    rng = np.random.default_rng(3)
    herds, age = np.arange(400) // 10, rng.normal(size=400)
    trait = rng.normal(size=400) + age + rng.normal(size=40)[herds]
    kinship = Kinship(np.empty((0, 400)), np.eye(40)[herds], np.arange(400), [])
    dataset = replace(dataset_of(genotypes(rng, 2, 400, 0.4), trait, age=age), kinship=kinship)
    fit = sm.MixedLM(trait, indicators(age), herds).fit()
    assert null_model(dataset).covariance.ratio == pytest.approx(fit.cov_re[0, 0] / fit.scale, rel=0.01)
    # The residuals beside the predicted effects are in proportion to the inverse covariance times the plain ones.
    assert response(dataset).weights == pytest.approx(32 * fit.resid / np.abs(fit.resid).mean(), abs=0.7)
    calls = np.array([dataset.calls(0), dataset.calls(1)])
    cells = sm.MixedLM(trait, np.column_stack([designs(calls, age)[0], np.ones(400)]), herds).fit()
    assert_cells_agree(dataset, cells, "difference", abs=0.01)


@pytest.mark.parametrize("kind", ["sibships, status", "sibships, trait"])
def test_effects_among_siblings_are_those_of_estimating_equations(kind):
    dataset = with_kinship(KINDS[kind](1, False)[0], "auto")
    pair = [factor for factor in range(50) if 0.7 < dataset.calls(factor).mean() < 0.9][:2]
    cells = crossed(map(dataset.calls, pair), len(dataset.sample_ids))
    design, is_trait = np.roll(indicators(cells), -1, axis=1), dataset.phenotype.quantitative
    family = sm.families.Gaussian() if is_trait else sm.families.Binomial()
    fit = sm.GEE(
        dataset.phenotype.values, design, dataset.family_ids, family=family, cov_struct=sm.cov_struct.Exchangeable()
    ).fit(cov_type="naive")
    effects = effects_of(dataset, pair).of_kind("cell")
    found = np.array([effect.estimate if is_trait else np.log(effect.estimate) for effect in effects])
    # The families here are found from the genotypes, and there they are given.
    assert np.abs((found - fit.params[:8]) / fit.bse[:8]).max() < 0.5
    assert [effect.standard_error for effect in effects] == pytest.approx(fit.bse[:8], rel=0.05)


def test_rank_normal_is_the_analysis_of_the_normal_scores():
    rng = np.random.default_rng(4)
    calls, age = genotypes(rng, 5, 300), rng.normal(size=300)
    skewed = np.exp(rng.normal(size=300) + calls[0] / 2).round(1)
    scores = stats.norm.ppf((stats.rankdata(skewed) - 0.5) / 300)
    ours = mdr_plugin.run(dataset_of(calls, skewed, age=age), transform="rank-normal", permutations=49)
    theirs = mdr_plugin.run(dataset_of(calls, scores, age=age), permutations=49)
    assert (ours.top, ours.null) == (theirs.top, theirs.null)
    with pytest.raises(mdr_plugin.UsageError, match="is for a quantitative trait"):
        mdr_plugin.run(dataset_of(calls, skewed > 1), transform="rank-normal")
