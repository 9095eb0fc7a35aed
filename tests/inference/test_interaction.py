import numpy as np
import pytest
import statsmodels.api as sm
from inference.planted import dataset_of, genotypes, indicators, proxy, status, xor
from scipy import stats
from sklearn.metrics import mutual_info_score

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.inference.interaction import assess, graph


def cells_of(calls):
    return 3 ** np.arange(len(calls)) @ calls


def independent_test(y, calls, *covariates):
    designs = indicators(*covariates, *calls), indicators(*covariates, cells_of(calls))
    small, large = (sm.GLM(y, design, sm.families.Binomial()).fit() for design in designs)
    return small.deviance - large.deviance, np.linalg.matrix_rank(designs[1]) - np.linalg.matrix_rank(designs[0])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.parametrize(("order", "frequency"), [(2, 0.5), (2, 0.08), (3, 0.4), (4, 0.2)])
def test_the_test_equals_an_independent_fit_with_empty_cells_and_missing_calls(order, frequency, adjusted):
    rng = np.random.default_rng(order)
    calls, age, site = genotypes(rng, order, 700, frequency), rng.normal(size=700), rng.integers(0, 3, 700)
    y = status(rng, 0.6 * xor(*calls[:2]) + age / 2 + site / 3)
    calls[0, :30] = MISSING
    covariates = {"age": age, "site": site} if adjusted else {}
    statistic, degrees = independent_test(y[30:], calls[:, 30:], *(values[30:] for values in covariates.values()))
    found = assess(dataset_of(calls, y, **covariates), range(order))
    assert (found.statistic, found.degrees_of_freedom) == (pytest.approx(statistic, abs=1e-4), degrees)
    assert found.p_value == pytest.approx(stats.chi2.sf(statistic, degrees), rel=1e-3)


def test_a_quantitative_trait_gets_the_f_test():
    rng = np.random.default_rng(1)
    calls = genotypes(rng, 2, 300)
    y = 0.4 * xor(*calls) + rng.normal(size=300)
    small, large = sm.OLS(y, indicators(*calls)).fit(), sm.OLS(y, indicators(cells_of(calls))).fit()
    found = assess(dataset_of(calls, y), [0, 1])
    assert found.statistic == pytest.approx(large.compare_lr_test(small)[0])
    assert found.p_value == pytest.approx(large.compare_f_test(small)[1])


def test_the_false_rate_holds_where_a_group_has_its_own_alleles_and_spread():
    rng, false = np.random.default_rng(2), 0
    for _ in range(300):
        group = np.arange(600) < 60
        calls = genotypes(rng, 2, 600, np.where(group, 0.8, 0.25))
        y = group + rng.normal(size=600) * np.where(group, 3, 1)
        false += assess(dataset_of(calls, y, group=group), [0, 1]).p_value <= 0.05
    assert 6 <= false <= 26


@pytest.mark.parametrize("order", [2, 3])
def test_a_strong_variant_with_its_luckiest_partners_is_a_main_effect(order):
    rng, explained = np.random.default_rng(order), 0
    for _ in range(20):
        calls = genotypes(rng, 10, 400)
        dataset = dataset_of(calls, status(rng, 1.5 * (calls[0] - 1.0)))
        partners = [(a,) if order == 2 else (a, b) for a in range(1, 10) for b in range(a + 1, 10)]
        explained += all(assess(dataset, (0, *others)).main_effects_explain for others in set(partners))
    assert explained >= 18


def test_an_outlier_alone_in_its_cell_is_no_interaction():
    rng = np.random.default_rng(3)
    calls, y = genotypes(rng, 20, 800, 0.1), rng.normal(size=800)
    calls[:2, 0], y[0] = 2, 12
    found = assess(dataset_of(calls, y), [0, 1])
    assert found.p_value < 1e-10
    assert found.main_effects_explain
    assert "normal scores" in found.note


def test_sparse_cells_do_not_make_an_interaction():
    rng = np.random.default_rng(3)
    found = assess(dataset_of(genotypes(rng, 6, 1500), status(rng, np.zeros(1500))), range(6))
    assert found.p_value < 1e-4
    assert found.main_effects_explain
    assert "score test" in found.note


def test_xor_is_an_interaction():
    rng = np.random.default_rng(4)
    calls = genotypes(rng, 1000, 800)
    assert not assess(dataset_of(calls, status(rng, 1.2 * xor(*calls[:2]))), [0, 1]).main_effects_explain


def test_information_gain_and_the_graph_equal_sums_of_mutual_information():
    rng = np.random.default_rng(5)
    calls = genotypes(rng, 3, 500)
    y = status(rng, 2 * xor(*calls[:2]) + calls[2] - 1.5)
    dataset = dataset_of(calls, y)

    def bits(*model):
        return mutual_info_score(cells_of(calls[list(model)]), y) / np.log(2)

    triple = bits(0, 1, 2) - bits(0, 1) - bits(0, 2) - bits(1, 2) + bits(0) + bits(1) + bits(2)
    assert assess(dataset, [0, 1, 2]).information_gain == pytest.approx(triple)
    entropy = stats.entropy(np.bincount(y), base=2)
    shares = {tuple(gain.factors): gain.share * entropy for gain in graph(dataset, [2, 0, 1])}
    assert len(shares) == 6
    assert shares["F2",] == pytest.approx(bits(2))
    assert shares["F0", "F1"] == pytest.approx(bits(0, 1) - bits(0) - bits(1))


def test_variants_in_strong_ld_are_flagged():
    rng = np.random.default_rng(6)
    calls = genotypes(rng, 3, 500)
    calls[1] = 2 - proxy(rng, calls[0], 0.05)
    expected = np.corrcoef(calls[:2, 20:])[0, 1] ** 2
    calls[1, :20] = MISSING
    (linked,) = assess(dataset_of(calls, status(rng, np.zeros(500))), [0, 1, 2]).strong_ld
    assert (linked.factors, linked.r_squared) == (["F0", "F1"], pytest.approx(expected))


@pytest.mark.parametrize("second", [[0, 1, 2, 0, 1, 2], [1] * 6, [MISSING] * 6])
def test_a_model_with_no_room_for_an_interaction_has_no_p_value(second):
    dataset = dataset_of([[0, 1, 2, 0, 1, 2], second], [1, 0, 1, 0, 1, 0])
    found = assess(dataset, [0, 1])
    assert found.p_value is None
    assert "Too few" in found.note
    assert assess(dataset, [0]) is None
    assert np.isfinite([gain.share for gain in graph(dataset, [0, 1])]).all()
