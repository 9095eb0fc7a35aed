"""What a result's counts and means are of, for the headings of its tables."""

from mdr_plugin.result.records import Data, Record


def class_names(data: Data) -> tuple[str, str]:
    return ("events", "censored") if data.time else ("cases", "controls")


def is_rank_normal(result: Record) -> bool:
    """If so, means and differences are in standard deviations of the trait's normal scores."""
    return result.data.cases is None and result.options.get("transform") == "rank-normal"


def headings(result: Record) -> dict[str, str]:
    """The columns of the flat tables whose usual names would mislead, and what this result calls them."""
    names = dict(zip(("cases", "controls"), class_names(result.data), strict=True))
    names |= {f"unclassified_{usual}": f"unclassified_{own}" for usual, own in names.items()}
    return names | ({"mean": "mean_in_sd"} if is_rank_normal(result) else {})
