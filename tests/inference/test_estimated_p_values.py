"""Estimated p-values keep the error rate, lie near the exact ones, and do not depend on how the work is split."""

from dataclasses import dataclass, replace
from math import comb
from types import SimpleNamespace

import numpy as np
import pytest
from cohorts import MEASURES, dataset_of, method_of, random_calls, random_status
from outsiders import Classic, Extremes, Majority

from mdr_plugin import Measure
from mdr_plugin.analysis import parts
from mdr_plugin.analysis.significance import PermutationTest
from mdr_plugin.analysis.whole import analyse
from mdr_plugin.core.dataset import Covariate
from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.engine import Factors, Space
from mdr_plugin.inference.adjustment import response
from mdr_plugin.inference.extrapolation import Extrapolation, ladder
from mdr_plugin.inference.permutations import p_values
from mdr_plugin.jobs.checkpoint import Checkpoint
from mdr_plugin.jobs.conclusion import chance_of, observed_outcome
from mdr_plugin.jobs.estimate import size_of
from mdr_plugin.jobs.job import Job
from mdr_plugin.jobs.limits import refuse_if_long
from mdr_plugin.jobs.sampling import samples_of
from mdr_plugin.jobs.searching import search
from mdr_plugin.jobs.watcher import Watcher
from mdr_plugin.validation import CrossValidation, NoValidation, ThreeWay

SCHEMES = pytest.mark.parametrize(
    "scheme", [CrossValidation(), ThreeWay(shortlist=20), NoValidation()], ids=lambda scheme: scheme.name
)


def noise(factors, samples=300, cases=None, seed=1, **options):
    random = np.random.default_rng(seed)
    calls = random_calls(random, factors, samples, **options)
    return dataset_of(calls, random_status(random, samples, cases or samples // 2))


def planted(factors=60, samples=800, quantitative=False):
    """F3 with F40, and F17 with F55, each raise the phenotype."""
    random = np.random.default_rng(1)
    calls = random_calls(random, factors, samples, 0.01)
    calls[[3, 40, 17, 55]] = random.binomial(2, 0.5, (4, samples))
    trait = 1.3 * ((calls[3] + calls[40]) % 2) + (calls[17] + calls[55]) % 2 + random.normal(size=samples)
    return dataset_of(calls, trait if quantitative else trait > np.median(trait), quantitative=quantitative)


def estimating(measure="nmi", scheme=None, permutations=100, **settings):
    return method_of(measure, scheme, permutations, **{"p_values": "estimated", "threads": 1, **settings})


def job_of(dataset, method):
    return Job(dataset, method, response(dataset))


def searched(dataset, method):
    search(job := job_of(dataset, method), job.stages)
    return job


@pytest.mark.parametrize(
    ("measure", "cases", "labeller"),
    [("nmi", 50, "ratio"), ("balanced-accuracy", 150, "ratio"), ("nmi", 150, "best-split")],
)
def test_estimates_lie_near_the_exact_p_value(measure, cases, labeller):
    dataset = noise(600, cases=cases)
    method = estimating(measure, NoValidation(), 2000, order="2", p_values="exact", seed=0, labeller=labeller)
    exact = chance_of(searched(dataset, method)).top[2]
    score = exact[np.abs(p_values(exact, exact) - 0.05).argmin(keepdims=True)]
    truth, estimates, covered = p_values(score, exact)[0], [], 0
    for seed in range(1, 21):
        method = estimating(measure, NoValidation(), 1000, order="2", seed=seed, labeller=labeller)
        chance = chance_of(searched(dataset, method))
        estimates.append(p_values(score, chance.top[2])[0] * 0.05 / truth)
        low, high = chance.extrapolations[2].interval(score)[0]
        covered += low <= truth <= high
    assert np.median(estimates) >= 0.045
    assert sum(0.025 <= estimate <= 0.125 for estimate in estimates) >= 18
    assert covered >= 18


@pytest.mark.parametrize(("permutations", "share"), [(19, 1 / 16), (39, 1 / 512), (999, 1 / 512)])
def test_for_a_true_gumbel_the_error_rate_is_5_percent_however_few_the_permutations(permutations, share):
    """The best of all models is known here, so each fit's chance of a false finding is too."""
    random, rates = np.random.default_rng(1), []
    question = SimpleNamespace(
        pair_merit=None, set_totals=np.array([[500], [500]]), merit=MEASURES["likelihood-ratio"].score
    )
    for _ in range(300):
        maxima = random.gumbel(40, 3, permutations) ** (1 / 1.1)
        critical = Extrapolation(maxima, share, *ladder(question)).quantiles()[-(permutations + 1) // 20]
        rates.append(-np.expm1(-np.exp((40 - critical**1.1) / 3) / share))
    assert np.mean(rates) <= 0.05 + 2 * np.std(rates) / 300**0.5
    assert permutations < 999 or np.mean(rates) > 0.045


@pytest.mark.parametrize(("factors", "scheme"), [(20, NoValidation()), (60, CrossValidation())])
def test_false_positives_in_small_searches_of_common_and_rare_variants(factors, scheme):
    """Of 300 at a true rate of 5%, more than 24 are rejected about one time in a hundred."""
    counts = np.zeros(2, int)
    for seed in range(300):
        dataset = noise(factors, 200, 60, seed, missing=0.02, rarest=0.005)
        job = searched(dataset, estimating(scheme=scheme, permutations=59, order="2", seed=seed, top=1))
        observed = observed_outcome(job)
        test = PermutationTest(job, observed)
        counts[0] += bool(observed.conclusion) and p_values(observed.chosen_test, test.null_test)[0] <= 0.05
        counts[1] += test.tops[2].p_adjusted[0] <= 0.05
    assert counts.max() <= 24


def test_each_permutation_finds_the_best_of_just_the_sample():
    random = np.random.default_rng(1)
    calls, status = random_calls(random, 40, 200, 0.02), random_status(random, 200, 80)
    calls[30] = random.integers(6, size=200)
    job = searched(dataset_of(calls, status, {30: 6}), estimating(order="2", permutations=30))
    chosen = job.sampling.samples[2].factors
    few = dataset_of(calls[chosen], status, {chosen.tolist().index(30): 6})
    whole = searched(few, estimating(order="2", permutations=30, p_values="exact"))
    ours, theirs = chance_of(job), chance_of(whole)
    assert ours.test.tolist() == theirs.test.tolist()
    assert (ours.top[2] > np.sort(theirs.top[2])).all()
    for one, other in zip(*(each.standing(each.permuted_stages[0]).boards for each in (job, whole)), strict=True):
        assert (one.merits == other.merits).all()


@pytest.mark.parametrize(("factors", "order"), [(19, 2), (200, 2), (6000, 2), (12, 3), (900, 3), (40, 6)])
def test_a_sample_is_at_most_a_sixteenth(factors, order):
    sample = samples_of(Factors.of(noise(factors, 40)), Space.of(factors), range(order, order + 1), 1)[order]
    assert (np.diff(sample.factors) > 0).all()
    assert 1 / 32 < sample.share == comb(len(sample.factors), order) / comb(factors, order) <= 1 / 16


def test_a_sample_is_like_the_whole_though_the_variants_are_sorted_by_frequency():
    calls = np.random.default_rng(1).binomial(2, np.geomspace(0.005, 0.5, 400)[:, None], (400, 500))
    factors = Factors.of(dataset_of(calls, np.arange(500) % 2))
    for seed in range(20):
        assert abs((samples_of(factors, Space.of(400), range(2, 3), seed)[2].factors >= 300).mean() - 0.25) <= 0.11


@SCHEMES
def test_planted_pairs_are_found_and_all_but_the_p_values_is_as_in_an_exact_run(scheme):
    dataset = planted()
    result, exact = (analyse(dataset, estimating(scheme=scheme, p_values=way)) for way in ("estimated", "exact"))
    assert (result.p_values, exact.p_values) == ("estimated", "exact")
    assert result.verdict == exact.verdict and result.verdict.factors == ["F3", "F40"]
    assert result.models == exact.models and result.null.top["1"] == exact.null.top["1"]
    for ours, theirs in zip(result.top, exact.top, strict=True):
        assert (ours.factors, ours.score) == (theirs.factors, theirs.score) and theirs.p_interval is None
        assert ours == theirs if ours.order == 1 else ours.p_interval[0] <= ours.p_adjusted <= ours.p_interval[1]


@dataclass(frozen=True)
class Wayward(Measure):
    """Falls as the association grows."""

    name = "wayward"

    def score(self, tp, fp, fn, tn):
        return -np.abs(tp - 2 * fp)


@pytest.mark.parametrize("measure", [*MEASURES, Wayward()], ids=str)
def test_every_measure_gives_ordered_p_values(measure):
    result = analyse(planted(samples=300), estimating(measure, NoValidation(), order="2"))
    adjusted = [model.p_adjusted for model in result.top]
    assert adjusted == sorted(adjusted) and 1 / 101 <= adjusted[0] <= adjusted[-1] <= 1
    assert np.isfinite([*result.null.top["2"], *(end for model in result.top for end in model.p_interval)]).all()


@pytest.mark.parametrize("permutations", [1, 2, 100])
def test_a_sample_with_nothing_to_fit_claims_nothing(permutations):
    calls = np.zeros((200, 100))
    calls[77, :40] = 1
    result = analyse(dataset_of(calls, np.arange(100) < 50), estimating(order="2", permutations=permutations))
    assert result.p_values == "estimated" and result.verdict.p_adjusted == 1


def test_no_estimate_is_below_what_has_been_checked():
    result = analyse(planted(), estimating(permutations=3000))
    assert result.verdict.p_adjusted == pytest.approx(2 / 1001) and result.best.p_value == pytest.approx(1 / 1001)


@pytest.mark.parametrize("kind", ["status", "covariate", "trait"])
def test_signals(kind):
    dataset = planted(quantitative=kind == "trait")
    if kind == "covariate":
        dataset = replace(dataset, covariates=[Covariate("age", np.random.default_rng(2).normal(size=800))])
    result = analyse(dataset, estimating(permutations=200, signals=4))
    assert [signal.factors for signal in result.signals] == [["F3", "F40"], ["F17", "F55"]]
    assert result.signals_exhausted and result.p_values == "estimated"


def merged(dataset, method, count, folder, condition=None):
    paths = [folder / f"{part}-{bool(condition)}.part" for part in range(1, count + 1)]
    for part, path in enumerate(paths, 1):
        parts.search_part(dataset, method, part, count, path, condition=condition)
    return parts.merge(dataset, method, parts.read_parts(paths[::-1]))


class Interrupter(Watcher):
    """Stops a run whenever it has come further than before."""

    furthest = 0

    def advanced(self, share_done):
        if share_done > self.furthest:
            self.furthest = share_done
            raise KeyboardInterrupt


@SCHEMES
def test_parts_threads_and_interruptions_give_one_result(scheme, tmp_path, describe_once):
    dataset, method = planted(samples=300), estimating(scheme=scheme, order="1-4", permutations=40)
    expected, watcher, results = analyse(dataset, method), Interrupter(), []
    assert [one.order for one in expected.sampled] == [3, 4]
    assert merged(dataset, method, 3, tmp_path) == expected
    assert analyse(dataset, replace(method, settings=replace(method.settings, threads=3))) == expected
    describe_once()
    while not results:
        try:
            with Checkpoint(tmp_path / "saved") as checkpoint:
                results.append(analyse(dataset, method, watcher, checkpoint))
        except KeyboardInterrupt:
            continue
    assert results == [expected] and watcher.furthest > 0.99


def test_rounds_in_parts_get_their_p_values_as_the_first_did(tmp_path):
    dataset, method = planted(), estimating(signals=2)
    first = merged(dataset, method, 2, tmp_path)
    assert merged(dataset, method, 3, tmp_path, first) == analyse(dataset, method)
    assert analyse(dataset, estimating(signals=2, p_values="auto"), condition=first) == analyse(dataset, method)
    with pytest.raises(InputError, match="made with --p-values estimated, and this run is with --p-values exact"):
        analyse(dataset, estimating(signals=2, p_values="exact"), condition=first)


def test_a_result_that_does_not_name_its_p_values_is_continued_as_exact():
    dataset = planted()
    first = analyse(dataset, estimating(signals=1, p_values="exact"))
    first = replace(first, options={name: value for name, value in first.options.items() if name != "p_values"})
    for way in ("auto", "exact"):
        assert len(analyse(dataset, estimating(signals=2, p_values=way), condition=first).signals) == 2
    with pytest.raises(InputError, match="made with --p-values exact"):
        analyse(dataset, estimating(signals=2), condition=first)


@pytest.fixture(scope="module")
def big():
    return noise(7000, 1000, 200, missing=0.001)


def auto(dataset, measure="nmi", **settings):
    return job_of(dataset, method_of(measure, **{"permutations": 1000, **settings}))


@pytest.mark.parametrize(
    ("factors", "samples", "order", "expected"),
    [
        (4367, 1401, "1-2", "exact"),
        (3627, 1940, "1-2", "exact"),
        (5000, 2000, "1-2", "estimated"),
        (6000, 200, "1-2", "exact"),
        (7000, 200, "1-2", "estimated"),
        (7000, 200, "1", "exact"),
        (400, 200, "1-3", "exact"),
        (600, 200, "1-3", "estimated"),
    ],
)
def test_auto_goes_by_the_size(factors, samples, order, expected):
    job = auto(noise(factors, samples), order=order)
    assert job.p_values == expected and not job.warnings


def test_auto_does_not_go_by_threads_or_parts(big):
    jobs = auto(big, threads=1), Job(big, method_of(permutations=1000, threads=64), response(big), 3, 5000)
    assert len({job.sampling.samples[2].factors.tobytes() for job in jobs}) == 1
    assert "of 1,537,375 models for estimated p-values" in str(size_of(jobs[0]))


def test_auto_estimates_only_for_the_measures_that_allow_it(big):
    trusted = {"nmi", "likelihood-ratio", "balanced-accuracy", "youden"}
    for dataset, expected in ((big, trusted), (noise(7000), trusted | {"chi-square", "error"})):
        assert {name for name in MEASURES if auto(dataset, name).p_values == "estimated"} == expected


def test_auto_estimates_for_labellers_that_are_about_as_strong_as_the_classic_rule(big):
    for dataset, labeller in [(big, "best-split"), (big, "mb-mdr"), (big, Classic()), (noise(7000), Majority())]:
        assert auto(dataset, labeller=labeller).p_values == "estimated"


def test_auto_stays_exact_where_estimates_are_unreliable_and_says_why(big):
    def with_phenotype(values, **changes):
        return replace(big, phenotype=replace(big.phenotype, values=values, **changes))

    calls = random_calls(np.random.default_rng(1), 7000, 200)
    calls[5] = np.arange(200) % 5
    for dataset, settings, reason in [
        (big, {"permutations": 499}, "fewer than 500 permutations"),
        (big, {"order": "4"}, "order above 3"),
        (big, {"threshold": "1"}, "--threshold"),
        (big, {"labeller": Extremes()}, "without a label"),
        (big, {"labeller": Majority()}, "makes little"),
        (big, {"unclassified": "drop"}, "missing calls"),
        (big, {"measure": Wayward()}, "not monotone"),
        (with_phenotype((np.arange(1000) < 49) * 1.0), {}, "fewer than 50 cases"),
        (with_phenotype(np.random.default_rng(3).lognormal(0, 2, 1000), quantitative=True), {}, "variance"),
        (dataset_of(calls, np.arange(200) % 2, {5: 5}), {}, "many levels"),
        (dataset_of(np.minimum(calls, 3), np.arange(200) % 2, {5: 4}), {"order": "3"}, "many levels"),
        (dataset_of(np.minimum(calls, 3), np.arange(200) % 2, dict.fromkeys(range(6), 4)), {}, "many levels"),
    ]:
        left, forced = (auto(dataset, p_values=way, **settings) for way in ("auto", "estimated"))
        assert (left.p_values, forced.p_values) == ("exact", "estimated")
        assert reason in left.warnings[0] and reason in forced.warnings[0]


def test_the_refusal_of_a_long_job_offers_an_estimate_where_there_is_none(big):
    for way, is_offered in (("exact", True), ("auto", False)):
        job = auto(big, order="3", p_values=way, threads=1)
        with pytest.raises(UsageError) as refusal:
            refuse_if_long(replace(size_of(job), seconds=1e6), job.method.settings)
        assert ("--p-values estimated" in str(refusal.value)) == is_offered


def test_what_cannot_be_sampled_is_exact_and_says_so():
    for dataset, order in ((noise(60), "1"), (noise(10), "1-2")):
        result = analyse(dataset, estimating(order=order))
        assert result.p_values == "exact" and "never sampled" in result.account.warnings[0]
