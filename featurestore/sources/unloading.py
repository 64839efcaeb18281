"""Unload a source for good."""

from dataclasses import dataclass
from shlex import quote

from sqlalchemy import select
from sqlalchemy.orm import Session

from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError
from featurestore.models import Source
from featurestore.sources import retiring, sharing
from featurestore.sources.derived import followers_of, pivots_of, removal_notes
from featurestore.sources.listing import all_sources, source_named
from featurestore.sources.paraphrases.pivoting import pivot_again
from featurestore.sources.retiring import named
from featurestore.sources.upkeep import changing_sources


@dataclass(frozen=True)
class UnloadResult:
    """The source that was removed, and anything that the user should hear about it."""

    source: Source
    notes: list[str]


def unload(database: Database, name: str, force: bool = False) -> UnloadResult:
    """Delete a source and what was derived from it. Rules are pivoted again without it."""
    with changing_sources(database) as connection, Session(connection) as session:
        source = source_named(session, name, retired=True)
        held = all_sources(session, retired=True)
        if not (force or source.retired_at):
            sharing.refuse_taking(session, source, held)
        session.expunge_all()
        followers, pivots = followers_of(held, source), pivots_of(held, source)
        leaving = [source, *followers, *pivots]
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
        notes = removal_notes(source, followers)
        notes += [_pivot_without(session, old, source) for old in pivots if not old.retired_at]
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


def _pivot_without(session: Session, old: Source, gone: Source) -> str:
    if rules := pivot_again(session, old).row_counts["rules"]:
        return f"Derived {old.name} again without {gone.name}. Its rules now number {rules:,}."
    return (
        f"{old.name} has no rules without {gone.name}. To remove it too, run: "
        f"featurestore unload {quote(old.name)}"
    )
