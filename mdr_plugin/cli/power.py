"""`mdr power`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mdr_plugin.cli.destination import OUT, claim, named, prepare_outputs
from mdr_plugin.cli.flags import as_share, flags
from mdr_plugin.cli.inputs import files_named
from mdr_plugin.cli.plugin_flags import PluginCommand
from mdr_plugin.core.errors import UsageError
from mdr_plugin.core.files import changed_together
from mdr_plugin.core.shares import spare_other_part
from mdr_plugin.host.host import Host
from mdr_plugin.host.offers import METHOD_KINDS
from mdr_plugin.plugins.options import flag_of, names_of
from mdr_plugin.plugins.settings import Settings
from mdr_plugin.simulation.design import Design
from mdr_plugin.simulation.study import NOT_STUDIED, READY, Adjustment, Protocol, load_study, study_path

if TYPE_CHECKING:
    from mdr_plugin.simulation.record import StudyRecord

Share = tuple[int, int]

_OUTPUTS = (".power.json", ".power.tsv", ".differences.tsv", ".power.png")
_PART = ".power.part"
_SWITCHES = {"true": True, "false": False}
_HELP = f"""Estimate how often MDR finds the models of simulated cohorts, and compare methods.

STUDY is a TOML file or a ready study: {", ".join(READY)}. Options replace the study's own; with no study they
describe the cohorts and methods. With --merge, give the parts in the place of STUDY.
"""


@click.command(cls=PluginCommand, kinds=METHOD_KINDS, help=_HELP)
@click.argument("sources", nargs=-1, metavar="[STUDY]")
@OUT
@click.option("--measure", multiple=True, metavar="A,B", help="The measures to compare. [default: nmi]")
@click.option("--labeller", multiple=True, metavar="A,B", help="The labellers to compare. [default: ratio]")
@click.option("--validation", multiple=True, metavar="A,B", help="The validation schemes to compare. [default: cv]")
@click.option(
    "--vary", multiple=True, metavar="OPTION=A,B", help="Compare these values of any option. May be repeated."
)
@click.option("--threads", type=click.IntRange(1, 1024), metavar="N", help="By default, the CPUs that may be used.")
@click.option("--part", metavar="K/N", callback=as_share, help=f"Do the K-th of N shares, and write PREFIX{_PART}.")
@click.option("--merge", is_flag=True, help="Join parts into the outputs that one run gives.")
@flags(Protocol, "Study")
@flags(Design, "Cohort", omit=NOT_STUDIED)
@flags(Settings, "Method", omit={"seed", *NOT_STUDIED})
@flags(Adjustment, "Method")
def command(
    host: Host, sources: Sequence[str], out: Path, threads: int | None, part: Share | None, merge: bool, **options: Any
) -> None:
    from mdr_plugin.simulation.record import merged

    overrides = _overrides(options)
    if merge:
        if overrides or part or not sources:
            raise UsageError("--merge takes the parts and --out alone, because the parts hold the study's options.")
        prepare_outputs(out, _OUTPUTS, map(Path, sources))
        claim(out, _OUTPUTS[0])
        _report(merged([Path(source) for source in sources]), out)
        return
    if len(sources) > 1:
        raise UsageError(f"{len(sources)} studies were given; give one, or add --merge if they are parts.")
    record = _run(study_path(sources[0]) if sources else None, overrides, host, out, threads, part)
    if part:
        record.save(named(out, _PART))
        click.echo(f"Wrote {named(out, _PART)}. Join all {record.parts} with: mdr power --merge PART... --out PREFIX")
    else:
        _report(record, out)


def _overrides(options: dict[str, Any]) -> dict[str, Any]:
    for name in (*(kind.selector for kind in METHOD_KINDS), "criteria"):
        if values := options.pop(name, None):
            options[name] = _split(",".join(values))
    for text in options.pop("vary"):
        name, equals, values = text.partition("=")
        name = name.strip().lstrip("-").replace("-", "_")
        if not equals or name in names_of(Protocol):
            raise UsageError(f"--vary is {text!r}; give an option of the cohort or the method, as in cases=250,500.")
        if name in options:
            raise UsageError(f"{flag_of(name)} is given twice, once in --vary; list all of its values there.")
        options[name] = [_SWITCHES.get(value.lower(), value) for value in _split(values)]
    return options


def _split(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def _run(
    path: Path | None, overrides: dict[str, Any], host: Host, out: Path, threads: int | None, part: Share | None
) -> "StudyRecord":
    from mdr_plugin.jobs.limits import usable_cpus
    from mdr_plugin.jobs.progress import Progress
    from mdr_plugin.simulation.power import PowerRun
    from mdr_plugin.simulation.record import load

    run = PowerRun(load_study(path, overrides, host), host, *(part or (1, 1)))
    inputs = [path] if path else []
    for scenario in run.scenarios:
        inputs += scenario.simulator.design.files
        inputs += [file for arm in scenario.arms for file in files_named(host, arm.method)]
    prepare_outputs(out, [_PART] if part else _OUTPUTS, inputs)
    claim(out, _PART if part else _OUTPUTS[0])
    if part:
        spare_other_part(named(out, _PART), run.empty_record(), load)
    with Progress() as progress:
        return run.carry_out(threads or usable_cpus(), progress.advanced)


def _report(record: "StudyRecord", out: Path) -> None:
    from mdr_plugin.simulation import figure, report
    from mdr_plugin.simulation.estimates import estimate

    saved, rates, differences, picture = paths = [named(out, suffix) for suffix in _OUTPUTS]
    estimates = estimate(record)
    view = report.view_of(record.study, estimates)
    with changed_together():
        record.save(saved)
        report.write_rates(estimates, rates)
        report.write_differences(estimates, differences)
        figure.draw(estimates, view, picture)
    click.echo(f"{report.summary(record.study, estimates, view)}\nWrote {', '.join(map(str, paths))}")
