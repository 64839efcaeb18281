"""List sources, retire one that is being replaced, and unload one for good."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from shlex import quote

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.models import Source, in_force
from featurestore.sources import retiring, sharing
from featurestore.sources.kinds import KINDS
from featurestore.sources.retiring import Need
from featurestore.sources.upkeep import changing_sources

_NEEDS_SHOWN = 5


@dataclass(frozen=True)
class UnloadResult:
    """The source that was removed, and anything that the user should hear about it."""

    source: Source
    notes: list[str]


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


def remove_source(session: Session, source: Source) -> list[str]:
    """Retire a source that another replaces, and return notes for the user.

    Call it inside `changing_sources`, which at its end deletes the source if nothing needs it.
    """
    current = all_sources(session, retired=False)
    followers = _followers(current, source)
    session.expunge_all()
    for leaving in (source, *followers):
        retiring.retire(session.connection(), leaving)
    return _derived_notes(current, source, followers)


def unload(database: Database, name: str, force: bool = False) -> UnloadResult:
    """Delete a source and what follows it. Training sets keep their values."""
    with changing_sources(database) as connection, Session(connection) as session:
        source = source_named(session, name, retired=True)
        held = all_sources(session, retired=True)
        if not (force or source.retired_at):
            sharing.refuse_taking(session, source, held)
        session.expunge_all()
        leaving = [source, *_followers(held, source)]
        ids = [each.id for each in leaving]
        # Waits for a promotion of a model that reads them, and holds up later ones.
        connection.execute(select(Source.id).where(Source.id.in_(ids)).with_for_update())
        needs = retiring.needs(connection)
        users = sorted({need for source_id in ids for need in needs[source_id]})
        blocking = [need for need in users if need.kind in ("snapshot", "promoted model")]
        if blocking and not force:
            raise FeatureStoreError(
                f"{source.label} is needed by {', '.join(map(str, blocking))}, so it was not "
                "unloaded. Drop such a snapshot, or promote another model. To delete the source "
                "anyway, which stops them from answering, give --force."
            )
        for each in leaving:
            if each.retired_at is None:
                retiring.retire(connection, each)
        retiring.delete_sources(connection, ids)
        notes = _derived_notes(held, source, leaving[1:])
        if users:
            notes.append(f"It was needed by {named(users)}, which cannot compute without it.")
        notes += [
            f"An earlier {source.name} is still kept, for {named(needs[other.id])}. To delete it "
            f"too, run: featurestore unload {quote(other.label)}"
            for other in held
            if other.name == source.name and other.retired_at and other.id not in ids
            if needs[other.id]
        ]
        return UnloadResult(source, notes)


def named(needs: Sequence[Need]) -> str:
    """Such as "the model bless_v1, the snapshot june and 3 more"."""
    more = len(needs) - _NEEDS_SHOWN
    return ", ".join(map(str, needs[:_NEEDS_SHOWN])) + (f" and {more:,} more" if more > 0 else "")


def _derived_from(sources: Iterable[Source], parent: Source) -> list[Source]:
    return [
        source
        for source in sources
        if parent.checksum in (made["checksum"] for made in source.settings.get("derived_from", ()))
    ]


def _followers(sources: Sequence[Source], parent: Source) -> list[Source]:
    """The derived sources that go when their parent goes."""
    # A retired copy of content that is loaded again is not what they depend on.
    if parent.retired_at and any(
        (other.kind, other.checksum, other.retired_at) == (parent.kind, parent.checksum, None)
        for other in sources
    ):
        return []
    return [each for each in _derived_from(sources, parent) if KINDS[each.kind].follows_parents]


def _derived_notes(sources: Sequence[Source], parent: Source, removed: list[Source]) -> list[str]:
    return [
        f"Removed {source.label}, which was made from {parent.name}. To make it again, run: "
        f"featurestore {source.kind}"
        for source in removed
    ] + [
        f"{source.label} was derived from {parent.name}, and still holds its evidence. "
        "Unload it and derive it again to remove that."
        for source in _derived_from(sources, parent)
        if not KINDS[source.kind].follows_parents
    ]
