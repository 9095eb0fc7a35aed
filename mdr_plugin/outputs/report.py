"""`PREFIX.html`: one page that needs no network and no other file."""

from functools import cache
from itertools import count
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from mdr_plugin.core.files import written_whole
from mdr_plugin.outputs import accuracy, effect_tables, figures, tables, verdict, wording
from mdr_plugin.outputs.command import command
from mdr_plugin.outputs.design import regression_of
from mdr_plugin.outputs.exhibits import exhibits
from mdr_plugin.outputs.methods import high_rule, methods
from mdr_plugin.outputs.regression_methods import beside_main_effects
from mdr_plugin.outputs.replication_section import replication_methods, section_of
from mdr_plugin.outputs.survival_text import hazard_sentences
from mdr_plugin.result import Result
from mdr_plugin.result.replication import ReplicationRecord

_TOP_ROWS = 2000
_CELL_ROWS = 256


def write_report(result: Result, path: Path, replication: ReplicationRecord | None = None) -> None:
    page = render_report(result, replication)
    with written_whole(path) as draft:
        draft.write_text(page, encoding="utf-8")


def render_report(result: Result, replication: ReplicationRecord | None = None) -> str:
    paragraph = methods(result)
    if replication:
        paragraph.say(*replication_methods(result, replication))
    return render_page(
        "report.html",
        result,
        verdict=result.verdict,
        statement=verdict.in_words(result),
        signals=verdict.signals_in_words(result),
        exhibits=exhibits(result),
        methods=paragraph,
        replication=replication and section_of(result, replication),
        command=command(result),
        top=tables.top_list(result, _TOP_ROWS // len(result.leaders())),
    )


def render_page(template: str, result: Result, **context: object) -> str:
    """Fill a template that extends page.html."""
    return (
        _environment()
        .get_template(template)
        .render(
            result=result,
            quantitative=wording.is_quantitative(result),
            allowances=wording.allowances(result),
            regression=regression_of(result.data),
            beside=beside_main_effects(result),
            high_rule=high_rule(result),
            next_figure=count(1).__next__,
            **context,
        )
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
    )
    environment.globals.update(
        accuracy=accuracy,
        effect_tables=effect_tables,
        figures=figures,
        tables=tables,
        words=wording,
        interaction_notes=verdict.interaction_notes,
        hazard_sentences=hazard_sentences,
        cell_rows=_CELL_ROWS,
    )
    return environment
