"""Notice pooled connections that the server has closed, as it does when it restarts.

A connection is pinged as it leaves the pool. SQLAlchemy's `pool_pre_ping` does the same, but has no
exception for a quick query that can be sent again, and a ping would add a tenth to its time.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import cast

import psycopg
from psycopg.pq import TransactionStatus
from sqlalchemy import Engine, event
from sqlalchemy.exc import DisconnectionError

from featurestore.db.connections.failures import connecting, explained
from featurestore.db.connections.poolers import is_pooled
from featurestore.db.connections.waits import Work, reporting_waits
from featurestore.db.driver import Driver

_pinging = ContextVar("pinging", default=True)


class ConnectionLost(Exception):
    """A connection that was not pinged turned out to be closed. The pool has dropped it."""


def ping_on_checkout(engine: Engine) -> None:
    event.listen(engine, "checkout", _ping)


def _ping(session: Driver, *_event: object) -> None:
    if _pinging.get():
        try:
            with _autocommit(session):
                session.execute(";")
        except psycopg.Error as error:
            if not session.closed:
                raise
            raise DisconnectionError from error  # The pool then connects again.


@contextmanager
def unpinged_session(engine: Engine) -> Iterator[Driver]:
    """A psycopg connection in autocommit, straight from the pool. It may raise ConnectionLost."""
    with reporting_waits(Work()) as work:
        before = _pinging.set(False)
        try:
            with connecting(engine.url):
                connection = engine.raw_connection()
        finally:
            _pinging.reset(before)
        session = cast(Driver, connection.driver_connection)
        work.session, work.pooled = session, is_pooled(connection)
        with explained(), closing(connection):
            try:
                with _autocommit(session):
                    yield session
            except psycopg.Error as error:
                if session.closed:
                    raise ConnectionLost from error
                raise
            finally:
                if not _is_idle(session):
                    connection.invalidate()


@contextmanager
def _autocommit(session: Driver) -> Iterator[None]:
    before, session.autocommit = session.autocommit, True
    try:
        yield
    finally:
        if _is_idle(session):
            session.autocommit = before


def _is_idle(session: Driver) -> bool:
    """False for a connection that is closed, or whose statement Ctrl-C has interrupted."""
    return session.pgconn.transaction_status == TransactionStatus.IDLE
