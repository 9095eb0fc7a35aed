"""Tables for people to read, which the summary and the report share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mdr_plugin.core.dataset import Account
from mdr_plugin.core.p_values import is_significant
from mdr_plugin.outputs.design import regression_of
from mdr_plugin.outputs.wording import (
    ABSENT,
    capital,
    interval_text,
    is_quantitative,
    mean_decimals,
    mean_text,
    measure_name,
    model_name,
    number,
    p_text,
    terms,
)
from mdr_plugin.result import Cell, FittedModel, InteractingPair, Result, Table, TopModel
from mdr_plugin.result.rows import ranked


@dataclass(frozen=True)
class TextColumn:
    title: str
    texts: list[str]
    numeric: bool = True
    keys: Sequence[float | None] | None = None
    """What a sortable table sorts by, where the text is rounded."""


@dataclass(frozen=True)
class Listing:
    columns: list[TextColumn]
    marked: set[int] = field(default_factory=set)
    """The rows to stress."""

    @classmethod
    def of(cls, *columns: TextColumn, marked: set[int] | None = None) -> "Listing":
        """Leave out the columns that have nothing to show."""
        return cls([column for column in columns if set(column.texts) - {ABSENT, ""}], marked or set())

    @property
    def length(self) -> int:
        return len(self.columns[0].texts) if self.columns else 0


def _words(title: str, texts: list[str]) -> TextColumn:
    return TextColumn(title, texts, numeric=False)


def _counts(title: str, counts: list[int]) -> TextColumn:
    return TextColumn(title, [f"{count:,}" for count in counts], keys=counts)


def _scores(title: str, scores: Sequence[float | None]) -> TextColumn:
    return TextColumn(title, [number(score) for score in scores], keys=scores)


def _p_values(title: str, values: Sequence[float | None]) -> TextColumn:
    return TextColumn(title, [p_text(value) for value in values], keys=values)


def _names(models: Sequence[list[str]]) -> TextColumn:
    return _words("Model", [model_name(factors) for factors in models])


def _accuracy(result: Result, title: str, values: Sequence[float | None]) -> TextColumn:
    """Balanced accuracy stands beside any other measure."""
    return _scores(title, [] if result.options.get("measure") == "balanced-accuracy" else values)


def _measure(result: Result) -> str:
    name = measure_name(result)
    return {"balanced accuracy": "bal. acc.", "classification error": "error"}.get(name, name)


def by_order(result: Result) -> Listing:
    models, out_of = result.orders, f"/{result.folds}" if result.folds else ""
    return Listing.of(
        _counts("Order", [model.order for model in models]),
        _names([model.factors for model in models]),
        TextColumn("CVC", [ABSENT if model.cvc is None else f"{model.cvc}{out_of}" for model in models]),
        _scores(f"Train {_measure(result)}", [model.train for model in models]),
        _scores(f"Test {_measure(result)}", [model.test for model in models]),
        _accuracy(result, "Test bal. acc.", [model.test_balanced_accuracy for model in models]),
        _p_values("p", [model.p_value for model in models]),
        marked={row for row, model in enumerate(models) if model == result.best},
    )


def top_heads(result: Result, depth: int) -> Listing:
    """The first `depth` models of each order."""
    return Listing.of(*_top_columns(result, [(rank, model) for rank, model in ranked(result.top) if rank <= depth]))


def top_list(result: Result, depth: int) -> Listing:
    """The same with their tables, most significant first, and else the orders side by side."""
    rows = [(rank, model) for rank, model in ranked(result.top) if rank <= depth]
    rows.sort(key=lambda row: (row[1].p_adjusted or 0, row[0]))
    tests = [result.test_of(model.factors) for _, model in rows]
    return Listing.of(
        *_top_columns(result, rows),
        _p_values("Interaction p", [test.p_value if test else None for test in tests]),
        _notes(
            [
                (rank, model.finding, bool(test and test.may_tag_one_variant))
                for (rank, model), test in zip(rows, tests, strict=True)
            ]
        ),
        _genes(result, [model.factors for _, model in rows]),
        *_table_columns([model for _, model in rows]),
        marked={row for row, (_, model) in enumerate(rows) if is_significant(model.p_adjusted)},
    )


def _top_columns(result: Result, rows: list[tuple[int, TopModel]]) -> list[TextColumn]:
    models = [model for _, model in rows]
    return [
        _counts("Order", [model.order for model in models]),
        _counts("Rank", [rank for rank, _ in rows]),
        _names([model.factors for model in models]),
        _scores(capital(_measure(result)), [model.score for model in models]),
        _accuracy(result, "Bal. acc.", [model.balanced_accuracy for model in models]),
        _p_values("Adjusted p", [model.p_adjusted for model in models]),
        _intervals(models),
    ]


def _intervals(models: Sequence[TopModel | InteractingPair]) -> TextColumn:
    texts = [interval_text(model.p_interval) for model in models]
    return TextColumn("95% interval", texts, keys=[model.p_adjusted for model in models])


def _notes(rows: list[tuple[int, int | None, bool]]) -> TextColumn:
    """Each row is a model's rank, that of its finding, and whether its variants are linked."""
    notes = ([f"as rank {first}"] * (first not in (None, rank)) + ["linked"] * linked for rank, first, linked in rows)
    return _words("LD", ["; ".join(note) for note in notes])


def _genes(result: Result, models: Sequence[list[str]]) -> TextColumn:
    sites = result.sites_by_name
    genes = [["/".join(sites[name].genes) if name in sites else "" for name in model] for model in models]
    return _words("Genes", [", ".join(gene or ABSENT for gene in names) if any(names) else "" for names in genes])


def interaction_list(result: Result, depth: int | None = None) -> Listing:
    pairs = result.interactions[:depth]
    tests = [test for pair in pairs if (test := result.test_of(pair.factors))]
    return Listing.of(
        _counts("Rank", list(range(1, len(pairs) + 1))),
        _words("Pair", [model_name(pair.factors) for pair in pairs]),
        _counts("df", [test.degrees_of_freedom for test in tests]),
        _p_values("p", [pair.p_value for pair in pairs]),
        _p_values("Adjusted p", [pair.p_adjusted for pair in pairs]),
        _intervals(pairs),
        _notes([(rank, pair.finding, pair.linked) for rank, pair in enumerate(pairs, 1)]),
        _genes(result, [pair.factors for pair in pairs]),
        marked={row for row, pair in enumerate(pairs) if is_significant(pair.p_adjusted) and not pair.linked},
    )


def _table_columns(models: list[TopModel]) -> list[TextColumn]:
    columns = [
        _counts(name.upper(), [getattr(model.table, name) for model in models]) for name in ("tp", "fp", "fn", "tn")
    ]
    left_out = [model.table.unclassified_cases + model.table.unclassified_controls for model in models]
    return [*columns, _counts("Unclassified", left_out if any(left_out) else [])]


def signals(result: Result) -> Listing:
    models = [result.model(signal.factors) for signal in result.signals]
    return Listing.of(
        _counts("Signal", list(range(1, len(models) + 1))),
        _names([model.factors for model in models]),
        _p_values("Adjusted p", [signal.p_adjusted for signal in result.signals]),
        _p_values("Interaction p", [model.interaction.p_value if model.interaction else None for model in models]),
        _words("Note", ["main effect" if len(model.factors) == 1 else _flags(model) for model in models]),
    )


def interactions(result: Result) -> Listing:
    models = sorted((model for model in result.models if model.interaction), key=lambda model: len(model.factors))
    tests = [model.interaction for model in models if model.interaction]
    return Listing.of(
        _names([model.factors for model in models]),
        _scores("Information gain (bits)", [test.information_gain for test in tests]),
        TextColumn(
            capital(regression_of(result.data).statistic),
            [ABSENT if test.statistic is None else f"{test.statistic:.2f}" for test in tests],
        ),
        _counts("df", [test.degrees_of_freedom for test in tests]),
        _p_values("Uncorrected p", [test.p_value for test in tests]),
        _words("Flags", [_flags(model) for model in models]),
    )


def _flags(model: FittedModel) -> str:
    test = model.interaction
    if test is None:
        return ""
    explain = "may explain" if is_significant(test.p_value) else "explain"
    flags = {
        "not testable": test.p_value is None,
        f"main effects {explain} it": test.main_effects_explain and test.p_value is not None,
        "strong LD": bool(test.strong_ld),
        "linked": bool(test.linked) and not test.strong_ld,
    }
    return "; ".join(flag for flag, raised in flags.items() if raised)


def fullest(cells: list[Cell], limit: int) -> list[Cell]:
    """The cells with most samples, in their own order."""
    sizes = [-cell.cases - cell.controls for cell in cells]
    return [cells[index] for index in sorted(sorted(range(len(cells)), key=sizes.__getitem__)[:limit])]


def cell_list(result: Result, factors: list[str], cells: list[Cell]) -> Listing:
    names, decimals = terms(result), mean_decimals(cells)
    return Listing.of(
        *(_words(name, [cell.levels[index] for cell in cells]) for index, name in enumerate(factors)),
        _counts(names.cases, [cell.cases for cell in cells]),
        _counts(names.controls, [cell.controls for cell in cells]),
        TextColumn(names.mean, [mean_text(cell.shown_mean, decimals) for cell in cells]),
        _words("Label" if is_quantitative(result) else "Risk", [cell.risk or "none" for cell in cells]),
    )


def two_way(result: Result, table: Table) -> Listing:
    names = terms(result)
    rows = [(names.high, table.tp, table.fp), (names.low, table.fn, table.tn)]
    if table.unclassified_cases or table.unclassified_controls:
        rows.append(("Unclassified", table.unclassified_cases, table.unclassified_controls))
    return Listing(
        [
            _words("", [label for label, _, _ in rows]),
            _counts(names.cases, [cases for _, cases, _ in rows]),
            _counts(names.controls, [controls for _, _, controls in rows]),
        ]
    )


def tally(title: str, account: Account) -> Listing:
    """Of the samples or the variants, from the first step of a pipeline on."""
    tallies = [getattr(holder, title.lower()) for holder in (*account.steps, account)]
    rows = {"Read": tallies[0].read}
    for by, counts in zip([*(f" by {step.name}" for step in account.steps), ""], tallies, strict=True):
        rows |= {f"Left out{by}: {reason}": count for reason, count in counts.left_out.items() if count}
    rows["Analysed"] = tallies[-1].analysed
    return Listing([_words(title, list(rows)), _counts("Number", list(rows.values()))], {len(rows) - 1})


def factor_list(result: Result) -> Listing:
    """The factors of the models that have cells. Empty where there is nothing to add to what the figures show."""
    names = {name for model in result.fitted for name in model}
    sites = [site for name, site in result.sites_by_name.items() if name in names]
    sites = sites if any(site.factor.position or site.frequency for site in sites) else []
    factors = [site.factor for site in sites]
    return Listing.of(
        _words("Factor", [factor.name for factor in factors]),
        _words("Chromosome", [factor.chromosome or ABSENT for factor in factors]),
        TextColumn("Position", [ABSENT if factor.position is None else f"{factor.position:,}" for factor in factors]),
        _words("Levels", [", ".join(factor.levels) for factor in factors]),
        _words("Allele", [factor.alleles[1] if factor.alleles else ABSENT for factor in factors]),
        _scores("Frequency", [site.frequency for site in sites]),
        _words("Genes", [", ".join(site.genes) for site in sites]),
    )


def input_files(result: Result) -> Listing:
    files = result.account.files
    return Listing.of(
        _words("Input", [capital(file.role) for file in files]),
        _words("File", [file.origin or file.path for file in files]),
        _counts("Bytes", [file.size for file in files]),
    )
