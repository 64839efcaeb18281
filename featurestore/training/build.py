"""The table that a set's rows are computed into, before anybody can see the set.

Workers commit their chunks to it one by one. An advisory lock shows that it is in use, so a later
build can recognize the table of a killed one, and drop it or resume it.
"""

import hashlib
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from psycopg import errors, sql
from sqlalchemy import Connection, func, select, text
from sqlalchemy.exc import DBAPIError

from featurestore.db.connections.poolers import is_pooled
from featurestore.db.database import Database
from featurestore.db.driver import driver
from featurestore.db.locks import Lock, build_key
from featurestore.errors import FeatureStoreError

_RESUMABLE_FOR = timedelta(days=7)


@dataclass(frozen=True)
class Build:
    """A table in the engine schema, named build_<set's hash or tmp>_<fingerprint>."""

    name: str

    @property
    def table(self) -> sql.Identifier:
        return sql.Identifier("engine", self.name)

    def try_lock(self, connection: Connection) -> bool:
        """Lock it until the transaction ends, unless another build has."""
        lock = func.pg_try_advisory_xact_lock(int(Lock.BUILD), build_key(self.name))
        return bool(connection.scalar(select(lock)))

    def drop(self, connection: Connection) -> None:
        driver(connection).execute(sql.SQL("DROP TABLE IF EXISTS {}").format(self.table))

    @property
    def guard(self) -> str:
        """The name of a unique index on each chunk's first row, and on no other."""
        return f"{self.name}_once"

    def finished_chunks(self, connection: Connection, size: int) -> set[int]:
        """The first rows of the chunks that have been committed."""
        query = sql.SQL("SELECT row_id FROM {} WHERE mod(row_id, {}) = 0").format(self.table, size)
        return {row_id for (row_id,) in driver(connection).execute(query)}

    @contextmanager
    def unless_stored(self, connection: Connection) -> Iterator[None]:
        """Roll the block back if the chunk is stored already, as when a task is run twice."""
        try:
            with driver(connection).transaction():
                yield
        except errors.UniqueViolation as error:
            if error.diag.constraint_name != self.guard:
                raise


@contextmanager
def builder(database: Database) -> Iterator[Connection]:
    """The connection that creates and publishes a build. Upgrades wait until the block ends.

    A second connection holds the locks, in a transaction that stays open. Session locks would be
    simpler, but behind a pooler they would outlive this client.
    """
    with database.connect() as holder, database.connect() as owner:
        try:
            holder.execution_options(isolation_level="READ COMMITTED")
            holder.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            holder.execute(select(func.pg_advisory_xact_lock_shared(int(Lock.ALL_BUILDS), 0)))
            owner.execution_options(isolation_level="READ COMMITTED", lock_holder=holder)
            if not is_pooled(owner):
                with owner.begin():
                    owner.exec_driver_sql("SET idle_session_timeout = 0")
            yield owner
        finally:
            owner.invalidate()
            with suppress(DBAPIError):  # If the connection is lost, so are the locks.
                holder.rollback()


def lock_holder(owner: Connection) -> Connection:
    """The connection that holds the locks for one that `builder` gave."""
    holder: Connection = owner.get_execution_options()["lock_holder"]
    return holder


@contextmanager
def building(
    database: Database,
    owner: Connection,
    set_name: str,
    layout: Sequence[tuple[str, str]],
    chunk_rows: int,
    fingerprint: str | None,
) -> Iterator[Build]:
    """A locked table for the rows. With a `fingerprint` it outlives a failure, to be resumed.

    `layout` has each column's name and SQL type, and must have row_id.
    """
    family = f"build_{_digest(set_name)[:12]}_"
    with owner.begin():
        build = Build(f"{family}{_digest(fingerprint or '')[:32]}")
        resumable = fingerprint is not None and build.try_lock(lock_holder(owner))
        while not resumable:
            build = Build(f"build_tmp_{secrets.token_hex(8)}")
            if build.try_lock(lock_holder(owner)):
                break
        _clear_abandoned(owner, family, build)
        columns = sql.SQL(", ").join(
            sql.SQL("{} {}").format(sql.Identifier(name), sql.SQL(sql_type))
            for name, sql_type in layout
        )
        # Autovacuum would only compete with the workers, and then block the renaming.
        create = """
            CREATE TABLE IF NOT EXISTS {0} ({1}) WITH (autovacuum_enabled = false);
            COMMENT ON TABLE {0} IS {2};
            CREATE UNIQUE INDEX IF NOT EXISTS {3} ON {0} (row_id) WHERE mod(row_id, {4}) = 0
        """
        started = datetime.now(UTC).isoformat()
        guard = sql.Identifier(build.guard)
        driver(owner).execute(
            sql.SQL(create).format(build.table, columns, started, guard, chunk_rows)
        )
    try:
        yield build
    except BaseException:
        if not resumable:
            # On another connection, since the owner's may be what failed.
            owner.invalidate()
            with suppress(FeatureStoreError), database.begin() as connection:
                build.drop(connection)
        raise


def _clear_abandoned(connection: Connection, family: str, current: Build) -> None:
    query = """
        SELECT relname, obj_description(oid, 'pg_class') FROM pg_class
        WHERE relnamespace = 'engine'::regnamespace AND relkind = 'r'
          AND starts_with(relname, 'build_') AND pg_has_role(relowner, 'USAGE')
    """
    expired = (datetime.now(UTC) - _RESUMABLE_FOR).isoformat()
    for name, started in connection.execute(text(query)).all():
        useless = name.startswith(("build_tmp_", family)) or (started or "") < expired
        if useless and name != current.name and Build(name).try_lock(connection):
            Build(name).drop(connection)


def _digest(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()
