"""A result in a few lines, for a prompt or a notebook."""

import html

from mdr_plugin.result.naming import class_names
from mdr_plugin.result.records import Record

_MOST_SIGNALS = 5


def as_text(record: Record) -> str:
    lines = (f"  {label + ':':<13}{text}" for label, text in _facts(record))
    return "\n".join("".join(char if char.isprintable() else "?" for char in line) for line in ("MDR result", *lines))


def as_html(record: Record) -> str:
    cell = '<{0} style="text-align:left">{1}</{0}>'.format
    rows = (f"<tr>{cell('th', label)}{cell('td', html.escape(text))}</tr>" for label, text in _facts(record))
    return f"<table><caption>MDR result</caption>{''.join(rows)}</table>"


def _facts(record: Record) -> list[tuple[str, str]]:
    data, verdict, best = record.data, record.verdict, record.best
    cases, controls = class_names(data)
    people = (
        f"{data.samples:,} samples" if data.cases is None else f"{data.cases:,} {cases}, {data.controls:,} {controls}"
    )
    people += f" in {data.sets:,} matched sets" if data.sets else ""
    facts = [("Data", f"{data.phenotype}; {people}; {data.factors:,} factors"), ("Verdict", verdict.status)]
    if verdict.factors:
        facts.append(("Strongest", f"{', '.join(verdict.factors)} (adjusted p = {verdict.p_adjusted:.3g})"))
    if verdict.factors and record.p_values == "estimated":
        ends = next(model.p_interval for model in record.top if model.factors == verdict.factors)
        interval = " (95% interval {:.2g} to {:.2g})".format(*ends) if ends and ends[0] < ends[1] else ""
        facts.append(("P-values", f"estimated{interval}"))
    if verdict.significant or (verdict.factors and record.interaction_search):
        facts.append(("Interaction", ", ".join(verdict.interaction or ["none claimed"])))
    if best and best.test_balanced_accuracy is not None:
        facts.append(
            ("Best model", f"{', '.join(best.factors)} (test balanced accuracy {best.test_balanced_accuracy:.4f})")
        )
    elif not verdict.factors:
        facts.append(("Top model", ", ".join(record.leaders()[-1].factors)))
    if signals := [", ".join(signal.factors) for signal in record.signals]:
        facts.append(("Signals", "; ".join(signals[:_MOST_SIGNALS] + ["..."] * (len(signals) > _MOST_SIGNALS))))
    return [*facts, ("More", "print(mdr_plugin.summarise(result)), or result.top_frame()")]
