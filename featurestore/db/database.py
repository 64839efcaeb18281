"""Connections to one store."""

import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakSet

import psycopg
from psycopg import sql
from sqlalchemy import URL, Connection, Engine, create_engine, event, text
from sqlalchemy.exc import ArgumentError

from featurestore.db.connections.failures import connecting, explained
from featurestore.db.connections.pings import ConnectionLost, ping_on_checkout, unpinged_session
from featurestore.db.connections.poolers import is_pooled, set_up_session
from featurestore.db.connections.urls import given_url, url_text
from featurestore.db.connections.waits import Work, reporting_waits
from featurestore.db.driver import Driver, driver
from featurestore.db.schema.state import current_state, installed_state
from featurestore.db.server.embedded import EmbeddedServer
from featurestore.errors import FeatureStoreError
from featurestore.installation import known_revisions

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

type Target = str | URL | Engine | None

_CONNECTION_DEFAULTS = {
    "fallback_application_name": "featurestore",
    # Give up on a server that has stopped answering after about two minutes.
    "keepalives_idle": "60",
    "keepalives_interval": "10",
    "keepalives_count": "6",
}
_engines: WeakSet[Engine] = WeakSet()


class Database:
    """A pool of connections whose failures become FeatureStoreError.

    With `check_schema` off, the database is left as it is, even if it holds no store.
    """

    def __init__(self, target: Target = None, *, check_schema: bool = True) -> None:
        self.embedded: EmbeddedServer | None = None
        self._borrowed = isinstance(target, Engine)
        if isinstance(target, Engine):
            self.engine = _require_psycopg(target)
        elif url := given_url(target):
            self.engine = _create_engine(url)
        else:
            server = self.embedded = EmbeddedServer()
            self.engine = _create_engine(server.url())
            # The server may be stopped while this store is open.
            event.listen(self.engine, "do_connect", partial(_start, server))
        self.settings: Mapping[str, str] = {}
        self._plain_engine = self.engine
        _engines.add(self.engine)
        if check_schema:
            try:
                with self.begin() as connection:
                    _ensure_schema(connection)
            except BaseException:
                self.close()
                raise

    @property
    def url(self) -> str:
        """The URL for another process to connect with. It holds the password: never show it."""
        return url_text(self.engine.url, password=True)

    def with_settings(self, settings: Mapping[str, str]) -> Self:
        """The same database, with PostgreSQL settings in force in each of its transactions.

        They also reach workers, replicas and users' queries on `engine`. They never outlast a
        transaction, so the two objects share their connections, and a pooler is safe.
        """
        other = copy.copy(self)
        other.settings = {**self.settings, **settings}
        if other.settings:
            other.engine = self._plain_engine.execution_options(isolation_level="READ COMMITTED")
            event.listen(other.engine, "begin", partial(_set_locally, other.settings))
        return other

    def connect(self) -> AbstractContextManager[Connection]:
        """A connection on which the caller begins and commits."""
        return self._connect(self.engine)

    @contextmanager
    def _connect(self, engine: Engine) -> Iterator[Connection]:
        with reporting_waits(Work()) as work:
            with connecting(engine.url):
                connection = engine.connect()
            with explained(), connection, _closing_on_interrupt(connection):
                if self._borrowed:
                    _adapt(connection)
                work.session, work.pooled = driver(connection), is_pooled(connection)
                yield connection

    @contextmanager
    def begin(self, *, repeatable: bool = False) -> Iterator[Connection]:
        """One transaction. With `repeatable`, all its statements see one state of the store."""
        level = "REPEATABLE READ" if repeatable else "READ COMMITTED"
        with (
            self.connect() as connection,
            connection.execution_options(isolation_level=level).begin(),
            _closing_on_interrupt(connection),
        ):
            yield connection

    @contextmanager
    def autocommit(self) -> Iterator[Connection]:
        """A connection on which each statement is its own transaction.

        With settings, all the statements share one transaction, since the settings need it.
        """
        if self.settings:
            with self.begin() as connection:
                yield connection
        else:
            with self.connect() as connection:
                yield connection.execution_options(isolation_level="AUTOCOMMIT")

    def fetch(
        self, query: str, parameters: Sequence[Any] = (), *, binary: bool = False
    ) -> list[tuple[Any, ...]]:
        """The rows of one query that only reads, in one round trip, with or without settings."""
        if not self._borrowed:
            # Such a query can be sent again, which is quicker than always pinging first.
            with suppress(ConnectionLost), unpinged_session(self._plain_engine) as session:
                return self._fetch(session, query, parameters, binary)
        with self._connect(self._plain_engine) as connection:
            session = driver(connection.execution_options(isolation_level="AUTOCOMMIT"))
            return self._fetch(session, query, parameters, binary)

    def _fetch(
        self, session: Driver, query: str, parameters: Sequence[Any], binary: bool
    ) -> list[tuple[Any, ...]]:
        if not self.settings:
            return session.execute(query, parameters, binary=binary).fetchall()
        # A pipeline's statements are sent together, and run as one transaction.
        with session.pipeline():
            for setting in self.settings.items():
                session.execute("SELECT set_config(%s, %s, true)", setting)
            cursor = session.execute(query, parameters, binary=binary)
        return cursor.fetchall()

    @contextmanager
    def session(self) -> Iterator[Session]:
        """An ORM session in one transaction. Its objects stay readable afterwards."""
        from sqlalchemy.orm import Session

        with self.begin() as connection, Session(connection, expire_on_commit=False) as session:
            yield session
            session.flush()

    def close(self) -> None:
        """Close the connections, unless they belong to the user's engine or to another Database."""
        if not self._borrowed and self.engine is self._plain_engine:
            self.engine.dispose()


def fetch_from(
    store: Database | Connection, query: str, parameters: Sequence[Any] = ()
) -> list[tuple[Any, ...]]:
    """A reading query's rows: in a connection's transaction, or else in one of their own."""
    if isinstance(store, Database):
        return store.fetch(query, parameters, binary=True)
    return driver(store).execute(query, parameters, binary=True).fetchall()


@contextmanager
def unchecked(target: Target) -> Iterator[Database]:
    """Open a database without checking its schema, to upgrade, restore or examine it."""
    database = Database(target, check_schema=False)
    try:
        yield database
    finally:
        database.close()


def sibling_url(target: Target, name: str) -> str:
    """The URL of the database `name` on the same server as `target`, created if it is missing."""
    with unchecked(target) as database, database.autocommit() as connection:
        exists = text("SELECT 1 FROM pg_database WHERE datname = :name")
        if not connection.scalar(exists, {"name": name}):
            create = sql.SQL("CREATE DATABASE {} TEMPLATE template0 ENCODING 'UTF8'")
            try:
                # Another command may be creating it too.
                with suppress(psycopg.errors.DuplicateDatabase, psycopg.errors.UniqueViolation):
                    driver(connection).execute(create.format(sql.Identifier(name)))
            except psycopg.errors.InsufficientPrivilege as error:
                raise FeatureStoreError(
                    f"This needs a database named {name}, and this role may not create one. "
                    "Ask the server's administrator to create it, with this role as its owner."
                ) from error
        url = database.engine.url.set(database=name).difference_update_query(["dbname"])
    return url_text(url, password=True)


def _create_engine(url: URL) -> Engine:
    options = {name: value for name, value in _CONNECTION_DEFAULTS.items() if name not in url.query}
    if "connect_timeout" not in url.query:
        options["connect_timeout"] = os.environ.get("PGCONNECT_TIMEOUT", "10")
    try:
        engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={**options, "client_encoding": "UTF8"},
            # A session keeps its plans, so threads reuse sessions, and the warmest first.
            pool_size=32,
            pool_use_lifo=True,
            max_overflow=-1,
        )
    except ArgumentError as error:
        raise FeatureStoreError(f"The database URL cannot be used: {error}") from None
    event.listen(
        engine, "connect", lambda session, record: set_up_session(session, record.info, ours=True)
    )
    ping_on_checkout(engine)
    return engine


def _set_locally(settings: Mapping[str, str], connection: Connection) -> None:
    # Unlike set_config, SET is not a query, so SET TRANSACTION SNAPSHOT may still follow it.
    statements = (
        sql.SQL("SET LOCAL {} = {}").format(sql.Identifier(*name.split(".")), value)
        for name, value in settings.items()
    )
    driver(connection).execute(sql.SQL("; ").join(statements), prepare=False)


@contextmanager
def _closing_on_interrupt(connection: Connection) -> Iterator[None]:
    """Ctrl-C can interrupt a statement, which leaves the connection unusable."""
    try:
        yield
    except KeyboardInterrupt:
        connection.invalidate()
        raise


def _start(server: EmbeddedServer, *_event: object) -> None:
    server.start()


def _require_psycopg(engine: Engine) -> Engine:
    if (engine.name, engine.driver) != ("postgresql", "psycopg"):
        raise FeatureStoreError(
            f"This engine uses {engine.name}+{engine.driver}, and featurestore needs psycopg 3. "
            "Create it from a URL that starts with postgresql+psycopg://, or pass just the URL."
        )
    return engine


def _adapt(connection: Connection) -> None:
    """Give a connection of the user's own engine the transactions and the encoding that we need."""
    connection.execution_options(isolation_level="READ COMMITTED")
    set_up_session(driver(connection), connection.info, ours=False)
    if driver(connection).info.encoding != "utf-8":
        driver(connection).execute("SET client_encoding = 'UTF8'")
        driver(connection).commit()


def _forget_inherited_connections() -> None:
    """After a fork, the pooled sockets are still the parent's."""
    for engine in _engines:
        engine.dispose(close=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_inherited_connections)


def _ensure_schema(connection: Connection) -> None:
    """Give an empty database its schema, and refuse one that is not at this code's version."""
    state = installed_state(connection)
    if state == current_state():
        return
    if state and state[0] != known_revisions()[-1]:
        raise FeatureStoreError(
            f"This store has format version {state[0]}, and this featurestore needs "
            f"{known_revisions()[-1]}. Run `featurestore db upgrade` as the store's owner."
        )
    from featurestore.db.schema.upgrade import upgrade

    upgrade(connection, force=False)
