"""Clocks, and tables of what they showed."""

import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from featurestore import FeatureStore
from featurestore.parallel.workers import core_count


def timed(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(*arguments, **keywords), time.perf_counter() - start


def median_time(repeats: int, function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The last run's result, and the runs' median time."""
    times = []
    for _ in range(repeats):
        result, seconds = timed(function, *arguments)
        times.append(seconds)
    return result, statistics.median(times)


def command(url: str, *arguments: object) -> str:
    """Run the installed command as a user would, and return what it prints."""
    environment = os.environ | {"FEATURESTORE_URL": url}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    words = [Path(sys.executable).with_name("featurestore"), *map(str, arguments)]
    done = subprocess.run(words, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"featurestore {arguments[0]} failed: {done.stderr}")
    return done.stdout


def duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    value = seconds / size
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def print_row(*cells: object) -> None:
    """One row of a Markdown table, at once, so that a run that is cut short still shows it."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]] = ()) -> None:
    print()
    for cells in (header, ["---"] * len(header), *rows):
        print_row(*cells)


def print_setting(url: str) -> None:
    with FeatureStore(url) as store, store.engine.connect() as connection:
        version, buffers, fsync = (
            connection.exec_driver_sql(f"SHOW {name}").scalar().split()[0]
            for name in ("server_version", "shared_buffers", "fsync")
        )
    print(
        f"{core_count()} cores ({platform.machine()}), load average {os.getloadavg()[0]:.1f}. "
        f"Python {platform.python_version()}, PostgreSQL {version} with "
        f"shared_buffers = {buffers} and fsync = {fsync}.",
        flush=True,
    )
