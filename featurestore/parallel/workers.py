"""Spreading work over an executor: this machine's threads or processes, or a cluster's workers."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice, repeat, takewhile
from typing import TypeVar

from featurestore.errors import FeatureStoreError

Task = TypeVar("Task")
Result = TypeVar("Result")

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS")


def core_count() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def width(executor: Executor) -> int:
    """The tasks that an executor runs at once. A cluster's may change while it works."""
    return max(1, getattr(executor, "width", core_count()))


def in_order(
    executor: Executor,
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    look_ahead: int | None = None,
) -> Iterator[Result]:
    """Like `executor.map`, but with at most `look_ahead` tasks drawn and not yet handed on."""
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


def in_groups(
    items: Iterable[Task], size: Callable[[Task], int], least: int
) -> Iterator[list[Task]]:
    """Consecutive items, in lists whose sizes add up to at least `least`, but for the last."""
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
def prefetched(items: Iterator[Result], look_ahead: int) -> Iterator[Iterator[Result]]:
    """The same items, which a thread draws up to `look_ahead` ahead of their use."""
    thread = ThreadPoolExecutor(1)
    try:
        drawn = in_order(thread, lambda _: list(islice(items, 1)), repeat(None), look_ahead)
        yield chain.from_iterable(takewhile(bool, drawn))
    finally:
        thread.shutdown(cancel_futures=True)
        if isinstance(items, Generator):
            items.close()


@contextmanager
def processes() -> Iterator[Executor]:
    """A worker process for each core. None outlives the block, or this process."""
    # Unlike multiprocessing's workers, loky's do not run the user's script again.
    from joblib.externals.loky import ProcessPoolExecutor, cpu_count

    executor = ProcessPoolExecutor(
        cpu_count(),
        initializer=_follow_parent,
        initargs=(os.getpid(),),
        env=dict.fromkeys(_THREAD_LIMITS, "1"),
    )
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


def _follow_parent(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    # Ctrl-C is then the parent's alone to handle.
    os.setpgid(0, 0)
    threading.Thread(target=watch, daemon=True).start()
