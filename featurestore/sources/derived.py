"""What happens to derived sources when one that they were made from is replaced or unloaded."""

from collections.abc import Sequence
from shlex import quote

from sqlalchemy.orm import Session

from featurestore.models import Source
from featurestore.sources import retiring
from featurestore.sources.kinds import KINDS
from featurestore.sources.listing import all_sources


def remove_source(session: Session, source: Source) -> list[str]:
    """Retire a source that another replaces, and return notes for the user.

    Call it inside `changing_sources`, which at its end deletes the source if nothing needs it.
    """
    current = all_sources(session, retired=False)
    followers = followers_of(current, source)
    session.expunge_all()
    for leaving in (source, *followers):
        retiring.retire(session.connection(), leaving)
    return removal_notes(source, followers) + [
        f"{rules.name} was derived from the earlier {source.name}. To derive it again, run: "
        f"featurestore pivot --replace {quote(rules.name)}"
        for rules in pivots_of(current, source)
    ]


def followers_of(sources: Sequence[Source], parent: Source) -> list[Source]:
    """The derived sources that go when their parent goes."""
    if _is_loaded_again(sources, parent):
        return []
    return [
        source
        for source in sources
        if KINDS[source.kind].follows_parents
        and parent.checksum in (made["checksum"] for made in source.settings["derived_from"])
    ]


def pivots_of(sources: Sequence[Source], parent: Source) -> list[Source]:
    if parent.kind != "translations" or _is_loaded_again(sources, parent):
        return []
    return [rules for rules in sources if rules.kind == "ppdb" and pivots_through(rules, parent)]


def pivots_through(rules: Source, translations: Source) -> bool:
    """Whether rules were derived from these translations, or from those that they replaced."""
    return any(
        made["checksum"] == translations.checksum
        or (made["name"] == translations.name and not translations.retired_at)
        for made in rules.settings.get("derived_from", ())
    )


def removal_notes(parent: Source, removed: list[Source]) -> list[str]:
    return [
        f"Removed {source.label}, which was made from {parent.name}. To make it again, run: "
        f"featurestore {source.kind}"
        for source in removed
    ]


def _is_loaded_again(sources: Sequence[Source], parent: Source) -> bool:
    """A retired copy of content that is loaded again is not what derived sources depend on."""
    return parent.retired_at is not None and any(
        (other.kind, other.checksum, other.retired_at) == (parent.kind, parent.checksum, None)
        for other in sources
    )
