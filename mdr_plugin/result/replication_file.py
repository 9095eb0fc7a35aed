"""`PREFIX.replication.json`: saved with a digest of its result, and loaded only beside that result."""

import hashlib
from collections.abc import Iterator
from dataclasses import astuple, fields, replace
from pathlib import Path
from typing import Any

import msgspec

from mdr_plugin.core.errors import InputError
from mdr_plugin.result.file import plain, read_text, write_json
from mdr_plugin.result.records import Record
from mdr_plugin.result.replication import OfLeaders, OfOneModel, ReplicationRecord

FORMAT = "mdr-replication"
VERSION = 1
SUFFIX = ".replication.json"

_REMEDY = f"Give the PREFIX{SUFFIX} that `mdr predict` wrote for this result."
_UNTIED = (
    "An earlier release wrote this replication. Its model is among the result's, but nothing shows that it was made "
    "from this result. Run mdr predict again to be sure."
)


class Header(msgspec.Struct):
    format: Any = None
    version: Any = None
    tested: Any = None


def digest_of(result: Record) -> str:
    """It is of the data, the options and what was found, so neither saving again nor a later release changes it."""
    found = [(entry.factors, entry.p_adjusted) for entry in result.top]
    found += [(signal.factors, signal.p_adjusted) for signal in result.signals]
    labels = [(model.factors, [(cell.levels, cell.risk) for cell in model.cells]) for model in result.models]
    content = result.data.checksum, result.options, found, labels
    return hashlib.sha256(msgspec.json.encode(content, enc_hook=plain, order="sorted")).hexdigest()


def save_replication(record: ReplicationRecord, path: Path) -> None:
    """Only the record's own fields are written. A prediction's others name samples."""
    kind = OfLeaders if isinstance(record, OfLeaders) else OfOneModel
    content = {entry.name: getattr(record, entry.name) for entry in fields(kind)}
    write_json({"format": FORMAT, "version": VERSION, **content}, path)


def read_json(path: Path, remedy: str) -> tuple[Header, str]:
    """Return what a file says that it is, and its text."""
    try:
        text = read_text(path, "JSON file of mdr", remedy)
        return msgspec.json.decode(text, type=Header), text
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is no JSON file of mdr, or is cut short or damaged ({error}). {remedy}") from error


def load_replication(path: Path, result: Record) -> ReplicationRecord:
    record = _decoded(path)
    models = [model.factors for model in record.models] if isinstance(record, OfLeaders) else [list(record.factors)]
    if record.result_digest not in (None, digest_of(result)):
        raise InputError(f"{path} is the replication of another result. Run mdr predict again, with this one.")
    known = {*result.fitted, *(frozenset(model.factors) for model in result.top)}
    if strange := [factors for factors in models if frozenset(factors) not in known]:
        raise InputError(f"{path} tests {', '.join(strange[0])}, which is no model of this result. {_REMEDY}")
    return record if record.result_digest else replace(record, warnings=[*record.warnings, _UNTIED])


def _decoded(path: Path) -> ReplicationRecord:
    header, text = read_json(path, _REMEDY)
    if header.format != FORMAT:
        raise InputError(f'{path} is not a replication: it lacks "format": "{FORMAT}". {_REMEDY}')
    if header.version != VERSION:
        raise InputError(
            f"{path} is a replication of version {header.version!r}, and this release reads version {VERSION}. "
            "Upgrade mdr-plugin, or run mdr predict again."
        )
    try:
        record: ReplicationRecord = msgspec.json.decode(text, type=OfLeaders if header.tested else OfOneModel)
        fault = next(_faults(record), None)
    except msgspec.DecodeError as error:
        fault = str(error)
    if fault:
        raise InputError(f"{path} is a damaged replication: {fault}. Restore the file, or run mdr predict again.")
    return record


def _faults(record: ReplicationRecord) -> Iterator[str]:
    models = record.models if isinstance(record, OfLeaders) else []
    tests = [record.replication] if isinstance(record, OfOneModel) else [model.replication for model in models]
    if not (record.factors if isinstance(record, OfOneModel) else models):
        yield "it names no model"
    p_values = [p_value for model in models for p_value in (model.p_value, model.p_adjusted)]
    for test in filter(None, tests):
        p_values += [test.p_value, test.interaction_p, test.cautious_interaction_p]
        if min(astuple(test.table)) < 0:
            yield "it has a negative count"
    if any(not 0 <= p_value <= 1 for p_value in p_values if p_value is not None):
        yield "it has a p-value that is not from 0 to 1"
