"""Importing matplotlib, whatever the environment of a run."""

import logging
import os
import sys
from contextlib import suppress


def import_matplotlib() -> None:
    """Say nothing of caches that cannot be written, and survive a backend that is not installed."""
    logger = logging.getLogger("matplotlib")
    level = logger.level
    logger.setLevel(logging.ERROR)
    # A notebook passes its backend on to commands in other environments, where it would fail the import.
    backend = None if "matplotlib" in sys.modules else os.environ.pop("MPLBACKEND", None)
    try:
        import matplotlib.font_manager
        import matplotlib.style
    finally:
        logger.setLevel(level)
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    if backend:
        with suppress(ValueError):
            matplotlib.rcParams["backend"] = backend
