import numpy as np
import pytest
import statsmodels.api as sm
from inference.planted import indicators, status

from mdr_plugin.inference.regression import fit_linear, fit_logistic
from mdr_plugin.inference.tails import chi_square_tail


def mixed_terms(rng, size=600):
    return [rng.normal(50, 10, size), rng.integers(0, 4, size), rng.normal(0, 1e-3, size), rng.integers(0, 9, size)]


@pytest.mark.parametrize("chosen", [[0], [1], [1, 3], [0, 1, 2, 3]])
def test_logistic_fit_equals_statsmodels(chosen):
    rng = np.random.default_rng(1)
    terms = mixed_terms(rng)
    y = status(rng, (terms[0] - 60) / 10 + terms[1] / 2).astype(float)
    terms = [terms[index] for index in chosen]
    expected = sm.GLM(y, indicators(*terms), sm.families.Binomial()).fit()
    fit = fit_logistic(y, terms)
    assert fit.deviance == pytest.approx(expected.deviance, rel=1e-10)
    assert fit.residuals == pytest.approx(expected.resid_response, abs=1e-7)
    assert fit.rank == expected.df_model + 1


def test_weighted_linear_fit_equals_statsmodels():
    rng = np.random.default_rng(2)
    terms, precision = mixed_terms(rng), rng.uniform(0.1, 5, 600)
    y = terms[0] + terms[3] + rng.normal(size=600)
    expected, fit = sm.WLS(y, indicators(*terms), precision).fit(), fit_linear(y, terms, precision)
    assert fit.residuals == pytest.approx(expected.resid, abs=1e-8)
    assert fit.deviance == pytest.approx(expected.ssr)


@pytest.mark.parametrize("fit", [fit_linear, fit_logistic])
def test_collinear_constant_and_shifted_terms_change_nothing(fit):
    rng = np.random.default_rng(3)
    age, site, component, batch = terms = mixed_terms(rng)
    y = status(rng, (age - 50) / 10).astype(float)
    plain = fit(y, terms)
    padded = fit(y, [age + 2e9, site, component, batch, component * 1e12, site // 2, batch * 1.5, np.full(600, 0.1)])
    assert padded.rank == plain.rank
    assert padded.residuals == pytest.approx(plain.residuals, abs=1e-6)


@pytest.mark.parametrize("levels_elsewhere", [2, 9])
def test_a_site_of_cases_alone_leaves_the_fit_of_the_rest(levels_elsewhere):
    rng = np.random.default_rng(4)
    age, site, batch = rng.normal(size=500), rng.integers(0, 4, 500), rng.integers(0, levels_elsewhere, 500)
    y = (status(rng, age) | (site == 3)).astype(float)
    rest = site < 3
    expected = sm.GLM(y[rest], indicators(age, site * rest, batch)[rest], sm.families.Binomial()).fit()
    fit = fit_logistic(y, [age, site, batch])
    assert fit.deviance == pytest.approx(expected.deviance, abs=1e-6)
    assert np.abs(fit.residuals[~rest]).max() < 1e-8


def test_complete_separation_leaves_no_residual():
    score = np.random.default_rng(5).normal(size=2000)
    assert np.abs(fit_logistic((score > 0.3).astype(float), [score]).residuals).max() < 1e-7


def test_no_tail_is_zero():
    assert (chi_square_tail(1e5, 4), chi_square_tail(0, 4), chi_square_tail(3, 0)) == (1e-300, 1, 1)
    assert chi_square_tail(9.487729, 4) == pytest.approx(0.05)
