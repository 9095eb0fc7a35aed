from mdr_plugin.jobs.limits import JobSize
from mdr_plugin.result import Result


class Watcher:
    """Follows an analysis. Each method is called on the analysis's own thread, and does nothing unless overridden."""

    def started(self, job: JobSize) -> None:
        """A search begins: the main one, or a later round of `--signals`."""

    def advanced(self, share_done: float) -> None:
        """This share of the search, permutations included, is done."""

    def observed(self, untested: Result) -> None:
        """The observed data are searched, and the permutations come next."""
