"""Finds a GRM's two files, and reads its samples."""

from pathlib import Path

from mdr_plugin.core.errors import InputError
from mdr_plugin.plugins.options import grms_named
from mdr_plugin.readers.samples.ids import Ids
from mdr_plugin.readers.samples.plink_samples import field_rows, of_width, read_plink_samples
from mdr_plugin.readers.tables.columns import clean, listing
from mdr_plugin.readers.tables.text import plain_suffix

MAKE_ONE = "Make one with plink2 --make-grm-bin."
_KING_SUFFIXES = (".king", ".kin0", ".kin")


def find_grm(path: Path | str) -> tuple[Path, Path]:
    """Return the matrix and its IDs, given either or their prefix."""
    found = grms_named(path := Path(path))
    if len(found) > 1:
        raise InputError(f"--kinship {path} fits {listing(matrix.name for matrix, _ in found)}; name one of them.")
    if not found:
        raise InputError(f"--kinship {path} {_fault(path)}")
    matrix, ids = found[0]
    if not ids.is_file():
        raise InputError(f"{matrix} needs {ids.name} beside it, which lists its samples.")
    return matrix, ids


def _fault(path: Path) -> str:
    if path.name.endswith(".grm.N.bin"):
        return "holds the numbers of variants, not the relationships. Give the .grm.bin beside it."
    if plain_suffix(path) in _KING_SUFFIXES or path.name.endswith((".king.bin", ".king.id")):
        return f"holds KING's coefficients, which are not a GRM. {MAKE_ONE}"
    if not path.is_file():
        return "is neither a GRM's file nor its prefix. Check the path, or give auto or none."
    if path.name.endswith((".grm.id", ".rel.id")):
        return "lists samples, but has no matrix beside it. Keep both files in one folder."
    return f"is not named as a GRM is: .grm.bin, .grm, .grm.sp, .rel or .rel.bin, beside its .id file. {MAKE_ONE}"


def read_grm_ids(path: Path) -> Ids:
    rows = list(field_rows(path))
    if not rows:
        raise InputError(f"{path} is empty; it should have a line for each sample of the matrix.")
    if rows[0][1][0].upper() in ("#FID", "#IID", "FID"):
        samples = read_plink_samples(path)
        ids = Ids(str(path), samples.ids, samples.family_ids)
    else:
        lines = (cells for _, cells in of_width(path, rows, len(rows[0][1])))
        first, *others = (list(map(clean, column)) for column in zip(*lines, strict=True))
        ids = Ids(str(path), others[0], first) if others else Ids(str(path), first)
    ids.refuse_repeats()
    return ids
