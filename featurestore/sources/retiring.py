"""Retire sources, and delete them once no snapshot, model or set needs them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, text, update

from featurestore.models import Base, DeletedSource, Source
from featurestore.sources.corpus import states

_NEEDS = text("SELECT source_id, kind, name FROM engine.source_needs ORDER BY kind, name")
_UNNEEDED = text("""
    SELECT id FROM store.sources AS s
    WHERE retired_at IS NOT NULL
        AND id NOT IN (SELECT source_id FROM engine.source_needs WHERE source_id IS NOT NULL)
""")

_NEEDS_SHOWN = 5


class Need(NamedTuple):
    """What keeps a source. `kind` is snapshot, promoted model, model or set."""

    kind: str
    name: str

    def __str__(self) -> str:
        return f"the {self.kind} {self.name}"


def needs(connection: Connection) -> dict[int, list[Need]]:
    """What needs each source, by its id."""
    found = defaultdict(list)
    for source_id, kind, name in connection.execute(_NEEDS):
        found[source_id].append(Need(kind, name))
    return found


def retire(connection: Connection, source: Source) -> None:
    """Take a source out of the current state. Its rows stay."""
    if source.kind == "corpus":
        from featurestore.sources.corpus.contexts import remove_from_vectors

        remove_from_vectors(connection, source.id)
    connection.execute(update(Source).filter_by(id=source.id).values(retired_at=func.now()))


def unneeded(connection: Connection) -> list[int]:
    """The retired sources that nothing needs."""
    return list(connection.scalars(_UNNEEDED))


def delete_sources(connection: Connection, source_ids: Iterable[int]) -> None:
    """Delete retired sources, with every row that came from them."""
    for source_id in source_ids:
        # Waits for a set that is storing this source's paths, and keeps later ones from doing so.
        locked = select(Source.kind).filter_by(id=source_id).with_for_update()
        if connection.scalar(locked) == "corpus":
            states.forget_corpus(connection, source_id)
        for table in reversed(Base.metadata.sorted_tables):
            if "source_id" in table.columns:
                connection.execute(delete(table).where(table.c.source_id == source_id))
        kept = DeletedSource.__table__.columns.keys()
        record = select(*(getattr(Source, name) for name in kept)).filter_by(id=source_id)
        connection.execute(insert(DeletedSource).from_select(kept, record))
        connection.execute(delete(Source).filter_by(id=source_id))


def tidy(connection: Connection) -> None:
    """Delete the sources and sums that nothing needs, and store the sums that are missing."""
    delete_sources(connection, unneeded(connection))
    states.drop_unneeded(connection)
    for corpus_ids in states.missing(connection):
        from featurestore.sources.corpus.contexts import store_vectors

        store_vectors(connection, corpus_ids)


def named(needs: Sequence[Need]) -> str:
    """Such as "the model bless_v1, the snapshot june and 3 more"."""
    more = len(needs) - _NEEDS_SHOWN
    return ", ".join(map(str, needs[:_NEEDS_SHOWN])) + (f" and {more:,} more" if more > 0 else "")
