"""Lets whoever started a read hear how far it has got."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def have_read(source: str, count: int, unit: str) -> None:
    if listen := listener.get():
        listen(f"{source}: {count:,} {unit}")
