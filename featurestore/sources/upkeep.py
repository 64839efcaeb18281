"""Vacuum and analyze the tables that a load or an unload changed much."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, text

from featurestore.db.database import Database
from featurestore.db.locks import Lock, hold
from featurestore.errors import FeatureStoreError
from featurestore.models import Base

# Smaller changes are left to autovacuum, so that a small load into a large table is quick.
_SHARE_OF_ROWS = 0.1
_CHANGES = text("""
    SELECT oid::regclass::text, reltuples, pg_stat_get_xact_tuples_inserted(oid)
        + pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid)
    FROM pg_class WHERE oid = ANY(CAST(:tables AS regclass[]))
""")


@contextmanager
def changing_sources(database: Database) -> Iterator[Connection]:
    """The transaction that adds or removes a source. Other writers wait, and readers do not."""
    names = {"tables": list(Base.metadata.tables)}
    with database.begin() as connection:
        hold(connection, Lock.SOURCES)
        # JIT compilation costs more than it saves on these statements' index look-ups.
        connection.exec_driver_sql("SET LOCAL jit = off")
        # The counters may still include this connection's previous transaction.
        before = {table: changes for table, _, changes in connection.execute(_CHANGES, names)}
        yield connection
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
