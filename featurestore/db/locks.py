"""The advisory locks that order writers, and how a writer gives way to readers."""

import hashlib
import time
from collections.abc import Callable
from enum import IntEnum
from typing import TypeVar

import psycopg
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError

Result = TypeVar("Result")

# Seconds. The first is well below deadlock_timeout; the last outlasts most dashboards' queries.
_FIRST_WAIT, _LONGEST_WAIT = 0.1, 10.0
_IN_THE_WAY = (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected)


class Lock(IntEnum):
    """A transaction that needs several takes them in this order."""

    SCHEMA = 0x46530001
    SOURCES = 0x46530002
    SETS = 0x46530003
    # Held by a session while it builds a set; its second key names the build.
    BUILD = 0x46530004


def build_key(table: str) -> int:
    """The second key of Lock.BUILD, for a build's table."""
    return int(hashlib.sha256(table.encode()).hexdigest()[:7], 16)


def hold(connection: Connection, lock: Lock) -> None:
    """Wait for a lock, and keep it until the transaction ends. Upgrades exclude all others."""
    if lock is not Lock.SCHEMA:
        connection.execute(select(func.pg_advisory_xact_lock_shared(int(Lock.SCHEMA), 0)))
    connection.execute(select(func.pg_advisory_xact_lock(int(lock), 0)))


def giving_way(connection: Connection, work: Callable[[], Result]) -> Result:
    """Replace or drop relations that are being read, trying until their readers have finished.

    A writer that simply waited would hold up every later reader, and could deadlock with one.
    """
    usual, wait = connection.scalar(select(func.current_setting("lock_timeout"))), _FIRST_WAIT
    while True:
        attempt = connection.begin_nested()
        connection.execute(select(func.set_config("lock_timeout", f"{wait:.1f}s", True)))
        try:
            result = work()
        except (DBAPIError, psycopg.Error) as error:
            if not isinstance(getattr(error, "orig", error), _IN_THE_WAY):
                raise
            attempt.rollback()
            time.sleep(wait)
            wait = min(wait * 1.5, _LONGEST_WAIT)
        else:
            connection.execute(select(func.set_config("lock_timeout", usual, True)))
            attempt.commit()
            return result
