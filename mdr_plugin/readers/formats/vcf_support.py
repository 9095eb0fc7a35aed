"""No-calls that a VCF records outside GT. Some callers write 0/0 for a sample of which they saw no read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.core.dataset import MISSING
from mdr_plugin.plugins.reader import Request

SUPPORT_HEADER = "".join(
    f'##FORMAT=<ID={key},Number=.,Type=String,Description="">\n' for key in ("DP", "AD", "FT", "DS", "GP")
)
"""cyvcf2 crashes when it is asked for a field that the header does not declare. As text, no value is an error."""


class Support:
    def __init__(self, as_text: bool) -> None:
        """Unless `as_text`, the fields have the types of the file's own header."""
        self._type, self._masked = "String" if as_text else None, 0

    def masked(self, calls: NDArray[np.uint8], record: Any) -> NDArray[np.uint8]:
        unread, unknown = self._zeros(record, "DP", len(calls))
        if (unknown & (calls != MISSING)).any():
            unread |= unknown & self._zeros(record, "AD", len(calls))[0]
        # An imputed call needs no read.
        for key in ("DS", "GP") if unread.any() else ():
            unread &= self._zeros(record, key, len(calls))[1]
        verdicts = self._field(record, "FT")
        if verdicts is not None and verdicts.dtype.kind == "U":
            unread |= ~np.isin(verdicts, ("PASS", "Pass", "pass", ".", ""))
        self._masked += int((unread & (calls != MISSING)).sum())
        calls[unread] = MISSING
        return calls

    def _field(self, record: Any, key: str) -> Any:
        return record.format(key, self._type) if key in record.FORMAT else None

    def _zeros(self, record: Any, key: str, samples: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Tell the samples whose numbers in a field are all 0, and those that have none."""
        values = self._field(record, key)
        if values is None:
            return np.zeros(samples, bool), np.ones(samples, bool)
        if values.dtype.kind == "U":
            return values == ("0,0" if key == "AD" else "0"), np.strings.startswith(values, ".") | (values == "")
        return (values[:, 0] == 0) & ~(values > 0).any(1), ~(values[:, 0] >= 0)

    def report(self, request: Request) -> None:
        if self._masked:
            request.note(f"{self._masked:,} calls with a depth of 0 or a failed FT are taken as missing.")
