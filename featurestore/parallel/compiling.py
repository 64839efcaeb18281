"""Compiled functions, and running them on all cores."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, cast

import numba

from featurestore.errors import FeatureStoreError
from featurestore.parallel.workers import core_count, threads


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile at first use. Numba keeps the code beside the source, else in the user's cache."""
    try:
        return cast(Function, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:  # Neither folder is writable.
        return cast(Function, numba.njit(nogil=True)(function))


def map_on_cores[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None
) -> Iterator[Result]:
    """`map`, in threads. Numba's own pool breaks after a fork, and ignores Ctrl-C."""
    if workers is not None and workers < 1:
        raise FeatureStoreError(f"The number of workers must be at least 1, not {workers}.")
    items = list(items)
    if workers == 1 or len(items) < 2:
        yield from map(function, items)
        return
    with threads(workers or core_count()) as pool:
        yield from pool.map(function, items)
