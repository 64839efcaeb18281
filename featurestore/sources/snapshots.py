"""Create, list and drop named snapshots."""

from collections.abc import Iterable
from datetime import datetime
from itertools import combinations
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select
from sqlalchemy.orm import Session

from featurestore.db.database import Database
from featurestore.db.names import check_name
from featurestore.db.snapshots import SETTING, as_time
from featurestore.errors import FeatureStoreError
from featurestore.models import DeletedSource, Snapshot, Source
from featurestore.sources.kinds import KINDS
from featurestore.sources.listing import all_sources, source_named
from featurestore.sources.upkeep import changing_sources


class Listing(NamedTuple):
    """A named snapshot. It cannot be read if any of its sources is `deleted`."""

    name: str
    created_at: datetime
    as_of: datetime | None
    sources: list[str]
    deleted: list[str]


def create(
    database: Database, name: str, names: Iterable[str] | None, as_of: datetime | str | None
) -> Listing:
    check_name(name, "a snapshot")
    with changing_sources(database) as connection, Session(connection) as session:
        if session.get(Snapshot, name):
            raise FeatureStoreError(
                f"A snapshot is already named {name!r}, and a snapshot never changes. Choose "
                f"another name, or first run: featurestore snapshots drop {name}"
            )
        time = None if as_of is None else as_time(connection, as_of)
        _choose(connection, time.isoformat() if time else "")
        if names is None:
            sources = all_sources(session, retired=False)
        else:
            sources = list({source_named(session, each, retired=not time) for each in names})
            _check_together(sources)
        _choose(connection, "")
        ids = sorted(source.id for source in sources)
        connection.execute(insert(Snapshot).values(name=name, source_ids=ids, as_of=time))
        return next(each for each in _listings(session) if each.name == name)


def drop(database: Database, name: str) -> None:
    """Drop a snapshot, and the retired sources that only it needed."""
    with changing_sources(database) as connection:
        check_name(name, "a snapshot")
        connection.execute(select(func.engine.snapshot_ids(name)))  # Refuses an unknown name.
        connection.execute(delete(Snapshot).filter_by(name=name))


def list_snapshots(database: Database) -> list[Listing]:
    with database.begin(repeatable=True) as connection, Session(connection) as session:
        return _listings(session)


def _listings(session: Session) -> list[Listing]:
    held = {source.id: source.label for source in session.scalars(select(Source))}
    gone = {source.id: source.name for source in session.scalars(select(DeletedSource))}
    return [
        Listing(
            snapshot.name,
            snapshot.created_at,
            snapshot.as_of,
            [held[source_id] for source_id in snapshot.source_ids if source_id in held],
            [gone[source_id] for source_id in snapshot.source_ids if source_id in gone],
        )
        for snapshot in session.scalars(select(Snapshot).order_by(Snapshot.created_at))
    ]


def _choose(connection: Connection, snapshot: str) -> None:
    connection.execute(select(func.set_config(SETTING, snapshot, True)))


def _check_together(sources: list[Source]) -> None:
    """Refuse sources that one store could not have loaded together."""
    if not sources:
        raise FeatureStoreError("List at least one source, or give no list for all of them.")
    for a, b in combinations(sorted(sources, key=lambda source: source.id), 2):
        if a.kind == b.kind and KINDS[a.kind].single:
            raise FeatureStoreError(
                f"A snapshot holds one {a.kind} source. Choose {a.label} or {b.label}."
            )
        contents = [{each.checksum, *(file.checksum for file in each.files)} for each in (a, b)]
        # The load of a current source has already decided what it may share with another.
        retired = a.retired_at or b.retired_at
        if retired and (a.kind, a.language) == (b.kind, b.language) and contents[0] & contents[1]:
            raise FeatureStoreError(
                f"{a.label} and {b.label} hold the same file, which would count twice. Choose one."
            )
