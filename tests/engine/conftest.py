"""Kernels check no bounds, so in these tests every buffer that one sees lies between guard bytes."""

import weakref

import numpy as np
import pytest

from mdr_plugin.engine.cpu import compiler

CACHE_LINE, GUARD_BYTES = 64, 1024
GUARD = b"\xa5" * GUARD_BYTES
"""As a count or an offset it is huge, so a kernel that uses what it reads there gives a wrong result."""


class Guards:
    def __init__(self):
        self.broken, self._checks = [], []

    def around(self, array):
        array = np.asarray(array)
        spare = np.empty(array.nbytes + 2 * GUARD_BYTES + CACHE_LINE, np.uint8)
        whole = spare.data[-spare.ctypes.data % CACHE_LINE :][: len(spare) - CACHE_LINE]
        whole[:GUARD_BYTES] = whole[-GUARD_BYTES:] = GUARD
        inner = np.ndarray(array.shape, array.dtype, whole, GUARD_BYTES)
        inner[...] = array
        self._checks.append(weakref.finalize(inner, self._check, whole, array.dtype, array.shape))
        return inner

    def _check(self, whole, dtype, shape):
        for side, guard in (("before", whole[:GUARD_BYTES]), ("after", whole[-GUARD_BYTES:])):
            if bytes(guard) != GUARD:
                self.broken.append(f"{side} {dtype}{list(shape)}")

    def check_all(self):
        for check in self._checks:
            check()
        broken, self.broken = self.broken, []
        return broken


@pytest.fixture(autouse=True)
def guards(monkeypatch):
    guards, plain = Guards(), compiler.Pointer.__init__
    monkeypatch.setattr(compiler.Pointer, "__init__", lambda pointer, array: plain(pointer, guards.around(array)))
    yield guards
    assert not guards.check_all(), "a kernel wrote outside a buffer"
