"""Back a store up to one file in pg_dump's custom format, and restore it on any server."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, text

from featurestore.db.connections.poolers import is_pooled, share_sessions
from featurestore.db.connections.urls import url_text
from featurestore.db.connections.waits import Work, reporting_waits
from featurestore.db.database import Database
from featurestore.db.driver import driver
from featurestore.db.locks import Lock
from featurestore.db.schema.state import (
    EXTENSIONS,
    SCHEMAS,
    installed_state,
    require_known,
    require_usable_server,
    server_major,
)
from featurestore.db.schema.upgrade import upgrade
from featurestore.db.server.binaries import client_program
from featurestore.db.server.clients import client_environment
from featurestore.downloads.folders import is_windows
from featurestore.errors import FeatureStoreError, InputError
from featurestore.outputs import replacing

# Whether nobody has created an object in, or on top of, our schemas since the installation.
# Creating one adds rows to pg_depend, and their xmin would differ from the installation's.
_NOTHING_ADDED = f"""
WITH schemas AS (SELECT oid FROM pg_namespace WHERE nspname IN {SCHEMAS})
SELECT count(DISTINCT xmin::text) <= 1 FROM pg_depend WHERE refobjid IN (
    TABLE schemas UNION SELECT objid FROM pg_depend WHERE refobjid IN (TABLE schemas)
)
"""
# The tables that an installation itself fills.
_SEEDED = ("alembic_version", "feature_groups", "feature_columns", "penn_tags")


def backup(database: Database, path: Path, *, overwrite: bool = False) -> int:
    """Write the whole database as of one moment, while work goes on. Returns the file's size."""
    # Not even an earlier backup is replaced unasked: it may be the only copy of an older state.
    if os.path.lexists(path) and not (overwrite and path.is_file()):
        raise FeatureStoreError(f"{path} exists. Give another name, or --overwrite for a file.")
    url = database.engine.url
    with database.begin() as connection:
        if not connection.scalar(text("SELECT to_regclass('store.alembic_version')")):
            raise FeatureStoreError(f"{url_text(url)} holds no store. Check the URL.")
        major, pooled = server_major(connection), is_pooled(connection)
    if pooled:
        _require_own_session(database)
    dump = [str(client_program("pg_dump", major)), "--format=custom", "--no-password"]
    # Sets that are still being built can be made again, and must not wait for the backup.
    dump.append("--exclude-table=engine.build_*")
    with replacing(path, "backup", overwrite=overwrite) as file, _reporting_program_waits(database):
        if not is_windows():  # The file is as private as the database.
            os.fchmod(file.fileno(), 0o600)
        result = subprocess.run(
            [*dump, "--file", os.path.abspath(file.name), "--dbname", url_text(url)],
            env=client_environment(url),
            capture_output=True,
            errors="replace",
        )
        if result.returncode:
            raise _failure("The backup failed, and no file was written", result.stderr)
    return path.stat().st_size


def restore(database: Database, path: Path) -> None:
    """Restore in one transaction, into a database with no store or with an unused one."""
    _require_archive(path)
    path = path.absolute()
    pg_restore = client_program("pg_restore")
    require_known(_format_version(pg_restore, path))
    with database.begin() as connection:
        require_usable_server(connection)
        preamble = _preamble(connection)
        _require_same_extension_schemas(connection, pg_restore, path)
    url = database.engine.url
    with (
        _reporting_program_waits(database),
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            [client_program("psql"), "-Xqw", "-v", "ON_ERROR_STOP=1", "--dbname", url_text(url)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=client_environment(url),
        ) as psql,
        # Owners and grants name roles that the other server need not have.
        subprocess.Popen(
            [pg_restore, "--no-owner", "--no-privileges", "--no-tablespaces", "-f", "-", path],
            stdout=subprocess.PIPE,
            stderr=errors,
        ) as script,
    ):
        assert psql.stdin
        assert script.stdout
        committed = False
        with suppress(BrokenPipeError), psql.stdin:
            psql.stdin.write(preamble.encode())
            _copy_script(script.stdout, psql.stdin)
            # If anything has failed or been killed, psql's input ends with no COMMIT.
            if script.wait() == 0:
                # Behind a pooler, the script's settings would pass to the next client.
                psql.stdin.write(b"RESET ALL; COMMIT;\n")
                committed = True
        if psql.wait() or not committed:
            errors.seek(0)
            report = errors.read().decode(errors="replace")
            raise _failure("The restore failed, and nothing was changed", report)
    with database.begin() as connection:
        upgrade(connection)
    with database.autocommit() as connection:
        # A dump has no statistics and no visibility map, and queries are slow without them.
        connection.execute(text("VACUUM (ANALYZE)"))


def _require_own_session(database: Database) -> None:
    with database.autocommit() as first, database.autocommit() as second:
        if share_sessions(first, second):
            raise FeatureStoreError(
                "This URL leads to a pooler in transaction mode, where pg_dump would leave its "
                "settings to other clients. Back up with the server's own host and port."
            )


@contextmanager
def _reporting_program_waits(database: Database) -> Iterator[None]:
    """Say so if psql or pg_dump has to wait for a lock during the block."""
    with database.connect() as idle, reporting_waits(Work(driver(idle), in_program=True)):
        yield


def _require_archive(path: Path) -> None:
    try:
        with path.open("rb") as file:
            signature = file.read(5)
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror}.") from error
    if signature != b"PGDMP":
        raise InputError(
            path, None, "is not a file from `db backup`. Restore a plain SQL dump with psql."
        )


def _script(pg_restore: Path, path: Path, *selection: str) -> str:
    """The SQL for a part of the archive."""
    result = subprocess.run(
        [pg_restore, *selection, "-f", "-", path], capture_output=True, errors="replace"
    )
    if result.returncode:
        raise _failure(f"{path} is damaged, or from a newer PostgreSQL", result.stderr)
    return result.stdout


def _format_version(pg_restore: Path, path: Path) -> str:
    script = _script(pg_restore, path, "--data-only", "-n", "store", "-t", "alembic_version")
    if not (row := re.search(r"^COPY store\.alembic_version .*\n(\w+)$", script, re.M)):
        raise InputError(path, None, "is a PostgreSQL dump, but not of a store.")
    return row[1]


def _require_same_extension_schemas(connection: Connection, pg_restore: Path, path: Path) -> None:
    """A dump's functions name an extension's operators together with their schema."""
    script = _script(pg_restore, path, "--section=pre-data")
    dumped = dict(re.findall(r"^CREATE EXTENSION .* (\w+) WITH SCHEMA (.+);$", script, re.M))
    present = text("SELECT extname, extnamespace::regnamespace::text FROM pg_extension")
    for name, schema in connection.execute(present):
        # One in `engine` belongs to an unused store, and goes with it.
        if name in EXTENSIONS and schema not in ("engine", dumped.get(name)):
            raise FeatureStoreError(
                f"This database has the {name} extension in the schema {schema}, and the backup "
                f"needs it in {dumped.get(name)}. Restore into a database without it."
            )


def _preamble(connection: Connection) -> str:
    """The statements that begin the restore's transaction, and drop an unused store."""
    locks = (f"pg_advisory_xact_lock({int(lock)}, 0)" for lock in (Lock.ALL_BUILDS, Lock.SCHEMA))
    preamble = f"BEGIN; SELECT {', '.join(locks)};\n"
    if installed_state(connection) is None:
        return preamble
    tables = text("SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = 'store'")
    added = " WHERE xmin <> (SELECT xmin FROM store.alembic_version)"
    is_unused = f"({_NOTHING_ADDED})" + "".join(
        f" AND NOT EXISTS (SELECT FROM store.{table}{added if table in _SEEDED else ''})"
        for table in connection.scalars(tables)
    )
    refusal = (
        "This database already holds a store, and a restore never overwrites one. "
        "Restore into a new database, or with FEATURESTORE_HOME set to a new folder."
    )
    if not connection.exec_driver_sql(f"SELECT {is_unused}".replace("%", "%%")).scalar():
        raise FeatureStoreError(refusal)
    # Checked again under the lock, since a load may have finished in between.
    return (
        f"{preamble}DO $check$ BEGIN IF NOT ({is_unused}) THEN RAISE '{refusal}'; END IF; "
        "END $check$;\n"
        f"SET client_min_messages = warning; DROP SCHEMA {', '.join(SCHEMAS)} CASCADE;\n"
    )


def _copy_script(script: IO[bytes], psql: IO[bytes]) -> None:
    """Copy pg_restore's script, except what an older server or a non-superuser would refuse."""
    for line in script:
        if not line.startswith((b"SET transaction_timeout", b"COMMENT ON EXTENSION")):
            psql.write(line)
        # Both come before the first table, and from there on a line may be a user's text.
        if line.startswith(b"SET default_table_access_method"):
            break
    shutil.copyfileobj(script, psql, 1 << 20)


def _failure(what: str, report: str) -> FeatureStoreError:
    lines = [line for line in report.splitlines() if line.strip()]
    return FeatureStoreError("\n".join([f"{what}:", *(line[:300] for line in lines[:4])]))
