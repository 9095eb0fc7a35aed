"""Reading a further file with no messages."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

_logger = logging.getLogger("mdr_plugin")


@contextmanager
def quietly() -> Iterator[None]:
    """A second account of the files would be taken for that of the tested samples."""
    level = _logger.level
    _logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        _logger.setLevel(level)
