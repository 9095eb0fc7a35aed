"""The options of a prediction, apart from those of reading."""

from dataclasses import dataclass
from pathlib import Path

from mdr_plugin.core.errors import UsageError
from mdr_plugin.plugins.options import option


@dataclass(frozen=True)
class PredictOptions:
    verdict: bool = option(False, "Apply the finding: the claimed interaction, or else the verdict's model.")
    order: int | None = option(None, "Apply this order's model; by default, the result's best model.", "K")
    signal: int | None = option(None, "Apply this independent signal, counting from 1.")
    model: tuple[str, ...] = option((), "Apply the model of these factors, from any of the result's lists.", "A,B")
    top: int | None = option(None, "Test the N leading models, with a correction for N; with --order, that order's.")
    interactions: bool = option(False, "With --top, test the interaction of the leading pairs of that list.")
    counted: tuple[str, ...] = option(
        (),
        "The allele that a table of 0/1/2 counts, such as rs1=A. Between two such tables, rs1=same or rs1=other.",
        "NAME=ALLELE",
    )
    discovery: Path | None = option(None, "The discovery's pack or genotype file, by which its samples are known.")
    kinship: str = option(
        "auto",
        "Allow for relatives and ancestry in the test: where the genotypes call for it, never, or by a GRM.",
        "auto|none|FILE",
    )

    def __post_init__(self) -> None:
        if self.verdict and (self.model or (self.order, self.signal, self.top) != (None, None, None)):
            raise UsageError("--verdict chooses the model itself; leave out --order, --signal, --model and --top.")
        if (self.order is not None) + (self.signal is not None) + bool(self.model) > 1:
            raise UsageError("--order, --signal and --model each choose the model; give only one of them.")
        if self.top is None:
            if self.interactions:
                raise UsageError("--interactions chooses the list that --top takes its pairs from. Give --top N too.")
        elif self.top < 1:
            raise UsageError(f"--top is {self.top}; give the number of models to test, from 1.")
        elif self.signal is not None or self.model:
            raise UsageError("--top tests several models, and --signal and --model choose one; give only one of them.")
        elif self.interactions and self.order not in (None, 2):
            raise UsageError(f"--order is {self.order}, but the list of --interactions holds pairs. Leave --order out.")
