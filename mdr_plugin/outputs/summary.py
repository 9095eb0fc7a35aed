"""The short account of a result that goes to standard output."""

import textwrap
from dataclasses import replace

from mdr_plugin.outputs import tables
from mdr_plugin.outputs.accuracy import accuracy_notes
from mdr_plugin.outputs.effect_tables import basis, headline_effects, selection_caution
from mdr_plugin.outputs.exhibits import Exhibit, exhibits
from mdr_plugin.outputs.survival_text import hazard_sentences
from mdr_plugin.outputs.tables import Listing
from mdr_plugin.outputs.verdict import in_words, signals_in_words
from mdr_plugin.outputs.wording import model_name, number, printable, scheme_name, setting
from mdr_plugin.result import Result

_WIDTH = 100
_TOP_SHOWN = 3
_PAIRS_SHOWN = 5
_CELLS_SHOWN = 27


def summarise(result: Result) -> str:
    finding = in_words(result)
    blocks = [[line for sentence in setting(result) for line in _wrapped(sentence)]]
    if result.best:
        blocks.append([f"By order, under {scheme_name(result)} (* best)", *aligned(tables.by_order(result))])
    depth = _TOP_SHOWN if len(result.leaders()) <= 4 else 1
    blocks.append(["Top of each order, on all samples", *aligned(tables.top_heads(result, depth))])
    if result.interactions:
        listing = replace(tables.interaction_list(result, _PAIRS_SHOWN), marked=set())
        blocks.append(["Pairs by their interaction beyond main effects", *aligned(listing)])
    for exhibit in exhibits(result):
        if exhibit.featured:
            blocks += _model(result, exhibit)
    blocks.append([*_wrapped(finding.headline), *_wrapped(" ".join(finding.details))])
    if signals := signals_in_words(result):
        blocks.append(_wrapped(signals))
    return "\n\n".join("\n".join(block) for block in blocks)


def aligned(listing: Listing) -> list[str]:
    """Lay a table out as lines of plain text."""
    columns = []
    for column in listing.columns:
        texts = [printable(text) for text in (column.title, *column.texts)]
        width = max(map(len, texts))
        columns.append([text.rjust(width) if column.numeric else text.ljust(width) for text in texts])
    return [
        f"{'*' if row in listing.marked else ' '} {'  '.join(texts)}".rstrip()
        for row, texts in enumerate(zip(*columns, strict=True), -1)
    ]


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _model(result: Result, exhibit: Exhibit) -> list[list[str]]:
    model = exhibit.model
    cells = tables.fullest(model.cells, _CELLS_SHOWN)
    grid = [printable(f"{exhibit.roles[0]}: {model_name(model.factors)}")]
    grid += aligned(tables.cell_list(result, model.factors, cells))
    if len(cells) < len(model.cells):
        grid.append(f"  These are the {len(cells)} fullest of {len(model.cells):,} cells; the JSON file has them all.")
    accuracy = f"Balanced accuracy {number(model.balanced_accuracy)} in-sample, which is optimistic"
    if exhibit.chosen and exhibit.chosen.test_balanced_accuracy is not None:
        source = "refitted" if result.options.get("refit") else "held out"
        accuracy += f"; {number(exhibit.chosen.test_balanced_accuracy)} {source}"
    remarks = " ".join([f"{accuracy}.", *accuracy_notes(result, exhibit)])
    blocks = [grid, [*aligned(tables.two_way(result, model.table)), *_wrapped(remarks, "  ")]]
    if hazard := hazard_sentences(result, model):
        blocks.append(_wrapped(" ".join(hazard), "  "))
    effects = headline_effects(result, model)
    if model.factors == result.verdict.interaction and model.effects and effects.length:
        notes = " ".join([basis(result, model), *model.effects.notes, selection_caution(result, model)])
        blocks.append([*aligned(effects), *_wrapped(notes, "  ")])
    return blocks
