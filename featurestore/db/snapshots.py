"""The setting that chooses which sources are in force. sql/core/snapshots.sql lists its forms."""

from collections.abc import Iterable

from featurestore.db.database import Database

SETTING = "featurestore.snapshot"


def snapshot_of(database: Database) -> str | None:
    """The snapshot that a database reads, or None for the current state."""
    return database.settings.get(SETTING) or None


def pinned(database: Database, source_ids: Iterable[int]) -> Database:
    """The same database, with just these sources in force."""
    return database.with_settings({SETTING: pin(source_ids)})


def pin(source_ids: Iterable[int]) -> str:
    return "{" + ",".join(map(str, sorted(source_ids))) + "}"
