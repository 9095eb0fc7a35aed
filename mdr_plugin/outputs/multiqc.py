"""MultiQC custom content, with a row for each analysis. Files with the same `id` join in one table."""

import html
import re
from collections.abc import Mapping
from pathlib import Path

from mdr_plugin.outputs.wording import is_estimated, labeller_name, measure_name
from mdr_plugin.result import Result
from mdr_plugin.result.file import write_json
from mdr_plugin.result.naming import class_names

_JOINER = "; "
"""Not a comma, which MultiQC would take for a thousands separator and drop."""
_CUT_AT = re.compile(
    r"\.(?=gz|f[aq]|fla|filter_s|fragment_l|bam|cram|sam|sra|spp|stderr|sorted|selfSM|snp[Ee]ff|sc(aff|RNA|ATAC)|sylph"
    r"|v(cf|c_m|ep|gstats)|dat|dedup|log|labels|lowfreq|out|png|jpe?g|html|hi(cup|sat2|ghfreq|fi_t)|counts|cnt|txt|tsv"
    r"|csv|aligned|merge|mkD|markdup|mpileup|mapp(ed|ing_m)|mosdepth|clean|cluster_r|con(pair|cord|tam|sensus|tigs)"
    r"|cov(hist|stats)|ccurve|cutadapt|re(port|latedness|ad_d|adCounts)|rpkm|geneBody|gvcf_m|gc_m|GC\.|BEST\.|b(incov"
    r"|owtie2|iotype)|(aq|bq?|e|gc|id?|indel|l|m|q[ac]?)hist|in(ner_d|fer_e)|ivar|junction|pos\.Dup|purple\.|pbmarkdup"
    r"|primer_t|ploidy_e|extendedF|error\.|trim|time_m|kraken2|qcML|quant[._]|wgs_)"
    r"|_(?=tophat|star_a|fastqc|counts|slamdunk|bismark|peaks\.|SummaryS|dup(rate|_r)|vep|NanoS|gopeaks|overall_m"
    r"|cov(erage_m|dist_)|(mapq|strand|isize|cv)_table|Cp[GH]R|total[BR]|qual|hifi_t|trimmer)"
    r"|c(?=cs)|A(?=ligned)|L(?=og\.final)|R(?=eadsPerGene)|\|(?= stdin)"
)
_TRIMMED = r"[-.:_]|\.(r|qc|h5|tar|ya?ml|json|align|(idx)?stats|hist|phased|summary)|_(val|mqc|summary|matrix|trimmed)"
COUNT = {"format": "{:,.0f}", "scale": False}
P_VALUE = {"format": "{:.3g}", "scale": False}
_SCORE = {"format": "{:.4f}", "scale": False}
HEADERS = {
    "verdict": {"title": "Verdict", "description": "Rests on the smallest adjusted p-value"},
    "model": {"title": "Model", "description": "The model with the smallest adjusted p-value"},
    "p_adjusted": {"title": "Adjusted p", "description": "Family-wise over everything searched", **P_VALUE},
    "p_values": {"title": "P-values", "description": "Says where they are estimated from a sample of the models"},
    "interaction": {"title": "Interaction", "description": "The interaction that the analysis claims"},
    "signals": {"title": "Signals", "description": "Independent signals found", **COUNT},
    "best": {"title": "Best model", "description": "The validation scheme's choice"},
    "cvc": {"title": "CVC", "description": "Folds that the best model won", **COUNT},
    "test_balanced_accuracy": {"title": "Test bal. acc.", "description": "Held-out balanced accuracy", **_SCORE},
    "measure": {"title": "Measure", "hidden": True},
    "labeller": {"title": "Labeller", "hidden": True},
    "test": {"title": "Test score", "description": "The measure on held-out samples", "hidden": True, **_SCORE},
    "samples": {"title": "Samples", **COUNT},
    "cases": {"title": "Cases", **COUNT},
    "controls": {"title": "Controls", **COUNT},
    "events": {"title": "Events", **COUNT},
    "censored": {"title": "Censored", **COUNT},
    "factors": {"title": "Factors", **COUNT},
}


def write_multiqc(result: Result, name: str, path: Path) -> None:
    write_table({name: row_of(result)}, HEADERS, path)


def write_table(
    rows: Mapping[str, Mapping[str, object]],
    headers: Mapping[str, object],
    path: Path,
    more: str = "",
    **config: object,
) -> None:
    """`more` goes into the section's description, and `config` into the table's."""
    description = f"Multifactor Dimensionality Reduction by mdr-plugin: one row for each analysis. {html.escape(more)}"
    content = {
        "id": "mdr",
        "section_name": "MDR",
        "description": description.strip(),
        "plot_type": "table",
        "pconfig": {"id": "mdr_table", "title": "MDR", "col1_header": "Analysis", **config},
        "headers": headers,
        "data": {
            _row_name(name): {key: _cell(value) for key, value in row.items() if value is not None}
            for name, row in rows.items()
        },
    }
    write_json(content, path)


def _cell(value: object) -> object:
    """MultiQC writes a table's names and values into its page as HTML."""
    value = _JOINER.join(value) if isinstance(value, tuple) else value
    return html.escape(value) if isinstance(value, str) else value


def _row_name(name: str) -> str:
    """MultiQC takes a row's name for a file's, and cuts what looks like an extension: cohort.qc would become cohort.

    An entity hides a cut from it, and reads the same in its page. Spaces shield the ends, and are stripped last.
    """
    name = _CUT_AT.sub(lambda cut: f"&#{ord(cut[0])};", html.escape(name))
    return f" {name} " if re.search(f"^({_TRIMMED}|runs_|short_summary_)|({_TRIMMED}|runs_)$", name) else name


def row_of(result: Result) -> dict[str, object]:
    verdict, best = result.verdict, result.best
    row: dict[str, object] = {"verdict": verdict.status, "measure": measure_name(result)}
    row["labeller"] = labeller_name(result)
    if verdict.factors:
        row |= {"model": tuple(verdict.factors), "p_adjusted": verdict.p_adjusted}
    if verdict.interaction:
        row["interaction"] = tuple(verdict.interaction)
    if is_estimated(result):
        row["p_values"] = result.p_values
    if result.signals_exhausted is not None:
        row["signals"] = len(result.signals)
    if best:
        row["best"] = tuple(best.factors)
        row |= {key: getattr(best, key) for key in ("cvc", "test_balanced_accuracy", "test")}
    data, (cases, controls) = result.data, class_names(result.data)
    return row | {"samples": data.samples, cases: data.cases, controls: data.controls, "factors": data.factors}
