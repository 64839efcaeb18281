"""Connections to one store."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeAlias
from weakref import WeakSet

import psycopg
from psycopg import sql
from sqlalchemy import URL, Connection, Engine, create_engine, event, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from featurestore.db.driver import Driver, driver
from featurestore.db.failures import cannot_connect, explain
from featurestore.db.schema.state import current_state, installed_state
from featurestore.db.server.embedded import EmbeddedServer
from featurestore.db.urls import given_url, url_text
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.installation import known_revisions

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

Target: TypeAlias = str | URL | Engine | None

_CONNECTION_DEFAULTS = {
    "fallback_application_name": "featurestore",
    # A server that vanishes without a word is given up after about two minutes.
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
            self.embedded = EmbeddedServer()
            self.engine = _create_engine(self.embedded.url())
            event.listen(self.engine, "do_connect", _restart(self.embedded))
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

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection on which the caller begins and commits."""
        try:
            connection = self.engine.connect()
        except DBAPIError as error:
            raise cannot_connect(error, self.engine.url) from None
        try:
            with connection, _hanging_up_if_interrupted(connection):
                if self._borrowed:
                    _adapt(connection)
                yield connection
        except (DBAPIError, psycopg.Error) as error:
            raise explain(error) from error
        except UnicodeEncodeError as error:
            raise FeatureStoreError(
                f"{excerpt(error.object)} is not valid Unicode text."
            ) from error

    @contextmanager
    def begin(self, *, repeatable: bool = False) -> Iterator[Connection]:
        """One transaction. With `repeatable`, all its statements see one state of the store."""
        level = "REPEATABLE READ" if repeatable else "READ COMMITTED"
        with (
            self.connect() as connection,
            connection.execution_options(isolation_level=level).begin(),
            _hanging_up_if_interrupted(connection),
        ):
            yield connection

    @contextmanager
    def autocommit(self) -> Iterator[Connection]:
        """A connection on which each statement is its own transaction."""
        with self.connect() as connection:
            yield connection.execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def session(self) -> Iterator["Session"]:
        """An ORM session in one transaction. Its objects stay readable afterwards."""
        from sqlalchemy.orm import Session

        with self.begin() as connection, Session(connection, expire_on_commit=False) as session:
            yield session
            session.flush()

    def close(self) -> None:
        """Close the pooled connections, unless the engine is the user's own."""
        if not self._borrowed:
            self.engine.dispose()


@contextmanager
def unchecked(target: Target) -> Iterator[Database]:
    """A database whatever its schema, for the work of upgrading, restoring or examining it."""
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
            pool_pre_ping=True,
            max_overflow=-1,
        )
    except ArgumentError as error:
        raise FeatureStoreError(f"The database URL cannot be used: {error}") from None
    event.listen(engine, "connect", _watch_client)
    return engine


def _watch_client(session: Driver, _record: object) -> None:
    """Have the server notice a client that is gone, and stop its work and free its locks."""
    session.autocommit = True
    # A server on Windows cannot.
    with suppress(psycopg.errors.InvalidParameterValue):
        session.execute(
            "SET client_connection_check_interval = '1s'; SET tcp_keepalives_idle = 60; "
            "SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 6"
        )
    session.autocommit = False


@contextmanager
def _hanging_up_if_interrupted(connection: Connection) -> Iterator[None]:
    """Ctrl-C can interrupt a statement, which leaves the connection unusable."""
    try:
        yield
    except KeyboardInterrupt:
        connection.invalidate()
        raise


def _restart(server: EmbeddedServer) -> Callable[..., None]:
    """A listener that brings the server back for a store that stayed open while it stopped."""

    def before_connecting(*_: object) -> None:
        server.start()

    return before_connecting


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
