"""The advisory locks that order writers. Readers take none."""

import hashlib
from enum import IntEnum

from sqlalchemy import Connection, func, select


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
