"""Everything that is made from a result. Outputs read the `Result` and nothing else."""

from pathlib import Path

from mdr_plugin.core.files import changed_together, remove
from mdr_plugin.outputs.tsv import write_tsv
from mdr_plugin.result import Result, rows

SUFFIXES = (".json", ".orders.tsv", ".top.tsv", ".signals.tsv", "_mqc.json", ".html")
"""Of every file that `write_outputs` may write."""


def write_outputs(result: Result, prefix: Path) -> None:
    from mdr_plugin.outputs.multiqc import write_multiqc
    from mdr_plugin.outputs.report import write_report

    with changed_together():
        result.save(f"{prefix}.json")
        write_tables(result, prefix)
        write_multiqc(result, prefix.name, Path(f"{prefix}_mqc.json"))
        write_report(result, Path(f"{prefix}.html"))


def write_tables(result: Result, prefix: Path) -> None:
    tables = {"orders": rows.orders(result), "top": rows.top(result)}
    if result.signals_exhausted is None:
        # An earlier run's signals would pass for this one's.
        remove(Path(f"{prefix}.signals.tsv"))
    else:
        tables["signals"] = rows.signals(result)
    for name, table in tables.items():
        write_tsv(Path(f"{prefix}.{name}.tsv"), list(table.columns), table.rows)
