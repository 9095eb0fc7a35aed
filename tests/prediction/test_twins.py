"""Discovery samples under other IDs are left out: by their calls, or by the IDs that PLINK makes of theirs."""

from dataclasses import replace

import numpy as np
import pytest
from cohorts import dataset_of

import mdr_plugin
from mdr_plugin import predict
from mdr_plugin.cli import main
from mdr_plugin.core.dataset import MISSING, Factor, pack
from mdr_plugin.prediction import overlap
from mdr_plugin.prediction.namesakes import namesakes_in
from mdr_plugin.prediction.twins import twins_in
from mdr_plugin.readers.samples.ids import Ids
from mdr_plugin.readers.variants import draw

SIZE = 120
QUICK = {"permutations": 0, "order": 1, "validation": "none", "kinship": "none", "top": 1}


def matched(cohort, discovery, **more):
    sides = [
        (replace(dataset_of(calls, np.zeros(calls.shape[1])), **more), np.arange(calls.shape[1]))
        for calls in (cohort, discovery)
    ]
    return twins_in(*sides[0], *sides[1])


def siblings(random, variants, size=400):
    parents = random.random((2, 2, variants, size)) < random.uniform(0.2, 0.5, (variants, 1))
    return [np.where(random.random(parents[0].shape) < 0.5, *parents).sum(0) for _ in "12"]


@pytest.mark.parametrize(("variants", "copies"), [(200, 1), (200, 4), (1500, 1)])
def test_miscalled_copies_are_found_but_no_siblings(variants, copies):
    random = np.random.default_rng(1)
    first, second = (calls.repeat(copies, axis=0) for calls in siblings(random, variants))
    chances = random.random(first.shape)
    again = np.where(chances < 0.03, (first + 1) % 3, 2 - first)
    again[chances > 0.95] = MISSING
    assert matched(np.hstack([again, second]), first).tolist() == [*range(400), *[-1] * 400]


@pytest.mark.parametrize(("variants", "copies"), [(100, 1), (30, 20)])
def test_few_or_linked_variants_cannot_tell(variants, copies):
    calls = siblings(np.random.default_rng(1), variants)[0].repeat(copies, axis=0)
    assert matched(calls, calls) is None


@pytest.mark.parametrize(("genes", "tells"), [(3, False), (20, True)])
def test_a_few_genes_cannot_tell_however_many_their_variants(genes, tells):
    random, size = np.random.default_rng(1), 600 // genes
    haplotypes = random.random((genes, size, 100)) < 0.4
    calls = np.vstack([gene[:, random.integers(100, size=(2, 400))].sum(1) for gene in haplotypes])
    factors = [Factor(f"rs{at}", ("0", "1", "2"), "variant", str(1 + at // size), 1 + at) for at in range(600)]
    assert (matched(calls, calls, factors=factors) is not None) == tells


def test_samples_with_few_calls_or_no_heterozygotes_are_nobody_s_twins():
    calls = siblings(np.random.default_rng(1), 300)[0]
    calls[20:, 0], calls[:, 1] = MISSING, 0
    assert matched(calls, calls)[:3].tolist() == [-1, -1, 2]


def write(prefix, calls, people, variants, name="S"):
    prefix.with_suffix(".bed").write_bytes(
        b"\x6c\x1b\x01" + pack(np.uint8([3, 2, 0])[calls[variants][:, people]]).tobytes()
    )
    prefix.with_suffix(".bim").write_text("".join(f"{1 + at % 20} rs{at} 0 {at + 1}0000 A G\n" for at in variants))
    lines = (f"{name}{row} {name}{row} 0 0 0 {1 + person % 2}\n" for row, person in enumerate(people))
    prefix.with_suffix(".fam").write_text("".join(lines))
    return prefix.with_suffix(".bed")


@pytest.fixture(scope="module")
def people():
    """The calls of all, and a cohort that has 40 of the first `SIZE` scattered in it."""
    random = np.random.default_rng(1)
    return random.binomial(2, 0.4, (1200, 2 * SIZE)), random.permutation(np.arange(SIZE - 40, 2 * SIZE))


@pytest.mark.parametrize("given", [None, "a.bed", "a.mdrpack"])
@pytest.mark.parametrize("larger", ["discovery", "cohort"])
def test_renamed_samples_are_left_out_though_one_file_is_far_larger(people, tmp_path, monkeypatch, given, larger):
    for module in (draw, overlap):
        monkeypatch.setattr(module, "MOST_VARIANTS", 200)
    (calls, tested), lists = people, [range(0, 1200, 6), range(1200)]
    then, now = lists if larger == "cohort" else lists[::-1]
    first = write(tmp_path / "a", calls, range(SIZE), then)
    if given == "a.mdrpack":
        main(["pack", first, "--out", tmp_path / "a"])
    result = mdr_plugin.run(first, require="rs0", **QUICK | {"order": 2})
    shared = [*now, *(int(name[2:]) for name in result.top[0].factors)]
    cohort = write(tmp_path / "b", calls, tested, sorted(set(shared)), "N")
    found = predict(result, cohort, discovery=given and tmp_path / given)
    assert (found.replication.discovery_samples, found.replication.samples) == (40, SIZE)
    assert found.account.variants.analysed == 2
    assert "another ID" not in " ".join(found.account.notes)


@pytest.mark.parametrize(("variants", "left_out"), [(300, 40), (5, 0)])
def test_duplicates_in_the_discovery_s_own_file_are_left_out_or_a_note_says_why_not(
    people, tmp_path, variants, left_out
):
    calls, tested = people
    whole = write(tmp_path / "a", calls, [*range(SIZE), *tested], range(variants))
    (first := tmp_path / "first.txt").write_text("".join(f"S{row}\n" for row in range(SIZE)))
    result = mdr_plugin.run(whole, keep=first, **QUICK)
    for discovery in (None, whole):
        found = predict(result, whole, remove=first, discovery=discovery)
        assert (found.replication.discovery_samples, found.replication.conditional_on) == (left_out, 0)
        assert ("another ID" in " ".join(found.account.notes)) == (not left_out)


@pytest.mark.parametrize("families", [None, ["S1", "S_2"], ["0", "0"], ["F", "G"]])
@pytest.mark.parametrize("joined", [["S1_S1", "S_2_S_2"], ["0_S1", "0_S_2"]])
def test_ids_that_plink_joined_are_namesakes(families, joined):
    cohort, plain = dataset_of(np.eye(2, dtype=int), np.zeros(2)), ["S1", "S_2"]
    assert namesakes_in(Ids("", plain, families), replace(cohort, sample_ids=joined)).tolist() == [0, 1]
    assert namesakes_in(Ids("", joined), replace(cohort, sample_ids=plain, family_ids=families)).tolist() == [0, 1]
