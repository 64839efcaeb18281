"""Spreading work over an executor: this machine's threads or processes, or a cluster's workers."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain, islice, repeat, takewhile
from multiprocessing import Pipe
from typing import TYPE_CHECKING

from featurestore.errors import FeatureStoreError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection


_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS")


def core_count() -> int:
    """The cores that this process may use."""
    return os.process_cpu_count() or 1


def width(executor: Executor) -> int:
    """How many tasks an executor runs at once. For a cluster, this can change at any time."""
    return max(1, getattr(executor, "width", core_count()))


def in_order[Task, Result](
    executor: Executor,
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    look_ahead: int | None = None,
) -> Iterator[Result]:
    """Like `executor.map`, but with at most `look_ahead` tasks submitted and not yet yielded."""
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            pending.append(executor.submit(function, task))
            while len(pending) >= (look_ahead or 2 * width(executor)):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor as error:
        raise FeatureStoreError(
            "A worker process died, most often for want of memory. Free some, and try again."
        ) from error
    finally:
        for future in pending:
            future.cancel()


def in_groups[Task](
    items: Iterable[Task], size: Callable[[Task], int], least: int
) -> Iterator[list[Task]]:
    """Batches of consecutive items. In all but the last, the sizes sum to `least` or more."""
    group, total = [], 0
    for item in items:
        group.append(item)
        total += size(item)
        if total >= least:
            yield group
            group, total = [], 0
    if group:
        yield group


@contextmanager
def prefetched[Result](items: Iterator[Result], look_ahead: int) -> Iterator[Iterator[Result]]:
    """The same items, read by a background thread up to `look_ahead` items in advance."""
    try:
        with threads(1) as thread:
            drawn = in_order(thread, lambda _: list(islice(items, 1)), repeat(None), look_ahead)
            yield chain.from_iterable(takewhile(bool, drawn))
    finally:
        if isinstance(items, Generator):
            items.close()


@contextmanager
def threads(count: int) -> Iterator[Executor]:
    """A pool of threads. Leaving the block cancels the tasks that have not started."""
    executor = ThreadPoolExecutor(count)
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def processes() -> Iterator[Executor]:
    """A worker process for each core. None outlives the block, or this process."""
    # Unlike multiprocessing's workers, loky's do not run the user's script again.
    from loky import ProcessPoolExecutor, cpu_count

    workers_end, parents_end = Pipe(duplex=False)
    executor = ProcessPoolExecutor(
        cpu_count(),
        initializer=_exit_with_parent,
        initargs=(workers_end,),
        env=dict.fromkeys(_THREAD_LIMITS, "1"),
    )
    with workers_end, parents_end:
        try:
            yield executor
        finally:
            executor.shutdown(kill_workers=True)


def _exit_with_parent(pipe: Connection) -> None:
    def watch() -> None:
        with suppress(EOFError, OSError):
            pipe.recv()  # Nothing is ever sent. The pipe closes when the parent dies.
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    threading.Thread(target=watch, daemon=True).start()
