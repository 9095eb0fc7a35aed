"""`--verdict`, and a replication in the report."""

import html
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mdr_plugin
from mdr_plugin import InputError, UsageError, predict
from mdr_plugin.cli import main
from mdr_plugin.outputs.replication_section import replication_methods, section_of
from mdr_plugin.prediction.outputs import summarise, write_prediction
from mdr_plugin.result import Verdict
from mdr_plugin.result.replication_file import load_replication


def people(seed, main_effect=2.5, interaction=2.0, size=1500):
    random = np.random.default_rng(seed)
    calls = random.binomial(2, 0.3, (size, 3))
    first, second = (calls[:, :2] > 0).T - 0.5
    status = random.logistic(size=size) < main_effect * first + 4 * interaction * first * second
    table = pd.DataFrame(np.take(["AA", "AG", "GG"], calls), columns=["<b>rs1", "rs2", "rs3"])
    return table.assign(id=[f"c{seed}person{row}" for row in range(size)], status=status.astype(int))


@pytest.fixture(scope="module")
def claim():
    result = mdr_plugin.run(mdr_plugin.wrap(people(1, 1.5, 1)), permutations=40)
    assert result.verdict.interaction == ["<b>rs1", "rs2"]
    return result


def saved(result, folder, cohort, **options):
    write_prediction(predict(result, cohort, **options), folder / "a")
    return folder / "a.replication.json"


def test_the_verdict_chooses_the_claim_then_its_own_model_then_the_best(claim):
    single = Verdict("not significant", factors=["rs3"], p_adjusted=0.9)
    for verdict, factors in (
        (replace(single, interaction=["rs2", "rs3"]), ["rs2", "rs3"]),
        (single, ["rs3"]),
        (Verdict(), claim.best.factors),
    ):
        assert list(predict(replace(claim, verdict=verdict), people(2, size=50), verdict=True).factors) == factors
    for other in ({"order": 1}, {"signal": 1}, {"model": "rs2"}, {"top": 2}):
        with pytest.raises(UsageError, match="--verdict chooses"):
            predict(claim, people(2, size=50), verdict=True, **other)


@pytest.mark.parametrize(
    ("interaction", "status", "words"),
    [
        (1, "replicates", "The interaction replicates"),
        (0, "does not replicate", "The interaction does not replicate"),
        (-0.5, "does not replicate", "do not depart from main effects in the discovery's direction"),
    ],
)
def test_a_claimed_interaction_does_not_replicate_on_a_main_effect(claim, tmp_path, interaction, status, words):
    pair = claim.model(claim.verdict.interaction)
    # Labelled by the first variant alone, so that its main effect is enough for the association.
    cells = [replace(cell, risk="low" if cell.levels[0] == "AA" else "high") for cell in pair.cells]
    result = replace(claim, models=[replace(one, cells=cells) if one is pair else one for one in claim.models])
    found = predict(result, people(2, 2.5, interaction), verdict=True)
    assert found.replication.p_value < 1e-10
    assert (found.replication.cautious_interaction_p < 1e-3) == bool(interaction)
    assert found.outcome.status() == status
    write_prediction(found, tmp_path / "a")
    head = section_of(result, load_replication(tmp_path / "a.replication.json", result)).outcome
    assert f"In 1,500 other samples, the finding {status}." in head
    assert words in head
    assert words in " ".join(summarise(found).split())


def test_the_report_shows_the_replication_as_text_and_names_nobody(claim, tmp_path):
    claim.save(tmp_path / "a.json")
    path = saved(claim, tmp_path, people(2, 1.5, 1).assign(status=lambda table: table.status.where(table.index > 9)))
    record = json.loads(path.read_text())
    path.write_text(json.dumps(record | {"warnings": ["<script>Look."]}))
    assert main(["report", tmp_path / "a.json", "--replication", path, "--out", tmp_path / "a"]) == 0
    page = (tmp_path / "a.html").read_text()
    section = re.search(r'(?s)<section id="replication">.*?</section>', page)[0]
    assert page.index("In 1,490 other samples, the finding replicates.") < page.index("</header>")
    assert re.findall(r"<td>(\d+)</td>", section)[:4] == list(map(str, record["replication"]["table"].values()))[:4]
    assert f"Odds ratio {record['replication']['effect']['estimate']:.4g}" in section
    assert html.escape("<script>Look.") in section
    assert "For replication, we applied the model &lt;b&gt;rs1, rs2 to 1,490 other samples." in page
    assert "<b>rs1" not in page
    assert not re.search(r"person\d|estimated", page + path.read_text())


def test_each_form_of_the_record_has_its_outcome(claim, tmp_path):
    for cohort, options, head, reason in (
        (people(2), {"top": 2}, "for 2 of the 2 leading models", "Adjusted p is p times 2"),
        (people(2), {"order": 1}, "That is no test of the interaction", "The association replicates"),
        (people(2).drop(columns="status"), {}, "was not tested", "needs a usable phenotype"),
        (people(1, 1.5, 1), {}, "was not tested", "this is no replication|it is no replication"),
        (people(1, 1.5, 1), {"top": 2}, "was not tested", "No model could be tested"),
    ):
        record = load_replication(saved(claim, tmp_path, cohort, **options), claim)
        section = section_of(claim, record)
        assert head in section.outcome
        assert re.search(reason, " ".join(section.sentences))
        assert bool(list(replication_methods(claim, record))) == (head != "was not tested")


def test_a_foreign_or_damaged_replication_is_refused(claim, tmp_path):
    path = saved(claim, tmp_path, people(2, size=200))
    record = json.loads(text := path.read_text())
    with pytest.raises(InputError, match="of another result"):
        load_replication(path, replace(claim, options=claim.options | {"seed": 2}))
    for content, reason in (
        (text[:200], "cut short"),
        (json.dumps(record | {"format": "mdr-result"}), "not a replication"),
        (json.dumps(record | {"version": 2}), "version 2"),
        (json.dumps(record | {"account": 1}), "damaged replication"),
        (json.dumps(record | {"replication": record["replication"] | {"p_value": -1}}), "not from 0 to 1"),
        (json.dumps(record | {"result_digest": None, "factors": {"rs9": "rs9"}}), "no model of this result"),
    ):
        path.write_text(content)
        with pytest.raises(InputError, match=reason):
            load_replication(path, claim)


def test_a_replication_of_the_first_release_is_shown_but_cannot_vouch_for_an_interaction(claim, tmp_path):
    path = saved(claim, tmp_path, people(2))
    record = json.loads(path.read_text())
    old = {key: record[key] for key in ("format", "version", "factors", "warnings", "account")}
    path.write_text(json.dumps(old | {"replication": dict(list(record["replication"].items())[:11])}))
    section = section_of(claim, load_replication(path, claim))
    assert "the finding cannot be judged" in section.outcome
    assert "An earlier release wrote this" in section.warnings[0]
