"""Checks on what measures and schemes hand back, so that a fault names its plugin and never becomes a number."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from mdr_plugin.core.contingency import Tables, rounded
from mdr_plugin.core.errors import InputError, MdrError, PluginError
from mdr_plugin.plugins.measure import Floats, Measure
from mdr_plugin.plugins.scheme import MAX_GROUPS, Conclusion, Integers, Plan, Scheme


def fault(plugin: Measure | Scheme, what: str) -> PluginError:
    kind = "measure" if isinstance(plugin, Measure) else "validation scheme"
    return PluginError(f"The {kind} {plugin.name!r} ({type(plugin).__module__}) {what}")


@contextmanager
def blamed_on(plugin: Measure | Scheme) -> Iterator[None]:
    try:
        yield
    except (MdrError, OSError, MemoryError):
        raise
    except Exception as error:
        raise fault(plugin, f"failed with {type(error).__name__}: {error}. --debug shows where.") from error


def checked_scores(measure: Measure, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    """Score tables of any shape, rounded for comparison."""
    counts = [np.ravel(count) for count in (tp, fp, fn, tn)]
    with blamed_on(measure), np.errstate(all="ignore"):
        scores = np.asarray(measure.score(*(count.copy() for count in counts)), float)
    if scores.shape != counts[0].shape:
        raise fault(measure, f"returned the shape {scores.shape} for {counts[0].size} tables; return one score each.")
    if not np.isfinite(scores).all():
        index = np.isfinite(scores).argmin()
        table = "TP={:g} FP={:g} FN={:g} TN={:g}".format(*(count[index] for count in counts))
        found = "NaN" if np.isnan(scores[index]) else scores[index]
        raise fault(measure, f"returned {found} for {table}; return a finite score, such as 0 for a ratio over zero.")
    return rounded(scores).reshape(np.shape(tp))


def check_plan(scheme: Scheme, plan: Plan, samples: int) -> None:
    if not isinstance(plan, Plan):
        raise fault(scheme, f"planned a {type(plan).__name__}; return a Plan.")
    if not _is_whole(plan.groups, (samples,)) or plan.groups.min() < 0:
        raise fault(scheme, f"planned groups that are not an array of {samples} whole numbers from 0, one per sample.")
    if plan.groups.max() >= MAX_GROUPS:
        raise fault(scheme, f"planned {plan.groups.max() + 1} groups; the most is {MAX_GROUPS}.")
    sizes = np.bincount(plan.groups, minlength=MAX_GROUPS)
    for training in plan.training_sets:
        check_groups(scheme, training.train, training.test, MAX_GROUPS)
        if not isinstance(training.leaders, int | np.integer) or training.leaders < 1:
            raise fault(scheme, f"asked for {training.leaders!r} leaders; ask for a whole number, at least 1.")
    last = max([plan.groups.max(), *(max((*training.train, *training.test)) for training in plan.training_sets)])
    if not sizes[: last + 1].all():
        raise InputError(
            f"The validation scheme {scheme.name!r} left group {sizes.argmin() + 1} of {last + 1} without samples. "
            "Ask for fewer or more even groups, or use --validation none."
        )


def check_groups(scheme: Scheme, train: Sequence[int], test: Sequence[int], groups: int) -> None:
    if not len(train) or not all(group in range(groups) for group in (*train, *test)):
        raise fault(scheme, f"named the groups {list(train)} and {list(test)}; train on some of its plan's groups.")
    for named in (train, test):
        if len(set(named)) < len(named):
            raise fault(
                scheme,
                f"repeats a group in {list(map(int, named))}. A sample counts once or not at all, so name each "
                "group once; to resample, draw groups without replacement.",
            )
    if shared := sorted(int(group) for group in set(train) & set(test)):
        raise fault(scheme, f"trains on its own test samples: the groups {shared} are in both. Keep them apart.")


def check_models(scheme: Scheme, models: Integers, shape: tuple[int, ...], factors: int) -> None:
    if not _is_whole(models, shape):
        raise fault(scheme, f"gave models of the shape {np.shape(models)}; give an integer array of the shape {shape}.")
    if models.size and (models.min() < 0 or models.max() >= factors or (np.diff(models) <= 0).any()):
        raise fault(scheme, f"gave a model that is not a rising list of factor indices from 0 to {factors - 1}.")


def check_conclusion(scheme: Scheme, conclusion: Conclusion, orders: range, replicates: int, factors: int) -> None:
    if not isinstance(conclusion, Conclusion) or set(conclusion.choices) != set(orders):
        raise fault(scheme, f"must return None, or a Conclusion with a choice for each of the orders {list(orders)}.")
    if not _is_whole(conclusion.best_order, (replicates,)) or not np.isin(conclusion.best_order, orders).all():
        raise fault(scheme, "must give as best_order an array with one of the searched orders for each replicate.")
    for order, choice in conclusion.choices.items():
        check_models(scheme, choice.model, (replicates, order), factors)
        if not isinstance(choice.test, Tables):
            raise fault(scheme, "must give as test the Tables that the judge counted.")
        for figure in (choice.train, *vars(choice.test).values(), *([] if choice.cvc is None else [choice.cvc])):
            if np.shape(figure) != (replicates,):
                raise fault(scheme, f"gave a figure of the shape {np.shape(figure)}; give one value per replicate.")
            if not np.isfinite(figure).all():
                raise fault(scheme, f"gave NaN or infinity for order {order}; give finite figures.")


def _is_whole(array: object, shape: tuple[int, ...]) -> bool:
    return isinstance(array, np.ndarray) and array.shape == shape and array.dtype.kind == "i"
