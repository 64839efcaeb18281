"""List sources, and remove one as if it had never been loaded."""

from dataclasses import dataclass
from difflib import get_close_matches

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, selectinload

from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.models import Base, Source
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
    """Delete a source's rows from every table that has a `source_id`. Training sets stay whole."""
    tables = Base.metadata.sorted_tables
    with (
        changing_sources(database, [table.fullname for table in tables]) as connection,
        Session(connection) as session,
    ):
        sources = {source.name: source for source in _all_sources(session)}
        session.expunge_all()
        if (source := sources.pop(name, None)) is None:
            hints = [f"Did you mean {near!r}? " for near in get_close_matches(name, sources, 1)]
            raise FeatureStoreError(
                f"No source is named {excerpt(name)}. {''.join(hints)}"
                "To list them, run: featurestore sources"
            )
        # Waits for a set that is storing this source's paths, and keeps later ones from doing so.
        connection.execute(select(Source.id).filter_by(id=source.id).with_for_update())
        if source.kind == "corpus":
            from featurestore.sources.corpus.loader import withdraw_corpus

            withdraw_corpus(connection, source.id)
        for table in reversed(tables):
            if "source_id" in table.columns:
                connection.execute(delete(table).where(table.c.source_id == source.id))
        connection.execute(delete(Source).filter_by(id=source.id))
    notes = [
        f"{other.name} was derived from {name}, and still holds its evidence. "
        "Unload it and derive it again to remove that."
        for other in sources.values()
        for parent in other.settings.get("derived_from", ())
        if (parent["name"], parent["checksum"]) == (name, source.checksum)
    ]
    return UnloadResult(source, notes)


def _all_sources(session: Session) -> list[Source]:
    query = select(Source).options(selectinload(Source.files)).order_by(Source.id)
    return list(session.scalars(query))
