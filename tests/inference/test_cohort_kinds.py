"""Error rates and power among relatives, in matched sets and with times. `kinds.py` has the long study."""

from dataclasses import replace

import numpy as np
import pytest
from inference.kinds import CENSORED, KINDS, SIBLINGS, doubled, outcomes, searching, simulated
from inference.planted import dataset_of, genotypes

import mdr_plugin
from mdr_plugin.analysis.preparing import with_kinship
from mdr_plugin.core.dataset import MISSING, Phenotype, unpack
from mdr_plugin.core.errors import InputError
from mdr_plugin.inference.adjustment import response
from mdr_plugin.inference.interaction import assess
from mdr_plugin.inference.trend import trend_p
from mdr_plugin.jobs.planning import plan_groups
from mdr_plugin.validation import CrossValidation, ThreeWay

QUICK = {"validation": "none", "permutations": 59}
CHECKED = [
    "mice, status",
    "mice, trait",
    "sibships, status",
    "everyone twice",
    "two populations, status",
    "matched sets and age",
    "censoring",
]


@pytest.fixture
def make(request):
    if request.param.startswith("mice"):
        request.getfixturevalue("reference_data")
    return KINDS[request.param]


@pytest.mark.parametrize("make", CHECKED, indirect=True)
def test_false_verdicts_are_rare_and_a_planted_pair_is_found(make):
    """At a true rate of 5%, 4 or more of 12 has a chance of 0.2%."""
    assert sum(result.verdict.significant for result, _ in outcomes(make, range(12), **QUICK)) <= 3
    assert sum(result.verdict.significant for result, _ in outcomes(make, range(12), plain=True, **QUICK)) >= 4
    assert sum(found for _, found in outcomes(make, range(3), planted=True, **QUICK)) >= 2


def cell_scores(dataset, responses):
    """Return the squared sum of the weights in one cell of each of many pairs, which is what the search is made of."""
    calls = unpack(dataset.packed, len(dataset.sample_ids))
    ones, others = np.triu_indices(len(calls), 1)
    cells = (calls[ones] > 0) & (calls[others] > 0)
    return ((responses @ (cells - cells.mean(1, keepdims=True)).T) ** 2).mean(1)


@pytest.mark.parametrize(
    "make",
    ["mice, status", "sibships, a tenth cases", "sibships, survival", "everyone twice", "two populations, trait"],
    indirect=True,
)
def test_replicates_vary_as_the_observed_weights_do(make):
    """This tells an inflation of a tenth, which would take hundreds of verdicts."""
    ratios = []
    for seed in range(6):
        dataset = with_kinship(make(seed, False)[0], "auto")
        background = replace(dataset, packed=dataset.background.packed[:120])
        dataset, searched = (dataset, dataset) if len(dataset.sample_ids) == 1940 else (dataset, background)
        responses = response(dataset).replicates(np.zeros(len(dataset.sample_ids), int), 1).responses(0, 40)
        observed, *replicated = cell_scores(searched, responses.astype(float))
        ratios.append(observed / np.mean(replicated))
    assert 0.7 < np.mean(ratios) < 1.12


def test_a_genotype_with_short_follow_up_varies_as_little_in_the_replicates():
    dataset = simulated(0, False, **CENSORED, samples=4000, variants=20)[0]
    responses = response(dataset).replicates(np.zeros(4000, int), 1).responses(0, 201).astype(float)
    censoring = max(range(20), key=lambda one: abs(np.corrcoef(dataset.calls(one), dataset.times.values)[0, 1]))
    carriers = responses[:, dataset.calls(censoring) > 0]
    assert carriers[0].var() < 0.85 * responses[0].var()
    assert carriers[1:].var() == pytest.approx(carriers[0].var(), rel=0.08)
    assert abs(carriers[1:].sum(1).mean()) < 0.25 * carriers[1:].sum(1).std()


@pytest.mark.parametrize("make", ["everyone twice", "sibships, trait", "censoring"], indirect=True)
def test_interaction_and_trend_tests_are_not_flattered(make):
    dataset = with_kinship(make(0, False)[0], "auto")
    pairs = np.random.default_rng(0).permutation(np.transpose(np.triu_indices(50, 1)))[:120].tolist()
    tests = [assess(dataset, pair) for pair in pairs]
    assert 0.75 < sum(test.statistic for test in tests) / sum(test.degrees_of_freedom for test in tests) < 1.2
    many = replace(dataset, packed=dataset.background.packed) if dataset.kinship else dataset
    trends = np.array([trend_p(many, response(dataset), variant) for variant in range(len(many.packed))])
    assert (trends < 0.05).mean() < (0.07 if dataset.kinship else 0.15)


def test_held_out_accuracy_is_not_flattered_by_duplicates():
    plain, allowed = (
        np.mean([result.orders[-1].test_balanced_accuracy for result, _ in found])
        for found in (outcomes(doubled, range(6), plain=plain, permutations=0) for plain in (True, False))
    )
    assert plain > 0.53
    assert allowed < 0.52


@pytest.mark.parametrize("scheme", [CrossValidation(), CrossValidation(repeats=3), ThreeWay()])
@pytest.mark.parametrize("make", ["matched sets", "sibships, status"], indirect=True)
def test_groups_keep_sets_and_families_whole(make, scheme):
    dataset = with_kinship(make(0, False)[0], "auto")
    plan = plan_groups(dataset, response(dataset), scheme, 1)
    units = dataset.sets.values if dataset.sets else np.array(dataset.family_ids)
    assert len(set(zip(units, plan.groups, strict=True))) <= 1.01 * len(set(units))
    cases = [dataset.phenotype.values[np.isin(plan.groups, one.train)].mean() for one in plan.training_sets]
    assert cases == pytest.approx([dataset.phenotype.values.mean()] * len(cases), abs=0.02)


def test_a_replicate_depends_on_its_number_alone_and_keeps_each_groups_weights():
    dataset = with_kinship(KINDS["sibships, survival"](0, False)[0], "auto")
    groups = dataset.kinship.families % 3
    whole = response(dataset).replicates(groups, 5).responses(0, 40)
    assert (response(dataset).replicates(groups, 5).responses(37, 39) == whole[37:39]).all()
    for group in range(3):
        assert (np.sort(whole[:, groups == group]) == np.sort(response(dataset).weights[groups == group])).all()


class TestTheCheck:
    @pytest.mark.parametrize("design", [{"cases": 400}, {"quantitative": True, "missing": 0.05}])
    def test_unrelated_cohorts_are_left_as_they_are(self, design):
        for seed in range(20):
            dataset = simulated(seed, True, variants=100 + 40 * seed, **design)[0]
            assert with_kinship(dataset, "auto").relatedness.finding == "harmless"
        auto, none = (mdr_plugin.run(dataset, kinship=kinship, permutations=49) for kinship in ("auto", "none"))
        assert (auto.top, auto.orders, auto.null, auto.models) == (none.top, none.orders, none.null, none.models)

    def test_a_polygenic_trait_is_not_taken_for_relatives(self):
        rng = np.random.default_rng(0)
        calls = genotypes(rng, 500, 3000, 0.3)
        found = with_kinship(dataset_of(calls, rng.normal(size=500) @ calls + rng.normal(0, 10, 3000)), "auto")
        assert found.relatedness.inflation > 3
        assert found.relatedness.finding == "harmless"

    def test_faint_ancestry_that_the_phenotype_follows_closely(self):
        design = {"population_share": 0.5, "fst": 0.002, "population_odds_ratio": 20, "cases": 1000, "variants": 3000}
        found = with_kinship(simulated(0, False, **design)[0], "auto").relatedness
        assert (found.finding, found.axes) == ("allowed for", 1)

    def test_covariates_that_already_hold_the_ancestry_are_enough(self):
        for seed in range(5):
            dataset = KINDS["two populations, status"](seed, False)[0]
            populations = dataset_of([[0]], [0], side=np.array(dataset.columns["population"]) == "north").covariates
            assert with_kinship(replace(dataset, covariates=populations), "auto").relatedness.finding == "harmless"

    def test_the_siblings_that_are_found_are_the_true_ones(self):
        dataset = with_kinship(simulated(0, False, **SIBLINGS, cases=600, missing=0.03)[0], "auto")
        assert len(set(zip(dataset.family_ids, dataset.kinship.families, strict=True))) == 200
        assert dataset.relatedness.families > 175

    def test_real_cohorts(self, reference_data, tmp_path):
        folder = reference_data / "penncath"
        options = {"pheno": folder / "penncath_clinical.csv", "pheno_name": "CAD", "id_name": "FamID"}
        penncath = mdr_plugin.read(folder / "penncath_lite.bed", **options)
        assert with_kinship(penncath, "auto").relatedness.finding == "harmless"
        # One locus in strong LD, at which many unrelated people have the same calls.
        ids = [line.split()[1] for line in (reference_data / "lct/LCT.fam").read_text().splitlines()]
        (tmp_path / "status.csv").write_text("IID,status\n" + "".join(f"{one},{n % 2}\n" for n, one in enumerate(ids)))
        lct = mdr_plugin.read(reference_data / "lct/LCT.bed", pheno=tmp_path / "status.csv")
        lct = replace(lct, phenotype=Phenotype("status", (lct.calls(300) > 0) * 1.0))
        assert with_kinship(lct, "auto").relatedness.finding == "too few variants"

    @pytest.mark.parametrize(("variants", "missing"), [(20, 0), (65, 0.05)])
    def test_plain_duplicates_are_refused_where_the_variants_are_few(self, variants, missing):
        rng = np.random.default_rng(0)
        calls = np.tile(genotypes(rng, variants, 300, 0.3), 2)
        calls[rng.random(calls.shape) < missing] = MISSING
        dataset = dataset_of(calls, np.arange(600) % 2 == 0)
        with pytest.raises(InputError, match=r"About 100% of the samples have the same calls .* --remove"):
            mdr_plugin.run(dataset)
        assert mdr_plugin.run(dataset, kinship="none", permutations=0).data.relatedness.finding == "not checked"

    @pytest.mark.parametrize("lines", [2, 8, 15])
    def test_a_few_inbred_lines_are_not_taken_for_ld(self, lines):
        rng = np.random.default_rng(lines)
        line = rng.integers(lines, size=400)
        calls = 2 * rng.integers(2, size=(2500, lines))[:, line]
        dataset = dataset_of(calls, 2 * rng.normal(size=lines)[line] + rng.normal(size=400))
        result = mdr_plugin.run(searching(dataset, range(30)), **QUICK)
        assert result.data.relatedness.finding == "allowed for"
        assert not result.verdict.significant

    def test_ancestry_comes_from_the_genotypes_where_the_grm_is_sparse(self, tmp_path):
        dataset = KINDS["two populations, status"](0, False)[0]
        (tmp_path / "k.grm.id").write_text("".join(f"{name} {name}\n" for name in dataset.sample_ids))
        (tmp_path / "k.grm.sp").write_text("".join(f"{n} {n} 1\n" for n in range(1200)) + "1 0 0.5\n")
        result = mdr_plugin.run(dataset, kinship=tmp_path / "k.grm.sp", **QUICK)
        assert (result.data.relatedness.axes, result.data.relatedness.relatives) == (1, 2)
        assert not result.verdict.significant
        few = mdr_plugin.run(replace(dataset, background=None), kinship=tmp_path / "k.grm.sp", permutations=0)
        assert "holds no ancestry" in few.account.warnings[0]

    @pytest.mark.parametrize("variants", [2, 8, 14, 40])
    def test_samples_that_are_alike_by_chance_or_for_want_of_calls_are_not(self, variants):
        rng = np.random.default_rng(variants)
        calls = genotypes(rng, variants, 3000, 0.2)
        cases = calls[0] != calls[1]
        calls[:, np.flatnonzero(cases)[:100]] = MISSING
        assert with_kinship(dataset_of(calls, cases), "auto").relatedness.finding == "too few variants"

    def test_a_status_that_differs_only_between_twins_is_refused(self):
        twins = with_kinship(doubled(0, False)[0], "auto")
        discordant = replace(twins, phenotype=Phenotype("status", np.repeat([0.0, 1.0], 600)))
        with pytest.raises(InputError, match="differs only between samples with the same genotypes"):
            response(discordant)
