"""No-calls that a VCF records outside GT. Some callers write 0/0 for a sample of which they saw no read."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdr_plugin.dataset import MISSING
from mdr_plugin.plugins.reader import Request

FIELD_TYPES = {"DP": "Float", "AD": "Float", "FT": "String"}


def support_keys(keys: Collection[str]) -> tuple[str, ...]:
    """Choose the fields of a record that show its no-calls. An imputed call needs no read."""
    depth = () if "DS" in keys or "GP" in keys else ("DP",) if "DP" in keys else ("AD",)
    return tuple(key for key in ("FT", *depth) if key in keys)


class Support:
    def __init__(self, types: Mapping[str, str]) -> None:
        """Without `types`, the fields' types are those of the file's own header."""
        self._types, self._masked = types, 0

    def masked(self, calls: NDArray[np.uint8], record: Any) -> NDArray[np.uint8]:
        unsupported = np.zeros(len(calls), bool)
        for key in support_keys(record.FORMAT):
            if (values := record.format(key, self._types.get(key))) is None:
                continue
            if key == "FT" and values.dtype.kind == "U":
                unsupported |= ~np.isin(values, ("PASS", ".", ""))
            elif key != "FT" and values.dtype.kind in "if":
                unsupported |= (values[:, 0] == 0) & ~(values > 0).any(1)
        self._masked += int((unsupported & (calls != MISSING)).sum())
        calls[unsupported] = MISSING
        return calls

    def report(self, request: Request) -> None:
        if self._masked:
            request.note(f"{self._masked:,} calls with a depth of 0 or a failed FT are taken as missing.")
