"""One state of the store, shared by several connections so that work can use all cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import TypeVar

import psycopg
from psycopg import sql
from sqlalchemy import Connection, func, select

from featurestore.db.database import Database, Driver, driver
from featurestore.workers import core_count

Task = TypeVar("Task")
Result = TypeVar("Result")

# A batch is planned from guesses, and they lead to needless compiling and sorting.
_BATCH_SETTINGS = (
    "SET LOCAL jit = off; SET LOCAL enable_mergejoin = off; SET LOCAL work_mem = '128MB'; "
    "SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL extra_float_digits = 1"
)
_MAX_WORKERS = 16


def worker_count() -> int:
    """Connections that work at once: FEATURESTORE_WORKERS, or one for each core."""
    chosen = os.environ.get("FEATURESTORE_WORKERS", "")
    return max(1, int(chosen) if chosen.isdecimal() else min(core_count(), _MAX_WORKERS))


def tune_for_batches(connection: Connection) -> None:
    driver(connection).execute(_BATCH_SETTINGS)


class Snapshot:
    """Loads that commit after a snapshot was taken stay invisible to all its connections."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self.database = database
        self.connection = connection
        tune_for_batches(connection)
        # The transaction waits idle while the workers run.
        driver(connection).execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        self._name = connection.scalar(select(func.pg_export_snapshot()))

    @contextmanager
    def join(self) -> Iterator[Connection]:
        """Another transaction that sees the same state. What it writes commits on its own."""
        with self.database.begin(snapshot=True) as connection:
            driver(connection).execute(sql.SQL("SET TRANSACTION SNAPSHOT {}").format(self._name))
            tune_for_batches(connection)
            yield connection

    def map(
        self, work: Callable[[Connection, Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """Each task's result, in order. Tasks are drawn only a little ahead of their turn."""
        running: set[Driver] = set()

        def run(task: Task) -> Result:
            with self.join() as connection:
                running.add(session := driver(connection))
                try:
                    return work(connection, task)
                finally:
                    running.discard(session)

        workers = worker_count()
        pending: deque[Future[Result]] = deque()
        with ThreadPoolExecutor(workers) as pool:
            try:
                for task in tasks:
                    pending.append(pool.submit(run, task))
                    if len(pending) > workers:
                        yield _take(pending)
                while pending:
                    yield _take(pending)
            finally:
                # After an error or Ctrl-C, nobody should wait for the other statements.
                unfinished = {future for future in pending if not future.cancel()}
                while unfinished:
                    for session in running.copy():
                        with suppress(psycopg.Error):
                            session.cancel_safe(timeout=2)
                    unfinished = wait(unfinished, timeout=0.2).not_done


@contextmanager
def take_snapshot(database: Database) -> Iterator[Snapshot]:
    with database.begin(snapshot=True) as connection:
        yield Snapshot(database, connection)


def _take(pending: deque[Future[Result]]) -> Result:
    result = pending[0].result()
    pending.popleft()
    return result
