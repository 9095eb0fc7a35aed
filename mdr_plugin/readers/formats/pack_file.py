"""The .mdrpack file: a finished dataset, as a zip of JSON and raw arrays, each member with a checksum."""

import json
import zipfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import Account, Background, Covariate, Dataset, Factor, Origin, Phenotype
from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.core.files import written_whole
from mdr_plugin.plugins.options import digests_of, files_of, flag_of, given_to

SUFFIX = ".mdrpack"
_FORMAT = {"format": "mdr-pack", "version": 1}


def is_pack(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def write_pack(
    dataset: Dataset,
    path: Path,
    holders: Sequence[object] = (),
    columns: Collection[str] = (),
    sources: Sequence[Path] = (),
) -> None:
    """Write the dataset whole or not at all. The same dataset gives the same bytes.

    `holders` have the options that it was read with. Of its other columns, which may hold names and birth dates, only
    `columns` are kept. It is no more readable than its files, or than `sources`.
    """

    def column(held: Phenotype | Covariate | None) -> dict[str, Any] | None:
        return None if held is None else vars(held) | {"values": held.values.tolist()}

    header = _FORMAT | {
        "sample_ids": list(dataset.sample_ids),
        "family_ids": None if dataset.family_ids is None else list(dataset.family_ids),
        "factors": _as_rows(dataset.factors),
        "background": dataset.background and _as_rows(dataset.background.factors),
        "exposures": {index: calls.tolist() for index, calls in dataset.exposures.items()},
        "phenotype": column(dataset.phenotype),
        "covariates": list(map(column, dataset.covariates)),
        "strata": column(dataset.strata),
        "sets": column(dataset.sets),
        "times": column(dataset.times),
        "columns": {name: list(dataset.columns[name]) for name in columns},
        "account": asdict(dataset.account),
        "origin": dataset.origin and [dataset.origin.cohort, dataset.origin.places.tolist()],
        "digests": digests_of(*holders),
        "checksum": dataset.checksum(),
    }
    sources = [*sources, *(Path(file.path) for file in dataset.account.files)]
    with written_whole(path, as_private_as=sources) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo("dataset.json"), json.dumps(header))
        archive.writestr(zipfile.ZipInfo("calls.bin"), np.ascontiguousarray(dataset.packed).reshape(-1).data)
        if dataset.background:
            archive.writestr(zipfile.ZipInfo("background.bin"), dataset.background.packed.tobytes())


def _as_rows(factors: Sequence[Factor]) -> list[list[object]]:
    return [[one.name, one.levels, one.kind, one.chromosome, one.position, one.alleles] for one in factors]


def _factors(rows: list[list[Any]]) -> list[Factor]:
    return [
        Factor(name, tuple(levels), kind, chromosome, position, alleles and tuple(alleles))
        for name, levels, kind, chromosome, position, alleles in rows
    ]


def read_pack(path: Path, holders: Sequence[object]) -> Dataset:
    """Read a pack. Any option that was given to one of `holders` must be what the pack was made with."""
    if not path.is_file():
        raise InputError(f"The genotype file {path} does not exist. Check the path.")
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read("dataset.json"))
            calls = np.frombuffer(bytearray(archive.read("calls.bin")), np.uint8)
            background = None
            if rows := header.get("background"):
                drawn = np.frombuffer(bytearray(archive.read("background.bin")), np.uint8)
                background = Background(_factors(rows), drawn.reshape(len(rows), -1))
        if {key: header[key] for key in _FORMAT} != _FORMAT:
            raise ValueError(f"it is of version {header['version']}")
        dataset = _dataset(header, calls, background)
        if dataset.checksum() != header["checksum"]:
            raise ValueError("its checksum differs")
    except MemoryError:
        raise
    except Exception as error:
        # Damage to a zip's directory surfaces as almost any exception.
        raise InputError(f"{path} is cut short, damaged or no pack ({error}); run mdr pack again.") from error
    adjusted = dataset.covariates or dataset.strata
    if "digests" not in header and dataset.account.options.get("keep_sex_chromosomes") and not adjusted:
        warning = f"{path.name} keeps X, Y and MT, but was packed before runs were adjusted for sex. Pack it again."
        dataset.account.warnings.append(warning)
    for holder in holders:
        _refuse_other_options(path, dataset.account, header.get("digests", {}), holder)
    return dataset


def _dataset(header: dict[str, Any], calls: NDArray[np.uint8], background: Background | None) -> Dataset:
    def covariate(held: dict[str, Any]) -> Covariate:
        levels = None if held["levels"] is None else tuple(held["levels"])
        return Covariate(held["name"], np.array(held["values"], np.float64), levels)

    phenotype, factors = header["phenotype"], _factors(header["factors"])
    return Dataset(
        header["sample_ids"],
        factors,
        calls.reshape(len(factors), -(-len(header["sample_ids"]) // 4)),
        msgspec.convert(header["account"], Account),
        phenotype and Phenotype(**phenotype | {"values": np.array(phenotype["values"], np.float64)}),
        {int(index): np.array(levels, np.uint8) for index, levels in header["exposures"].items()},
        list(map(covariate, header["covariates"])),
        header["strata"] and covariate(header["strata"]),
        header["family_ids"],
        header["columns"],
        Origin(origin[0], np.array(origin[1], np.intp)) if (origin := header.get("origin")) else None,
        covariate(header["sets"]) if header.get("sets") else None,
        covariate(header["times"]) if header.get("times") else None,
        background,
    )


def _refuse_other_options(path: Path, account: Account, digests: Mapping[str, str], holder: object) -> None:
    """Files are compared by content, since a pipeline stages them in other folders and under other names."""
    files, contents = files_of(holder), digests_of(holder)
    for name, value in json.loads(json.dumps(given_to(holder), default=str)).items():
        flag, before = flag_of(name), account.options.get(name)
        fault: str | None
        if name not in account.options:
            fault = "without one"
        elif name not in files:
            fault = None if str(before) == str(value) else f"with {before}"
        elif name not in contents:
            raise InputError(f"{flag} {value} is no file, so it cannot be the one in {path}. Drop {flag}.")
        elif name not in digests:
            raise UsageError(f"{path} has no checksum of {flag} {before}. Drop {flag}, or run mdr pack again.")
        else:
            fault = None if digests[name] == contents[name] else f"with a file that differs from {value}"
        if fault:
            raise UsageError(f"{path} was not packed with this {flag}, but {fault}. Drop it, or run mdr pack again.")
