"""Bring a database to this code's schema, in one transaction."""

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError

from featurestore.db.locks import Lock, hold, retry_with_lock_timeout
from featurestore.db.schema.definitions import apply_definitions
from featurestore.db.schema.state import (
    EXTENSIONS,
    SCHEMAS,
    current_state,
    installed_state,
    require_usable_server,
)
from featurestore.errors import FeatureStoreError
from featurestore.installation import SCHEMA_ROOT, package_version

# CREATE OR REPLACE writes a new row in these catalogs, so a row's xmin tells if it was replaced.
_REPLACEABLE = text(
    "SELECT oid::regprocedure::text, xmin::text FROM pg_proc "
    "WHERE pronamespace::regnamespace::text = ANY(:schemas) "
    "UNION ALL SELECT ev_class::regclass::text, pg_rewrite.xmin::text "
    "FROM pg_rewrite JOIN pg_class ON pg_class.oid = ev_class "
    "WHERE relnamespace::regnamespace::text = ANY(:schemas)"
).bindparams(schemas=list(SCHEMAS))
_NAME_TAKEN = ("42P07", "42723", "42710", "42809", "42P13", "42P16")


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(SCHEMA_ROOT / "migrations").replace("%", "%%"))
    return config


def upgrade(connection: Connection, *, force: bool = True) -> str | None:
    """Run the migrations that are due, then reapply the functions, views and comments.

    Returns the format version that the store had. Without `force`, a current store is left alone.
    """
    require_usable_server(connection)
    hold(connection, Lock.SCHEMA)
    state = installed_state(connection)
    if force or state != current_state():
        _require_owner(connection, installed=state is not None)
        _install_extensions(connection, first=state is None)
        if state:
            retry_with_lock_timeout(connection, lambda: _apply(connection))
        else:
            _apply_beside_users_objects(connection)
    return state[0] if state else None


def _require_owner(connection: Connection, *, installed: bool) -> None:
    allowed = (
        "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class "
        "WHERE oid = 'store.alembic_version'::regclass"
        if installed
        else "SELECT has_database_privilege(current_database(), 'CREATE')"
    )
    writable = connection.scalar(text("SHOW transaction_read_only")) == "off"
    if writable and connection.scalar(text(allowed)):
        return
    problem = (
        "This store's functions and views are from another version of featurestore"
        if installed
        else "This database holds no store yet"
    )
    reason = "this role lacks the privilege" if writable else "this connection is read-only"
    raise FeatureStoreError(
        f"{problem}, and {reason}. Run `featurestore db upgrade` as the database's owner."
    )


def _install_extensions(connection: Connection, *, first: bool) -> None:
    if first:
        for schema in SCHEMAS:
            connection.execute(text(f"CREATE SCHEMA IF NOT EXISTS {schema}"))
    for extension in EXTENSIONS:
        offered = text("SELECT 1 FROM pg_available_extensions WHERE name = :name")
        if not connection.scalar(offered, {"name": extension}):
            raise FeatureStoreError(
                f"This server lacks the {extension} extension. Install PostgreSQL's contrib "
                "package on it, or allow the extension in your provider's settings."
            )
        # In `engine`, intarray's operators stay off users' search paths.
        connection.execute(text(f"CREATE EXTENSION IF NOT EXISTS {extension} SCHEMA engine"))
    # Function bodies bind their names when created, wherever the extensions were installed.
    places = connection.execute(
        text(
            "SELECT DISTINCT extnamespace::regnamespace::text, "
            "has_schema_privilege(extnamespace, 'USAGE') FROM pg_extension "
            "WHERE extname = ANY(:extensions) ORDER BY 1"
        ),
        {"extensions": list(EXTENSIONS)},
    ).all()
    for schema, usable in places:
        if not usable:
            raise FeatureStoreError(
                f"An extension that the store needs is in the schema {schema}, which this role "
                f"may not use. Ask its owner to GRANT USAGE ON SCHEMA {schema}."
            )
    path = ", ".join(["pg_catalog", *(schema for schema, _ in places)])
    connection.execute(text("SELECT set_config('search_path', :path, true)"), {"path": path})


def _apply(connection: Connection) -> None:
    command.upgrade(alembic_config(connection), "head")
    apply_definitions(connection)
    connection.exec_driver_sql(
        "CREATE OR REPLACE FUNCTION engine.package_version() RETURNS text "
        f"RETURN '{package_version()}'; COMMENT ON FUNCTION engine.package_version() IS "
        "'The version of featurestore that wrote the functions and views.'"
    )


def _apply_beside_users_objects(connection: Connection) -> None:
    """The first installation, which must not replace anything that has one of our names."""
    if connection.scalar(text("SELECT to_regclass('store.alembic_version')")):
        raise _name_taken("store.alembic_version already exists")
    before = set(connection.execute(_REPLACEABLE))
    try:
        _apply(connection)
    except DBAPIError as error:
        if getattr(error.orig, "sqlstate", None) not in _NAME_TAKEN:
            raise
        raise _name_taken(str(error.orig).split("\n")[0]) from error
    if replaced := before - set(connection.execute(_REPLACEABLE)):
        raise _name_taken(f"{min(replaced)[0]} already exists")


def _name_taken(cause: str) -> FeatureStoreError:
    return FeatureStoreError(
        f"An object in this database has a name that the store needs: {cause}. Nothing was "
        "changed. Rename it, or give the store a database of its own."
    )
