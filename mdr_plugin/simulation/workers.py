"""Runs many small assignments side by side.

A small search spends most of its time in Python, where threads would only take turns, so each worker is a process.
"""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from mdr_plugin.core.errors import MdrError

T = TypeVar("T")
R = TypeVar("R")

_SECONDS_ALONE = 2
"""About what it costs to start a worker. Work that ends sooner needs none."""
_QUEUED_PER_WORKER = 8
_perform: Callable[[Any], Any]


def performed(
    assignments: Sequence[T], perform: Callable[[T], R], remake: Callable[[], Callable[[T], R]], workers: int
) -> Iterator[R]:
    """Yield each assignment's result in order. `remake`, which must pickle, gives a worker its own `perform`."""
    start = time.monotonic()
    for done, assignment in enumerate(assignments):
        if min(workers, len(assignments) - done) > 1 and time.monotonic() - start >= _SECONDS_ALONE:
            yield from _in_processes(assignments[done:], remake, workers)
            return
        yield perform(assignment)


def _in_processes(assignments: Sequence[T], remake: Callable[[], Callable[[T], R]], workers: int) -> Iterator[R]:
    context, pending = multiprocessing.get_context("spawn"), deque[Future[R]]()
    lifeline, held = context.Pipe(duplex=False)
    with ProcessPoolExecutor(min(workers, len(assignments)), context, _start, (remake, lifeline)) as pool:
        try:
            for assignment in assignments:
                pending.append(_submitted(pool, assignment))
                if len(pending) > _QUEUED_PER_WORKER * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
            pool.shutdown()
        except BrokenProcessPool as error:
            raise MdrError("A worker process died, perhaps for lack of memory. Try fewer --threads.") from error
        finally:
            held.close()


def _submitted(pool: ProcessPoolExecutor, assignment: Any) -> Future[Any]:
    """This may start a worker, which inherits the block on Ctrl-C and so leaves it to the parent."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        return pool.submit(_work, assignment)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start(remake: Callable[[], Callable[[Any], Any]], lifeline: Connection) -> None:
    global _perform
    threading.Thread(target=_exit_when_cut, args=(lifeline,), daemon=True).start()
    _perform = remake()


def _exit_when_cut(lifeline: Connection) -> None:
    """The parent's end closes when it fails, is interrupted or is killed."""
    lifeline.poll(None)
    os._exit(1)


def _work(assignment: Any) -> Any:
    return _perform(assignment)
