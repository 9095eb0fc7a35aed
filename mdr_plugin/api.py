"""The Python API. Keywords are the command line's options, with underscores for hyphens."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from mdr_plugin import outputs, readers
from mdr_plugin.core.dataset import Account, Dataset, Tally
from mdr_plugin.core.destination import as_prefix, named, prepare_outputs
from mdr_plugin.core.errors import UsageError
from mdr_plugin.core.files import claimed
from mdr_plugin.core.interrupts import insistent_interrupts
from mdr_plugin.host.host import Host
from mdr_plugin.host.offers import READER
from mdr_plugin.jobs.progress import Progress, ReadingProgress
from mdr_plugin.plugins.guards import credits_of
from mdr_plugin.plugins.options import build, files_of, names_of
from mdr_plugin.plugins.reader import Reader
from mdr_plugin.plugins.settings import Method
from mdr_plugin.readers.formats.pack_file import is_pack
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.samples.roles import Fitted
from mdr_plugin.result import Result
from mdr_plugin.result.inspection import Inspection

StrPath = str | PathLike[str]
Paths = StrPath | Iterable[StrPath]

_logger = logging.getLogger(__name__)


def read(genotypes: Paths, *, plugins: Paths = (), progress: bool = False, **options: Any) -> Dataset:
    """Read a cohort from a file or several, with reading options such as `pheno`, `pheno_name` and `maf`."""
    with ReadingProgress() if progress else nullcontext():
        return read_with(Host(as_paths(plugins)), as_paths(genotypes), options)


def wrap(
    table: Any,
    phenotype: Any = None,
    *,
    names: Sequence[str] | None = None,
    covariates: Any = None,
    strata: Any = None,
    matched: Any = None,
    time: Any = None,
    **options: Any,
) -> Dataset:
    """Make a cohort of a DataFrame or an array, with a row per sample.

    `phenotype`, `strata`, `matched` and `time` are a column's name, or one value per sample.
    `names` are for an array's columns.
    """
    for name in sorted(options.keys() - names_of(ReadOptions)):
        Host().refuse(name)
    reading = build(ReadOptions, options)
    dataset = readers.dataset_from_table(
        table, phenotype, reading, names=names, covariates=covariates, strata=strata, matched=matched, time=time
    )
    dataset = with_pcs(dataset, reading)
    _log_account(dataset.account)
    return dataset


def run(
    data: Dataset | Paths,
    *,
    plugins: Paths = (),
    condition: Result | StrPath | None = None,
    checkpoint: StrPath | None = None,
    progress: bool = False,
    **options: Any,
) -> Result:
    """Search a cohort, or the files that `read` would make one of, with options such as `order` and `measure`.

    `plugins` are Python files. A measure, labeller or scheme may also be passed as a class or an instance.
    With a `checkpoint` file, the same call goes on where an interrupted one stopped.
    """
    from mdr_plugin.analysis.whole import analyse
    from mdr_plugin.jobs.checkpoint import Checkpoint

    saved = None if checkpoint is None else Path(checkpoint)
    if saved and saved.suffix != ".checkpoint":
        raise UsageError(f"checkpoint is {saved}; it will be overwritten and removed, so it must end in .checkpoint.")
    if saved:
        prepare_outputs(saved, [""], [])
    earlier = load(condition) if isinstance(condition, str | PathLike) else condition
    method, dataset = _method_and_cohort(Host(as_paths(plugins)), data, options, progress)
    with ExitStack() as stack:
        stack.enter_context(insistent_interrupts())
        if saved:
            stack.enter_context(claimed(saved))
        kept = stack.enter_context(Checkpoint(saved)) if saved else None
        return analyse(dataset, method, stack.enter_context(Progress()) if progress else None, kept, earlier)


def inspect(
    data: Dataset | Paths,
    model: str | Iterable[str] | Iterable[Iterable[str]],
    *,
    plugins: Paths = (),
    progress: bool = False,
    **options: Any,
) -> Inspection:
    """Give the cells, effects and interaction test of some models, with no search.

    One model is `"A,B"` or `["A", "B"]`; several are `["A,B", "C"]` or `[["A", "B"], ["C"]]`.
    The options are those of `read`, with `measure`, `labeller` and their own, `unclassified` and `genes`.
    """
    from mdr_plugin.analysis.inspection import inspect_models, search_options

    host = Host(as_paths(plugins))
    for name in sorted(options.keys() & search_options(host.method())):
        raise UsageError(f"{name} is an option of the search, and inspect() makes none; drop it, or call run().")
    method, dataset = _method_and_cohort(host, data, options, progress)
    return inspect_models(dataset, method, _as_models(model, dataset))


def _as_models(given: str | Iterable[str] | Iterable[Iterable[str]], dataset: Dataset) -> list[list[str]]:
    items, names = [given] if isinstance(given, str) else list(given), {factor.name for factor in dataset.factors}
    models = [
        list(map(str, item)) if isinstance(item, Iterable) and not isinstance(item, str) else [str(item)]
        for item in items
    ]
    is_one = all(isinstance(item, str) and ("," not in item or item in names) for item in items)
    return [[name for (name,) in models]] if is_one else models


def _method_and_cohort(
    host: Host, data: Dataset | Paths, options: Mapping[str, Any], progress: bool
) -> tuple[Method, Dataset]:
    if isinstance(data, Dataset):
        return host.method(**options), data
    reading, analysing = host.split(options)
    with ReadingProgress() if progress else nullcontext():
        method = host.method(**analysing)
        return method, read_for(method, host, as_paths(data), reading)


def load(path: StrPath) -> Result:
    """Open a result that `Result.save` or the command line wrote."""
    return Result.load(path)


def summarise(result: Result | Inspection) -> str:
    """Return what `mdr run` or `mdr inspect` prints."""
    from mdr_plugin.outputs import inspection_text, summary

    return inspection_text.summarise_inspection(result) if isinstance(result, Inspection) else summary.summarise(result)


def write_outputs(result: Result | Inspection, prefix: StrPath) -> None:
    """Write the files that `mdr run` or `mdr inspect` writes for `--out PREFIX`, but for the log."""
    from mdr_plugin.outputs import inspection

    start = as_prefix(fspath(prefix))
    suffixes = inspection.SUFFIXES if isinstance(result, Inspection) else outputs.SUFFIXES
    prepare_outputs(start, suffixes, [Path(file.path) for file in result.account.files])
    with claimed(named(start, ".json")):
        if isinstance(result, Inspection):
            inspection.refuse_a_runs_prefix(start)
            inspection.write_inspection(result, start, {})
        else:
            outputs.write_outputs(result, start)


def read_for(method: Method, host: Host, paths: Sequence[Path], options: Mapping[str, Any]) -> Dataset:
    """Read what this method needs: a background unless it assumes unrelated samples."""
    if "kinship" in files_of(method.settings):
        readers.find_grm(method.settings.kinship)  # A wrong name should not wait for a long read.
    return read_with(host, paths, options, background=method.settings.kinship != "none")


def read_with(
    host: Host,
    paths: Sequence[Path],
    options: Mapping[str, Any],
    need_phenotype: bool = True,
    fitted: Fitted | None = None,
    background: bool = True,
) -> Dataset:
    """Read with a host's readers, and record whose reader it was."""
    reading, others = host.split(options)
    for name in sorted(others):
        host.refuse(name)
    made, common = host.readers(**reading), build(ReadOptions, reading)
    dataset = readers.read_dataset(paths, common, made, need_phenotype, fitted, background or bool(common.pcs))
    own = {name: value for name, value in reading.items() if name not in names_of(ReadOptions)}
    if not is_pack(paths[0]):
        dataset = replace(dataset, account=_credit_readers(host, made, dataset.account, own))
        dataset = with_pcs(dataset, common)
        dataset = dataset if background else replace(dataset, background=None)
    _log_account(dataset.account)
    return dataset


def with_pcs(dataset: Dataset, options: ReadOptions) -> Dataset:
    """Apply `--pcs` to a dataset that has just been read. Without a phenotype there is nothing to adjust."""
    if not options.pcs or dataset.phenotype is None:
        return dataset
    from mdr_plugin.inference.components import with_components

    return with_components(dataset, options.pcs)


def _credit_readers(host: Host, made: Sequence[Reader], account: Account, own: Mapping[str, object]) -> Account:
    offers = [host.find(READER, name) for name in str(account.reader).split(", ")]
    for name in sorted(own.keys() - {name for offer in offers for name in names_of(offer.plugin)}):
        host.refuse(name)
    provider = ", ".join(dict.fromkeys(str(offer.provider) for offer in offers))
    credits = credits_of({reader.name: reader for reader in made if type(reader) in {offer.plugin for offer in offers}})
    return replace(account, provider=provider, credits=credits, options=account.options | _as_json(own))


def _as_json(options: Mapping[str, object]) -> dict[str, object]:
    return json.loads(json.dumps(options, default=str))


def as_paths(given: Paths) -> list[Path]:
    if isinstance(given, str | PathLike):
        return [Path(given)]
    if hasattr(given, "shape"):
        raise UsageError(f"A {type(given).__name__} is not a path; make a cohort of it with mdr_plugin.wrap().")
    return [Path(path) for path in given]


def _log_account(account: Account) -> None:
    for file in account.files:
        _logger.debug("Input (%s): %s, %s bytes.", file.role, file.path, f"{file.size:,}")
    _logger.info("Samples: %s.", _tally_text(account.samples))
    _logger.info("Variants: %s.", _tally_text(account.variants))
    for note in account.notes:
        _logger.info("%s", note)
    for warning in account.warnings:
        _logger.warning("%s", warning)


def _tally_text(tally: Tally) -> str:
    left_out = [f"{count:,} left out ({reason})" for reason, count in tally.left_out.items()]
    return ", ".join([f"{tally.read:,} read", *left_out, f"{tally.analysed:,} kept"])
