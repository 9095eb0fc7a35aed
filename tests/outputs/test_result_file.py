import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from outputs.made_up import made_up, variants

from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.outputs import write_outputs
from mdr_plugin.outputs.summary import summarise
from mdr_plugin.result import Result, Signal

STORED = Path(__file__).with_name("version-1.json")
"""Never regenerate or edit it: it stands for the results that users have already saved."""


def test_a_result_loads_as_it_was_saved(tmp_path):
    result = made_up(variants("rs1", 'é\t"名"'))
    result.save(tmp_path / "a.json")
    assert Result.load(tmp_path / "a.json") == result


def test_the_file_has_the_keys_that_scripts_rely_on(tmp_path):
    made_up(permutations=0).save(tmp_path / "a.json")
    record = json.loads((tmp_path / "a.json").read_text())
    assert (record["format"], record["version"], record["signals"]) == ("mdr-result", 1, [])
    assert record["data"].keys() >= {"cases", "controls", "factors"}
    assert record["best"].keys() >= {"order", "factors", "cvc", "train", "test", "p_value"}
    assert record["best"]["p_value"] is None
    assert record["top"][0].keys() >= {"order", "factors", "score", "p_adjusted", "table"}
    assert list(record["top"][0]["table"]) == ["tp", "fp", "fn", "tn", "unclassified_cases", "unclassified_controls"]


def test_numpy_numbers_are_saved_as_numbers(tmp_path):
    result = made_up()
    replace(result, data=replace(result.data, factors=np.int64(20), weighted=np.False_)).save(tmp_path / "a.json")
    assert Result.load(tmp_path / "a.json") == result


def test_a_stored_version_1_result_opens_and_gives_every_output(tmp_path):
    result = Result.load(STORED)
    assert result.best.factors == ["snp15", "snp39"]
    assert result.signals[0].factors == ["snp15", "snp39"]
    assert result.data.weighted
    assert len(result.model(["snp39", "snp15"]).cells) == 9
    write_outputs(result, tmp_path / "again")
    assert Result.load(tmp_path / "again.json") == result
    assert "Significant: the model snp15, snp39" in summarise(result)


def edited(change):
    record = json.loads(STORED.read_text())
    change(record)
    return json.dumps(record).encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "not a result, or is cut short"),
        (lambda: STORED.read_bytes()[:2000], "cut short"),
        (lambda: b"\x6c\x1b\x01\xff\xfe", "not a result"),
        (lambda: b"order\tfactors\n", "not a result"),
        (lambda: b"[1, 2]", "not a result"),
        (lambda: b'{"id": "mdr", "data": {}}', 'lacks "format": "mdr-result"'),
        (lambda: edited(lambda record: record.update(version=2, top="new")), "version 2.*Upgrade"),
        (lambda: edited(lambda record: record.update(version="1")), "its version is '1'"),
        (lambda: edited(lambda record: record.pop("top")), "damaged.*`top`"),
        (lambda: edited(lambda record: record["top"][1].update(score="x")), r"damaged.*top\[1\]\.score"),
        (lambda: edited(lambda record: record.update(models=[])), "holds no cells for"),
        (lambda: edited(lambda record: record["models"][0]["cells"][0].update(levels=["?"])), "do not allow"),
        (lambda: edited(lambda record: record["null"]["top"].pop("2")), "no permutation test of order 2"),
    ],
)
def test_a_foreign_damaged_or_newer_file_is_refused_by_name(tmp_path, content, message):
    (tmp_path / "bad.json").write_bytes(content())
    with pytest.raises(InputError, match=rf"bad\.json.*{message}"):
        Result.load(tmp_path / "bad.json")


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        Result.load(tmp_path / "absent.json")


def test_a_file_saved_again_by_an_editor_or_with_further_keys_opens(tmp_path):
    (tmp_path / "a.json").write_bytes(b"\xef\xbb\xbf" + edited(lambda record: record.update(remark="mine")))
    assert Result.load(tmp_path / "a.json") == Result.load(STORED)


@settings(max_examples=300)
@given(st.data(), st.sampled_from([None, 0, -1, 7, 0.5, True, "", "snp15", [], {}, ["snp15"], "delete"]))
def test_damage_anywhere_is_refused_or_harmless(tmp_path_factory, data, damage):
    record = holder = json.loads(STORED.read_text())
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (holder[key] and isinstance(holder[key], dict | list)) or not data.draw(st.integers(0, 4)):
            break
        holder = holder[key]
    if damage == "delete":
        del holder[key]
    else:
        holder[key] = damage
    folder = tmp_path_factory.mktemp("damage")
    (folder / "a.json").write_text(json.dumps(record))
    try:
        result = Result.load(folder / "a.json")
    except InputError as error:
        assert "a.json" in str(error)
    else:
        write_outputs(result, folder / "b")
        assert summarise(result)


def test_frames_hold_the_result_with_steady_types():
    tested = replace(made_up(), signals=[Signal(["rs1", "rs2"], 0.002)])
    empty = made_up(validation="none", permutations=0)
    orders, top = tested.orders_frame(), tested.top_frame()
    assert orders.loc[orders["best"], "factors"].tolist() == [("rs1", "rs2")]
    assert top["p_adjusted"].tolist() == [0.4, 0.002]
    assert top["tp"].tolist() == [model.table.tp for model in tested.top]
    assert tested.signals_frame()["interaction_p"].tolist() == [1e-16]
    assert empty.signals_frame().empty
    assert empty.top_frame()["p_adjusted"].isna().all()
    for view in (Result.orders_frame, Result.top_frame, Result.signals_frame):
        assert view(empty).dtypes.equals(view(tested).dtypes)


def test_the_cells_frame_is_indexed_by_level_even_if_a_factor_is_named_like_a_column():
    result = made_up(variants("cases", "risk"))
    cell = result.model(["cases", "risk"]).cells[1]
    frame = result.cells_frame()
    assert frame.loc[("AA", "AG")].to_dict() == {"cases": cell.cases, "controls": cell.controls, "risk": cell.risk}
    assert len(result.cells_frame(["cases"])) == len(result.cells_frame("cases")) == 3


def test_asking_for_cells_that_are_not_held_says_which_are():
    with pytest.raises(UsageError, match="Choose one of: rs1; rs1, rs2"):
        made_up().cells_frame(["rs2"])
    with pytest.raises(UsageError, match="no best model"):
        made_up(validation="none").cells_frame()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (True, ["rs1", "rs2"], 0.002, ["rs1", "rs2"])),
        ({"explained": True}, (True, ["rs1", "rs2"], 0.002, None)),
        ({"p_adjusted": (0.01, 0.2)}, (True, ["rs1"], 0.01, None)),
        ({"p_adjusted": (0.4, 0.2)}, (False, ["rs1", "rs2"], 0.2, None)),
        ({"permutations": 0}, (False, None, None, None)),
    ],
)
def test_the_verdict_is_stored_and_a_file_with_none_gets_it_on_loading(tmp_path, options, expected):
    result = made_up(**options)
    result.save(tmp_path / "a.json")
    record = json.loads((tmp_path / "a.json").read_text())
    verdict = record.pop("verdict")
    assert tuple(verdict[key] for key in ("significant", "factors", "p_adjusted", "interaction")) == expected
    (tmp_path / "a.json").write_text(json.dumps(record))
    assert Result.load(tmp_path / "a.json") == result


def test_outputs_read_the_stored_verdict_and_do_not_decide_again(tmp_path):
    result = made_up()
    replace(result, verdict=replace(result.verdict, interaction=None)).save(tmp_path / "a.json")
    assert "points to an interaction" in " ".join(summarise(result).split())
    assert "points to an interaction" not in " ".join(summarise(Result.load(tmp_path / "a.json")).split())


def test_a_result_shows_as_a_few_lines_with_names_as_text():
    result = made_up(variants("<b>x</b>", "rs\x1b2"))
    assert repr(result).splitlines()[2:4] == [
        "  Verdict:     significant",
        "  Strongest:   <b>x</b>, rs?2 (adjusted p = 0.002)",
    ]
    assert len(repr(result)) < 500 and str(result) == repr(result)
    assert "&lt;b&gt;x" in result._repr_html_() and "<b>" not in result._repr_html_()
    assert "Top model:   rs1, rs2" in repr(made_up(validation="none", permutations=0))
