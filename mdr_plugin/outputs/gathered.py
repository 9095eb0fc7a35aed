"""Several analyses in one table, corrected across them: for MultiQC, as a TSV file, and to read."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mdr_plugin.core.destination import named
from mdr_plugin.core.errors import UsageError
from mdr_plugin.core.files import changed_together
from mdr_plugin.core.p_values import ALPHA, bonferroni
from mdr_plugin.outputs.multiqc import COUNT, HEADERS, P_VALUE, row_of, write_table
from mdr_plugin.outputs.summary import aligned
from mdr_plugin.outputs.tables import Listing, TextColumn
from mdr_plugin.outputs.tsv import write_tsv
from mdr_plugin.outputs.wording import model_name, p_text
from mdr_plugin.result import Result
from mdr_plugin.result.across import Corrected, association_across, interaction_across
from mdr_plugin.result.collection import Analysis
from mdr_plugin.result.replication import Outcome, is_of_another_phenotype, outcome_of
from mdr_plugin.result.replication_file import load_replication

_MARKS = {"_mqc.json": b"Bonferroni", ".tsv": b"analysis\tverdict\t"}
"""What the start of each of our files holds. A run's own row, or a table of phenotypes, may have the same name."""
SUFFIXES = tuple(_MARKS)
_WIDTH = 100
_MOST_WARNINGS = 5


def _column(title: str, description: str, **style: object) -> dict[str, object]:
    return {"title": title, "description": description, **style}


_LEADING = {
    "verdict": _column("Verdict", "Rests on the p-value across analyses"),
    "model": HEADERS["model"],
    "p_adjusted": _column("Adjusted p", "Family-wise within this analysis alone", **P_VALUE),
    "p_across": _column("p across", "The adjusted p-value times the number of analyses", **P_VALUE),
    "p_values": HEADERS["p_values"],
    "interaction": _column("Interaction", "The interaction claimed, if it stays significant across analyses"),
    "interaction_p": _column("Interaction p", "Behind this analysis's own claim", hidden=True, **P_VALUE),
    "interaction_p_across": _column("Interaction p across", "That times the number of analyses", **P_VALUE),
    "replication": _column("Replication", "Rests on the p-values across replications"),
    "replication_phenotype": _column("Repl. phenotype", "The phenotype that was tested in the other cohort"),
    "replication_of": _column("Rests on", "What must replicate"),
    "replication_model": _column("Model tested", "Of several, the one with the smallest p-value"),
    "replication_samples": _column("Repl. samples", "The samples tested", **COUNT),
    "replication_effect": _column("Repl. effect", "High against low", format="{:.4g}", scale=False),
    "replication_effect_name": _column("Kind of effect", "What the replication's effect is"),
    "replication_p": _column("Repl. p", "Of several models, adjusted for their number", **P_VALUE),
    "replication_p_across": _column("Repl. p across", "That times the number of replications", **P_VALUE),
    "replication_interaction_p": _column(
        "Repl. interaction p", "Beyond main effects; 1 if not in the discovery's direction", **P_VALUE
    ),
    "replication_interaction_p_across": _column(
        "Repl. interaction p across", "That times the number of replications", **P_VALUE
    ),
    "signals": _column("Signals", "Independent signals found, with no correction across analyses", **COUNT),
}
_HEADERS: dict[str, Any] = _LEADING | {key: header for key, header in HEADERS.items() if key not in _LEADING}
_PRINTED = "verdict", "model", "p_adjusted", "p_across", "p_values", "interaction", "interaction_p_across"
_PRINTED_OF_REPLICATIONS = (
    *("replication", "replication_phenotype", "replication_of", "replication_model"),
    *("replication_p_across", "replication_interaction_p_across"),
)


@dataclass
class Gathered:
    analyses: int
    replications: int
    rows: dict[str, dict[str, Any]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    other_phenotypes: bool = False
    """Some replication's phenotype has another name than its result's."""


def gather(analyses: Sequence[Analysis]) -> Gathered:
    """Each result is dropped once it has given its row."""
    table = Gathered(len(analyses), sum(one.replication is not None or one.replication_failed for one in analyses))
    short: dict[str, list[Corrected]] = {}
    for name, path, replication, replication_failed in analyses:
        row = table.rows[name] = {"verdict": "failed"}
        if path is None:
            continue
        result = Result.load(path)
        association, claim = association_across(result, table.analyses), interaction_across(result, table.analyses)
        row |= row_of(result) | {"verdict": association.status, "p_across": association.p_across}
        if claim and claim.p_across is not None:
            row |= _of_claim(row["interaction"], claim)
        elif claim and table.analyses > 1:
            del row["interaction"]
            table.warnings.append(
                f"{name}: its interaction is left out, since a result of 0.1.0 lacks the p-value to correct. "
                "Run it again."
            )
        if lacking := [one for one in (association, claim) if one and one.permutations_needed]:
            short[name] = lacking
        if replication:
            record = load_replication(replication, result)
            outcome = outcome_of(result, record)
            row |= _of_replication(result, outcome, table.replications)
            if (test := outcome.replication) and is_of_another_phenotype(result, test):
                table.other_phenotypes = True
                table.warnings.append(
                    f"{name} is of {result.data.phenotype}, but its replication is of {test.phenotype}. "
                    "Unless those are one phenotype, it is no replication of the finding."
                )
            table.warnings += [f"The replication of {name}: {warning}" for warning in record.warnings]
        elif replication_failed:
            row["replication"] = "failed"
    if short:
        table.warnings.insert(0, _too_few(short, table.analyses))
    return table


def _of_claim(factors: tuple[str, ...], claim: Corrected) -> dict[str, Any]:
    shown = {"significant": factors, "too few permutations": claim.status}.get(claim.status)
    return {"interaction": shown, "interaction_p": claim.p_adjusted, "interaction_p_across": claim.p_across}


def _status(result: Result, outcome: Outcome, replications: int) -> str:
    """The bare words are kept for the row's finding, tested as `--verdict` does. Otherwise they get a subject."""
    status, verdict, tested = outcome.status(replications), result.verdict, set(outcome.factors)
    if status == "not tested":
        return status
    if outcome.linked and status == "replicates":
        return "linked pair, no evidence of interaction"
    if verdict.factors and tested not in (set(verdict.factors), set(verdict.interaction or ())):
        return f"another model {status}"
    needed = "association and interaction" if verdict.interaction else "association"
    return status if outcome.tested == needed else f"{outcome.tested} {status}"


def _of_replication(result: Result, outcome: Outcome, replications: int) -> dict[str, Any]:
    test = outcome.replication
    effect = test.effect if test else None
    usual = "difference in means" if test and test.quantitative else "odds ratio"
    return {
        "replication": _status(result, outcome, replications),
        "replication_phenotype": test.phenotype if test else None,
        "replication_of": outcome.tested,
        "replication_model": tuple(outcome.factors),
        "replication_samples": test.samples if test else None,
        "replication_effect": effect.estimate if effect else None,
        "replication_effect_name": test.effect_name or usual if test and effect else None,
        "replication_p": outcome.p_value,
        "replication_p_across": bonferroni(outcome.p_value, replications),
        "replication_interaction_p": outcome.interaction_p,
        "replication_interaction_p_across": bonferroni(outcome.interaction_p, replications),
    }


def _too_few(short: dict[str, list[Corrected]], analyses: int) -> str:
    tests = [test for tests in short.values() for test in tests]
    needed = max(test.permutations_needed or 0 for test in tests)
    exact = " and --p-values exact" * any(test.needs_exact for test in tests)
    which = next(iter(short)) + f" and {len(short) - 1:,} more" * (len(short) > 1)
    return (
        f"Too few permutations in {which}: corrected for {_analyses(analyses)}, no p-value could reach {ALPHA}. "
        f"Run with at least --permutations {needed}{exact}; ten times as many lose less power."
    )


def _analyses(count: int) -> str:
    return f"{count:,} analys{'is' if count == 1 else 'es'}"


def _correction(table: Gathered) -> Iterator[str]:
    failed = sum(row["verdict"] == "failed" for row in table.rows.values())
    counting = f", of which {failed:,} failed" * bool(failed)
    yield f"Verdicts and interactions are corrected for {_analyses(table.analyses)} (Bonferroni){counting}."
    if table.replications:
        yield f"Replications are corrected for their own number, which is {table.replications:,}."
    yield "An analysis's own report is not corrected for the others."


def refuse_other_files(prefix: Path) -> None:
    for suffix, mark in _MARKS.items():
        if (path := named(prefix, suffix)).is_file():
            with path.open("rb") as file:
                start = file.read(1024)
            if start and mark not in start:
                raise UsageError(
                    f"--out {prefix} would overwrite {path}, which mdr gather did not write. Choose another prefix."
                )


def write_gathered(table: Gathered, prefix: Path) -> None:
    rows = table.rows.values()
    headers = {key: header for key, header in _HEADERS.items() if any(row.get(key) is not None for row in rows)}
    shown, rest = table.warnings[:_MOST_WARNINGS], len(table.warnings) - _MOST_WARNINGS
    words = [*_correction(table), *shown, *[f"mdr gather printed {rest:,} more warnings."] * (rest > 0)]
    with changed_together():
        # MultiQC would draw a long table as violins, which show no names or verdicts.
        write_table(table.rows, headers, named(prefix, "_mqc.json"), " ".join(words), no_violin=True)
        lines = ([name, *map(row.get, _HEADERS)] for name, row in table.rows.items())
        write_tsv(named(prefix, ".tsv"), ["analysis", *_HEADERS], lines)


def summarise_gathered(table: Gathered) -> str:
    replicated = {name: row for name, row in table.rows.items() if "replication" in row}
    keys = [key for key in _PRINTED_OF_REPLICATIONS if key != "replication_phenotype" or table.other_phenotypes]
    blocks = [_lines(table.rows, _PRINTED), _lines(replicated, keys) if replicated else []]
    blocks.append([line for sentence in _correction(table) for line in textwrap.wrap(sentence, _WIDTH)])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _lines(rows: dict[str, dict[str, Any]], keys: Sequence[str]) -> list[str]:
    columns = (
        TextColumn(_HEADERS[key]["title"], [_text(row.get(key)) for row in rows.values()], "format" in _HEADERS[key])
        for key in keys
    )
    return aligned(Listing([TextColumn("Analysis", list(rows), numeric=False), *Listing.of(*columns).columns]))


def _text(value: str | float | tuple[str, ...] | None) -> str:
    if isinstance(value, tuple):
        return model_name(value)
    return value if isinstance(value, str) else p_text(value)
