"""What a job costs: time, CPU time of client and server, and the client's memory. Linux only."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import psycopg

from featurestore import FeatureStore

_BACKENDS = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() "
_BACKENDS += "AND pid <> pg_backend_pid()"


class Usage(NamedTuple):
    seconds: float
    client_cpu: float
    # Of the database's sessions. It is 0 when the server is on another machine.
    server_cpu: float
    peak_bytes: int
    added_disk_bytes: int


def measure(url: str, job: Callable[..., Any], *arguments: Any) -> Usage:
    """Run `job(store, *arguments)` in a new process, so that its peak memory is its own."""
    size = "SELECT pg_database_size(current_database())"
    with psycopg.connect(url, autocommit=True) as connection:
        [(before,)] = connection.execute(size)
        with _server_cpu(connection) as used, ProcessPoolExecutor(1, get_context("spawn")) as pool:
            seconds, cpu, peak = pool.submit(_run, url, job, arguments).result()
        [(after,)] = connection.execute(size)
    return Usage(seconds, cpu, sum(used.values()), peak, after - before)


def _run(url: str, job: Callable[..., Any], arguments: tuple) -> tuple[float, float, int]:
    with FeatureStore(url) as store:
        start, cpu = time.perf_counter(), time.process_time()
        job(store, *arguments)
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    # Unlike getrusage's figure, this one does not start from the parent's.
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return seconds, cpu, 1024 * int(kilobytes)


@contextmanager
def _server_cpu(connection: psycopg.Connection) -> Iterator[dict[int, float]]:
    """The CPU seconds of each session that starts within the block, sampled ten times a second."""
    used, ended = {}, threading.Event()
    earlier = {pid for (pid,) in connection.execute(_BACKENDS)}

    def sample() -> None:
        while not ended.wait(0.1):
            for pid in {pid for (pid,) in connection.execute(_BACKENDS)} - earlier:
                with suppress(OSError):
                    name, _, fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")
                    if name.endswith("(postgres"):
                        used[pid] = sum(map(int, fields.split()[11:13])) / os.sysconf("SC_CLK_TCK")

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield used
    finally:
        ended.set()
        sampler.join()
