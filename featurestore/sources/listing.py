"""List sources, and find one by its name."""

from difflib import get_close_matches

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.models import Source, in_force


def list_sources(database: Database, retired: bool = False) -> list[Source]:
    with database.session() as session:
        return all_sources(session, retired)


def all_sources(session: Session, retired: bool) -> list[Source]:
    """The sources in force or, with `retired`, all that the store holds."""
    query = select(Source).options(selectinload(Source.files)).order_by(Source.id)
    return list(session.scalars(query if retired else query.where(in_force(Source.id))))


def source_named(session: Session, name: str, retired: bool = False) -> Source:
    """The source in force with this name. With `retired`, also NAME@ID, or a name that only one
    retired source has."""
    sources = {source.name: source for source in all_sources(session, retired=False)}
    if retired and name not in sources:
        held = all_sources(session, retired=True)
        found = [source for source in held if name in (source.name, f"{source.name}@{source.id}")]
        if len(found) == 1:
            return found[0]
        if found:
            raise FeatureStoreError(
                f"Several retired sources are named {excerpt(name)}. Name one of: "
                f"{', '.join(source.label for source in found)}."
            )
    if name not in sources:
        hints = [f"Did you mean {near!r}? " for near in get_close_matches(name, sources, 1)]
        raise FeatureStoreError(
            f"No source is named {excerpt(name)}. {''.join(hints)}"
            "To list them, run: featurestore sources"
        )
    return sources[name]
