from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.image import imread
from matplotlib.text import Text
from outputs.made_up import exposure, made_up, variants

from mdr_plugin.cli import main
from mdr_plugin.outputs.figures import figures_of, graph, graph_figure, permutations_figure
from mdr_plugin.outputs.figures.cells import draw_cells
from mdr_plugin.outputs.figures.permutations import critical_score
from mdr_plugin.outputs.figures.style import COOL, COOL_TINT, WARM, WARM_TINT, styled
from mdr_plugin.outputs.wording import terms
from mdr_plugin.result import Cell, NullDistribution

AWKWARD = ["<b>x</b>", "$f_$", "=1+1"]
RISKS = {WARM_TINT: "high", COOL_TINT: "low"}


@pytest.fixture
def in_style():
    with styled():
        yield


def drawn(chart):
    figure = chart.draw(*chart.arguments)
    figure.draw_without_rendering()
    return figure


def svg_texts(markup):
    return [element.text for element in ElementTree.fromstring(markup).iterfind(".//{*}text")]


def centre(artist):
    return artist.get_window_extent().get_points().mean(axis=0)


def shaded_cells(axes):
    """Each shaded frame, with its risk, the texts in it, and its bars by colour."""
    frames = axes.findobj(lambda artist: artist.zorder == 0 and artist in axes.collections)[0]
    texts, bars = ([(centre(artist), artist) for artist in group] for group in (axes.texts, axes.patches))
    for path, shade in zip(frames.get_paths(), frames.get_facecolors(), strict=True):
        frame = path.get_extents(axes.transData)
        if risk := RISKS.get(to_hex(shade).upper()):
            inside = {to_hex(bar.get_facecolor()).upper(): bar for at, bar in bars if frame.contains(*at)}
            yield frame, risk, [text.get_text() for at, text in texts if frame.contains(*at)], inside


def read_headings(axes, frame, factors):
    """Read a cell's levels off the grid as a person would: from the nearest headings above it and left of it."""

    def nearest(texts, upright):
        along = int(upright)
        return min(texts, key=lambda text: abs(centre(text) - frame.get_points().mean(axis=0))[along]).get_text()

    levels = []
    for factor in factors:
        if panels := [text for text in axes.texts if text.get_text().startswith(f"{factor.name} = ")]:
            levels.append(nearest(panels, panels[0].get_rotation() == 90).partition(" = ")[2])
        else:
            upright = next(text for text in axes.texts if text.get_text() == factor.name).get_rotation() == 90
            ticks = (axes.yaxis if upright else axes.xaxis).majorTicks
            levels.append(nearest([tick.label1 if upright else tick.label2 for tick in ticks], upright))
    return levels


@pytest.mark.parametrize(
    "factors",
    [*(variants(*"abcde"[:order]) for order in range(1, 6)), [exposure("site", 16), *variants("a"), exposure("x", 2)]],
)
def test_each_cell_stands_under_its_own_levels_with_its_counts_bars_and_shade(factors, in_style):
    result = made_up(factors, [1] * len(factors))
    cells = result.models[-1].cells
    (axes,) = draw_cells(factors, cells, terms(result)).axes
    found, scales = [], []
    for frame, risk, texts, bars in shaded_cells(axes):
        counts = dict(zip([WARM, COOL], map(int, texts), strict=True))
        found.append((read_headings(axes, frame, factors), *counts.values(), risk))
        scales += [bars[colour].get_window_extent().height / count for colour, count in counts.items() if count]
    assert sorted(found) == sorted((cell.levels, cell.cases, cell.controls, cell.risk) for cell in cells)
    assert scales == pytest.approx([scales[0]] * len(scales))


def test_a_list_has_the_fullest_cells_with_their_levels_counts_bars_and_shade(in_style):
    result = made_up(p_adjusted=[1] * 6)
    cells = {tuple(cell.levels): cell for cell in result.models[-1].cells}
    figure = draw_cells(result.factors, list(cells.values()), terms(result))
    figure.draw_without_rendering()
    sizes, scales = [], []
    for _, risk, (*levels, cases, controls), bars in shaded_cells(figure.axes[0]):
        cell = cells[tuple(levels)]
        assert (int(cases), int(controls), risk) == (cell.cases, cell.controls, cell.risk)
        sizes.append(cell.cases + cell.controls)
        scales += [bars[hue].get_width() / count for hue, count in ((WARM, cell.cases), (COOL, cell.controls)) if count]
    assert sorted(sizes) == sorted(cell.cases + cell.controls for cell in cells.values())[-32:]
    assert scales == pytest.approx([scales[0]] * len(scales))


@pytest.mark.parametrize("order", [4, 6])
def test_a_mean_is_drawn_whole_and_only_for_five_samples_or_more(order, in_style):
    cells = [Cell(["AA"] * order, 3, 2, "high", mean=-1234567.0), Cell(["AG"] * order, 2, 2, "low", mean=7654321.0)]
    figure = draw_cells(variants(*"abcdef"[:order]), cells, terms(made_up()))
    assert [text.get_text() for text in figure.findobj(Text) if "," in text.get_text()] == ["-1,234,567"]


@pytest.mark.parametrize("order", [2, 6])
def test_a_model_that_classifies_nobody_is_drawn(order, in_style):
    draw_cells(variants(*"abcdef"[:order]), [], terms(made_up())).draw_without_rendering()


def test_figures_of_orders_up_to_8_fit_a_page_and_say_what_they_leave_out():
    result = made_up(p_adjusted=[1] * 8)
    figures = {figure.name: figure.svg for figure in figures_of(result)}
    assert len(figures) == 10
    assert all(svg.width < 1000 for svg in figures.values())
    remark = f"The 32 fullest of {len(result.models[-1].cells)} occupied cells"
    assert remark in svg_texts(figures["cells-order8"].markup)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("permutations", "orders"), [(19, 1), (38, 2), (39, 2), (100, 1), (1000, 3)])
def test_the_dashed_line_parts_significant_scores_from_the_rest(permutations, orders, sign):
    permuted = np.random.default_rng(1).integers(0, 300, permutations)
    critical = critical_score(permuted.tolist(), orders, sign > 0)
    for score in np.arange(-1, 301, 0.5):
        significant = 20 * orders * (1 + np.sum(sign * permuted >= sign * score)) <= 1 + permutations
        assert significant == (critical is not None and sign * score > sign * critical)


def test_the_observed_score_and_the_histogram_agree_with_the_axis(in_style):
    result = made_up(p_adjusted=[0.5], validation="none")
    (axes,) = drawn(permutations_figure(result)).axes
    ticks = axes.get_xticklabels()
    score_at = np.poly1d(np.polyfit([centre(tick)[0] for tick in ticks], [float(tick.get_text()) for tick in ticks], 1))
    lines = {line.get_label(): score_at(centre(line)[0]) for line in axes.lines}
    critical = critical_score(result.null.top["1"], 1, True)
    assert lines == pytest.approx({"Observed": result.top[0].score, "Adjusted p = 0.05": critical})
    x, y = axes.patches[0].get_xy().T
    middle = np.average((x[1:] + x[:-1]) / 2, weights=np.diff(x) * y[1:])
    assert middle == pytest.approx(np.mean(result.null.top["1"]), rel=0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("permuted", [[0.0], [0.5] * 50, [1e-9, 2e-9], [3e12, 4e12]])
def test_any_null_distribution_is_drawn_within_bounds(permuted, in_style):
    result = made_up(p_adjusted=[1], validation="none")
    result = replace(result, top=[replace(result.top[0], score=permuted[0])])
    chart = permutations_figure(replace(result, null=NullDistribution(None, {"1": permuted})))
    (axes,) = drawn(chart).axes
    for artist in (*axes.patches, *axes.lines):
        assert all(axes.bbox.padded(1e-6).contains(*corner) for corner in artist.get_window_extent().corners())
    assert_apart(axes.get_xticklabels())
    assert chart.svg.width < 400


def assert_apart(texts):
    for one, other in combinations([text.get_window_extent() for text in texts], 2):
        assert not one.overlaps(other)


def test_a_crowded_graph_keeps_the_strongest_pairs_and_its_labels_apart(in_style):
    result = made_up(p_adjusted=[1] * 8)
    _, edges = graph.shown(result.graph, [])
    strengths = sorted((abs(gain.share) for gain in result.graph if len(gain.factors) == 2), reverse=True)
    assert [abs(edge.share) for edge in edges] == strengths[: graph.MAX_EDGES]
    (axes,) = drawn(graph_figure(result)).axes
    assert len(axes.lines) == graph.MAX_EDGES
    assert_apart(axes.texts)


def test_long_names_keep_both_ends_and_stay_apart(in_style):
    result = made_up(variants(*(f"{letter}{'W' * 80}{letter}" for letter in "abcd")), [1] * 4)
    for chart in figures_of(result):
        texts = drawn(chart).axes[0].texts
        assert_apart(texts)
        names = [text.get_text().partition(" = ")[0] for text in texts if "W" in text.get_text()]
        assert all("…" in name and name[0] == name[-1] for name in names)


def test_mdr_report_saves_each_figure_in_each_format_with_names_as_text(tmp_path):
    made_up(variants(*AWKWARD), [0.4, 0.003, 0.1]).save(tmp_path / "a.json")
    saved = (tmp_path / "a.json").read_bytes()
    assert main(["report", tmp_path / "a.json", "--out", tmp_path / "a", "--figures", "svg,PDF", "--figures=png"]) == 0
    assert (tmp_path / "a.json").read_bytes() == saved
    for name in ("cells-order1", "cells-order2", "cells-order3", "permutations", "graph"):
        svg = ElementTree.parse(tmp_path / f"a.{name}.svg").getroot()
        assert svg.get("role") == "img" and svg.get("aria-label").startswith("The ")
        pixels = imread(tmp_path / f"a.{name}.png")
        assert pixels.shape[1] == pytest.approx(int(svg.get("width")) * 300 / 96, abs=3)
        assert (np.abs(pixels[..., :3] * 255 - list(bytes.fromhex(WARM[1:]))).max(-1) < 2).sum() > 100
        assert b"/CIDFontType2" in (tmp_path / f"a.{name}.pdf").read_bytes()
    assert set(AWKWARD) <= set(svg_texts(ElementTree.tostring(svg)))


def test_mdr_report_refuses_bad_input_before_it_writes(tmp_path, capsys):
    made_up().save(tmp_path / "a.html")
    assert main(["report", tmp_path / "a.html", "--out", tmp_path / "b", "--figures", "jpg"]) == 2
    assert "choose from svg, pdf, png" in capsys.readouterr().err
    assert main(["report", tmp_path / "a.html", "--out", tmp_path / "a"]) == 2
    assert main(["report", tmp_path / "absent.json", "--out", tmp_path / "b"]) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.html"]
