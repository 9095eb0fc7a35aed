"""What reading has to tell the user."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from mdr_plugin.core.dataset import InputFile
from mdr_plugin.core.errors import InputError

log = logging.getLogger("mdr_plugin")
"""The only place, errors apart, where samples are named."""


@dataclass
class Journal:
    """Goes into the result, so it names no sample."""

    files: list[InputFile] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def reads(self, role: str, path: Path) -> Path:
        """Record a file that is about to be read."""
        try:
            self.files.append(InputFile(role, str(path), path.stat().st_size))
        except OSError as error:
            raise InputError(f"{path}, given for {role}, cannot be read: {error.strerror}. Check the path.") from error
        return path
