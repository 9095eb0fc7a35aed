"""The correction across analyses, against values worked out by hand."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from outputs.made_up import made_up, variants

from mdr_plugin.cli import main
from mdr_plugin.outputs.multiqc import write_multiqc
from mdr_plugin.result import InteractingPair, InteractionSearch, Sampled, Signal, Table
from mdr_plugin.result.across import association_across, interaction_across
from mdr_plugin.result.replication import Effect, ModelTest, OfLeaders, OfOneModel, Replication
from mdr_plugin.result.replication_file import digest_of, save_replication
from mdr_plugin.result.verdict import decided

PAIR = ["rs1", "rs2"]


def associated(p_adjusted, **options):
    return made_up(p_adjusted=(0.9, p_adjusted), explained=True, **options)


def interacting(p_adjusted, cautious_p, single=0.9):
    result = made_up(p_adjusted=(single, p_adjusted))
    one, pair = result.models
    pair = replace(pair, interaction=replace(pair.interaction, cautious_p=cautious_p))
    return decided(replace(result, models=[one, pair]))


def replicated(p_value, interaction_p=0.5):
    found = Table(30, 20, 20, 30, 1, 0), 0.6, Effect(2.25, 1.1, 5), "Fisher's exact test", p_value, interaction_p
    return Replication("disease", "1", False, [], *found, False, 0, interaction_p, same_direction=True)


@pytest.fixture
def gather(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(results, replications=None, more=(), status=0):
        for name, result in results.items():
            result.save(f"{name}.json")
        for name, test in (replications or {}).items():
            result = results[name]
            if isinstance(test, OfLeaders | OfOneModel):
                record = replace(test, result_digest=digest_of(result))
            elif isinstance(test, list):
                record = OfLeaders("association", test, [], result.account, digest_of(result))
            else:
                record = OfOneModel(
                    dict(zip(PAIR, PAIR, strict=True)), test, [], result.account, None, digest_of(result)
                )
            save_replication(record, tmp_path / f"{name}.replication.json")
        assert main(["gather", *tmp_path.glob("*.json"), "--out", "out/all", *more]) == status
        printed = "".join(capsys.readouterr())
        return printed if status else (pd.read_csv("out/all.tsv", sep="\t", index_col=0), printed)

    return call


def test_p_values_are_multiplied_by_all_rows_and_decide_the_verdict(gather):
    results = {"a": associated(0.01), "b": associated(0.012), "c": associated(0.3), "d": made_up(permutations=0)}
    table, printed = gather(results, more=["--failed", "e"])
    assert table.p_adjusted[:3].tolist() == [0.01, 0.012, 0.3]
    assert table.p_across[:3].tolist() == [0.05, 0.06, 1]
    assert table.verdict.tolist() == ["significant", "not significant", "not significant", "not tested", "failed"]
    assert "corrected for 5 analyses (Bonferroni), of which 1 failed" in printed


def test_a_failed_replication_is_listed_and_counted(gather):
    results = {"a": associated(0.01), "b": associated(0.01)}
    table, _ = gather(results, {"a": replicated(0.03)}, ["--failed-replication", "b"])
    assert table.replication.tolist() == ["does not replicate", "failed"]
    assert table.replication_p_across["a"] == 0.06
    assert "name an analysis that has a result" in gather(results, more=["--failed-replication", "c"], status=2)


def test_too_few_permutations_are_never_called_not_significant(gather):
    # Two orders in three rows need 2 * 3 / 0.05 - 1 = 119.
    results = {"a": associated(2 / 119, permutations=118), "b": associated(0.9, permutations=118)}
    table, printed = gather(results | {"c": associated(2 / 120, permutations=119)})
    assert table.verdict.tolist() == ["too few permutations", "too few permutations", "significant"]
    assert "at least --permutations 119;" in printed
    assert "at least --permutations 119;" in Path("out/all_mqc.json").read_text()


def test_sampled_models_cannot_reach_beyond_a_thousand_permutations():
    result = replace(associated(2 / 1001, permutations=5000), p_values="estimated", sampled=[Sampled(2, 10, 45)])
    assert association_across(result, 25).status == "significant"
    assert association_across(result, 26) == pytest.approx((2 / 1001, 52 / 1001, 1039, True))


def test_a_claim_is_corrected_by_the_p_value_that_it_rests_on(gather):
    search = InteractionSearch(190, [0.5] * 999)
    listed = replace(associated(0.9), interactions=[InteractingPair(PAIR, 1e-9, 0.004, False)])
    results = {
        "a": interacting(0.002, 0.0002),  # The verdict's own pair has 19 partners.
        "b": interacting(0.002, 0.001),
        "c": interacting(0.02, 1e-20),
        "d": interacting(0.004, 0.00004, single=0.002),  # Any other has all 190 pairs.
        "e": decided(replace(listed, interaction_search=search)),
        "f": made_up(),  # As of 0.1.0, with no cautious p-value.
    }
    assert all(result.verdict.interaction == PAIR for result in results.values())
    table, printed = gather(results)
    assert table.interaction_p_across[:5].tolist() == pytest.approx([0.0228, 0.114, 0.12, 0.0456, 0.024])
    assert table.interaction.dropna().to_dict() == dict.fromkeys("ade", "rs1,rs2")
    assert "f: its interaction is left out" in printed
    signals = [Signal(["rs1"], 0.01), Signal(PAIR, 0.002)]
    later = decided(replace(interacting(0.9, 1e-9, single=0.002), signals=signals))
    assert interaction_across(later, 6).p_across == pytest.approx(0.06)


def test_replications_are_corrected_for_the_rows_that_have_one(gather):
    results = dict.fromkeys("abcdf", associated(0.002)) | {"e": interacting(0.002, 1e-9)}
    leaders = [
        ModelTest(["rs1"], 1, 0.9, note="Absent."),
        ModelTest(PAIR, 1, 0.002, PAIR, 0.004, 0.008, True, None, replicated(0.004)),
    ]
    table, _ = gather(
        results, {"a": replicated(0.01), "b": replicated(0.02), "c": None, "d": leaders, "e": replicated(1e-9, 0.02)}
    )
    assert table.replication_p_across.dropna().to_dict() == {"a": 0.05, "b": 0.1, "d": 0.04, "e": 5e-9}
    outcomes = ["replicates", "does not replicate", "not tested", "replicates", "does not replicate"]
    assert table.replication.dropna().tolist() == outcomes
    assert table.loc["e", ["replication_interaction_p", "replication_interaction_p_across"]].tolist() == [0.02, 0.1]
    assert table.loc["d", ["replication_p", "replication_samples", "replication_effect"]].tolist() == [0.008, 101, 2.25]


def test_only_the_row_s_own_finding_gets_a_bare_replicates(gather):
    claim, plain, test = interacting(0.002, 1e-9), associated(0.002), replicated(1e-9, 1e-9)
    search = InteractionSearch(190, [0.5] * 999)
    linked = replace(plain, interactions=[InteractingPair(PAIR, 1e-9, 0.004, True)], interaction_search=search)
    single = OfOneModel({"rs1": "rs1"}, test, [], plain.account)
    pairs = OfLeaders("interaction", [ModelTest(PAIR, 1, 0.002, PAIR, 1e-9, 1e-9, True, None, test)], [], plain.account)
    rows = {
        "a": (claim, test, "replicates"),
        "b": (claim, pairs.models, "association replicates"),
        "c": (claim, pairs, "interaction replicates"),
        "d": (plain, single, "another model replicates"),
        "e": (plain, replace(single, replication=replicated(0.5)), "another model does not replicate"),
        "f": (linked, pairs, "linked pair, no evidence of interaction"),
    }
    results, replications, cells = ({name: row[at] for name, row in rows.items()} for at in range(3))
    assert gather(results, replications)[0].replication.to_dict() == cells


def test_a_replication_of_another_phenotype_is_pointed_out(gather):
    result = associated(0.002)
    for name in (result.data.phenotype, "height"):
        table, printed = gather({"a": result}, {"a": replace(replicated(0.01), phenotype=name)})
        assert table.iloc[0, 8:10].to_dict() == {"replication": "replicates", "replication_phenotype": name}
        assert ("Repl. phenotype" in printed) == ("its replication is of" in printed) == (name == "height")


def test_kinds_are_told_by_content_and_names_stay_text(gather, tmp_path):
    result = associated(0.002, factors=variants("<b>", "=x"))
    write_multiqc(result, "a", tmp_path / "a_mqc.json")
    table, printed = gather(dict.fromkeys(["a.replication", "b_mqc", "+c d.v2", "<i>"], result))
    assert list(table.index) == ["'+c d.v2", "<i>", "a.replication", "b_mqc"]
    assert set(table.model) == {"<b>,'=x"}
    content = json.loads(text := (tmp_path / "out/all_mqc.json").read_text())
    assert (content["id"], content["data"]["&lt;i&gt;"]["model"]) == ("mdr", "&lt;b&gt;; =x")
    assert content["data"]["&lt;i&gt;"].keys() == content["headers"].keys()
    assert "estimated" not in text + printed + (tmp_path / "out/all.tsv").read_text()


def test_failed_rows_alone_make_a_table(gather):
    assert "No analysis is given" in gather({}, status=2)
    assert gather({}, more=["--failed", "a", "--failed", "b"])[0].verdict.to_dict() == dict.fromkeys("ab", "failed")


def test_what_would_give_a_wrong_row_or_lose_a_file_is_refused(gather, tmp_path):
    result = associated(0.002)
    gather({"a": result}, {"a": replicated(0.01)})
    assert "both named a" in gather({}, more=["--failed", "a"], status=2)
    assert "both named a" in gather({}, more=["a.json"], status=2)
    write_multiqc(result, "a", tmp_path / "a_mqc.json")
    (tmp_path / "traits.tsv").write_text("id\tasthma\n")
    for prefix in ("a", "traits"):
        assert "which mdr gather did not write" in gather({}, more=["--out", prefix], status=2)
    assert "neither a result nor" in gather({}, more=[_written(tmp_path / "out/x.json", "{}")], status=1)
    assert "of another result" in gather({"a": associated(0.004)}, status=1)
    (tmp_path / "a.json").unlink()
    assert "no result is named a.json" in gather({}, status=1)


def _written(path, text):
    path.write_text(text)
    return path
