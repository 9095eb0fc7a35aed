"""A power study: scenarios and methods, from a file of options in which every list is crossed with every other."""

import itertools
import math
import tomllib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.host.host import Host
from mdr_plugin.host.offers import METHOD_KINDS, READER
from mdr_plugin.plugins.options import build, flag_of, names_of, option
from mdr_plugin.plugins.settings import Settings
from mdr_plugin.simulation.criteria import CRITERIA
from mdr_plugin.simulation.design import Design

READY = {path.stem: path for path in sorted(Path(__file__).with_name("studies").glob("*.toml"))}
MAX_SCENARIOS = 1000
MAX_METHODS = 100
MAX_SEARCHES = 5_000_000
_SELECTORS = [kind.selector for kind in METHOD_KINDS]
_SELF_EXPLANATORY = ("name", "model", *_SELECTORS)

Options = dict[str, Any]
NOT_STUDIED = {
    *("threads", "top", "interactions", "require", "require_file", "between", "genes"),
    *("chromosomes", "null_phenotype", "id_prefix"),
}
"""Options of which a study takes no account."""


@dataclass(frozen=True)
class Protocol:
    """The options of a study as a whole."""

    replicates: int = option(100, "Cohorts per scenario.")
    seed: int = option(1, "Seed of the cohorts, groups and permutations.")
    alpha: float = option(0.05, "The largest p-value that counts as significant.")
    null: Literal["shared", "own"] = option(
        "shared", "One null distribution per scenario and method, or each cohort's own permutations, which is slower."
    )
    criteria: tuple[str, ...] = option((), "Show these in the summary and the figure; the tables hold all.", "A,B")

    def __post_init__(self) -> None:
        if self.replicates < 1 or self.seed < 0:
            raise UsageError(f"--replicates is {self.replicates} and --seed is {self.seed}; give at least 1 and 0.")
        if not 0 < self.alpha < 1:
            raise UsageError(f"--alpha is {self.alpha}; give a level between 0 and 1.")
        for name in self.criteria:
            if name not in CRITERIA:
                raise UsageError(f"--criteria has {name!r}; the choices are {', '.join(CRITERIA)}.")


@dataclass(frozen=True)
class Adjustment:
    """The options of `mdr run` that name a column, and the columns that a simulated cohort may have."""

    covar_name: Literal["population", "none"] = option("none", "Adjust for the population as a covariate.")
    strata: Literal["population", "none"] = option("none", "Treat the populations as strata.")
    matched: Literal["set", "none"] = option("none", "Compare samples within their matched sets.")
    time: Literal["time", "none"] = option("time", "With --survival, use the times, or the status alone.")


@dataclass(frozen=True)
class Entry:
    """A scenario or a method."""

    label: str
    options: Options


@dataclass(frozen=True)
class Study:
    protocol: Protocol
    scenarios: list[Entry]
    methods: list[Entry]

    def pools(self) -> dict[str, list[int]]:
        """Name the sets of scenarios that share a setting, and the set of all."""
        pools: dict[tuple[int, ...], str] = {tuple(range(len(self.scenarios))): "all"}
        every = [scenario.options for scenario in self.scenarios]
        for name in _varying(every):
            sharing: dict[str, list[int]] = {}
            for index, options in enumerate(every):
                sharing.setdefault(_label(options, [name]), []).append(index)
            for label, members in sharing.items():
                if label:
                    pools.setdefault(tuple(members), f"all {label}")
        return {label: list(members) for members, label in pools.items() if len(members) > 1}


def study_path(name: str) -> Path:
    if name not in READY and not Path(name).is_file():
        raise InputError(f"The study {name!r} is no file, and none of the ready ones: {', '.join(READY)}.")
    return READY.get(name, Path(name))


def load_study(path: Path | None, overrides: Options, host: Host) -> Study:
    """Read a study, if there is a file. `overrides` beat a block's options, which beat those at the top."""
    top = _read(path) if path else {}
    scenario_blocks, method_blocks = (_blocks(top.pop(kind, [{}]), kind, path) for kind in ("scenario", "method"))
    of_design, of_protocol = names_of(Design), names_of(Protocol)
    _refuse_unknown(_names_in([top, overrides, *scenario_blocks, *method_blocks]), host)
    _refuse_misplaced(_names_in(scenario_blocks) & of_protocol, "scenario", path)
    _refuse_misplaced(_names_in(method_blocks) & (of_protocol | of_design), "method", path)
    # An option of the analysis that some scenario sets, such as the orders, belongs to the scenarios.
    of_scenarios = of_design | (_names_in(scenario_blocks) - overrides.keys())
    for_methods, forced = (_without(options, of_scenarios | of_protocol) for options in (top, overrides))
    study = Study(
        build(Protocol, top | overrides),
        _entries([_only(top | block | overrides, of_scenarios) for block in scenario_blocks], dict),
        _methods([for_methods | block | forced for block in method_blocks], host),
    )
    _refuse_too_large(study)
    return study


def _read(path: Path) -> Options:
    try:
        return _keywords(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a study in TOML: {error}. For an example, see {READY['selection']}.") from None


def _keywords(block: Options) -> Options:
    return {name.replace("-", "_"): value for name, value in block.items()}


def _blocks(blocks: object, kind: str, path: Path | None) -> list[Options]:
    if not (blocks and isinstance(blocks, list) and all(isinstance(block, dict) for block in blocks)):
        raise InputError(f"{path}: start each {kind} with the line [[{kind}]], in double brackets.")
    return [_keywords(block) for block in blocks]


def _refuse_unknown(names: set[str], host: Host) -> None:
    holders = (
        Design,
        Protocol,
        Adjustment,
        Settings,
        *(offer.plugin for offer in host.offers if offer.kind is not READER),
    )
    known = {"name", *_SELECTORS}.union(*map(names_of, holders)) - NOT_STUDIED
    for name in sorted(names - known):
        guess = "".join(f" Did you mean {flag_of(match)[2:]}?" for match in get_close_matches(name, known, 1))
        raise UsageError(f"A study has no option {flag_of(name)[2:]}.{guess} See mdr power --help.")


def _refuse_misplaced(names: set[str], kind: str, path: Path | None) -> None:
    if names:
        raise InputError(
            f"{path}: {flag_of(min(names))[2:]} cannot be set for a {kind}; move it to the top of the file."
        )


def _refuse_too_large(study: Study) -> None:
    searches = len(study.scenarios) * len(study.methods) * study.protocol.replicates
    for noun, count, most in (
        ("scenarios", len(study.scenarios), MAX_SCENARIOS),
        ("methods", len(study.methods), MAX_METHODS),
        ("searches", searches, MAX_SEARCHES),
    ):
        if count > most:
            raise UsageError(f"The study has {count:,} {noun}; the most is {most:,}. Ask for fewer.")


def _names_in(blocks: Iterable[Options]) -> set[str]:
    return {name for block in blocks for name in block}


def _only(options: Options, names: set[str]) -> Options:
    return {name: value for name, value in options.items() if name in names}


def _without(options: Options, names: set[str]) -> Options:
    return _only(options, options.keys() - names)


def _methods(blocks: Sequence[Options], host: Host) -> list[Entry]:
    """Give a plugin's option, such as the folds, only to the methods that use that plugin."""
    of_plugins = {name for offer in host.offers for name in names_of(offer.plugin)}

    def relevant(options: Options) -> Options:
        used = (host.find(kind, str(options.get(kind.selector, kind.default))).plugin for kind in METHOD_KINDS)
        return _without(options, of_plugins.difference(*map(names_of, used)))

    methods = _entries(blocks, relevant)
    for name in sorted(_names_in(blocks) - _names_in(method.options for method in methods)):
        host.refuse(name)
    return methods


def _entries(blocks: Sequence[Options], narrow: Callable[[Options], Options]) -> list[Entry]:
    grids = [[narrow(options) for options in _crossed(block)] for block in blocks]
    varying = _varying([options for grid in grids for options in grid])
    entries: dict[str, Entry] = {}
    for grid in grids:
        namesakes = [options for other in grids if other[0].get("name") == grid[0].get("name") for options in other]
        shown = ["name", *_varying(namesakes)] if "name" in grid[0] else varying
        for options in grid:
            label = _label(options, shown) or "default"
            if entries.setdefault(label, Entry(label, options)).options != options:
                raise UsageError(f"Two different scenarios or methods are called {label!r}; give each its own name.")
    return list(entries.values())


def _crossed(block: Options) -> list[Options]:
    choices = [value if isinstance(value, list) else [value] for value in block.values()]
    for name, values in zip(block, choices, strict=True):
        if not values or not all(isinstance(value, str | int | float) for value in values):
            raise UsageError(f"{flag_of(name)} is {block[name]!r}; give a value, or a list of values to compare.")
    if (count := math.prod(map(len, choices))) > MAX_SCENARIOS:
        raise UsageError(f"The lists of options cross to {count:,} combinations; the most is {MAX_SCENARIOS:,}.")
    return [dict(zip(block, values, strict=True)) for values in itertools.product(*choices)]


def _varying(every: Sequence[Options]) -> list[str]:
    names = dict.fromkeys(name for options in every for name in options)
    return [name for name in names if any(options.get(name) != every[0].get(name) for options in every)]


def _label(options: Options, names: Sequence[str]) -> str:
    def word(name: str, value: object) -> str:
        if isinstance(value, bool):
            return ("" if value else "no-") + flag_of(name)[2:]
        return str(value) if name in _SELF_EXPLANATORY else f"{flag_of(name)[2:]}={value}"

    leading_first = sorted(names, key=lambda name: name not in _SELF_EXPLANATORY)
    return " ".join(word(name, options[name]) for name in leading_first if name in options)
