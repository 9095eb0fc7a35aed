"""A result as flat tables, which the TSV files and the DataFrame views share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mdr_plugin.result.naming import headings
from mdr_plugin.result.records import FittedModel, Record, Site, TopModel

if TYPE_CHECKING:
    from pandas import DataFrame

_FIT = {
    "score": "float64",
    "balanced_accuracy": "float64",
    **dict.fromkeys(("tp", "fp", "fn", "tn", "unclassified_cases", "unclassified_controls"), "int64"),
}
_INTERACTION = {"information_gain": "float64", "interaction_p": "float64", "main_effects_explain": "boolean"}
_TEST = {"linked": "boolean", "interaction_statistic": "float64", "interaction_df": "Int64", "interaction_p": "float64"}
_SITE = {
    "factor": "object",
    "chromosome": "object",
    "position": "Int64",
    "allele": "object",
    "other_allele": "object",
    "frequency": "float64",
    "genes": "object",
}
_MODEL = {"order": "int64", "factors": "object"}


@dataclass(frozen=True)
class Flat:
    columns: dict[str, str]
    """Each column's pandas dtype, so that an empty or untested table has the types of a full one."""
    rows: list[tuple[object, ...]]

    def __or__(self, other: "Flat") -> "Flat":
        """Set two tables side by side."""
        return Flat(self.columns | other.columns, [ours + its for ours, its in zip(self.rows, other.rows, strict=True)])

    def headed_for(self, result: Record) -> "Flat":
        names = headings(result)
        return Flat({names.get(name, name): dtype for name, dtype in self.columns.items()}, self.rows)

    def frame(self) -> "DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows, columns=list(self.columns), dtype=object).astype(self.columns)


def orders(result: Record) -> Flat:
    scores = dict.fromkeys(("train", "test", "test_balanced_accuracy", "p_value"), "float64")
    table = Flat(
        {**_MODEL, "cvc": "Int64", **scores, "best": "bool", **_INTERACTION},
        [
            (
                model.order,
                tuple(model.factors),
                model.cvc,
                *(getattr(model, name) for name in scores),
                model == result.best,
                *_interaction(result.model(model.factors)),
            )
            for model in result.orders
        ],
    )
    return _marked(table, result.p_values == "estimated")


def top(result: Record) -> Flat:
    table = Flat(
        {**_MODEL, "rank": "int64", "p_adjusted": "float64", **_FIT},
        [
            (model.order, tuple(model.factors), rank, model.p_adjusted, *_fit(model))
            for rank, model in ranked(result.top)
        ],
    )
    low, high = zip(*(model.p_interval or (None, None) for model in result.top), strict=True)
    table = _marked(table, result.p_values == "estimated", p_adjusted_low=low, p_adjusted_high=high)
    findings = Flat({"finding": "Int64"}, [(model.finding,) for model in result.top])
    models = [model.factors for model in result.top]
    return table.headed_for(result) | findings | _tests(result, models) | _sites(result, models, result.top[-1].order)


def interactions(result: Record) -> Flat:
    pairs, search = result.interactions, result.interaction_search
    table = Flat(
        {"rank": "int64", "factors": "object", "p_value": "float64", "p_adjusted": "float64", "finding": "Int64"},
        [
            (rank, tuple(pair.factors), pair.p_value, pair.p_adjusted, pair.finding)
            for rank, pair in enumerate(pairs, 1)
        ],
    )
    models, ends = [pair.factors for pair in pairs], [pair.p_interval or (None, None) for pair in pairs]
    return _marked(
        table | _tests(result, models) | _sites(result, models, 2),
        bool(search and search.sampled),
        p_adjusted_low=[low for low, _ in ends],
        p_adjusted_high=[high for _, high in ends],
    )


def signals(result: Record) -> Flat:
    rows = []
    for number, signal in enumerate(result.signals, 1):
        model = result.model(signal.factors)
        rows.append(
            (number, len(model.factors), tuple(model.factors), signal.p_adjusted, *_fit(model), *_interaction(model))
        )
    table = Flat({"signal": "int64", **_MODEL, "p_adjusted": "float64", **_FIT, **_INTERACTION}, rows).headed_for(
        result
    )
    models = [signal.factors for signal in result.signals]
    linked = Flat({"linked": "boolean"}, [row[:1] for row in _tests(result, models).rows])
    return _marked(table, result.p_values == "estimated") | linked | _sites(result, models, result.top[-1].order)


def _marked(table: Flat, is_estimated: bool, **figures: Sequence[float | None]) -> Flat:
    """Add columns that say that the p-values are estimated, if they are."""
    if not is_estimated:
        return table
    rows = [(*row, "estimated", *more) for row, *more in zip(table.rows, *figures.values(), strict=True)]
    return Flat(table.columns | {"p_values": "object"} | dict.fromkeys(figures, "float64"), rows)


def _tests(result: Record, models: Sequence[list[str]]) -> Flat:
    tests = map(result.test_of, models)
    return Flat(
        _TEST,
        [
            (test.may_tag_one_variant or test.linked, test.statistic, test.degrees_of_freedom, test.p_value)
            if test
            else (None,) * 4
            for test in tests
        ],
    )


def _sites(result: Record, models: Sequence[list[str]], order: int) -> Flat:
    """Each factor has its own columns, since a spreadsheet would read joined positions as one number."""
    known = {name: _site(site) for name, site in result.sites_by_name.items()}
    blank = (None,) * (len(_SITE) - 1)
    return Flat(
        {f"{name}_{place + 1}": dtype for place in range(order) for name, dtype in _SITE.items()},
        [
            sum(((name, *known.get(name or "", blank)) for name in [*model, *[None] * order][:order]), ())
            for model in models
        ],
    )


def _site(site: Site) -> tuple[object, ...]:
    other, counted = site.factor.alleles or (None, None)
    return site.factor.chromosome, site.factor.position, counted, other, site.frequency, ";".join(site.genes) or None


def cells_frame(model: FittedModel) -> "DataFrame":
    import pandas as pd

    counts = {"cases": "int64", "controls": "int64", "risk": "object"}
    frame = Flat(
        {**counts, "positive_weight": "Int64", "negative_weight": "Int64", "mean": "float64"},
        [(cell.cases, cell.controls, cell.risk, *(cell.weights or (None, None)), cell.mean) for cell in model.cells],
    ).frame()
    frame.index = pd.MultiIndex.from_tuples([tuple(cell.levels) for cell in model.cells], names=model.factors)
    return frame[[name for name in frame if name in counts or frame[name].notna().any()]]


def ranked(models: Sequence[TopModel]) -> list[tuple[int, TopModel]]:
    """Number a top list from 1 within each order."""
    starts: dict[int, int] = {}
    return [(index - starts.setdefault(model.order, index) + 1, model) for index, model in enumerate(models)]


def _fit(model: TopModel | FittedModel) -> tuple[object, ...]:
    return model.score, model.balanced_accuracy, *vars(model.table).values()


def _interaction(model: FittedModel) -> tuple[object, ...]:
    test = model.interaction
    return (None, None, None) if test is None else (test.information_gain, test.p_value, test.main_effects_explain)
