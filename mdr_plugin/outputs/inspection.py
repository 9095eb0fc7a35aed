"""The files of `mdr inspect`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from mdr_plugin.core.destination import named
from mdr_plugin.core.errors import UsageError
from mdr_plugin.core.files import changed_together, written_whole
from mdr_plugin.outputs import inspection_text
from mdr_plugin.outputs.exhibits import named_exhibits
from mdr_plugin.outputs.figures import Chart, exhibit_figures, figure_files
from mdr_plugin.outputs.regression_methods import inspection_methods
from mdr_plugin.outputs.report import render_page
from mdr_plugin.outputs.tsv import write_tsv
from mdr_plugin.result import effect_rows
from mdr_plugin.result.file import FORMAT
from mdr_plugin.result.inspection import Inspection, cell_rows

SUFFIXES = (".inspection.json", ".effects.tsv", ".cells.tsv", ".html")
_OWN_PAGE = b'<meta name="generator" content="mdr inspect">'
_MARK_WITHIN = 4096


def refuse_a_runs_prefix(prefix: Path) -> None:
    """A run has a PREFIX.html and a PREFIX.effects.tsv too, and may have taken days."""
    record, page = named(prefix, ".json"), named(prefix, ".html")
    is_runs = {record: f'"{FORMAT}"'.encode() in _start(record), page: _start(page) and _OWN_PAGE not in _start(page)}
    for path in filter(is_runs.get, is_runs):
        raise UsageError(
            f"--out {prefix} is the prefix of a run, as {path} shows, and its files would be overwritten. "
            f"Choose another, such as {prefix}-inspected."
        )


def _start(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(_MARK_WITHIN)


def figures_to_save(inspection: Inspection, formats: Sequence[str]) -> dict[str, Chart]:
    result = inspection.as_result
    return figure_files(exhibit_figures(result, named_exhibits(result)), formats)


def write_inspection(inspection: Inspection, prefix: Path, figures: Mapping[str, Chart]) -> None:
    record, effects, cells, page = (named(prefix, suffix) for suffix in SUFFIXES)
    result = inspection.as_result
    with changed_together():
        inspection.save(record)
        for path, table in ((effects, effect_rows.effects(result)), (cells, cell_rows(inspection))):
            write_tsv(path, list(table.columns), table.rows)
        markup = render_page(
            "inspection.html",
            result,
            exhibits=named_exhibits(result),
            text=inspection_text,
            methods=inspection_methods(result),
        )
        with written_whole(page) as draft:
            draft.write_text(markup, encoding="utf-8")
        for suffix, figure in figures.items():
            figure.save(named(prefix, suffix))
