"""List sources, retire one that is being replaced, and unload one for good."""

from collections.abc import Sequence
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
    return _removal_notes(source, followers) + [
        f"{rules.name} was derived from the earlier {source.name}. To derive it again, run: "
        f"featurestore pivot --replace {quote(rules.name)}"
        for rules in _pivots(current, source)
    ]


def unload(database: Database, name: str, force: bool = False) -> UnloadResult:
    """Delete a source and what was derived from it. Rules are pivoted again without it."""
    with changing_sources(database) as connection, Session(connection) as session:
        source = source_named(session, name, retired=True)
        held = all_sources(session, retired=True)
        if not (force or source.retired_at):
            sharing.refuse_taking(session, source, held)
        session.expunge_all()
        followers, pivots = _followers(held, source), _pivots(held, source)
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
        notes = _removal_notes(source, followers)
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


def named(needs: Sequence[Need]) -> str:
    """Such as "the model bless_v1, the snapshot june and 3 more"."""
    more = len(needs) - _NEEDS_SHOWN
    return ", ".join(map(str, needs[:_NEEDS_SHOWN])) + (f" and {more:,} more" if more > 0 else "")


def pivots_through(rules: Source, translations: Source) -> bool:
    """Whether rules were derived from these translations, or from those that they replaced."""
    return any(
        made["checksum"] == translations.checksum
        or (made["name"] == translations.name and not translations.retired_at)
        for made in rules.settings.get("derived_from", ())
    )


def _is_loaded_again(sources: Sequence[Source], parent: Source) -> bool:
    """A retired copy of content that is loaded again is not what derived sources depend on."""
    return parent.retired_at is not None and any(
        (other.kind, other.checksum, other.retired_at) == (parent.kind, parent.checksum, None)
        for other in sources
    )


def _followers(sources: Sequence[Source], parent: Source) -> list[Source]:
    """The derived sources that go when their parent goes."""
    if _is_loaded_again(sources, parent):
        return []
    return [
        source
        for source in sources
        if KINDS[source.kind].follows_parents
        and parent.checksum in (made["checksum"] for made in source.settings["derived_from"])
    ]


def _pivots(sources: Sequence[Source], parent: Source) -> list[Source]:
    if parent.kind != "translations" or _is_loaded_again(sources, parent):
        return []
    return [rules for rules in sources if rules.kind == "ppdb" and pivots_through(rules, parent)]


def _pivot_without(session: Session, old: Source, gone: Source) -> str:
    from featurestore.sources.paraphrases.pivoting import pivot_again

    if rules := pivot_again(session, old).row_counts["rules"]:
        return f"Derived {old.name} again without {gone.name}. Its rules now number {rules:,}."
    return (
        f"{old.name} has no rules without {gone.name}. To remove it too, run: "
        f"featurestore unload {quote(old.name)}"
    )


def _removal_notes(parent: Source, removed: list[Source]) -> list[str]:
    return [
        f"Removed {source.label}, which was made from {parent.name}. To make it again, run: "
        f"featurestore {source.kind}"
        for source in removed
    ]
