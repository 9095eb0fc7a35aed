"""The options of an analysis, apart from those of reading and of plugins."""

import re
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from mdr_plugin.core.dataset import Credit
from mdr_plugin.core.errors import UsageError
from mdr_plugin.core.labelling import Labelling
from mdr_plugin.core.p_values import least_permutations
from mdr_plugin.plugins.labeller import Labeller
from mdr_plugin.plugins.measure import Measure
from mdr_plugin.plugins.options import digests_of, option
from mdr_plugin.plugins.plugin import Plugin
from mdr_plugin.plugins.scheme import Scheme

MAX_ORDER = 8
_RANGES = {
    "top": (1, 100_000),
    "permutations": (0, 1_000_000),
    "seed": (0, 2**63 - 1),
    "signals": (0, 100),
    "threads": (1, 1024),
}


@dataclass(frozen=True)
class Settings:
    order: str = option("1-2", f"Model sizes: one, or a range such as 1-3. At most {MAX_ORDER}.", "K|J-K")
    unclassified: Literal["rescale", "drop"] = option(
        "rescale", "How a score treats samples with a missing call or an unlabelled cell. drop rewards missingness."
    )
    top: int = option(20, "Models listed per order.")
    permutations: int = option(1000, "Permutations for the p-values; 0 skips the test.")
    p_values: Literal["auto", "exact", "estimated"] = option(
        "auto", "Whether permutations search every model, or a sample of them. auto estimates for big jobs."
    )
    seed: int = option(1, "Seed of the groups and permutations.")
    signals: int = option(0, "Look for up to this many independent signals.")
    interactions: bool = option(False, "Also rank all pairs by their interaction beyond main effects.")
    require: tuple[str, ...] = option((), "Search only the models that hold at least one of these factors.", "A,B")
    require_file: Path | None = option(None, "The same, for the IDs or BED regions in this file.")
    between: tuple[Path, ...] = option(
        (), "Search only the models that join these two sets of IDs or BED regions.", "FILE FILE", words=2
    )
    kinship: str = option(
        "auto",
        "Allow for relatives and ancestry: where the genotypes call for it, never, or by a GRM.",
        "auto|none|FILE",
    )
    transform: Literal["rank-normal"] | None = option(None, "Replace a skewed trait by the normal scores of its ranks.")
    genes: Path | None = option(None, "A BED or GTF file that names the reported variants' genes.")
    threads: int | None = option(None, "Threads; by default, the CPUs that this process may use.")
    allow_long: bool = option(False, "Start a job that is expected to take more than a day.")

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise UsageError(f"--{name} is {value}; give a whole number from {least} to {most:,}.")
        if len(self.between) not in (0, 2):
            raise UsageError(f"--between takes two files, and was given {len(self.between)}. Give it once, with both.")
        if self.between and self.orders[-1] == 1 and not self.interactions:
            raise UsageError("--between chooses among models of two or more factors; raise --order.")
        if self.permutations < (needed := least_permutations(len(self.orders) + 1)) and self.signals:
            raise UsageError(
                f"No signal could be significant with {self.permutations} permutations; give at least {needed}."
            )

    @property
    def orders(self) -> range:
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", str(self.order))
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= MAX_ORDER:
            raise UsageError(f"--order is {self.order!r}; give a size from 1 to {MAX_ORDER}, or a range such as 1-3.")
        return range(int(match[1]), int(match[2] or match[1]) + 1)


@dataclass(frozen=True)
class Method:
    """All that decides a result, beside the data."""

    settings: Settings
    measure: Measure
    scheme: Scheme
    labeller: Labeller
    labelling: Labelling
    """What a trial of the labeller made of it."""
    providers: dict[str, str] = field(default_factory=dict)
    """The package and version behind each plugin in use, such as `{"measure nmi": "mdr-plugin 0.1.0"}`."""
    credits: dict[str, Credit] = field(default_factory=dict)

    @property
    def plugins(self) -> dict[str, Plugin]:
        """By the option that names each."""
        return {"measure": self.measure, "labeller": self.labeller, "validation": self.scheme}

    @property
    def options(self) -> dict[str, object]:
        """The keywords that rebuild this method, as JSON values, less those that cannot change a result."""
        options: dict[str, object] = {selector: plugin.name for selector, plugin in self.plugins.items()}
        for holder in (self.settings, *self.plugins.values()):
            if is_dataclass(holder):
                options |= {entry.name: getattr(holder, entry.name) for entry in fields(holder) if entry.init}
        return {name: _as_json(value) for name, value in options.items() if name not in ("threads", "allow_long")}

    @cached_property
    def digests(self) -> dict[str, str]:
        """Of the content of each file that an option names, and that can change a number."""
        return digests_of(replace(self.settings, genes=None), *self.plugins.values())


def _as_json(value: object) -> object:
    if isinstance(value, tuple | list):
        return [_as_json(item) for item in value]
    return value if isinstance(value, bool | int | float | None) else str(value)
