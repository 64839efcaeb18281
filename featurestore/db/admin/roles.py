"""Logins that can read everything in a store, and change nothing."""

import secrets
from dataclasses import dataclass, field

from psycopg import sql

from featurestore.db.database import Database
from featurestore.db.driver import Driver, driver
from featurestore.db.locks import Lock, hold
from featurestore.db.schema.state import EXTENSIONS, SCHEMAS
from featurestore.db.server.embedded import LOOPBACK
from featurestore.db.urls import url_text
from featurestore.errors import FeatureStoreError, excerpt

# The comment by which a role is known to be one of ours.
_MARK = "A reader made by featurestore."
_MAX_NAME_BYTES = 63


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
    url = database.engine.url.set(username=role).difference_update_query(["user"])
    if database.embedded and (port := database.embedded.port):
        url = url.set(host=LOOPBACK, port=port, query={})
    return Reader(role, password, url_text(url))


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
    borrowed = connection.execute(
        "SELECT nspname FROM pg_extension JOIN pg_namespace ON pg_namespace.oid = extnamespace "
        "WHERE extname = ANY(%s)",
        [list(EXTENSIONS)],
    ).fetchall()
    statements = sql.SQL(
        "GRANT CONNECT ON DATABASE {database} TO {role}; "
        "GRANT USAGE ON SCHEMA {schemas}, {borrowed} TO {role}; "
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
            borrowed=sql.SQL(", ").join(sql.Identifier(name) for (name,) in borrowed),
        )
    )
