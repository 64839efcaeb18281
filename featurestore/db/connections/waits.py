"""Tell the user when work is waiting for a lock or for a connection.

A blocked statement cannot report on itself, so one background thread asks the server about those
that have run for a while.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache

import psycopg
from psycopg.pq import TransactionStatus

from featurestore.db.driver import Driver
from featurestore.errors import notices

SILENT_SECONDS = 3.0

_BLOCKERS = """
SELECT string_agg(DISTINCT blocker::text, ', ')
FROM pg_stat_activity, unnest(pg_blocking_pids(pid)) AS blocker
WHERE wait_event_type = 'Lock' AND datname = current_database() AND (
    pid = ANY(%(pids)s) OR %(by_name)s AND usename = session_user
        AND application_name IN ('featurestore', current_setting('application_name'))
)
"""
_FOR_LOCK = (
    "Waiting for a lock that another session holds (server processes: {}). It may be a load, a "
    "materialization or an open transaction: pg_stat_activity shows which."
)
_FOR_CONNECTION = (
    "Waiting for a connection to the server. If a pooler is in between, its pool may be full: "
    "featurestore needs 3 of its server connections at once."
)


@dataclass(eq=False)
class Work:
    """One use of a connection. `session` is None until the connection has been made."""

    session: Driver | None = None
    # The server's process id is unknown behind a pooler, and for a program such as pg_dump.
    pooled: bool = False
    in_program: bool = False
    started: float = field(default_factory=time.monotonic)


_running: set[Work] = set()
_reported: set[str] = set()


@contextmanager
def reporting_waits(work: Work) -> Iterator[Work]:
    _start_thread(os.getpid())
    if not _running:
        _reported.clear()
    _running.add(work)
    try:
        yield work
    finally:
        _running.discard(work)


@cache
def _start_thread(_process: int) -> None:
    """Once in each process: a fork inherits its parent's records, but not the thread."""
    _running.clear()
    threading.Thread(target=_watch, name="featurestore-waits", daemon=True).start()


def _watch() -> None:
    while True:
        time.sleep(SILENT_SECONDS / 2)
        with suppress(psycopg.Error):  # The work itself reports a server that has failed.
            for (dsn, password), query in _slow_statements().items():
                _report_blockers(dsn, password, query)


def _slow_statements() -> dict[tuple[str, str], list[int | None]]:
    """The process ids of slow work, by the login that it uses. None is an unknown id."""
    slow: dict[tuple[str, str], list[int | None]] = {}
    for work in _running.copy():
        if time.monotonic() - work.started < SILENT_SECONDS:
            continue
        if work.session is None:
            _report(_FOR_CONNECTION)
        elif work.in_program or work.session.info.transaction_status == TransactionStatus.ACTIVE:
            info = work.session.info
            pid = None if work.pooled or work.in_program else info.backend_pid
            slow.setdefault((info.dsn, info.password), []).append(pid)
    return slow


def _report_blockers(dsn: str, password: str, pids: list[int | None]) -> None:
    # A full pool makes this question wait too.
    timer = threading.Timer(SILENT_SECONDS, _report, [_FOR_CONNECTION])
    timer.daemon = True
    timer.start()
    try:
        with psycopg.connect(dsn, password=password or None, autocommit=True) as session:
            known = [pid for pid in pids if pid]
            [(blockers,)] = session.execute(_BLOCKERS, {"pids": known, "by_name": None in pids})
    finally:
        timer.cancel()
    if blockers:
        _report(_FOR_LOCK.format(blockers))


def _report(message: str) -> None:
    if message not in _reported:
        _reported.add(message)
        notices.warning(message)
