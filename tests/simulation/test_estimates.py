import numpy as np
import pytest
from scipy import stats

from mdr_plugin.simulation import intervals
from mdr_plugin.simulation.criteria import CRITERIA, Answer

MIXTURE = [frozenset({0, 1}), frozenset({2, 3})]


def met(outcome):
    return {name for name, criterion in CRITERIA.items() if name != "size" and criterion(outcome) == 1}


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        ({0, 1, 2, 3}, "detection specific-detection conservative mod1 mod2 nofalse"),
        ({0, 1, 2, 3, 9}, "detection mod1 mod2"),
        ({0, 1}, "mod1 onlymod1 nofalse"),
        ({2, 3}, "mod2 onlymod2 nofalse"),
        ({1, 2, 3}, "mod2 nofalse"),
        ({2, 3, 9}, "mod2"),
        ({0}, "nofalse"),
        ({9}, ""),
    ],
)
def test_the_papers_criteria(chosen, expected):
    outcome = Answer(MIXTURE, frozenset(chosen), False, None, None)
    assert met(outcome) == set(expected.split())
    assert CRITERIA["size"](outcome) == len(chosen)


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [({0, 1}, "detection specific-detection power specific-power nofalse"), ({0, 1, 5}, "detection power"), ({5}, "")],
)
def test_power_is_significant_detection(chosen, expected):
    assert met(Answer(MIXTURE[:1], frozenset(chosen), True, None, None)) == {"significant", *expected.split()}


@pytest.mark.parametrize(
    ("signals", "expected"),
    [
        ([{2, 3}, {0, 1}], "any-signal exact-signals"),
        ([{0, 1, 2, 3}], "any-signal"),
        ([{0, 1}, {2, 3}, {7}], "any-signal false-signal"),
        ([], ""),
    ],
)
def test_signals_must_be_the_models_themselves(signals, expected):
    assert met(Answer(MIXTURE, None, None, None, [frozenset(signal) for signal in signals])) == set(expected.split())


def test_the_null_model_has_nothing_to_detect():
    outcome = Answer([], frozenset({1}), True, frozenset({1}), None)
    applicable = {name for name, criterion in CRITERIA.items() if not np.isnan(criterion(outcome))}
    assert applicable == {"significant", "verdict", "size"}


@pytest.mark.parametrize("successes", [0, 1, 37, 100])
def test_proportions_have_wilsons_interval(successes):
    found = intervals.proportion((np.arange(100) < successes).astype(float))
    expected = stats.binomtest(successes, 100).proportion_ci(method="wilson")
    assert (found.estimate, found.low, found.high) == pytest.approx((successes / 100, *expected))


@pytest.mark.parametrize(("gained", "lost"), [(0.3, 0.1), (0.1, 0.1), (0.08, 0.02)])
def test_paired_differences_are_covered(gained, lost):
    pairs = np.random.default_rng(1).choice(4, (2000, 100), p=[0.5 - gained, gained, lost, 0.5 - lost])
    found = [intervals.paired_difference(row % 2, row // 2) for row in pairs]
    assert np.mean([each.estimate for each in found]) == pytest.approx(gained - lost, abs=0.004)
    assert 0.935 <= np.mean([each.low <= gained - lost <= each.high for each in found]) <= 0.975
