"""Kernels check no bounds, so in these tests every buffer that one sees lies between guard bytes."""

import weakref

import numpy as np
import pytest

from mdr_plugin.engine.cpu import compiler

GUARD_BYTES = 1024
PATTERN = 0xA5
"""As a count or an offset it is huge, so a kernel that uses what it reads there gives a wrong result."""


class Guards:
    def __init__(self):
        self.broken, self._checks = [], []

    def around(self, array):
        array = np.asarray(array)
        whole = compiler.aligned_zeros(array.nbytes + 2 * GUARD_BYTES, np.uint8)
        whole[:] = PATTERN
        inner = whole[GUARD_BYTES:-GUARD_BYTES].view(array.dtype).reshape(array.shape)
        inner[...] = array
        self._checks.append(weakref.finalize(inner, self._check, whole, f"{array.dtype}{list(array.shape)}"))
        return inner

    def _check(self, whole, name):
        for side, guard in (("before", whole[:GUARD_BYTES]), ("after", whole[-GUARD_BYTES:])):
            if (guard != PATTERN).any():
                self.broken.append(f"{side} {name}")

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
