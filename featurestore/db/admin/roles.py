"""Logins that can read everything in a store, and change nothing."""

import secrets
from dataclasses import dataclass, field

from psycopg import sql
from sqlalchemy import Connection

from featurestore.db.connections.poolers import is_pooled
from featurestore.db.connections.urls import url_text
from featurestore.db.database import Database
from featurestore.db.driver import Driver, driver
from featurestore.db.locks import Lock, hold
from featurestore.db.schema.state import EXTENSIONS, SCHEMAS
from featurestore.db.server.data_directory import LOOPBACK
from featurestore.errors import FeatureStoreError, excerpt

# This comment on a role shows that featurestore made it.
_MARK = "A reader made by featurestore."
_MAX_NAME_BYTES = 63
_OWN_LOGIN = ("user", "passfile", "sslcert", "sslkey")


@dataclass(frozen=True)
class Reader:
    """A read-only login. `url` has no password. The server keeps only the password's hash."""

    role: str
    password: str = field(repr=False)
    url: str


def create_reader(database: Database, role: str, timeout: int, reset: bool) -> Reader:
    """Make a reader, or with `reset` give an earlier one a new password and renew its grants."""
    if not role.isprintable() or not 0 < len(role.encode()) <= _MAX_NAME_BYTES:
        raise FeatureStoreError(
            f"{excerpt(role)} cannot name a role. Use 1 to {_MAX_NAME_BYTES} printable bytes."
        )
    if timeout < 1:
        raise FeatureStoreError(f"The time-out is {timeout}. Give it in seconds, from 1.")
    password = secrets.token_hex(20)
    with database.begin() as connection:
        # A set that is published meanwhile could miss both the grants and the default privileges.
        hold(connection, Lock.SETS)
        _make_login(driver(connection), role, password, timeout, reset)
        _grant_reading(driver(connection), role)
        address = tcp_address(connection) if uses_socket(connection) else None
    url = database.engine.url.set(username=role).difference_update_query(_OWN_LOGIN)
    if address:
        url = url.set(host=address[0], port=address[1]).difference_update_query(["host", "port"])
    return Reader(role, password, url_text(url))


def uses_socket(connection: Connection) -> bool:
    return driver(connection).info.host.startswith(("/", "@"))


def tcp_address(connection: Connection) -> tuple[str, int] | None:
    """The host and port at which other programs reach this server, if it has any."""
    if not uses_socket(connection):
        info = driver(connection).info
        return info.host, info.port
    if is_pooled(connection):
        return None  # The server behind the pooler may be on another machine.
    # The number in a socket's name need not be the port that the server listens on.
    query = "SELECT current_setting('listen_addresses'), current_setting('port')::integer"
    listed, port = connection.exec_driver_sql(query).one()
    hosts = [host.strip(' "') for host in listed.split(",") if host.strip()]
    if {"*", "0.0.0.0", "localhost", LOOPBACK}.intersection(hosts):
        return LOOPBACK, port
    return ("::1" if hosts[0] == "::" else hosts[0], port) if hosts else None


def _make_login(connection: Driver, role: str, password: str, timeout: int, reset: bool) -> None:
    may_create = "SELECT rolsuper OR rolcreaterole FROM pg_roles WHERE rolname = current_user"
    if connection.execute(may_create).fetchone() != (True,):
        raise FeatureStoreError(
            "This role may not create roles. Ask the server's administrator for CREATEROLE."
        )
    existing = connection.execute(
        "SELECT shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname = %s", [role]
    ).fetchone()
    if existing and existing != (_MARK,):
        raise FeatureStoreError(f"The role {role!r} exists and is no reader. Give another name.")
    if existing and not reset:
        raise FeatureStoreError(
            f"The reader {role!r} exists. Give another name, or --reset to replace its password."
        )
    # Hashed here, so that the password reaches no statement and no log of the server.
    hashed = connection.pgconn.encrypt_password(password.encode(), role.encode(), b"scram-sha-256")
    statements = sql.SQL(
        "{verb} ROLE {role} LOGIN PASSWORD {hashed}; "
        "COMMENT ON ROLE {role} IS {mark}; "
        "ALTER ROLE {role} SET statement_timeout = {timeout}; "
        # An abandoned transaction would hold up upgrades and the dropping of sets.
        "ALTER ROLE {role} SET idle_in_transaction_session_timeout = {timeout}; "
        "ALTER ROLE {role} SET jit = off; "
        "ALTER ROLE {role} SET default_transaction_read_only = on"
    )
    connection.execute(
        statements.format(
            verb=sql.SQL("ALTER" if existing else "CREATE"),
            role=sql.Identifier(role),
            hashed=hashed.decode(),
            mark=_MARK,
            timeout=f"{timeout}s",
        )
    )


def _grant_reading(connection: Driver, role: str) -> None:
    owner, is_owner = connection.execute(
        "SELECT pg_get_userbyid(relowner), pg_has_role(relowner, 'USAGE') FROM pg_class "
        "WHERE oid = 'store.alembic_version'::regclass"
    ).fetchall()[0]
    if not is_owner:
        raise FeatureStoreError(f"Only the store's owner, {owner}, can give access to it.")
    extensions = connection.execute(
        "SELECT nspname FROM pg_extension JOIN pg_namespace ON pg_namespace.oid = extnamespace "
        "WHERE extname = ANY(%s)",
        [list(EXTENSIONS)],
    ).fetchall()
    statements = sql.SQL(
        "GRANT CONNECT ON DATABASE {database} TO {role}; "
        "GRANT USAGE ON SCHEMA {schemas}, {extensions} TO {role}; "
        "GRANT SELECT ON ALL TABLES IN SCHEMA {schemas} TO {role}; "
        "ALTER DEFAULT PRIVILEGES FOR ROLE {owner}, CURRENT_USER IN SCHEMA {schemas} "
        "GRANT SELECT ON TABLES TO {role}"
    )
    connection.execute(
        statements.format(
            database=sql.Identifier(connection.info.dbname),
            role=sql.Identifier(role),
            owner=sql.Identifier(owner),
            schemas=sql.SQL(", ").join(map(sql.Identifier, SCHEMAS)),
            extensions=sql.SQL(", ").join(sql.Identifier(name) for (name,) in extensions),
        )
    )
