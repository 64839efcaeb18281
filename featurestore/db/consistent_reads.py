"""One state of the store, shared by several connections so that work can use all cores.

The connections may be those of other machines, and may go to streaming replicas.
"""

import os
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import cycle
from typing import Any

import psycopg
from psycopg import sql
from sqlalchemy import Connection, func, select

from featurestore.db.connections.urls import parse_url
from featurestore.db.database import Database, unchecked
from featurestore.db.driver import Driver, driver
from featurestore.db.replicas import State, check_state, read_state, wait_for_replay
from featurestore.parallel.workers import core_count, in_order, width

# The planner's row estimates for a batch are poor, and would lead to needless JIT and sorting.
_BATCH_SETTINGS = (
    "SET LOCAL jit = off; SET LOCAL enable_mergejoin = off; SET LOCAL work_mem = '128MB'; "
    "SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL extra_float_digits = 1; "
    "SET LOCAL random_page_cost = 1.1; SET LOCAL enable_memoize = off"
)
# A transaction waits idle while other connections, or Python groups, are at work.
_MAY_IDLE = "SET LOCAL idle_in_transaction_session_timeout = 0"
_MAX_WORKERS = 16


def worker_count() -> int:
    """Connections that work at once: FEATURESTORE_WORKERS, or one for each core."""
    chosen = os.environ.get("FEATURESTORE_WORKERS", "")
    return max(1, int(chosen) if chosen.isdecimal() else min(core_count(), _MAX_WORKERS))


def tune_for_batches(connection: Connection) -> None:
    driver(connection).execute(f"{_BATCH_SETTINGS}; {_MAY_IDLE}")


@dataclass(frozen=True, repr=False)
class Ticket:
    """What a thread or process needs to join a snapshot. Pickled, it holds the password."""

    database: Database | str
    snapshot_name: str
    # The sources and definitions that a replica must have.
    state: State | None
    settings: Mapping[str, str]

    def __reduce__(self) -> tuple[Any, ...]:
        url = self.database.url if isinstance(self.database, Database) else self.database
        return Ticket, (url, self.snapshot_name, self.state, self.settings)

    @contextmanager
    def join(self) -> Iterator[Connection]:
        """Another transaction that sees the same state. What it writes commits on its own."""
        with ExitStack() as stack:
            database = self.database
            if isinstance(database, str):
                database = stack.enter_context(unchecked(database)).with_settings(self.settings)
            connection = stack.enter_context(database.begin(repeatable=True))
            statement = sql.SQL("SET TRANSACTION SNAPSHOT {}").format(self.snapshot_name)
            driver(connection).execute(statement)
            tune_for_batches(connection)
            if self.state:
                check_state(database, connection, self.state)
            yield connection


@dataclass
class ConsistentRead:
    """Loads that commit after a snapshot was taken stay invisible to all its connections."""

    database: Database
    connection: Connection
    # Without an executor, tasks run in local threads.
    executor: Executor | None = None
    # If there are replicas, tasks read them and not the primary.
    replicas: Sequence[ConsistentRead] = ()
    state: State | None = None
    # What has been set on `connection` since it began, and its other connections need too.
    settings: Mapping[str, str] = field(default_factory=dict)
    # The number of local connections, if not `worker_count`. One works in the caller's thread.
    workers: int | None = None

    @classmethod
    def of_task(cls, connection: Connection) -> ConsistentRead:
        """A task's part of a read, whose work all stays on the task's own connection."""
        return cls(Database(connection.engine, check_schema=False), connection, workers=1)

    @cached_property
    def ticket(self) -> Ticket:
        name = self.connection.execute(select(func.pg_export_snapshot())).scalar_one()
        database = self.database.with_settings(self.settings) if self.settings else self.database
        return Ticket(database, name, self.state, database.settings)

    @property
    def readers(self) -> Sequence[ConsistentRead]:
        return self.replicas or [self]

    @property
    def width(self) -> int:
        """The number of tasks that run at once."""
        if self.executor:
            return width(self.executor)
        return (self.workers or worker_count()) * len(self.readers)

    def with_one_reader(self) -> ConsistentRead:
        """Use one replica only, since users' own tables may differ between two of them."""
        return replace(self, replicas=self.replicas[:1])

    def map[Task, Result](
        self, work: Callable[[Connection, Task], Result], tasks: Iterable[Task]
    ) -> Generator[Result]:
        """Each task's result, in order. Only a few tasks are submitted ahead."""
        ticketed = zip(cycle([reader.ticket for reader in self.readers]), tasks)
        if self.executor:
            yield from in_order(self.executor, partial(_run, work), ticketed)
            return
        if self.workers == 1:
            yield from map(partial(_run, work), ticketed)
            return
        with ThreadPoolExecutor(self.width) as pool, _cancelling(work) as watched:
            yield from in_order(pool, partial(_run, watched), ticketed, 2 * self.width)


@contextmanager
def consistent_read(
    database: Database, executor: Executor | None = None, replicas: str | Iterable[str] = ()
) -> Iterator[ConsistentRead]:
    """The store as it is now, on its server and on each of the `replicas`, given by URL."""
    with ExitStack() as stack:
        connection = stack.enter_context(database.begin(repeatable=True))
        # The first query takes the snapshot. SET does not.
        driver(connection).execute(f"{_BATCH_SETTINGS}; {_MAY_IDLE}; SELECT")
        followers = []
        for url in [replicas] if isinstance(replicas, str) else replicas:
            state = read_state(connection)
            replica = stack.enter_context(unchecked(parse_url(url)))
            wait_for_replay(connection, replica)
            replica = replica.with_settings(database.settings)
            # The primary's snapshot is older, so vacuum keeps every row that this one needs.
            reader = stack.enter_context(replica.begin(repeatable=True))
            tune_for_batches(reader)
            check_state(replica, reader, state)
            followers.append(ConsistentRead(replica, reader, state=state))
        yield ConsistentRead(database, connection, executor, followers)


def _run[Task, Result](
    work: Callable[[Connection, Task], Result], ticketed: tuple[Ticket, Task]
) -> Result:
    ticket, task = ticketed
    with ticket.join() as connection:
        return work(connection, task)


@contextmanager
def _cancelling[Task, Result](
    work: Callable[[Connection, Task], Result],
) -> Iterator[Callable[[Connection, Task], Result]]:
    """`work`, whose statements are cancelled when an error or Ctrl-C ends the block."""
    running: set[Driver] = set()
    guard, ended = threading.Lock(), threading.Event()

    def watched(connection: Connection, task: Task) -> Result:
        session = driver(connection)
        with guard:
            if ended.is_set():
                raise CancelledError
            running.add(session)
        try:
            return work(connection, task)
        finally:
            with guard:
                running.remove(session)

    try:
        yield watched
    finally:
        with guard:
            ended.set()
        while running:
            with guard:
                for session in running:
                    with suppress(psycopg.Error):
                        session.cancel_safe(timeout=2)
            time.sleep(0.05)
