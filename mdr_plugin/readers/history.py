"""What a pipeline knows of a cohort's files, and a task cannot see: where they came from, and their QC."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import msgspec

from mdr_plugin.core.dataset import Account, InputFile, Step
from mdr_plugin.core.errors import InputError


class History(msgspec.Struct, forbid_unknown_fields=True):
    origins: dict[str, str] = msgspec.field(default_factory=dict)
    recipes: dict[str, str] = msgspec.field(default_factory=dict)
    """Both by the path under which a task holds the file."""
    steps: list[Step] = msgspec.field(default_factory=list)

    @classmethod
    def load(cls, path: Path) -> "History":
        try:
            return msgspec.json.decode(path.read_bytes(), type=cls)
        except msgspec.DecodeError as error:
            raise InputError(f"--history {path} is not a history ({error}). See docs/pipelines.md.") from error

    def added_to(self, account: Account, others: Mapping[Path, str]) -> Account:
        """`others` has the role of each file that the search will read, which the account does not yet list."""
        _check_counts(self.steps, account)
        files = account.files + [
            InputFile(role, str(path), path.stat().st_size) for path, role in others.items() if path.is_file()
        ]
        files = [file if file.origin else self._traced(file) for file in files]
        return replace(account, files=files, steps=[*account.steps, *self.steps])

    def _traced(self, file: InputFile) -> InputFile:
        origin = self.origins.get(file.path, Path(file.path).name)
        return replace(file, origin=origin, recipe=self.recipes.get(file.path))


def _check_counts(steps: list[Step], account: Account) -> None:
    """The report prints these counts in one column, so they must add up."""
    for noun in ("samples", "variants"):
        tallies = [getattr(holder, noun) for holder in (*steps, account)]
        for step, tally, following in zip(steps, tallies, tallies[1:], strict=False):
            if not tally.read - sum(tally.left_out.values()) == tally.analysed == following.read:
                raise InputError(
                    f"--history says that {step.name} read {tally.read:,} {noun}, left out "
                    f"{sum(tally.left_out.values()):,} and kept {tally.analysed:,}, and the next step read "
                    f"{following.read:,}. Give the history of these files."
                )
