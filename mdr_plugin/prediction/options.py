"""The options of a prediction, apart from those of reading."""

from dataclasses import dataclass

from mdr_plugin.core.errors import UsageError
from mdr_plugin.plugins.options import option


@dataclass(frozen=True)
class PredictOptions:
    order: int | None = option(None, "Apply this order's model; by default, the result's best model.", "K")
    signal: int | None = option(None, "Apply this independent signal, counting from 1.")
    model: tuple[str, ...] = option((), "Apply the reported model of these factors.", "A,B")
    counted: tuple[str, ...] = option(
        (),
        "The allele that a table of 0/1/2 counts, such as rs1=A. Between two such tables, rs1=same or rs1=other.",
        "NAME=ALLELE",
    )

    def __post_init__(self) -> None:
        if (self.order is not None) + (self.signal is not None) + bool(self.model) > 1:
            raise UsageError("--order, --signal and --model each choose the model; give only one of them.")
