import numpy as np
import pytest
from inference.planted import dataset_of, genotypes, status
from scipy import stats

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.inference.adjustment import response
from mdr_plugin.inference.trend import trend_p


def test_a_common_variant_gets_the_armitage_p_value():
    rng = np.random.default_rng(1)
    calls = genotypes(rng, 1, 4000)
    y = status(rng, 0.22 * (calls[0] - 1.0))
    expected = stats.chi2.sf(3900 * np.corrcoef(calls[0, 100:], y[100:])[0, 1] ** 2, 1)
    calls[0, :100] = MISSING
    dataset = dataset_of(calls, y)
    assert expected < 0.01
    assert trend_p(dataset, response(dataset), 0) == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("carrier_cases", [5, 7, 10])
def test_a_rare_variant_among_few_cases_is_near_the_exact_p_value(carrier_cases):
    y, calls = np.arange(2000) < 100, np.zeros((1, 2000))
    calls[0, 100 - carrier_cases :][:10] = 1
    dataset = dataset_of(calls, y)
    exact = stats.hypergeom.sf(carrier_cases - 1, 2000, 100, 10)
    assert stats.chi2.sf(2000 * np.corrcoef(calls[0], y)[0, 1] ** 2, 1) < exact / 1e5
    assert exact / 5 < trend_p(dataset, response(dataset), 0) < exact * 5


def test_the_tail_holds_in_strata_with_their_own_alleles_and_skewed_spread():
    rng = np.random.default_rng(2)
    group = np.arange(300) < 40
    y = rng.exponential(size=300) * np.where(group, 4, 1)
    dataset = dataset_of(genotypes(rng, 2000, 300, np.where(group, 0.3, 0.03)), y, strata=group)
    p_values = np.array([trend_p(dataset, response(dataset), variant) for variant in range(2000)])
    assert 10 <= (p_values <= 0.01).sum() <= 30
    assert (p_values <= 0.001).sum() <= 5
