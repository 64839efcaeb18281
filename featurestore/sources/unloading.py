"""List sources, and remove one as if it had never been loaded."""

from dataclasses import dataclass
from difflib import get_close_matches
from pkgutil import resolve_name

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, selectinload

from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.models import Base, Source
from featurestore.sources.kinds import KINDS
from featurestore.sources.upkeep import changing_sources


@dataclass(frozen=True)
class UnloadResult:
    """The source that was removed, and anything that the user should hear about it."""

    source: Source
    notes: list[str]


def list_sources(database: Database) -> list[Source]:
    with database.session() as session:
        return _all_sources(session)


def unload(database: Database, name: str) -> UnloadResult:
    """Remove a source. Training sets keep their values."""
    with changing_sources(database) as connection, Session(connection) as session:
        source = source_named(session, name)
        return UnloadResult(source, remove_source(session, source))


def source_named(session: Session, name: str) -> Source:
    sources = {source.name: source for source in _all_sources(session)}
    if name not in sources:
        hints = [f"Did you mean {near!r}? " for near in get_close_matches(name, sources, 1)]
        raise FeatureStoreError(
            f"No source is named {excerpt(name)}. {''.join(hints)}"
            "To list them, run: featurestore sources"
        )
    return sources[name]


def remove_source(session: Session, source: Source) -> list[str]:
    """Delete a source and its rows, and return notes for the user.

    Both unloading and replacing end here, inside `changing_sources`.
    """
    connection = session.connection()
    session.expunge_all()
    # Waits for a set that is storing this source's paths, and keeps later ones from doing so.
    connection.execute(select(Source.id).filter_by(id=source.id).with_for_update())
    if withdraw := KINDS[source.kind].withdraw:
        resolve_name(withdraw)(connection, source.id)
    for table in reversed(Base.metadata.sorted_tables):
        if "source_id" in table.columns:
            connection.execute(delete(table).where(table.c.source_id == source.id))
    connection.execute(delete(Source).filter_by(id=source.id))
    return [
        f"{name} was derived from {source.name}, and still holds its evidence. "
        "Unload it and derive it again to remove that."
        for name, settings in connection.execute(select(Source.name, Source.settings))
        for parent in settings.get("derived_from", ())
        if (parent["name"], parent["checksum"]) == (source.name, source.checksum)
    ]


def _all_sources(session: Session) -> list[Source]:
    query = select(Source).options(selectinload(Source.files)).order_by(Source.id)
    return list(session.scalars(query))
