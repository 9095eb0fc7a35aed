"""`mdr predict`"""

from pathlib import Path
from typing import Any

import click

from mdr_plugin.cli.destination import OUT, claim, prepare_outputs
from mdr_plugin.cli.flags import PATH, flags
from mdr_plugin.cli.inputs import GENOTYPES
from mdr_plugin.cli.plugin_flags import PluginCommand
from mdr_plugin.host.host import Host
from mdr_plugin.host.offers import READER
from mdr_plugin.jobs.progress import ReadingProgress
from mdr_plugin.prediction.options import PredictOptions
from mdr_plugin.readers.options import ReadOptions

_DECIDED_BY_THE_MODEL = {"factor", "extract", "region", "regions_file", "maf", "geno", "keep_sex_chromosomes"}


@click.command(cls=PluginCommand, kinds=[READER])
@click.argument("result_path", metavar="RESULT.json", type=PATH)
@GENOTYPES
@OUT
@flags(PredictOptions, "Model")
@flags(ReadOptions, "Reading", omit=_DECIDED_BY_THE_MODEL)
def command(host: Host, result_path: Path, genotypes: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Apply a saved model to another cohort, and test whether it replicates if there is a phenotype.

    Writes each sample's risk to PREFIX.predictions.tsv, and the test to PREFIX.replication.json.
    With --top, writes each model's test to PREFIX.replication.tsv and .json, and no risks.
    """
    from mdr_plugin.prediction.api import predict_with
    from mdr_plugin.prediction.outputs import SUFFIXES, summarise, write_prediction
    from mdr_plugin.result import Result

    named_files = [value for value in options.values() if isinstance(value, Path)]
    prepare_outputs(out, SUFFIXES, [result_path, *genotypes, *named_files])
    claim(out, SUFFIXES[0])
    with ReadingProgress():
        prediction = predict_with(host, Result.load(result_path), genotypes, options)
    prepare_outputs(out, SUFFIXES, [Path(file.path) for file in prediction.account.files])
    write_prediction(prediction, out, genotypes)
    click.echo(summarise(prediction))
