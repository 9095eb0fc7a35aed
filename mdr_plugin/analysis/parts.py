"""A run split into parts that share no files, and their merge."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import msgspec
import numpy as np

from mdr_plugin.analysis import rounds
from mdr_plugin.analysis.finishing import Finisher
from mdr_plugin.analysis.preparing import prepared
from mdr_plugin.analysis.whole import main_result
from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.core.shares import complete_set, spare_other_part
from mdr_plugin.inference.adjustment import response
from mdr_plugin.jobs.checkpoint import Arrays, Checkpoint, Damaged, absorb, load_arrays, save_arrays, standings_of
from mdr_plugin.jobs.identity import identity_of
from mdr_plugin.jobs.job import Job
from mdr_plugin.jobs.restriction import space_of
from mdr_plugin.jobs.runner import Runner
from mdr_plugin.jobs.watcher import Watcher
from mdr_plugin.plugins.options import flag_of
from mdr_plugin.plugins.settings import Method
from mdr_plugin.result import Result

MAX_PARTS = 100_000


@dataclass(frozen=True)
class Run:
    """What all the parts of one run have in common."""

    version: str
    parts: int
    checksum: str
    options: dict[str, object]
    condition: Result | None
    identity: str | None
    """That of the job; None if a round of signals had nothing to search."""
    digests: dict[str, str] | None = None
    """Of the files that options name; None in a part of the first release."""


@dataclass(frozen=True)
class _Header:
    run: Run
    part: int
    folder: str
    data_paths: list[str]
    reading_options: dict[str, object]

    @property
    def parts(self) -> int:
        return self.run.parts

    def difference(self, other: "_Header") -> str | None:
        ours, theirs = self.run, other.run
        our_files, their_files = ours.digests or {}, theirs.digests or {}
        for name in ours.options | theirs.options:
            if name in our_files and name in their_files:
                if our_files[name] != their_files[name]:
                    return f"their files for {flag_of(name)} differ"
            elif (one := ours.options.get(name)) != (another := theirs.options.get(name)):
                return f"{flag_of(name)} is {one} in one and {another} in the other"
        reasons = {
            "version": "different versions of mdr-plugin made them",
            "parts": f"one is of {ours.parts} parts and the other of {theirs.parts}",
            "checksum": "they were made from different data",
            "condition": "they continue different results",
            "identity": "their folds, plugins or random numbers differ",
        }
        return next((reason for name, reason in reasons.items() if getattr(ours, name) != getattr(theirs, name)), None)


@dataclass(frozen=True)
class Parts:
    """A complete set of parts, and how the first one read its data."""

    paths: list[Path]
    run: Run
    folder: str
    """Where it ran, and so where its relative paths start."""
    data_paths: list[str]
    reading_options: dict[str, object]


def search_part(
    dataset: Dataset,
    method: Method,
    part: int,
    parts: int,
    path: Path,
    data_paths: Sequence[Path | str] = (),
    watcher: Watcher | None = None,
    checkpoint: Checkpoint | None = None,
    condition: Result | None = None,
) -> None:
    """Search the `part`-th of `parts` equal shares of the models, permutations included, and save its leaders."""
    if not 1 <= part <= parts <= MAX_PARTS:
        raise UsageError(f"--part is {part}/{parts}; give K/N with K from 1 to N, and N at most {MAX_PARTS:,}.")
    dataset = prepared(dataset, method.settings)
    condition = condition and rounds.continued(condition, dataset, method)
    job = _job(dataset, method, condition, part, parts)
    identity = identity_of(job) if job else None
    run = Run(version("mdr-plugin"), parts, dataset.checksum(), method.options, condition, identity, method.digests)
    header = _Header(run, part, str(Path.cwd()), list(map(str, data_paths)), dataset.account.options)
    spare_other_part(path, header, _read_header)
    Runner(watcher, checkpoint).run(job)
    encoded = np.frombuffer(msgspec.json.encode(header), np.uint8)
    save_arrays(path, {"header": encoded, **(standings_of(job) if job else {})})


def read_parts(paths: Sequence[Path]) -> Parts:
    """Check that these files are all the parts of one run, each once."""
    first = complete_set(paths, _read_header)[0]
    if first.run.version != version("mdr-plugin"):
        raise InputError(f"{paths[0]} was made by mdr-plugin {first.run.version}. Merge it with that version.")
    return Parts(list(paths), first.run, first.folder, first.data_paths, first.reading_options)


def merge(dataset: Dataset, method: Method, parts: Parts) -> Result:
    """Return the result that one run gives, as far as the round of signals that the parts searched."""
    run, dataset = parts.run, prepared(dataset, method.settings)
    if dataset.checksum() != run.checksum:
        raise InputError(
            f"The data are not those that {parts.paths[0]} was made from: their checksums differ. "
            "Give the same files with --data."
        )
    for name, digest in (run.digests or {}).items():
        if method.digests.get(name) != digest:
            raise InputError(
                f"{flag_of(name)} {method.options[name]} is absent, or is not the file that {parts.paths[0]} was made "
                f"with. Give that file with {flag_of(name)}."
            )
    job = _job(dataset, method, run.condition, 1, run.parts)
    if (job and identity_of(job)) != run.identity:
        raise InputError(
            f"{parts.paths[0]} was made with other folds, plugins or random numbers than this merge has. "
            "Merge with the same plugins and version of NumPy."
        )
    if job:
        for path in parts.paths:
            if absorb(job, _read(path)[1]) != job.stages:
                raise _damaged(path)
        for stage in job.stages:
            job.standing(stage).units_done = job.units(stage).size
    finisher = Finisher(dataset, method)
    if run.condition:
        return finisher.concluded(rounds.with_round(run.condition, method, job))
    assert job is not None
    return finisher.concluded(main_result(job, Runner(None, None), finisher))


def _job(dataset: Dataset, method: Method, condition: Result | None, part: int, parts: int) -> Job | None:
    if condition:
        return rounds.next_job(condition, dataset, method, space_of(dataset, method.settings), part, parts)
    return Job(dataset, method, response(dataset), part, parts)


def _read_header(path: Path) -> _Header:
    header = _read(path)[0]
    if header.run.digests is None:
        raise InputError(f"{path} was made by an earlier release, which kept no checksums of files. Run it again.")
    return header


def _read(path: Path) -> tuple[_Header, Arrays]:
    try:
        arrays = load_arrays(path)
        return msgspec.json.decode(arrays["header"].tobytes(), type=_Header), arrays
    except (Damaged, KeyError, msgspec.MsgspecError) as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is cut short, damaged, or not a file that `mdr run --part` wrote. Run that part again.")
