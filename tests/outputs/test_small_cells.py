"""No output shows one person's trait value."""

from pathlib import Path

import numpy as np
import pandas as pd

import mdr_plugin
from mdr_plugin.outputs.summary import summarise

STORED = Path(__file__).with_name("version-1-trait.json")
"""Never regenerate or edit it: it stands for the results that users have already saved."""


def test_a_cell_of_fewer_than_five_has_no_mean(tmp_path):
    trait = np.random.default_rng(1).uniform(100, 200, 100).round(1)
    trait[[0, 6]] = 213.7, 91.3
    table = pd.DataFrame({"snp": [2] + [1] * 5 + [0] * 94, "trait": trait})
    result = mdr_plugin.run(mdr_plugin.wrap(table, "trait"), order=1, permutations=0)
    cells = result.models[0].cells
    assert [(cell.mean is None, cell.weights is None) for cell in cells] == [(False, False)] * 2 + [(True, True)]
    assert cells[1].mean == trait[1:6].mean()
    mdr_plugin.write_outputs(result, tmp_path / "r")
    for text in (summarise(result), (tmp_path / "r.json").read_text(), (tmp_path / "r.html").read_text()):
        assert not {"213.7", "213.70", "91.3"} & set(text.replace(">", " ").replace("<", " ").replace(",", " ").split())


def test_a_result_of_the_first_release_opens_whole_and_is_drawn_without_those_means(tmp_path):
    result = mdr_plugin.load(STORED)
    small = result.model(["snp14", "snp15"]).cells[-1]
    assert (small.cases + small.controls, small.mean) == (2, 1.19)
    mdr_plugin.write_outputs(result, tmp_path / "r")
    assert mdr_plugin.load(tmp_path / "r.json") == result
    report = (tmp_path / "r.html").read_text()
    assert ">4.31<" in report and ">1.19<" not in report
