import io
import sys
from types import SimpleNamespace

import pytest

from mdr_plugin.jobs import progress
from mdr_plugin.jobs.limits import JobSize

JOB = JobSize(samples=100, factors=10, models=45, permutations=0, threads=1, seconds=5)


@pytest.fixture
def follow(monkeypatch):
    """Reports a job at a steady pace of an hour for the whole, second by second, on a clock of its own."""
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def report(seconds):
        with progress.Progress() as watcher:
            watcher.started(JOB)
            for second in seconds:
                clock.now += 1
                watcher.advanced(second / 3600)

    return report


def test_a_log_gets_few_plain_lines(follow, capsys):
    follow(range(3601))
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == "0% done, 0:59:50 left."
    assert lines[-1] == "71% done, 0:17:20 left."
    assert len(lines) == 9


def test_work_done_before_a_resume_does_not_count_as_speed(follow, capsys):
    follow(range(1800, 1811))
    assert capsys.readouterr().err == "50% done, 0:29:50 left.\n"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_gets_a_bar_and_its_cursor_back(follow, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    follow(range(1, 1801))
    shown = terminal.getvalue()
    assert all(text in shown for text in ("Searching", "50%", "0:30:00 left"))
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")


def test_a_long_read_says_how_far_it_has_got(mdr, frame, monkeypatch):
    frame[["status"]].to_csv("status.csv")
    line = "pack cohort.csv --pheno status.csv --out c"
    assert "Reading" not in mdr(line).err
    monkeypatch.setattr("mdr_plugin.jobs.progress._FIRST_READING_LINE_SECONDS", 0)
    monkeypatch.setattr("mdr_plugin.jobs.progress._LONGEST_SILENCE_SECONDS", 0)
    err = mdr(line).err
    for done in ("cohort.csv: 300 rows", "status.csv: 200 rows", "cohort.csv: 8 variants"):
        assert f"Reading {done} so far." in err
