"""Connections to one store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, cast

import psycopg
from sqlalchemy import URL, Connection, Engine, create_engine, make_url
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from featurestore.db.schema import ensure_schema
from featurestore.errors import FeatureStoreError

Target: TypeAlias = str | URL | Engine | None
Driver: TypeAlias = psycopg.Connection[tuple[Any, ...]]


def driver(connection: Connection) -> Driver:
    """The psycopg connection underneath, for COPY and composed SQL. It shares the transaction."""
    return cast(Driver, connection.connection.driver_connection)


class Database:
    """A pool of connections whose failures become FeatureStoreError."""

    def __init__(self, target: Target = None) -> None:
        if isinstance(target, Engine):
            self._engine = target
        else:
            url = make_url(target or os.environ["FEATURESTORE_URL"])
            self._engine = create_engine(
                url.set(drivername="postgresql+psycopg"), pool_pre_ping=True, max_overflow=-1
            )
        self._pid = os.getpid()
        with self.begin() as connection:
            ensure_schema(connection)

    @property
    def engine(self) -> Engine:
        if self._pid != os.getpid():
            # After a fork, the pooled sockets are still the parent's.
            self._engine.dispose(close=False)
            self._pid = os.getpid()
        return self._engine

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection on which the caller begins and commits."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (DBAPIError, psycopg.Error) as error:
            raise FeatureStoreError(str(getattr(error, "orig", error))) from error

    @contextmanager
    def begin(self, *, snapshot: bool = False) -> Iterator[Connection]:
        """One transaction. With `snapshot`, all its statements see one state of the store."""
        level = "REPEATABLE READ" if snapshot else "READ COMMITTED"
        with (
            self.connect() as connection,
            connection.execution_options(isolation_level=level).begin(),
        ):
            yield connection

    @contextmanager
    def autocommit(self) -> Iterator[Connection]:
        """A connection on which each statement is its own transaction."""
        with self.connect() as connection:
            yield connection.execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def session(self) -> Iterator[Session]:
        """An ORM session in one transaction. Its objects stay readable afterwards."""
        with self.begin() as connection, Session(connection, expire_on_commit=False) as session:
            yield session
            session.flush()

    def close(self) -> None:
        self.engine.dispose()
