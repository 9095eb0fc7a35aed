"""Labels each sample of a cohort by its cell in a saved model."""

import logging
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mdr_plugin.core.errors import InputError
from mdr_plugin.prediction.matching import Matcher
from mdr_plugin.prediction.reading import Source
from mdr_plugin.prediction.replication import RISKS, Replicator, risks_of
from mdr_plugin.result import FittedModel, Result
from mdr_plugin.result.replication import OfOneModel, Outcome
from mdr_plugin.result.replication_file import digest_of

if TYPE_CHECKING:
    from pandas import DataFrame

_QUOTED = re.compile(r"""(?<!\w)(['"]).*?\1(?!\w)""")
_logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Prediction(OfOneModel):
    ids: list[str]
    family_ids: list[str] | None
    risks: list[str | None]
    """`high` or `low`; None for a missing call, or a cell that the model has no label for."""
    outcome: Outcome | None = None
    """Whether the finding replicates. None unless the verdict chose the model."""

    def __repr__(self) -> str:
        tested = f"replication p = {self.replication.p_value}" if self.replication else "replication not tested"
        return f"<Prediction of {list(self.factors)} for {len(self.ids):,} samples; {tested}>"

    def columns(self) -> dict[str, list[str] | list[str | None]]:
        """Family IDs are included only where the IDs need them."""
        columns: dict[str, list[str] | list[str | None]] = {"id": self.ids, "risk": self.risks}
        if self.family_ids and len(set(self.ids)) < len(self.ids):
            columns["fid"] = self.family_ids
        return columns

    def frame(self) -> "DataFrame":
        """A row for each sample, as in `PREFIX.predictions.tsv`."""
        from pandas import DataFrame

        return DataFrame(self.columns())


def apply(result: Result, model: FittedModel, matcher: Matcher, source: Source) -> Prediction:
    matched, dataset = matcher.matched(model), matcher.dataset
    calls, warnings = matched.calls(), matcher.warnings([matched])
    risks, replication, untestable, account = risks_of(result, model, calls), None, None, dataset.account
    if dataset.phenotype:
        try:
            replicator = Replicator(source, [matched])
            replication, account = replicator.replicate(model, risks, calls), replicator.trial.dataset.account
            warnings += replicator.warnings(replication)
        except InputError as fault:
            untestable = f"Replication cannot be tested. {_without_ids(fault)}"
            warnings.append(untestable)
    return Prediction(
        matched.names,
        replication,
        warnings,
        account,
        untestable,
        digest_of(result),
        ids=list(dataset.sample_ids),
        family_ids=None if dataset.family_ids is None else list(dataset.family_ids),
        risks=[RISKS[risk] for risk in risks.tolist()],
    )


def _without_ids(fault: InputError) -> str:
    """A GRM's faults quote samples. The terminal may show those, but the record and the report may not."""
    reason, quoted = _QUOTED.subn("...", str(fault))
    if quoted:
        _logger.info("%s", fault)
    return reason
