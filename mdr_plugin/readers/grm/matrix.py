"""A GRM for a dataset's samples, checked and in their order."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import Dataset
from mdr_plugin.core.errors import InputError
from mdr_plugin.readers.grm.files import MAKE_ONE, find_grm, read_grm_ids
from mdr_plugin.readers.grm.layouts import Entries, Values, binary_rows, list_entries, sparse_entries, text_rows
from mdr_plugin.readers.samples.ids import Ids, examples, ids_of, join
from mdr_plugin.readers.tables.columns import Rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_DENSE = 50_000
"""The matrix of so many samples takes 10 GB."""
_TILE = 256
_MOST_DIAGONAL = 10
"""For the median. A GRM's is about 1, or 2 in inbred lines."""
_MOST_CORRELATION = 2
"""Missing calls let a pair of duplicates pass 1, but not by much."""


def read_grm(path: Path | str, dataset: Dataset) -> "NDArray[np.float32] | csr_array":
    """Return the symmetric matrix, on its file's scale. It is sparse if the file is."""
    file, id_file = find_grm(path)
    cohort, is_sparse = ids_of(dataset), file.name.endswith(".grm.sp")
    if not is_sparse and len(dataset.sample_ids) > MOST_DENSE:
        raise InputError(
            f"{file} is a dense GRM, which is read for up to {MOST_DENSE:,} samples, and {len(dataset.sample_ids):,} "
            "are analysed. Give a sparse one (gcta --make-bK-sparse 0.05), or --kinship auto."
        )
    places = _places(cohort, read_grm_ids(id_file))
    try:
        # A number too large for 32 bits becomes infinite, and is refused as that.
        with np.errstate(over="ignore", invalid="ignore"):
            return (_sparse if is_sparse else _dense)(file, places, cohort)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}. Check the path.") from error


def _places(cohort: Ids, listed: Ids) -> Rows:
    """Give each sample of the GRM its place in the cohort, or -1."""
    rows = join(cohort, listed).rows
    if len(absent := np.flatnonzero(rows < 0)):
        remedy = "Make the GRM with them, or leave them out with --keep or --remove."
        if len(absent) == len(rows):
            remedy = f"Its own IDs are {examples(listed)}; check that it is of this cohort."
        raise InputError(
            f"{listed.source} lacks {len(absent):,} of the {len(rows):,} analysed samples: {examples(cohort, absent)}. "
            + remedy
        )
    places = np.full(len(listed.individuals), -1)
    places[rows] = np.arange(len(rows))
    return places


def _among(blocks: Iterable[Entries], places: Rows) -> Iterator[Entries]:
    for rows, columns, values in blocks:
        kept = (places[rows] >= 0) & (places[columns] >= 0)
        yield places[rows[kept]], places[columns[kept]], values[kept].astype(np.float32)


def _sparse(file: Path, places: Rows, cohort: Ids) -> "csr_array":
    from scipy.sparse import csr_array

    size = len(cohort.individuals)
    rows, columns, values = map(np.concatenate, zip(*_among(sparse_entries(file, len(places)), places), strict=True))
    rows, columns, values = np.r_[rows, columns], np.r_[columns, rows], np.r_[values, values]
    # A file may hold one triangle or both, and SciPy would add up the repeats.
    _, first, same = np.unique(rows * size + columns, return_index=True, return_inverse=True)
    matrix = csr_array((values[first], (rows[first], columns[first])), (size, size))
    _check_pairs(file, cohort, _scales(file, cohort, matrix.diagonal()), (rows, columns, values), values[first][same])
    return matrix


def _dense(file: Path, places: Rows, cohort: Ids) -> NDArray[np.float32]:
    size, wanted = len(cohort.individuals), places >= 0
    matrix = np.zeros((size, size), np.float32)
    if file.name.endswith((".grm", ".grm.gz", ".grm.zst")):
        for rows, columns, values in _among(list_entries(file, len(places)), places):
            matrix[rows, columns] = values
    else:
        for row, values in (binary_rows if file.suffix == ".bin" else text_rows)(file, len(places), wanted):
            kept = wanted[: len(values)]
            matrix[places[row], places[: len(values)][kept]] = values[kept]
    scales, every = _scales(file, cohort, matrix.diagonal()), np.arange(size)
    # Each pair is now on one side of the diagonal or on both. Tiles spare a second matrix.
    for top in range(0, size, _TILE):
        for left in range(0, top + 1, _TILE):
            down, across = slice(top, top + _TILE), slice(left, left + _TILE)
            own, mirrored = matrix[down, across], matrix[across, down].T.copy()
            tile, twins = np.where(own == 0, mirrored, own), np.where(mirrored == 0, own, mirrored)
            _check_pairs(file, cohort, scales, (every[down, None], every[None, across], tile), twins)
            tile = (tile + twins) / 2
            matrix[down, across], matrix[across, down] = tile, tile.T
    return matrix


def _scales(file: Path, cohort: Ids, diagonal: Values) -> Values:
    """Check the diagonal, and return its roots."""
    if len(unknown := np.flatnonzero(~np.isfinite(diagonal))):
        raise _unknown(file, examples(cohort, unknown), diagonal[unknown[0]])
    if diagonal.min() <= 0 or np.median(diagonal) > _MOST_DIAGONAL:
        raise InputError(
            f"{file} is no GRM: its diagonal runs from {diagonal.min():.3g} to {diagonal.max():.3g}, where a GRM's is "
            f"positive and near 1. {MAKE_ONE}"
        )
    return np.sqrt(diagonal)


def _check_pairs(file: Path, cohort: Ids, scales: Values, entries: Entries, twins: Values) -> None:
    """`twins` are the values for the same pairs, taken the other way round."""
    rows, columns, values = entries
    bounds = scales[rows] * scales[columns]
    is_sound = (np.abs(values) <= _MOST_CORRELATION * bounds) & (np.abs(values - twins) <= 1e-3 * bounds)
    if is_sound.all():
        return
    at = int(is_sound.argmin())
    pair = examples(cohort, [int(np.broadcast_to(side, values.shape).flat[at]) for side in (rows, columns)])
    value, twin = values.flat[at], twins.flat[at]
    if not np.isfinite(value + twin):
        raise _unknown(file, f"the pair {pair}", value + twin)
    found = "far more than either has with itself" if value == twin else f"and also {twin:.3g}"
    raise InputError(f"{file} is no GRM: the pair {pair} has {value:.3g}, {found}. {MAKE_ONE}")


def _unknown(file: Path, whom: str, value: np.floating) -> InputError:
    return InputError(
        f"{file} has {value} for {whom}, as happens where samples have no calls in common. Leave such samples out "
        "with --remove, or make the GRM again from more variants."
    )
