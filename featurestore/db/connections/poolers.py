"""Connections that go through a pooler such as PgBouncer.

In transaction mode, a pooler lends a server's session to a client for one transaction. Whatever
outlasts the transaction (SET, a prepared statement, a session lock) would pass to another client.
"""

import psycopg
from sqlalchemy import Connection, PoolProxiedConnection

from featurestore.db.driver import Driver, driver

_POOLED = "featurestore.pooled"
# Compiling our queries takes longer than running them.
_NO_JIT = "SET jit = off"
# The server then notices a client that is gone, stops its statement and frees its locks.
_DETECT_LOST_CLIENT = (
    "SET client_connection_check_interval = '1s'; SET tcp_keepalives_idle = 60; "
    "SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 6"
)


def set_up_session(session: Driver, info: dict[str, bool], *, ours: bool) -> None:
    """Find out, once, whether a connection is pooled. `info` is SQLAlchemy's record of it."""
    if _POOLED in info:
        return
    autocommit, session.autocommit = session.autocommit, True
    # A pooler makes up the process id that it announces to a client.
    info[_POOLED] = _server_process(session) != session.info.backend_pid
    if info[_POOLED]:
        session.prepare_threshold = None
    elif ours:
        try:
            session.execute(f"{_NO_JIT}; {_DETECT_LOST_CLIENT}")
        except psycopg.errors.InvalidParameterValue:  # A server on Windows cannot detect that.
            session.execute(_NO_JIT)
    session.autocommit = autocommit


def is_pooled(connection: Connection | PoolProxiedConnection) -> bool:
    """Whether any pooler or proxy stands between this connection and the server."""
    return bool(connection.info[_POOLED])


def share_sessions(first: Connection, second: Connection) -> bool:
    """Whether two autocommit connections lack a session each, as in transaction mode."""
    seen = {(_server_process(driver(first)), _server_process(driver(second))) for _ in range(20)}
    return len(seen) > 1 or any(one == other for one, other in seen)


def _server_process(session: Driver) -> int:
    return int(session.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0][0])
