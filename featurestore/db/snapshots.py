"""The setting that chooses which sources are in force. sql/core/snapshots.sql lists its forms."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection, func, select

from featurestore.db.database import Database
from featurestore.db.names import check_name
from featurestore.errors import FeatureStoreError, excerpt

SETTING = "featurestore.snapshot"


def snapshot_of(database: Database) -> str | None:
    """The snapshot that a database reads, or None for the current state."""
    return database.settings.get(SETTING) or None


def pinned(database: Database, source_ids: Iterable[int]) -> Database:
    """The same database, with just these sources in force."""
    return database.with_settings({SETTING: pin(source_ids)})


def pin(source_ids: Iterable[int]) -> str:
    """The setting's value for a list of sources."""
    return "{" + ",".join(map(str, sorted(source_ids))) + "}"


def at(database: Database, snapshot: str | datetime) -> Database:
    """The same database under a snapshot's name or a past time. It must be readable."""
    if isinstance(snapshot, str) and not snapshot[:1].isdigit():
        chosen = check_name(snapshot, "a snapshot")
    else:
        with database.begin() as connection:
            chosen = as_time(connection, snapshot).isoformat()
    other = database.with_settings({SETTING: chosen})
    other.fetch("SELECT engine.listed_sources()")
    return other


def as_time(connection: Connection, given: str | datetime) -> datetime:
    """A past time, with its zone. One that has no zone is taken as local."""
    try:
        time = datetime.fromisoformat(str(given)).astimezone()
    except ValueError, OverflowError:
        raise FeatureStoreError(
            f"{excerpt(given)} is not a time. Write it as 2027-06-30, 2027-06-30T18:00 or "
            "2027-06-30T18:00+02:00."
        ) from None
    # The client's clock may be ahead of the server's.
    now: datetime = connection.scalars(select(func.clock_timestamp())).one()
    if time > max(now, datetime.now().astimezone()):
        raise FeatureStoreError(f"{time:%Y-%m-%d %H:%M:%S} is in the future. Give a past time.")
    return min(time, now)


def require_current(database: Database) -> None:
    """Refuse to change a store that was opened at a snapshot."""
    if snapshot := snapshot_of(database):
        raise FeatureStoreError(
            f"The snapshot {snapshot} only reads, so nothing was changed. Leave out --snapshot, "
            "or use the store that `at` was called on."
        )
