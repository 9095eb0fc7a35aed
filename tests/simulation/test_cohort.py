"""Simulated frequencies match their tables."""

import numpy as np
import pytest
from scipy import stats

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.simulation import cohort as cohort_module
from mdr_plugin.simulation.cohort import Simulator
from mdr_plugin.simulation.design import Design


def drawn(**options):
    simulator = Simulator(Design(**options))
    return simulator, simulator.draw(1)


def cells_of(cohort, loci):
    return np.ravel_multi_index([cohort.dataset.calls(locus) for locus in loci], (3,) * len(loci))


def population_shares(frequencies):
    shares = np.ones(1)
    for frequency in frequencies:
        shares = np.kron(shares, stats.binom.pmf([0, 1, 2], 2, frequency))
    return shares


def given_status(penetrance, case):
    joint = population_shares(penetrance.frequencies) * (penetrance.table if case else 1 - penetrance.table).ravel()
    return joint / joint.sum()


def assert_follows(cells, shares):
    counts, possible = np.bincount(cells, minlength=len(shares)), shares > 1e-12
    assert not counts[~possible].any()
    assert stats.chisquare(counts[possible], shares[possible] * len(cells)).pvalue > 0.001


@pytest.mark.parametrize(
    "options",
    [
        {"allele_frequency": "0.2,0.45"},
        {"loci": 3, "heritability": 0.03, "allele_frequency": "0.4"},
        {"loci": 5, "heritability": 0.01, "allele_frequency": "0.5"},
        {"model": "recessive", "odds_ratio": 3, "prevalence": 0.0001},
        {"model": "0,0,0,0,0.5,0.5,1,1,1"},
    ],
)
def test_genotypes_follow_the_table_given_status(options):
    simulator, cohort = drawn(cases=40_000, controls=60_000, variants=6, **options)
    status = cohort.dataset.phenotype.values
    assert (status.sum(), len(status)) == (40_000, 100_000)
    for case in (0, 1):
        shares = given_status(simulator.causes[0].penetrance, case)
        assert_follows(cells_of(cohort, cohort.loci[0])[status == case], shares)


def test_each_sample_of_a_mixture_is_drawn_under_one_model():
    simulator, cohort = drawn(model="xor", odds_ratio=6, second_model="dominant", second_share=0.75, cases=50_000)
    first, second = (cause.penetrance for cause in simulator.causes)
    for case in (0, 1):
        shares = 0.25 * np.kron(given_status(first, case), population_shares(second.frequencies))
        shares += 0.75 * np.kron(population_shares(first.frequencies), given_status(second, case))
        cells = cells_of(cohort, cohort.loci[0] + cohort.loci[1])
        assert_follows(cells[cohort.dataset.phenotype.values == case], shares)


def test_noise_is_in_equilibrium_and_independent():
    _, cohort = drawn(model="null", cases=50_000, variants=10, noise_frequency="0.2,0.4")
    assert ((cohort.frequencies >= 0.2) & (cohort.frequencies <= 0.4)).all()
    for pair in np.arange(10).reshape(5, 2):
        cells = 2 * cells_of(cohort, pair) + cohort.dataset.phenotype.values.astype(int)
        assert_follows(cells, np.kron(population_shares(cohort.frequencies[pair, 0]), [0.5, 0.5]))


def test_calls_are_missing_at_the_rate_asked_for():
    _, cohort = drawn(cases=20_000, missing=0.07)
    rates = [(cohort.dataset.calls(factor) == MISSING).mean() for factor in range(20)]
    assert rates == pytest.approx([0.07] * 20, abs=0.005)


def test_a_trait_has_the_heritability_and_no_main_effects():
    _, cohort = drawn(quantitative=True, samples=200_000, heritability=0.08, variants=2)
    trait = cohort.dataset.phenotype.values

    def explained(loci):
        cells = cells_of(cohort, loci)
        return (np.bincount(cells, trait) / np.bincount(cells))[cells].var()

    assert (trait.mean(), trait.var()) == pytest.approx((0, 1), abs=0.01)
    assert explained([0, 1]) == pytest.approx(0.08, abs=0.004)
    assert max(explained([0]), explained([1])) < 1e-4


def test_populations_differ_in_risk_and_in_the_noise_but_share_the_model():
    simulator, cohort = drawn(cases=50_000, variants=6, population_share=0.3, population_odds_ratio=3)
    second, status = cohort.adjusted(strata=True).strata.values == 1, cohort.dataset.phenotype.values
    assert second[status == 0].mean() == pytest.approx(0.3, abs=0.01)
    assert second[status == 1].mean() == pytest.approx(9 / 16, abs=0.01)
    for population in (0, 1):
        cases = (second == population) & (status == 1)
        assert_follows(cells_of(cohort, cohort.loci[0])[cases], given_status(simulator.causes[0].penetrance, 1))
        for variant in range(6):
            frequency = cohort.frequencies[variant, population]
            assert cohort.dataset.calls(variant)[cases].mean() / 2 == pytest.approx(frequency, abs=0.01)


def test_populations_are_as_far_apart_as_asked():
    one, other = drawn(model="null", cases=1, variants=20_000, population_share=0.5, fst=0.15)[1].frequencies.T
    hudson = ((one - other) ** 2).sum() / (one * (1 - other) + other * (1 - one)).sum()
    assert hudson == pytest.approx(0.15, abs=0.005)


def test_a_trait_may_differ_in_mean_and_spread():
    _, cohort = drawn(quantitative=True, samples=100_000, population_share=0.2, population_shift=2, population_spread=3)
    second, trait = cohort.adjusted(covariate=True).covariates[0].values == 1, cohort.dataset.phenotype.values
    found = second.mean(), trait[second].mean(), trait[second].std(), trait[~second].std()
    assert found == pytest.approx((0.2, 2, 3, 1), rel=0.03)


def test_a_new_seed_gives_new_people_from_the_same_population():
    simulator, cohort = drawn()
    again, other = simulator.draw(1), simulator.draw(2)
    assert again.dataset.checksum() == cohort.dataset.checksum() != other.dataset.checksum()
    assert other.loci == cohort.loci
    assert (other.frequencies == cohort.frequencies).all()


def test_causal_loci_favour_no_place():
    simulator = Simulator(Design(cases=2, variants=5))
    places = [simulator.draw(seed, new_variants=True).loci[0][0] for seed in range(500)]
    assert_follows(np.array(places), np.full(5, 0.2))


def test_blocks_do_not_change_the_calls(monkeypatch):
    whole = drawn(cases=51, controls=50)[1].dataset.checksum()
    monkeypatch.setattr(cohort_module, "BLOCK_CALLS", 303)
    assert drawn(cases=51, controls=50)[1].dataset.checksum() == whole
