"""Kaplan-Meier curves, and what the outputs say of a time to an event."""

import html
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from cohorts import dataset_of
from outputs.designs import designed, followed, inspected, with_survival
from statsmodels.duration.survfunc import SurvfuncRight

import mdr_plugin
from mdr_plugin.core.dataset import Covariate
from mdr_plugin.core.errors import InputError
from mdr_plugin.inference.nested import two_groups
from mdr_plugin.inference.survival_curves import survival_of
from mdr_plugin.outputs.exhibits import exhibits
from mdr_plugin.outputs.figures import figures_of, survival_figure
from mdr_plugin.outputs.figures.style import styled
from mdr_plugin.outputs.survival_text import hazard_sentences
from mdr_plugin.result import Cell, Result

LABELS = [Cell(["0"], 0, 0, "low"), Cell(["1"], 0, 0, "high"), Cell(["2"], 0, 0, None)]


def members(risk):
    dataset, cells = followed(), [cell.levels for cell in inspected().models[0].cells if cell.risk == risk]
    return np.array([[str(a), str(b)] in cells for a, b in zip(dataset.calls(0), dataset.calls(1), strict=True)])


def of_groups(calls, events, times):
    dataset = replace(dataset_of([calls], events), times=Covariate("days", np.asarray(times, float)))
    return survival_of(dataset, [0], LABELS)


@pytest.mark.parametrize("risk", ["high", "low"])
def test_a_curve_its_band_and_its_numbers_at_risk_are_those_of_statsmodels(risk):
    survival, chosen = inspected().models[0].survival, members(risk)
    curve, times = getattr(survival, risk), followed().times.values[chosen]
    outside = SurvfuncRight(times, followed().phenotype.values[chosen])
    at_risk = [int((times >= time).sum()) for time in survival.times]
    assert curve.at_risk == [count for count in at_risk if count >= 5]
    steps = np.searchsorted(outside.surv_times, survival.times[1 : len(curve.at_risk)], "right") - 1
    shares, errors = outside.surv_prob[steps], outside.surv_prob_se[steps]
    power = np.exp(1.959964 * errors / shares / np.log(shares))
    assert steps.min() >= 0
    assert curve.event_free == pytest.approx([1, *shares], abs=6e-5)
    assert curve.lower == pytest.approx([1, *shares ** (1 / power)], abs=6e-5)
    assert curve.upper == pytest.approx([1, *shares**power], abs=6e-5)


def test_the_hazard_ratio_compares_the_classified_samples_beside_the_covariates():
    survival, high, low = inspected().models[0].survival, members("high"), members("low")
    found = two_groups(followed(), high | low, high[high | low])
    assert (high | low).sum() == 580 and survival.hazard_ratio > 2
    expected = np.exp(found.value + 1.959964 * found.error * np.array([0, -1, 1]))
    assert [survival.hazard_ratio, *survival.interval] == pytest.approx(expected)


@pytest.mark.parametrize("unit", [1e-4, 0.07, 1, 3.1, 365.25])
def test_the_times_are_about_fifty_round_ones_whatever_the_unit_and_the_longest_follow_up(unit):
    times = np.random.default_rng(1).uniform(0, 10, 200) * unit
    times[:4] *= 1000
    grid = of_groups([0, 1] * 100, [1, 1, 0] * 66 + [1, 0], times).times
    assert 30 <= len(grid) <= 81 and re.fullmatch(r"[125]\.0+e.*", f"{grid[1]:e}")
    assert grid == pytest.approx(grid[1] * np.arange(len(grid)))


def test_an_event_at_a_round_time_counts_at_that_time_and_a_curve_may_reach_zero():
    survival = of_groups([0] * 10 + [1] * 10, [1, 0] * 5 + [1] * 10, [5] * 10 + [0.3] * 5 + [0.7] * 5)
    assert survival.times[3] == 0.3 and survival.high.event_free == [1, 1, 1, 0.5, 0.5, 0.5, 0.5, 0]
    assert survival.high.at_risk == [10] * 4 + [5] * 4 and survival.high.lower[-1] == survival.high.upper[-1] == 0


def test_a_group_of_four_has_no_curve_and_no_ratio_and_an_unlabelled_cell_is_in_neither():
    survival = of_groups([1] * 4 + [0] * 30 + [2] * 6, [1, 0] * 20, np.arange(1, 41))
    assert (survival.high, survival.hazard_ratio, survival.low.at_risk[0]) == (None, None, 30)
    result = with_survival()
    model = replace(result.models[1], survival=survival)
    assert "fewer than five" in hazard_sentences(result, model)[0]
    assert "High risk" not in survival_figure(result, replace(exhibits(result)[0], model=model)).svg.markup
    nothing = replace(model, survival=of_groups([1, 1, 0, 0], [1, 0, 1, 0], [1, 2, 3, 4]))
    assert survival_figure(result, replace(exhibits(result)[0], model=nothing)) is None


def test_a_group_with_no_events_has_a_flat_curve_and_no_ratio():
    survival = of_groups([0, 1] * 20, [0, 1, 0, 0] * 10, np.arange(1, 41))
    assert set(survival.low.lower) == {1} and survival.hazard_ratio is None


def test_a_run_gives_curves_to_its_models_alone_and_they_are_those_of_an_inspection():
    result = mdr_plugin.run(followed(), order=2, validation="none", permutations=0)
    assert result.model(["F0", "F1"]).survival == inspected().models[0].survival
    assert result.listed and not any(model.survival for model in result.listed)


def test_the_figure_shows_each_curve_and_its_numbers_at_risk_under_their_times():
    result = designed(with_survival(), time="<b>$t$</b>")
    (chart,), survival = [one for one in figures_of(result) if "survival" in one.name], result.models[1].survival
    assert chart.name == "survival-order2" and "&lt;b&gt;$t$&lt;/b&gt;" in chart.svg.markup
    with styled():
        (axes,) = chart.draw(*chart.arguments).axes
    lines = {line.get_label(): line.get_ydata().tolist() for line in axes.lines}
    assert lines == {"High risk": survival.high.event_free, "Low risk": survival.low.event_free}
    for name, curve in (("High risk", survival.high), ("Low risk", survival.low)):
        (depth,) = [text.xyann[1] for text in axes.texts if text.get_text() == name]
        row = {text.xy[0]: text.get_text() for text in axes.texts if text.xyann == (0, depth)}
        counts = dict(zip(survival.times, map(str, curve.at_risk), strict=False))
        assert len(row) > 3 and row == {time: counts.get(time, "<5") for time in axes.get_xticks()}


@pytest.mark.parametrize("make", [with_survival, inspected])
def test_no_output_speaks_of_odds_cases_or_controls(make, tmp_path):
    result = make()
    mdr_plugin.write_outputs(result, tmp_path / "a")
    survival, summary = result.models[-1].survival, " ".join(mdr_plugin.summarise(result).split())
    page = html.unescape((tmp_path / "a.html").read_text())
    ratio = "{:.2f} (95% interval {:.2f} to {:.2f}), adjusted for age.".format(
        survival.hazard_ratio, *survival.interval
    )
    for text in (summary, page):
        assert f"{result.data.cases} events (status) and {result.data.controls} censored, followed for years" in text
        assert f"{ratio} The groups were chosen on these same samples, so it is optimistic." in text
    for words in ("Kaplan-Meier curves with", "Hazard ratio (log scale)", "from the hazard ratios", "a Cox model"):
        assert words in page
    frames = [repr(result), *result.cells_frame(), *(path.read_text() for path in tmp_path.glob("*.tsv"))]
    rows = [str(json.loads(path.read_text())["data"]) for path in tmp_path.glob("*_mqc.json")]
    for text in (summary, page, *frames, *rows):
        assert re.findall(r"(?i)odds|(?<![a-z])cases|controls|logistic|estimated", text) == []
    assert set(result.effects_frame().scale) == {"hazard ratio", "ratio of hazard ratios", "excess hazard ratio"}


def test_curves_load_as_they_were_saved_and_damaged_ones_are_refused(tmp_path):
    path = tmp_path / "a.json"
    with_survival().save(path)
    assert Result.load(path) == with_survival()
    saved = path.read_text()
    for damage in ({"times": [0]}, {"interval": None}, {"hazard_ratio": 99}):
        record = json.loads(saved)
        record["models"][1]["survival"] |= damage
        path.write_text(json.dumps(record))
        with pytest.raises(InputError, match=r"damaged result: a .* is at odds"):
            Result.load(path)
