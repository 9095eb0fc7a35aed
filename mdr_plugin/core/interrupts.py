"""Keeps Ctrl-C from being lost while kernels compile."""

import _thread
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SECONDS_TO_LEAVE_A_CALLBACK = 0.05


@contextmanager
def insistent_interrupts() -> Iterator[None]:
    """Raise again a KeyboardInterrupt that Python had to drop, as it does in LLVM's callbacks and in finalisers."""
    previous = sys.unraisablehook

    def hook(dropped: Any) -> None:
        if dropped.exc_type is KeyboardInterrupt:
            threading.Timer(_SECONDS_TO_LEAVE_A_CALLBACK, _thread.interrupt_main).start()
        else:
            previous(dropped)

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = previous
