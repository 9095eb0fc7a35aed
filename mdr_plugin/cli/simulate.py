"""`mdr simulate`"""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from mdr_plugin.cli.destination import OUT, claim, named, prepare_outputs
from mdr_plugin.cli.flags import Command, flags
from mdr_plugin.core.errors import UsageError
from mdr_plugin.core.files import changed_together, remove, written_whole
from mdr_plugin.plugins.options import build
from mdr_plugin.simulation.cohort import Simulator
from mdr_plugin.simulation.design import MAX_CHROMOSOMES, Design
from mdr_plugin.simulation.truth import truth
from mdr_plugin.simulation.writers import FORMATS, PHENOTYPES

_TRUTH = ".truth.json"


@click.command(cls=Command)
@OUT
@click.option(
    "--format",
    "file_format",
    type=click.Choice(list(FORMATS)),
    default="table",
    help="A CSV table of allele letters (the default) or of allele counts, PLINK files, an indexed VCF, "
    "or a BGEN file for each chromosome.",
)
@click.option("--seed", type=click.IntRange(0), default=1, metavar="N", help="Seed of the samples. [default: 1]")
@flags(Design, "Cohort")
def command(out: Path, file_format: str, seed: int, **options: Any) -> None:
    """Simulate a cohort from a penetrance table, and write it with the truth, PREFIX.truth.json."""
    simulator, writer = Simulator(build(Design, options)), FORMATS[file_format]
    if simulator.design.null_phenotype and PHENOTYPES not in writer.suffixes:
        raise UsageError(
            f"--null-phenotype needs a phenotype file, and --format {file_format} has none. Give --format plink, vcf "
            "or bgen."
        )
    paths = [named(out, suffix) for suffix in (*writer.all_suffixes(simulator.design.chromosomes), _TRUTH)]
    replaced = writer.all_suffixes(MAX_CHROMOSOMES, with_indexes=True)
    prepare_outputs(out, [*replaced, _TRUTH], simulator.design.files)
    claim(out, _TRUTH)
    _spare_real_data(out)
    cohort = simulator.draw(seed)
    record = truth(simulator, cohort, seed, file_format)
    with changed_together(), ExitStack() as stack:
        # An earlier simulation's further chromosomes would match PREFIX.chr*.bgen.
        for stale in {named(out, suffix) for suffix in replaced}.difference(paths):
            remove(stale)
        # The genotypes' draft is the innermost, so that a full disk is blamed on it.
        truth_draft, *drafts = (stack.enter_context(written_whole(path)) for path in reversed(paths))
        writer.write(cohort.dataset, *reversed(drafts))
        truth_draft.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    click.echo(f"Simulated {simulator.design.sample_count:,} samples and {simulator.design.variants:,} variants.")
    for model in record["models"]:
        share = f", in {model['share']:.0%} of samples" if len(record["models"]) > 1 else ""
        click.echo(f"Causal: {' '.join(model['factors'])} (heritability {model['heritability']:.3g}{share})")
    if censoring := record.get("censoring", {}).get("factors"):
        click.echo(f"Censoring depends on: {' '.join(censoring)}")
    click.echo(f"Wrote {', '.join(map(str, paths))}")


def _spare_real_data(out: Path) -> None:
    """The outputs are named as real cohorts are, so only an earlier simulation is replaced.

    Files of every format count: a truth file written beside one would let the next simulation replace it.
    """
    paths = (named(out, suffix) for writer in FORMATS.values() for suffix in writer.all_suffixes(MAX_CHROMOSOMES))
    taken = [path for path in paths if path.exists()]
    if taken and not named(out, _TRUTH).exists():
        raise UsageError(
            f"--out {out} is the prefix of {taken[0]}, which has no {named(out, _TRUTH).name} beside it and may be "
            "real data. Choose another prefix, or remove the file."
        )
