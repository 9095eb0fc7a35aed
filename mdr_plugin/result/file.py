"""`PREFIX.json`: a result saved, and loaded with every type and cross-reference checked."""

import re
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mdr_plugin.core.errors import InputError
from mdr_plugin.core.files import written_whole
from mdr_plugin.result.records import FittedModel, Record
from mdr_plugin.result.verdict import R, decided

FORMAT = "mdr-result"
VERSION = 1

_MAX_BYTES = 2**30
"""Above the longest top list with the most permutations."""
_HEX = re.compile("(?:[0-9a-f]{2})*+")
_REMEDY = "Give the PREFIX.json that `mdr run` or `mdr merge` wrote."


class _Header(msgspec.Struct):
    format: Any = None
    version: Any = None
    verdict: Any = None


def save(result: Record, path: Path) -> None:
    content = {entry.name: getattr(result, entry.name) for entry in fields(result)}
    write_json({"format": FORMAT, "version": VERSION, **content}, path)


def write_json(content: object, path: Path) -> None:
    with written_whole(path) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(content, enc_hook=plain), indent=1) + b"\n")


def plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"A result cannot hold a {type(value).__name__}.")


def load(kind: type[R], path: Path) -> R:
    try:
        text = read_text(path, "result", _REMEDY)
        _check_header(header := msgspec.json.decode(text, type=_Header), path)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a result, or is cut short or damaged ({error}). {_REMEDY}") from error
    try:
        result = msgspec.json.decode(text, type=kind)
        fault = next(_faults(result), None)
    except msgspec.DecodeError as error:
        fault = str(error)
    if fault:
        raise InputError(f"{path} is a damaged result: {fault}. Restore the file, or run the analysis again.")
    # The first release stored no verdict.
    return decided(result) if header.verdict is None else result


def read_text(path: Path, kind: str, remedy: str) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is over 1 GiB, which no {kind} is. {remedy}")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. {remedy}") from error


def _check_header(header: _Header, path: Path) -> None:
    if header.format != FORMAT:
        raise InputError(f'{path} is not a result: it lacks "format": "{FORMAT}". {_REMEDY}')
    if type(header.version) is not int or header.version < 1:
        raise InputError(f"{path} is a damaged result: its version is {header.version!r}. {_REMEDY}")
    if header.version > VERSION:
        raise InputError(
            f"{path} is a result of version {header.version}, and this release reads up to version {VERSION}. "
            "Upgrade mdr-plugin to open it."
        )


def _faults(result: Record) -> Iterator[str]:
    """Yield what is at odds within a well-typed result, so that its readers may rely on its cross-references."""
    if not result.top or not result.orders:
        yield "it lists no models"
    if result.best is not None and result.best not in result.orders:
        yield "its best model is not among its orders"
    for ranked in (result.orders, result.top):
        if any(entry.order != len(entry.factors) for entry in ranked):
            yield "a model's order is not the number of its factors"
    if result.data.factors < len(result.factors):
        yield "it counts fewer factors than it describes"
    fitted = [model.factors for model in result.models]
    for listed in (result.orders, result.leaders(), result.signals):
        for entry in listed:
            if entry.factors not in fitted:
                yield f"it holds no cells for {', '.join(entry.factors)}"
    verdict = result.verdict
    if verdict.status != "not tested" and verdict.factors not in [model.factors for model in result.leaders()]:
        yield "its verdict names no leading model"
    levels = {factor.name: factor.levels for factor in result.factors}
    for model in result.models:
        yield from _model_faults(model, levels)
    levels = {site.factor.name: site.factor.levels for site in result.sites}
    for model in result.listed:
        yield from _model_faults(model, levels)
    for factors in (*(pair.factors for pair in result.interactions), *filter(None, [verdict.interaction])):
        if frozenset(factors) not in result.fitted:
            yield f"it holds no cells for {', '.join(factors)}"
    if result.interactions and result.interaction_search is None:
        yield "it lists interactions, but no search for them"
    if (roster := result.roster) and not (
        len(roster.stretches) == len(result.models)
        and len(roster.listed) == len(result.listed)
        and all(stretches.length > 0 for stretches in (*roster.stretches, *roster.listed))
        and _HEX.fullmatch(roster.members)
    ):
        yield "its roster is not one of its models"
    for gain in result.graph:
        if not 1 <= len(set(gain.factors)) == len(gain.factors) <= 2:
            yield f"its graph has the entry {gain.factors}, which is neither a factor nor a pair"
    if (result.p_values == "estimated") != bool(result.sampled) or any(one.order < 1 for one in result.sampled):
        yield "it does not say which models its p-values were estimated from"
    if result.null is not None:
        for leader in result.leaders():
            if not result.null.top.get(str(leader.order)) or leader.p_adjusted is None:
                yield f"it holds no permutation test of order {leader.order}"


def _model_faults(model: FittedModel, levels: dict[str, tuple[str, ...]]) -> Iterator[str]:
    name = ", ".join(model.factors)
    if not model.factors or not model.cells or not all(levels.get(factor) for factor in model.factors):
        yield f"it does not describe the factors and cells of the model {name}"
        return
    if min(*vars(model.table).values(), *(min(cell.cases, cell.controls) for cell in model.cells)) < 0:
        yield f"the model {name} has a negative count"
    for cell in model.cells:
        if len(cell.levels) != len(model.factors) or not all(
            level in levels[factor] for factor, level in zip(model.factors, cell.levels, strict=True)
        ):
            yield f"the model {name} has a cell {', '.join(cell.levels)} that its factors do not allow"
        if cell.weights is not None and len(cell.weights) != 2:
            yield f"the model {name} has a cell with {len(cell.weights)} weights"
