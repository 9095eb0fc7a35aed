"""What the methods paragraph says of imputed genotypes."""

from mdr_plugin.core.dataset import UNCERTAIN_DISTANCE
from mdr_plugin.outputs.paragraph import Methods
from mdr_plugin.result import Result


def hard_calls(result: Result, text: Methods) -> None:
    if not (found := result.account.imputation):
        return
    lost = "halfway between two genotypes" if found.threshold >= 0.5 else f"further than {found.threshold:g} from it"
    text.say(
        f"Imputed dosages were replaced by the nearest genotype, unless the file gave a call, and were set missing if "
        f"{lost} ({found.set_missing:,} of {found.calls:,}).",
        f"Of all dosages, {found.uncertain / found.calls:.1%} lay more than {UNCERTAIN_DISTANCE} from their genotype.",
    )
