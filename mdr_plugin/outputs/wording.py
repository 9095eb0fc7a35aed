"""How numbers, names and the two classes of samples are written, alike in every output."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import floor, log10
from pathlib import PurePath
from typing import cast

from mdr_plugin.core.p_values import ALPHA
from mdr_plugin.result import Cell, Data, Reach, Result, Sampled
from mdr_plugin.result.naming import class_names, is_rank_normal

ABSENT = "-"
KINSHIP_ALLOWED_FOR = "Relatives and ancestry are allowed for, by their kinship."

_MEASURES = {
    "nmi": "NMI",
    "nmi-transpose": "transposed NMI",
    "balanced-accuracy": "balanced accuracy",
    "error": "classification error",
    "likelihood-ratio": "likelihood ratio",
    "euclidean": "Euclidean distance",
    "youden": "Youden index",
    "psi": "predictive summary index",
    "f-measure": "F-measure",
}


@dataclass(frozen=True)
class Terms:
    """What an analysis calls its two classes and its two labels."""

    cases: str
    controls: str
    high: str
    low: str
    mean: str = "Mean"


def terms(result: Result) -> Terms:
    if is_quantitative(result):
        centre = "fit" if allowances(result) else "mean"
        return Terms(f"Above {centre}", f"Below {centre}", "High", "Low", f"Mean{unit(result)}")
    cases, controls = class_names(result.data)
    return Terms(capital(cases), capital(controls), "High risk", "Low risk")


def unit(result: Result) -> str:
    """What follows the heading of a mean or a difference that is not in the trait's own unit."""
    return ", in SD" * is_rank_normal(result)


def unit_in_full(result: Result) -> str:
    return ", in standard deviations (SD) of its normal scores" * is_rank_normal(result)


def is_quantitative(result: Result) -> bool:
    return result.data.cases is None


def is_adjusted(result: Result) -> bool:
    """For something that the user named. Times and kinship weigh the samples too, but are not this."""
    return bool(result.data.covariates or result.data.strata or result.data.matched)


def kinship_allowed_for(data: Data) -> bool:
    return data.relatedness is not None and data.relatedness.finding == "allowed for"


def measure_name(result: Result) -> str:
    name = str(result.options.get("measure", "score"))
    return _MEASURES.get(name, name)


def labeller_name(result: Result) -> str | None:
    """None for the classic rule, which is all that the first release had."""
    name = str(result.options.get("labeller", "ratio"))
    return None if name == "ratio" else name


def scheme_name(result: Result) -> str:
    name = str(result.options.get("validation"))
    repeats = cast(int, result.options.get("repeats", 1)) if name == "cv" else 1
    fold = f"{repeats} repeats of " * (repeats > 1) + (f"{result.folds // repeats}-fold " if result.folds else "")
    given = " on the given folds" if result.options.get("fold_file") else ""
    return {
        "cv": f"{fold}cross-validation{given}",
        "three-way": "a three-way split",
        "none": "no validation",
    }.get(name, f"the validation scheme {name}")


def order_span(result: Result) -> str:
    lowest, highest = result.top[0].order, result.top[-1].order
    return f"order {lowest}" if lowest == highest else f"orders {lowest} to {highest}"


def cohort(result: Result) -> str:
    data = result.data
    sets = f" in {counted(data.sets, 'matched set')}" if data.sets else ""
    if data.cases is None or data.controls is None:
        scores = " (as the normal scores of its ranks)" * is_rank_normal(result)
        return f"{counted(data.samples, 'sample')}{sets} with the quantitative trait {data.phenotype}{scores}"
    marker = data.phenotype if data.case is None else f"{data.phenotype} = {data.case}"
    if data.time:
        return f"{counted(data.cases, 'event')} ({marker}) and {data.controls:,} censored, followed for {data.time}"
    return f"{counted(data.cases, 'case')} ({marker}) and {counted(data.controls, 'control')}{sets}"


def covariate_names(result: Result, with_strata: bool = True) -> list[str]:
    strata = result.data.strata
    names = [name for name in result.data.covariates if name != strata]
    return [*names, f"the strata of {strata}"] if strata and with_strata else names


def adjustment(result: Result, *more: str) -> str:
    """Such as `age, sex and the strata of site`; empty if there is none."""
    sets = [f"the matched sets of {result.data.matched}"] if result.data.matched else []
    return listed([*covariate_names(result), *sets, *more])


def allowances(result: Result) -> str:
    """The same with kinship: all that the weights and the effects allow for."""
    return adjustment(result, "kinship") if kinship_allowed_for(result.data) else adjustment(result)


def adjustment_sentences(result: Result) -> list[str]:
    sentences = [f"Adjusted for {adjustment(result)}."] if is_adjusted(result) else []
    return [*sentences, KINSHIP_ALLOWED_FOR] if kinship_allowed_for(result.data) else sentences


def permutation_count(result: Result) -> int:
    return 0 if result.null is None else len(result.null.top[str(result.top[0].order)])


def is_estimated(result: Result) -> bool:
    return result.null is not None and result.p_values == "estimated"


def sampled_models(result: Result, samples: Iterable[Sampled] | None = None) -> str:
    """Such as `300 of the 4,950 models of order 2`."""
    return listed(
        f"{one.models:,} of the {result.models_searched(one.order):,} models of order {one.order}"
        for one in samples or result.sampled
    )


def models_searched(result: Result) -> int:
    return sum(result.models_searched(leader.order) for leader in result.leaders())


def restriction(result: Result) -> str:
    """Such as `the models that hold smoke`."""
    names, between = (cast(list[str], result.options.get(name) or []) for name in ("require", "between"))
    sets = [name.strip() for text in names for name in text.split(",")]
    sets += [f"a factor of {PurePath(str(path)).name}" for path in [result.options.get("require_file")] if path]
    rules = [f"hold {listed(sets, 'or')}"] * bool(sets)
    if between:
        singles = " (or have one factor)" * (result.top[0].order == 1)
        rules.append(f"join a factor of {PurePath(between[0]).name} with one of {PurePath(between[1]).name}{singles}")
    return f"the models that {listed(rules)}"


def reach_text(reach: Reach) -> str:
    """Such as `1.2 Mb`."""
    if reach.unit == "columns":
        return counted(reach.distance, "column")
    return length_text(reach.distance)


def length_text(bases: int) -> str:
    size, unit = next((one for one in ((10**6, "Mb"), (10**3, "kb")) if bases >= one[0]), (1, "bp"))
    return f"{float(f'{bases / size:.2g}'):g} {unit}"


def setting(result: Result) -> list[str]:
    """What was searched, in a few sentences."""
    direction = "" if result.higher_is_better else " (lower is better)"
    permutations = counted(permutation_count(result), "permutation") if result.null else "no permutations"
    labelled = f"labelled by {name} and " if (name := labeller_name(result)) else ""
    sentences = [
        f"{cohort(result)}; {counted(result.data.factors, 'factor')}.",
        f"{capital(order_span(result))}, {labelled}scored by {measure_name(result)}{direction}; {permutations}.",
    ]
    if result.searched:
        sentences.append(f"Only {restriction(result)} were searched: {counted(models_searched(result), 'model')}.")
    if is_estimated(result):
        sentences.append(f"The p-values are estimated: the permutations searched {sampled_models(result)}.")
    return [*sentences, *adjustment_sentences(result)]


def model_name(factors: Iterable[str]) -> str:
    return ", ".join(factors)


def listed(items: Iterable[str], word: str = "and") -> str:
    *first, last = [*items] or [""]
    return f"{', '.join(first)} {word} {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: float | None) -> str:
    """Write a score to four decimals, or more if it needs them for two significant digits."""
    if value is None:
        return ABSENT
    size = abs(value) or 1
    if not 1e-6 <= size < 1e9:
        return f"{value:.1e}"
    return f"{value:z,.{2 if size >= 100 else max(4, 1 - floor(log10(size)))}f}"


def mean_decimals(cells: list[Cell]) -> int:
    """Enough to show the differences between a model's cells, whatever the trait's unit."""
    means = [cell.shown_mean for cell in cells if cell.shown_mean is not None] or [0]
    return max(0, 2 - floor(log10(max(means) - min(means) or abs(means[0]) or 1)))


def mean_text(value: float | None, decimals: int) -> str:
    if value is None:
        return ABSENT
    return f"{value:z,.{decimals}f}" if decimals <= 6 and abs(value) < 1e7 else f"{value:.2e}"


def p_text(value: float | None) -> str:
    """Write a p-value to two significant digits, or more where two would round it down to 0.05."""
    if value is None:
        return ABSENT
    if value < 1e-300:
        return "<1e-300"
    if value < 1e-4:
        return f"{value:.1e}"
    texts = (f"{value:.{digits}g}" for digits in range(2, 13))
    return next((text for text in texts if float(text) != 0.05), "0.05")


def interval_text(ends: tuple[float, float] | None) -> str:
    """Nothing is estimated below the least p-value, so an interval that lies wholly there has no width."""
    if ends is None:
        return ABSENT
    low, high = map(p_text, ends)
    return f"{low} to {high}" if low != high else high if ends[1] > ALPHA else f"up to {high}"


def p_clause(value: float | None) -> str:
    text = p_text(value)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def printable(text: str) -> str:
    """Replace what would steer a terminal or break an XML file."""
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)
