"""A prediction's files, and its summary."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from mdr_plugin.core.destination import named
from mdr_plugin.core.files import changed_together, remove
from mdr_plugin.outputs import replication_text as words
from mdr_plugin.outputs.summary import aligned
from mdr_plugin.outputs.tsv import write_tsv
from mdr_plugin.outputs.wording import counted, printable
from mdr_plugin.prediction.apply import Prediction
from mdr_plugin.prediction.leaders import Replications
from mdr_plugin.result.replication_file import SUFFIX, save_replication

SUFFIXES = ".predictions.tsv", SUFFIX, ".replication.tsv"
_WIDTH = 100
_MODELS_SHOWN = 40


def write_prediction(found: Prediction | Replications, prefix: Path, sources: Sequence[Path] = ()) -> None:
    """Every file of the prefix is written or removed, so that an earlier one cannot pass for this run's."""
    of_samples, record, of_models = (named(prefix, suffix) for suffix in SUFFIXES)
    with changed_together():
        if isinstance(found, Replications):
            table = found.table()
            write_tsv(of_models, list(table.columns), table.rows)
            remove(of_samples)
        else:
            columns, sources = found.columns(), [*sources, *(Path(file.path) for file in found.account.files)]
            write_tsv(of_samples, list(columns), zip(*columns.values(), strict=True), as_private_as=sources)
            remove(of_models)
        save_replication(found, record)


def summarise(found: Prediction | Replications) -> str:
    return _of_leaders(found) if isinstance(found, Replications) else _of_one(found)


def _of_one(prediction: Prediction) -> str:
    high, low, unclassified = map(prediction.risks.count, ("high", "low", None))
    lines = _wrapped(
        f"Applied {words.applied_name(prediction)} to {counted(len(prediction.risks), 'sample')}: {high:,} high, "
        f"{low:,} low, {unclassified:,} NA (a missing call, or a cell with no label)."
    )
    if replication := prediction.replication:
        lines += ["", *_wrapped(words.heading(replication)), *aligned(words.two_way(replication)), ""]
    return "\n".join([*lines, *_wrapped(*words.finding(prediction, prediction.outcome))])


def _of_leaders(found: Replications) -> str:
    shown, total, tested = found.models[:_MODELS_SHOWN], len(found.models), words.tests_made(found)
    blocks = []
    if tested:
        rest = [f"  These are {len(shown)} of {total:,}; the TSV file has them all."] if total > len(shown) else []
        listing = words.model_list(found, shown, tested[0])
        blocks.append([*_wrapped(words.heading(tested[0])), *aligned(listing), *rest])
    blocks += [_wrapped(*words.conclusion(found, tested)), _wrapped(*words.notes_on(shown, total))]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _wrapped(*sentences: str) -> list[str]:
    wrapper = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False)
    return [line for sentence in sentences for line in wrapper.wrap(printable(sentence))]
