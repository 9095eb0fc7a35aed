"""What the text of a cell means: missing, a number, or a category."""

import math
import re
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.errors import InputError
from mdr_plugin.readers.tables.columns import Column, TypedNumber, listing
from mdr_plugin.readers.tables.outliers import outliers

BLANKS = frozenset(
    ["", ".", "?", "-", "--", "\u2013", "\u2014", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "missing", "\\n"]
)
_WITH_POINT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+|[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?)(e[-+]?\d{1,3})?", re.I | re.A)
_WITH_COMMA = re.compile(r"[-+]?(\d+(,\d+)?|,\d+|[1-9]\d{0,2}([. ']\d{3})+(,\d+)?)(e[-+]?\d{1,3})?", re.I | re.A)
_GROUPING = re.compile("[, ']")
_WHOLE = re.compile(r"\+?(-?)0*(\d+?)(?:[.,]0{1,2}|\.0+)?")
_EXPONENTIAL = re.compile(r"-?\d([.,]\d+)?[eE]\+?0*\d")
_SPREADSHEET_ERROR = re.compile(r"#(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|UNCALCULATED)!|#NAME\?")
_DASHES = frozenset(["-", "--", "\u2013", "\u2014"])
_GENE_STATE = re.compile(r"present|pos(itive)?|\+|wild.?(type)?|wt|no[nt].?null|het.*|hom.*|one|two|active|functional")
_WHOLE_PAIRS = ({"yes", "no"}, {"y", "n"}, {"true", "false"}, {"m", "f"}, {"male", "female"}, {"case", "control"})
_DOUBTFUL_SHARE = 0.1


def _with_point(text: str) -> float | None:
    return float(_GROUPING.sub("", text)) if _WITH_POINT.fullmatch(text) else None


def _with_comma(text: str) -> float | None:
    return float(re.sub("[. ']", "", text).replace(",", ".")) if _WITH_COMMA.fullmatch(text) else None


def number(text: str) -> float | None:
    """Read one number with a decimal point or comma."""
    value = _with_point(text)
    value = _with_comma(text) if value is None else value
    return value if value is not None and math.isfinite(value) else None


def whole_number(text: str) -> int | None:
    """Read a position, which R may write as `1e+05` and a person as `100,000`. `100.000` could be either."""
    value = None if re.fullmatch(r"\d{1,3}\.\d{3}", text) else number(text)
    return int(value) if value is not None and value.is_integer() and abs(value) < 2**53 else None


def canonical(text: str) -> str:
    """Give one spelling to the ways of writing a category: `1`, `1.0` and `1.0e+00`, or `Yes` and `yes`."""
    whole = _WHOLE.fullmatch(text)
    if whole:
        return whole[1] + whole[2]
    value = number(text) if _EXPONENTIAL.fullmatch(text) else None
    return str(int(value)) if value is not None and value.is_integer() else text.casefold()


def categories(column: Column, missing_codes: Collection[str], option: str) -> list[str | None]:
    """Return each distinct value's canonical spelling, or None if missing. `option` adds to `missing_codes`."""
    given, keys = set(map(canonical, missing_codes)), list(map(canonical, column.values))
    for value, key in zip(column.values, keys, strict=True):
        if _SPREADSHEET_ERROR.fullmatch(value) and key not in given:
            raise InputError(
                f"{column.cell(value)}: {value!r} is a formula that failed or was never calculated. Mend it in a "
                f"spreadsheet and save the file again, or give {option}={value!r} if it means missing."
            )
    missing = blanks(column) | {"-9"} | given
    kept = [None if key in missing else key for key in keys]
    _refuse_doubtful_blanks(column, keys, set(filter(None, kept)), given, option)
    return kept


def blanks(column: Column) -> frozenset[str]:
    """Return the words that mean missing here: `-` beside `+` does not, nor does a gene's null allele."""
    words = {value.casefold() for value in column.values}
    real = set(_DASHES) if any(re.fullmatch(r"\+[-+/]*|-/?\+", word) for word in words) else set()
    # Databases write their NULL in capitals.
    is_state = "null" in words and "NULL" not in column.values and any(map(_GENE_STATE.fullmatch, words))
    if is_state or re.search(r"(?i)gst.?[mt]", column.name):
        real.add("null")
    return BLANKS - real


def _refuse_doubtful_blanks(column: Column, keys: list[str], levels: set[str], given: set[str], option: str) -> None:
    """Among categories, a common `-` may be "negative", `null` a genotype, and `NA` North America."""
    if not levels or levels in _WHOLE_PAIRS or any(number(level) is not None for level in levels):
        return
    regions = all(re.fullmatch("[a-z]{2}", level) for level in levels) and not set("".join(levels)) <= set("abcdgit")
    doubtful = {*_DASHES, "null", *(["na"] if regions else [])} - levels - given
    for value, key, count in zip(column.values, keys, column.counts().tolist(), strict=True):
        if key in doubtful and value != "NULL" and count >= max(5, _DOUBTFUL_SHARE * len(column)):
            raise InputError(
                f"{column.cell(value)}: {count:,} cells hold {value!r}, beside {listing(sorted(levels))}. If it means "
                f"missing, give {option}={value!r}; if it is a category, spell it another way."
            )


def numbers(column: Column, missing_codes: Sequence[str], option: str) -> NDArray[np.float64]:
    """Return each row's number, or NaN. `option` is the one that adds to `missing_codes`."""
    missing = BLANKS | set(map(canonical, missing_codes))
    codes = [code for code in map(number, missing_codes) if code is not None]
    present = [value for value in column.values if canonical(value) not in missing]
    meaning = dict(zip(present, _in_one_convention(column, present, option), strict=True))
    values = np.array([meaning.get(value) for value in column.values], float)[column.codes]
    values[np.isin(values, codes)] = np.nan
    # -9 is a measurement only among measurements like it, such as changes in blood pressure, and if no commoner.
    near = np.unique(values[(np.abs(values + 9) <= 2) & (values != -9)], return_counts=True)[1]
    if not len(near) or (values == -9).sum() > 3 * near.max() + 1:
        values[values == -9] = np.nan
    return values


def refuse_outliers(column: Column, values: NDArray[np.float64], option: str) -> None:
    """`values` has each row's number, and `option` is the one that names codes for missing."""
    refuse_far(column, values, outliers(values, is_covariate=option != "--missing-pheno"), option)


def refuse_far(column: Column, values: NDArray[np.float64], far: NDArray[np.float64], option: str) -> None:
    if len(far):
        is_far = np.isin(values, far)
        rest, first = values[~is_far & ~np.isnan(values)], column[int(is_far.argmax())]
        shown = [f"{value:.10g}" for value in far[:5].tolist()]
        raise InputError(
            f"{column.cell(first)}: {', '.join(shown)}{' and more' * (len(far) > 5)} (in {is_far.sum():,} of "
            f"{len(rest) + is_far.sum():,} samples) cannot be told from a typing error or a code, as the other values "
            f"run from {rest.min():g} to {rest.max():g}. Correct a typing error; for a code that means missing, give "
            f"{' '.join(f'{option}={value}' for value in shown)}; for real values, --keep-outliers {column.name!r}."
        )


def _in_one_convention(column: Column, texts: list[str], option: str) -> list[float | None]:
    points = [_with_point(text) for text in texts]
    commas = [_with_point(text) if isinstance(text, TypedNumber) else _with_comma(text) for text in texts]
    for text, point in zip(texts, points, strict=True):
        if (point is None or math.isinf(point)) and number(text) is None:
            raise InputError(
                f"{column.cell(text)}: {text!r} is not a number, unlike the rest of the column. "
                f"Correct it, or give {option}={text!r} if it means missing."
            )
    if None in points and None in commas:
        first, second = texts[points.index(None)], texts[commas.index(None)]
        raise InputError(
            f"{column.cell(first)}: {first!r} has a decimal comma, but {second!r} a decimal point. Use one of them."
        )
    if None in points or None in commas:
        return commas if None in points else points
    unsure = [text for text, point, comma in zip(texts, points, commas, strict=True) if point != comma]
    if unsure and column.decimal_mark:
        return commas if column.decimal_mark == "," else points
    # Three decimals on every value are usual, but not beside whole numbers.
    if unsure and ("," in unsure[0] or any(re.fullmatch(r"[1-9]\d*", text) for text in texts)):
        raise InputError(
            f"{column.cell(unsure[0])}: {unsure[0]!r} could have decimals or a thousands separator. "
            "Save the column with decimal points and no thousands separators."
        )
    return points


def is_mostly_numeric(column: Column, keys: Sequence[str | None]) -> bool:
    """Say whether most cells with a value hold numbers. `keys` is from `categories`."""
    votes = [0 if key is None else 1 if number(key) is not None else -1 for key in keys]
    return bool(np.dot(votes, column.counts()) > 0)
