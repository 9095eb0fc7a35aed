"""No-calls that a VCF records outside GT. Some callers write 0/0 for a sample of which they saw no read."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.plugins.reader import Request

AS_TEXT = dict.fromkeys(("DP", "AD", "FT", "DS", "GP"), "String")
"""No value is an error as text."""
WITH_DS = AS_TEXT | {"DP": "Integer", "DS": "Float"}
"""Every record's depths and dosages are looked at, and that is far quicker in numbers."""
WITH_GP = AS_TEXT | {"DP": "Integer", "GP": "Float"}


def declarations(types: Mapping[str, str]) -> str:
    """cyvcf2 crashes when it is asked for a field that the header does not declare."""
    return "".join(f'##FORMAT=<ID={key},Number=.,Type={kind},Description="">\n' for key, kind in types.items())


class Fields(NamedTuple):
    """A record of cyvcf2's."""

    record: Any
    keys: Collection[str]
    types: Mapping[str, str]
    """Empty if they are those of the file's own header."""

    def values(self, key: str) -> Any:
        return self.record.format(key, self.types.get(key)) if key in self.keys else None


class Support:
    def __init__(self) -> None:
        self._masked = 0
        self.without_dosages = 0
        """Records whose DS or GP is something else, beside a GT."""
        self.without_ploidy = 0
        """Records on X, Y or MT with a DS and no GT."""

    def mask(self, calls: NDArray[np.uint8], fields: Fields, dosages: NDArray[np.float32] | None = None) -> None:
        """Make the calls and dosages that have no support missing."""
        depths = fields.values("DP")
        if "FT" not in fields.keys and depths is not None and depths.dtype.kind != "U" and depths.min() > 0:
            return
        unread, unknown = _zeros(depths, len(calls))
        if (unknown & (calls != MISSING)).any():
            unread |= unknown & _zeros(fields.values("AD"), len(calls), "0,0")[0]
        # An imputed call needs no read.
        for key in ("DS", "GP") if unread.any() else ():
            unread &= _zeros(fields.values(key), len(calls))[1]
        verdicts = fields.values("FT")
        if verdicts is not None and verdicts.dtype.kind == "U":
            unread |= ~np.isin(verdicts, ("PASS", "Pass", "pass", ".", ""))
        present = calls != MISSING
        if dosages is not None:
            present |= ~np.isnan(dosages)
            dosages[unread] = np.nan
        self._masked += int((unread & present).sum())
        calls[unread] = MISSING

    def report(self, request: Request) -> None:
        if self._masked:
            request.note(f"{self._masked:,} calls with a depth of 0 or a failed FT are taken as missing.")
        if self.without_dosages:
            request.note(f"In {self.without_dosages:,} records, DS or GP holds no dosages, so GT alone is read.")
        if self.without_ploidy:
            request.note(
                f"{self.without_ploidy:,} records on X, Y or MT have no GT to show who is haploid, so every DS is "
                "read as a count of two copies."
            )


def _zeros(values: Any, samples: int, as_text: str = "0") -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Tell the samples whose numbers in a field are all 0, and those that have none."""
    if values is None:
        return np.zeros(samples, bool), np.ones(samples, bool)
    if values.dtype.kind == "U":
        return values == as_text, np.strings.startswith(values, ".") | (values == "")
    return (values[:, 0] == 0) & ~(values > 0).any(1), ~(values[:, 0] >= 0)
