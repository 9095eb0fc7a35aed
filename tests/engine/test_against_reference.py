"""Whole analyses, permutation by permutation, against the plain reference."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from cohorts import MEASURES, dataset_of, method_of, random_calls, random_status
from hypothesis import given, settings
from hypothesis import strategies as st
from inference.kinds import CENSORED, SIBLINGS, searching
from outsiders import Extremes, Parity
from reference import PlainMdr, best_split, count_per_weight, extremes, mb_mdr

from mdr_plugin.analysis.preparing import prepared
from mdr_plugin.analysis.whole import analyse
from mdr_plugin.core.dataset import MISSING
from mdr_plugin.inference.adjustment import response
from mdr_plugin.jobs.job import Job
from mdr_plugin.labellers import BestSplit, MbMdr
from mdr_plugin.simulation.cohort import Simulator
from mdr_plugin.simulation.design import Design
from mdr_plugin.validation import CrossValidation, NoValidation, ThreeWay


def close(value):
    return pytest.approx(value, rel=1e-10, abs=1e-13)


def plain_run(plain, method, samples, groups, plan):
    scheme, orders = method.scheme, method.settings.orders
    tops = {order: plain.ranking(order, samples)[: method.settings.top] for order in orders}
    if isinstance(scheme, CrossValidation):
        held_out = np.array([np.isin(groups, training.test) for training in plan.training_sets])
        repeats = held_out.reshape(scheme.repeats, scheme.folds, -1).argmax(1).tolist()
        return tops, *plain.cross_validate(orders, samples, repeats, scheme.select)
    if isinstance(scheme, ThreeWay):
        return tops, *plain.three_way(orders, samples, groups, scheme.shortlist or len(samples[0][0]), scheme.refit)
    return tops, None, None


def plain_mdr(method, weights):
    labeller, plain = method.labeller, PlainMdr(method.measure.name, unclassified=method.settings.unclassified)
    if labeller.name == "ratio":
        return replace(plain, tie=labeller.tie, threshold=labeller.threshold and Fraction(labeller.threshold))
    rules = {
        "best-split": best_split,
        "mb-mdr": lambda cells: mb_mdr(cells, labeller.cell_p, labeller.cell_size),
        "extremes": extremes,
        "parity": lambda cells: {cell: sum(counts) % 2 < 1 for cell, counts in cells.items()},
    }
    return replace(plain, labeller=rules[labeller.name], count_per_weight=count_per_weight(weights))


def assert_equals_reference(dataset, method):
    ready = prepared(dataset, method.settings) if dataset.background else dataset
    options, job = method.settings, Job(ready, method, response(ready))
    plain = plain_mdr(method, job.response.weights.tolist())
    calls = np.array([dataset.calls(factor) for factor in range(len(dataset.factors))]).T.tolist()
    calls = [[None if call == MISSING else call for call in row] for row in calls]
    responses = job.question.responses(0, options.permutations + 1)
    replicates = [list(zip(calls, row, strict=True)) for row in responses.tolist()]
    groups = np.broadcast_to(job.groups(range(options.permutations + 1)), responses.shape).tolist()
    (tops, rows, best), *permuted = (
        plain_run(plain, method, *replicate, job.plan) for replicate in zip(replicates, groups, strict=True)
    )
    result = analyse(dataset, method)

    def names(model):
        return [f"F{factor}" for factor in model]

    expected = [entry for top in tops.values() for entry in top]
    assert [(model.factors, model.score) for model in result.top] == [(names(m), close(s)) for m, s in expected]
    if not result.data.weighted:
        tables = [plain.table(model, replicates[0], replicates[0]) for model, _ in expected]
        assert [list(vars(model.table).values()) for model in result.top] == tables
    if rows:
        assert result.best.order == best
        for found, row in zip(result.orders, rows.values(), strict=True):
            assert (found.factors, found.cvc) == (names(row["model"]), row["cvc"])
            assert (found.train, found.test) == (close(row["train"]), close(row["test"]))
    else:
        assert result.best is None
    if not permuted:
        assert result.null is None
        return
    null_tops = {order: [run[0][order][0][1] for run in permuted] for order in tops}
    assert result.null.top == {str(order): close(scores) for order, scores in null_tops.items()}
    adjusted = [min(1, len(tops) * plain.p_value(score, null_tops[len(model)])) for model, score in expected]
    assert [model.p_adjusted for model in result.top] == close(adjusted)
    if rows:
        null_test = [its_rows[its_best]["test"] for _, its_rows, its_best in permuted]
        assert result.null.test == close(null_test)
        assert [model.p_value for model in result.orders] == [
            plain.p_value(row["test"], null_test) for row in rows.values()
        ]


@st.composite
def cohorts(draw, quantitative=False):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    factors, samples = draw(st.integers(3, 6)), draw(st.sampled_from([17, 24, 31, 33, 40, 65]))
    calls = random_calls(random, factors, samples, draw(st.sampled_from([0, 0, 0.05, 0.5])))
    exposures = {}
    for oddity in draw(st.sets(st.sampled_from(["twin", "mirror", "constant", "uncalled", "exposure"]), max_size=2)):
        factor = int(random.integers(factors))
        exposures.pop(factor, None)
        if oddity == "exposure":
            exposures[factor] = draw(st.sampled_from([2, 3, 4, 16]))
            calls[factor] = np.where(
                calls[factor] == MISSING, MISSING, random.integers(exposures[factor], size=samples)
            )
        else:
            other = np.where(calls[factor - 1] == MISSING, MISSING, calls[factor - 1] % 3)
            mirror = np.where(other == MISSING, MISSING, 2 - other)
            calls[factor] = {"twin": other, "mirror": mirror, "constant": 1, "uncalled": MISSING}[oddity]
    if quantitative:
        return dataset_of(calls, random.permutation(np.arange(samples) ** 1.2), exposures, quantitative=True)
    return dataset_of(
        calls, random_status(random, samples, draw(st.sampled_from([5, samples // 2, samples - 6]))), exposures
    )


SCHEMES = {
    "cv": st.builds(CrossValidation, folds=st.integers(2, 5), select=st.sampled_from(["cvc", "parsimony"])),
    "three-way": st.builds(
        ThreeWay,
        split=st.sampled_from(["2:2:1", "1:1:1"]),
        shortlist=st.none() | st.integers(1, 30),
        refit=st.booleans(),
    ),
    "none": st.builds(NoValidation),
}
OPTIONS = st.fixed_dictionaries(
    {
        "order": st.sampled_from(["1-3", "1-2", "2", "3"]),
        "tie": st.sampled_from(["high", "low"]),
        "threshold": st.sampled_from([None, None, None, "1", "1.5", "340/1238", "40001/40000"]),
        "unclassified": st.sampled_from(["rescale", "rescale", "drop"]),
        "top": st.sampled_from([1, 4, 50]),
        "permutations": st.sampled_from([0, 2, 3]),
        "seed": st.integers(0, 99),
        "threads": st.integers(1, 3),
    }
)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("measure", MEASURES)
@settings(max_examples=12)
@given(data=st.data())
def test_status(measure, scheme, data):
    assert_equals_reference(data.draw(cohorts()), method_of(measure, data.draw(SCHEMES[scheme]), **data.draw(OPTIONS)))


@pytest.mark.parametrize("scheme", SCHEMES)
@settings(max_examples=25)
@given(data=st.data())
def test_weights(scheme, data):
    options = data.draw(OPTIONS) | {"threshold": None}
    method = method_of(data.draw(st.sampled_from(list(MEASURES))), data.draw(SCHEMES[scheme]), **options)
    assert_equals_reference(data.draw(cohorts(quantitative=True)), method)


LABELLERS = {
    "best-split": st.builds(BestSplit),
    "mb-mdr": st.builds(MbMdr, cell_p=st.sampled_from([0.1, 0.5]), cell_size=st.sampled_from([1, 3, 10])),
    "extremes": st.builds(Extremes),
    "parity": st.builds(Parity),
}


@pytest.mark.parametrize("quantitative", [False, True])
@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("labeller", LABELLERS)
@settings(max_examples=12)
@given(data=st.data())
def test_labellers(labeller, scheme, quantitative, data):
    measure, options = data.draw(st.sampled_from(list(MEASURES))), data.draw(OPTIONS)
    method = method_of(measure, data.draw(SCHEMES[scheme]), labeller=data.draw(LABELLERS[labeller]), **options)
    assert_equals_reference(data.draw(cohorts(quantitative)), method)


@pytest.mark.parametrize("quantitative", [False, True])
@settings(max_examples=20)
@given(data=st.data())
def test_repeated_cross_validation(quantitative, data):
    scheme = data.draw(st.builds(CrossValidation, folds=st.integers(2, 3), repeats=st.integers(2, 3)))
    options = data.draw(OPTIONS) | {"labeller": data.draw(st.one_of(st.none(), *LABELLERS.values()))}
    options |= {"threshold": None} if quantitative else {}
    method = method_of(data.draw(st.sampled_from(list(MEASURES))), scheme, **options)
    assert_equals_reference(data.draw(cohorts(quantitative)), method)


@pytest.mark.parametrize("labeller", ["ratio", "best-split"])
def test_orders_up_to_eight(labeller):
    random = np.random.default_rng(8)
    dataset = dataset_of(random_calls(random, 9, 70, missing=0.02), random_status(random, 70, 30))
    method = method_of(scheme=CrossValidation(folds=3), labeller=labeller, order="4-8", permutations=2)
    assert_equals_reference(dataset, method)


@pytest.mark.parametrize("quantitative", [False, True])
def test_permutations_beyond_one_batch_of_lanes(quantitative):
    random = np.random.default_rng(9)
    values = random.normal(size=21) if quantitative else random_status(random, 21, 9)
    dataset = dataset_of(random_calls(random, 3, 21, missing=0.05, rarest=0.3), values, quantitative=quantitative)
    assert_equals_reference(dataset, method_of(scheme=CrossValidation(folds=2), order="2", permutations=1100))


@pytest.mark.parametrize("quantitative", [False, True])
def test_cells_larger_than_a_byte_can_count(quantitative):
    random = np.random.default_rng(10)
    values = random.normal(size=4001) if quantitative else random_status(random, 4001, 3000)
    dataset = dataset_of(random_calls(random, 3, 4001, missing=0.02, rarest=0.4), values, quantitative=quantitative)
    assert_equals_reference(dataset, method_of(scheme=CrossValidation(folds=2), order="1-3", permutations=2))


@pytest.mark.parametrize("scheme", [CrossValidation(folds=3), ThreeWay()])
@pytest.mark.parametrize(
    "design", [SIBLINGS | {"cases": 60}, CENSORED | {"samples": 80}, {"set_sizes": "1:2,3:1", "cases": 40}]
)
def test_relatives_times_and_matched_sets(design, scheme):
    cohort = Simulator(Design(model="null", variants=600, missing=0.02, **design)).draw(1)
    dataset = searching(cohort.adjusted(matched="set_sizes" in design), range(4))
    dataset = replace(dataset, factors=[replace(one, name=f"F{n}") for n, one in enumerate(dataset.factors)])
    method = method_of(scheme=scheme, permutations=6)
    assert response(prepared(dataset, method.settings)).weighted
    assert_equals_reference(dataset, method)
