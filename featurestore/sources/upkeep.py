"""The transaction in which sources change, and the upkeep that follows it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, text

from featurestore.db.database import Database
from featurestore.db.locks import Lock, hold
from featurestore.db.snapshots import SETTING, require_current
from featurestore.errors import FeatureStoreError
from featurestore.models import Base
from featurestore.sources import retiring

# Smaller changes are left to autovacuum, so that a small load into a large table is quick.
_SHARE_OF_ROWS = 0.1
_CHANGES = text("""
    SELECT oid::regclass::text, reltuples, pg_stat_get_xact_tuples_inserted(oid)
        + pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid)
    FROM pg_class WHERE oid = ANY(CAST(:tables AS regclass[]))
""")
# A change takes effect when it commits, which may be hours after now(), the transaction's start.
_STAMP = text("""
    WITH stamped AS (
        UPDATE store.sources SET
            loaded_at = CASE loaded_at WHEN now() THEN statement_timestamp() ELSE loaded_at END,
            retired_at = CASE retired_at WHEN now() THEN statement_timestamp() ELSE retired_at END
        WHERE now() IN (loaded_at, retired_at)
    )
    UPDATE store.deleted_sources SET retired_at = statement_timestamp() WHERE retired_at = now()
""")


def stamp(connection: Connection) -> None:
    """Date this transaction's loads and retirements to this moment. Only the first call counts."""
    connection.execute(_STAMP)


def delete_unneeded(database: Database) -> None:
    """Delete the retired sources that nothing needs, as after a model or a set was dropped."""
    with database.begin() as connection:
        if not retiring.unneeded(connection):
            return
    with changing_sources(database):
        pass


@contextmanager
def changing_sources(database: Database) -> Iterator[Connection]:
    """The transaction that adds or removes a source. Other writers wait, and readers do not.

    At its end, the retired sources that nothing needs are deleted.
    """
    require_current(database)
    names = {"tables": list(Base.metadata.tables)}
    with database.begin() as connection:
        hold(connection, Lock.SOURCES)
        # JIT compilation costs more than it saves on these statements' index look-ups.
        connection.exec_driver_sql(f"SET LOCAL jit = off; SET LOCAL {SETTING} = ''")
        # The counters may still include this connection's previous transaction.
        before = {table: changes for table, _, changes in connection.execute(_CHANGES, names)}
        yield connection
        retiring.tidy(connection)
        stamp(connection)
        stale = [
            table
            for table, rows, changes in connection.execute(_CHANGES, names)
            if changes - before[table] > max(rows, 0) * _SHARE_OF_ROWS
        ]
    if stale:
        # Index-only scans need the visibility map, and the planner needs statistics. The change
        # is committed by now, so a failure here must not be reported as its failure.
        with suppress(FeatureStoreError), database.autocommit() as connection:
            connection.exec_driver_sql(
                f"VACUUM (ANALYZE, SKIP_LOCKED, TRUNCATE false) {', '.join(stale)}"
            )
