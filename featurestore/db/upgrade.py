"""Bring a database to this code's schema, in one transaction."""

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, text

from featurestore.db.definitions import apply_definitions
from featurestore.db.locks import Lock, hold
from featurestore.db.schema import SCHEMA_ROOT, installed_state

SCHEMAS = ("store", "engine", "features", "training", "reports")
EXTENSIONS = ("fuzzystrmatch", "intarray")


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(SCHEMA_ROOT / "migrations").replace("%", "%%"))
    return config


def upgrade(connection: Connection) -> None:
    """Run the migrations that are due, then reapply the functions, views and comments."""
    hold(connection, Lock.SCHEMA)
    if installed_state(connection) is None:
        for schema in SCHEMAS:
            connection.execute(text(f"CREATE SCHEMA IF NOT EXISTS {schema}"))
    for extension in EXTENSIONS:
        # In `engine`, intarray's operators stay off users' search paths.
        connection.execute(text(f"CREATE EXTENSION IF NOT EXISTS {extension} SCHEMA engine"))
    # Function bodies bind their names when created, wherever the extensions were installed.
    connection.execute(
        text(
            "SELECT set_config('search_path', 'pg_catalog, ' || string_agg(DISTINCT "
            "extnamespace::regnamespace::text, ', '), true) "
            "FROM pg_extension WHERE extname = ANY(:extensions)"
        ),
        {"extensions": list(EXTENSIONS)},
    )
    command.upgrade(alembic_config(connection), "head")
    apply_definitions(connection)
