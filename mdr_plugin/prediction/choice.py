"""Which of a result's models the options ask for."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from mdr_plugin.core.errors import UsageError
from mdr_plugin.jobs.limits import MOST_DESCRIBED
from mdr_plugin.prediction.options import PredictOptions
from mdr_plugin.result import FittedModel, InteractingPair, Result, TopModel
from mdr_plugin.result.rows import ranked


class Leader(NamedTuple):
    factors: list[str]
    rank: int
    """In its own list."""
    p_adjusted: float | None
    model: FittedModel | None
    """None if the result lacks its cells."""


def chosen_model(result: Result, options: PredictOptions) -> FittedModel:
    if options.verdict and (finding := result.verdict.interaction or result.verdict.factors):
        return result.model(finding)
    if options.model:
        return _named(result, options.model)
    if options.signal is not None:
        if not 1 <= options.signal <= len(result.signals):
            raise UsageError(f"--signal is {options.signal}, but the result has {len(result.signals)} signals.")
        return result.model(result.signals[options.signal - 1].factors)
    if options.order is not None:
        by_order = {model.order: model.factors for model in result.orders or result.leaders()}
        _check_order(options.order, by_order)
        return result.model(by_order[options.order])
    return result.model(result.best.factors if result.best else result.verdict.factors or result.leaders()[-1].factors)


def leading_models(result: Result, options: PredictOptions) -> list[Leader]:
    """The top list goes as the report shows it: most significant first, and else the orders side by side."""
    listed: Sequence[tuple[int, TopModel | InteractingPair]]
    if options.interactions:
        if not result.interactions:
            raise UsageError(
                "The result lists no interactions. Make it with mdr run --interactions, or leave that out."
            )
        listed = list(enumerate(result.interactions, 1))
    else:
        if options.order is not None:
            _check_order(options.order, [model.order for model in result.leaders()])
        listed = [(rank, model) for rank, model in ranked(result.top) if options.order in (None, model.order)]
        listed = sorted(listed, key=lambda row: (row[1].p_adjusted or 0, row[0]))
    return [
        Leader(entry.factors, rank, entry.p_adjusted, result.fitted.get(frozenset(entry.factors)))
        for rank, entry in listed[: options.top]
    ]


def why_no_cells(result: Result) -> str:
    if result.sites:
        return f"A result holds the cells of only the first {MOST_DESCRIBED:,} models of each list."
    return "An earlier release saved this result, with the cells of only a few models. Run the discovery again."


def _named(result: Result, texts: Sequence[str]) -> FittedModel:
    known = set[str]().union(*result.fitted, *(model.factors for model in result.top))
    names = texts if known.issuperset(texts) else [name.strip() for name in ",".join(texts).split(",")]
    if frozenset(names) not in result.fitted and any(sorted(model.factors) == sorted(names) for model in result.top):
        raise UsageError(f"The result lists {', '.join(names)}, but holds no cells for it. {why_no_cells(result)}")
    return result.model(names)


def _check_order(order: int, orders: Collection[int]) -> None:
    if order not in orders:
        raise UsageError(f"--order is {order}; the result has orders {', '.join(map(str, orders))}.")
