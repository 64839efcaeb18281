"""The advisory locks that order writers, and retrying a change that readers block."""

import hashlib
import time
from collections.abc import Callable
from enum import IntEnum

import psycopg
from sqlalchemy import Connection, func, select, text
from sqlalchemy.exc import DBAPIError

from featurestore.db.connections import waits
from featurestore.db.schema.state import SCHEMAS
from featurestore.errors import notices

# Seconds. The first is well below deadlock_timeout; the last outlasts most dashboards' queries.
_FIRST_WAIT, _LONGEST_WAIT = 0.1, 10.0
_BLOCKED = (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected)
_LOCK_TIMEOUT = text("SELECT setting FROM pg_settings WHERE name = 'lock_timeout'")
_READERS = text("""
    SELECT string_agg(DISTINCT l.pid::text, ', ')
    FROM pg_locks AS l JOIN pg_class AS c ON c.oid = l.relation
    WHERE l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND l.pid <> pg_backend_pid() AND c.relnamespace::regnamespace::text = ANY(:schemas)
""").bindparams(schemas=list(SCHEMAS))
_WAITING = (
    "Waiting for open transactions that have read the store (server processes: %s). "
    "If one is yours, in a notebook or psql, commit it or roll it back."
)


class Lock(IntEnum):
    """A transaction that needs several takes them in this order. All end with the transaction."""

    # Shared by the builds under way. A build uses several connections, so it cannot share SCHEMA:
    # an upgrade could queue between two of them, and each would wait for the other.
    ALL_BUILDS = 0x46530000
    SCHEMA = 0x46530001
    SOURCES = 0x46530002
    SETS = 0x46530003
    # Held while a set is being built. Its second key names the build.
    BUILD = 0x46530004
    # Held for the whole of `apply`, on a connection that takes no other lock.
    PROJECT = 0x46530012


def build_key(table: str) -> int:
    """The second key of Lock.BUILD, for a build's table."""
    return int(hashlib.sha256(table.encode()).hexdigest()[:7], 16)


def hold(connection: Connection, lock: Lock) -> None:
    """Wait for a lock, and keep it until the transaction ends. Upgrades exclude all others."""
    if lock is Lock.SCHEMA:
        connection.execute(select(func.pg_advisory_xact_lock(int(Lock.ALL_BUILDS), 0)))
    else:
        connection.execute(select(func.pg_advisory_xact_lock_shared(int(Lock.SCHEMA), 0)))
    connection.execute(select(func.pg_advisory_xact_lock(int(lock), 0)))


def retry_with_lock_timeout[Result](connection: Connection, work: Callable[[], Result]) -> Result:
    """Replace or drop relations that are being read, retrying with a short lock timeout.

    A writer that simply waited would hold up every later reader, and could deadlock with one.
    """
    usual = int(connection.execute(_LOCK_TIMEOUT).scalar_one())
    started, wait, told = time.monotonic(), _FIRST_WAIT, False
    while True:
        attempt = connection.begin_nested()
        connection.execute(select(func.set_config("lock_timeout", f"{wait:.1f}s", True)))
        try:
            result = work()
        except (DBAPIError, psycopg.Error) as error:
            waited = time.monotonic() - started
            # Respect the user's own lock_timeout.
            if not isinstance(getattr(error, "orig", error), _BLOCKED) or 0 < usual < waited * 1000:
                raise
            attempt.rollback()
            if waited > waits.SILENT_SECONDS and not told:
                told = True
                notices.warning(_WAITING, connection.scalar(_READERS))
            time.sleep(wait)
            wait = min(wait * 1.5, _LONGEST_WAIT)
        else:
            connection.execute(select(func.set_config("lock_timeout", str(usual), True)))
            attempt.commit()
            return result
