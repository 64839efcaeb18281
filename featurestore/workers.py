"""Spreading work over an executor: this machine's threads or processes, or a cluster's workers."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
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


def in_order(
    executor: Executor,
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    look_ahead: int | None = None,
) -> Iterator[Result]:
    """Like `executor.map`, but with at most `look_ahead` tasks drawn and not yet handed on."""
    pending: deque[Future[Result]] = deque()
    look_ahead = look_ahead or 2 * core_count()
    try:
        for task in tasks:
            pending.append(executor.submit(function, task))
            if len(pending) >= look_ahead:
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
