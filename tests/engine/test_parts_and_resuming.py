from dataclasses import replace

import numpy as np
import pytest
from cohorts import dataset_of, method_of, random_calls, random_status

from mdr_plugin.analysis import parts
from mdr_plugin.analysis.whole import analyse
from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.engine import division
from mdr_plugin.engine.cpu import search as cpu_search
from mdr_plugin.jobs.checkpoint import Checkpoint, load_arrays, save_arrays
from mdr_plugin.jobs.watcher import Watcher
from mdr_plugin.validation import CrossValidation, NoValidation, ThreeWay


def cohort(factors=40, samples=200, seed=1):
    random = np.random.default_rng(seed)
    return dataset_of(random_calls(random, factors, samples, 0.02), random_status(random, samples, samples // 3))


def split(dataset, method, count, folder):
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{part}.part" for part in range(1, count + 1)]
    for part, path in enumerate(paths, 1):
        parts.search_part(dataset, method, part, count, path)
    return paths


@pytest.mark.parametrize("scheme", [CrossValidation(), ThreeWay(), NoValidation()], ids=lambda scheme: scheme.name)
@pytest.mark.parametrize(("factors", "count"), [(40, 1), (40, 7), (4, 9)])
def test_merged_parts_equal_one_run(scheme, factors, count, tmp_path):
    dataset, method = cohort(factors), method_of(scheme=scheme, order="1-4" if factors == 4 else "1-3", permutations=20)
    paths = split(dataset, method, count, tmp_path)
    assert parts.merge(dataset, method, parts.read_parts(paths[::-1])) == analyse(dataset, method)


def test_parts_that_do_not_make_one_run_are_refused(tmp_path):
    dataset, method = cohort(), method_of(permutations=5)
    first, second, third = split(dataset, method, 3, tmp_path)
    cut = tmp_path / "cut.part"
    cut.write_bytes(third.read_bytes()[:-30])
    for paths, message in [
        ([first, third], "missing: 2/3"),
        ([first, second, second, third], "both part 2"),
        ([first, second, cut], "cut short"),
        ([first, second, split(cohort(seed=2), method, 3, tmp_path / "data")[2]], "different data"),
        ([first, second, split(dataset, method_of(permutations=5, seed=2), 3, tmp_path / "seed")[2]], "--seed is 2"),
        ([first, second, split(dataset, method, 4, tmp_path / "four")[2]], "one is of 4 parts"),
    ]:
        with pytest.raises(InputError, match=message):
            parts.read_parts(paths)
    with pytest.raises(InputError, match="checksums differ"):
        parts.merge(cohort(seed=2), method, parts.read_parts([first, second, third]))


def test_a_part_damaged_anywhere_is_refused_or_harmless(tmp_path):
    dataset, method = cohort(6), method_of(permutations=3)
    (path,) = split(dataset, method, 1, tmp_path)
    whole, expected, refused = path.read_bytes(), analyse(dataset, method), 0
    for place in range(0, len(whole), 29):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert parts.merge(dataset, method, parts.read_parts([path])) == expected
        except InputError:
            refused += 1
    assert refused > len(whole) / 29 / 2


class Interrupter(Watcher):
    def __init__(self, calls=None, stride=1):
        self.calls, self.stride, self.shares, self.untested = calls, stride, [], None

    def advanced(self, share_done):
        self.shares.append(share_done)
        if len(self.shares) == self.calls or share_done > self.shares[0] + self.stride:
            raise KeyboardInterrupt

    def observed(self, untested):
        self.untested = untested


def resumed(dataset, method, watcher, path):
    with Checkpoint(path) as checkpoint:
        return analyse(dataset, method, watcher, checkpoint)


@pytest.fixture
def small_units(monkeypatch):
    monkeypatch.setattr(cpu_search, "_SECONDS_PER_CALL", 2e-5)
    monkeypatch.setattr(cpu_search, "_SECONDS_PER_LEADER", 0)
    monkeypatch.setattr("mdr_plugin.engine.units_of", lambda *given: replace(division.units_of(*given), size=20))


@pytest.mark.parametrize("threads", [1, 3])
def test_a_run_interrupted_again_and_again_ends_with_the_same_result(tmp_path, small_units, threads):
    dataset, method, checkpoint = (
        cohort(),
        method_of(scheme=ThreeWay(), permutations=70, threads=threads),
        tmp_path / "c",
    )
    result, starts = None, []
    while result is None:
        watcher = Interrupter(stride=0.2)
        try:
            result = resumed(dataset, method, watcher, checkpoint)
        except KeyboardInterrupt:
            starts.append(watcher.shares[0])
            assert len(starts) < 200
    assert starts
    if threads == 1:  # With more, the others may finish all that is left before this one reports.
        assert len(starts) >= 3 and starts == sorted(set(starts))
    assert result == analyse(dataset, method)
    assert watcher.untested.null is None and watcher.untested.best.p_value is None


@pytest.mark.parametrize("change", ["data", "options", "damage"])
def test_a_checkpoint_of_another_run_is_not_used(tmp_path, small_units, change, caplog):
    dataset, method, checkpoint = cohort(), method_of(permutations=30, threads=1), tmp_path / "c"
    with pytest.raises(KeyboardInterrupt):
        resumed(dataset, method, Interrupter(calls=50), checkpoint)
    if change == "damage":
        checkpoint.write_bytes(checkpoint.read_bytes()[:500])
    dataset = cohort(seed=2) if change == "data" else dataset
    method = method_of(permutations=30, tie="low") if change == "options" else method
    assert resumed(dataset, method, None, checkpoint) == analyse(dataset, method)
    assert "starts again" in caplog.text


def test_a_run_with_other_options_keeps_an_interrupted_run_s_work(tmp_path, small_units):
    dataset, method, checkpoint = cohort(), method_of(permutations=30, threads=1), tmp_path / "c"
    with pytest.raises(KeyboardInterrupt):
        resumed(dataset, method, Interrupter(stride=0.5), checkpoint)
    resumed(dataset, method_of(order="1"), None, checkpoint)
    watcher = Interrupter()
    assert resumed(dataset, method, watcher, checkpoint) == analyse(dataset, method)
    assert watcher.shares[0] > 0.4
    assert not checkpoint.exists()


def test_no_damage_to_a_checkpoint_blocks_or_changes_a_run(tmp_path, small_units, describe_once):
    dataset, method, checkpoint = cohort(8), method_of(permutations=5, threads=1), tmp_path / "c"
    with pytest.raises(KeyboardInterrupt):
        resumed(dataset, method, Interrupter(stride=0.5), checkpoint)
    whole, expected = checkpoint.read_bytes(), analyse(dataset, method)
    describe_once()
    for place in [*range(0, len(whole) - 22, 67), *range(len(whole) - 22, len(whole))]:
        checkpoint.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        assert resumed(dataset, method, None, checkpoint) == expected
        assert not checkpoint.exists()


def test_unfinished_work_of_the_first_release_is_refused_with_the_reason(tmp_path, caplog):
    dataset, method = cohort(8), method_of()
    save_arrays(tmp_path / "c", {"part": np.array(1)})
    assert resumed(dataset, method, None, tmp_path / "c") == analyse(dataset, method)
    assert "written by another release" in caplog.text
    (path,) = split(dataset, method, 1, tmp_path)
    arrays = load_arrays(path)
    header = arrays["header"].tobytes().replace(b',"digests":{}', b"")
    save_arrays(path, arrays | {"header": np.frombuffer(header, np.uint8)})
    with pytest.raises(InputError, match="an earlier release"):
        parts.read_parts([path])


@pytest.mark.parametrize(
    ("factors", "options", "message"),
    [
        (3000, {"order": "4", "permutations": 1000}, "more than a day(.|\n)*--part(.|\n)*--allow-long"),
        (3000, {"order": "8"}, "no cluster could search"),
        (3000, {"permutations": 100_000, "scheme": ThreeWay()}, "leading models"),
        (2, {"order": "1-3"}, "needs 3 factors"),
        (5, {"scheme": CrossValidation(folds=70)}, "66 cases, too few"),
        (5, {"scheme": ThreeWay(split="1000:1000:1")}, "without samples"),
    ],
)
def test_jobs_past_a_limit_are_refused(factors, options, message):
    with pytest.raises((InputError, UsageError), match=message):
        analyse(cohort(factors), method_of(**options))


def test_a_fixed_threshold_is_refused_for_residuals():
    random = np.random.default_rng(1)
    with pytest.raises(UsageError, match="--threshold is a ratio of cases"):
        analyse(
            dataset_of(random_calls(random, 4, 50), random.normal(size=50), quantitative=True), method_of(threshold="2")
        )


def test_a_long_job_starts_when_allowed():
    with pytest.raises(KeyboardInterrupt):
        analyse(cohort(3000), method_of(order="4", permutations=1000, allow_long=True), Interrupter(calls=1))
