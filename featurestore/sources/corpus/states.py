"""Which sets of corpora have their context vectors stored.

Each change to the current corpora makes a new state, numbered from 1. A row of
store.context_vectors holds for a range of states, so a change writes only the vectors that differ.
Any other set of corpora, such as one that a user lists, gets a negative number and rows of its own.
"""

from sqlalchemy import Connection, text

# The end of the range of a vector that is still current.
OPEN = 2**31 - 1

_NEEDED = """
    SELECT n.kind, array_agg(s.id ORDER BY s.id) FILTER (WHERE s.kind = 'corpus') AS corpus_ids
    FROM engine.source_needs AS n LEFT JOIN store.sources AS s ON s.id = n.source_id
    GROUP BY n.kind, n.name HAVING count(s.id) = count(*)
"""
# Of states with the same corpora, the latest is enough.
_DROP_UNNEEDED = text(f"""
    DELETE FROM store.vector_states AS old
    WHERE id <> (SELECT greatest(max(id), 0) FROM store.vector_states) AND (
        corpus_ids NOT IN (SELECT corpus_ids FROM ({_NEEDED}) AS n WHERE corpus_ids IS NOT NULL)
        OR id < (SELECT max(id) FROM store.vector_states WHERE corpus_ids = old.corpus_ids)
    )
""")
_DROP_ROWS = text(f"""
    DELETE FROM store.context_vectors AS v WHERE until < {OPEN}
    AND NOT EXISTS (SELECT FROM store.vector_states WHERE id >= v.since AND id < v.until)
""")
# Sets seldom compute again, so a state is kept for them but not made.
_MISSING = text(f"""
    SELECT corpus_ids FROM ({_NEEDED}) AS n WHERE kind <> 'set' AND corpus_ids IS NOT NULL
    EXCEPT SELECT corpus_ids FROM store.vector_states
""")
_ADVANCE = text("""
    INSERT INTO store.vector_states (id, corpus_ids, total)
    SELECT greatest(max(id), 0) + 1,
        ARRAY(
            SELECT id FROM store.sources
            WHERE kind = 'corpus' AND retired_at IS NULL AND id <> :without ORDER BY id
        ),
        coalesce((SELECT total FROM store.vector_states WHERE id > 0 ORDER BY id DESC LIMIT 1), 0)
    FROM store.vector_states
    RETURNING id, corpus_ids
""")
_BRANCH = text("""
    INSERT INTO store.vector_states (id, corpus_ids, total)
    SELECT least(min(id), 0) - 1, :corpus_ids, 0 FROM store.vector_states RETURNING id
""")


def advance(connection: Connection, without: int = 0) -> tuple[int, list[int]]:
    """Begin the state of the current corpora, less one. Returns its number and its corpora."""
    state, corpus_ids = connection.execute(_ADVANCE, {"without": without}).one()
    drop_unneeded(connection)
    return state, corpus_ids


def branch(connection: Connection, corpus_ids: list[int]) -> int:
    """Begin a state that shares no rows with another, and return its number."""
    return int(connection.scalars(_BRANCH, {"corpus_ids": corpus_ids}).one())


def drop_unneeded(connection: Connection) -> None:
    if connection.execute(_DROP_UNNEEDED).rowcount:
        connection.execute(_DROP_ROWS)


def missing(connection: Connection) -> list[list[int]]:
    """The sets of corpora that a snapshot or a model reads, and that have no state."""
    return list(connection.scalars(_MISSING))


def forget_corpus(connection: Connection, source_id: int) -> None:
    """Delete the sums that include a retired corpus, and the words that only it has."""
    source = {"source": source_id}
    including = text("DELETE FROM store.vector_states WHERE :source = ANY(corpus_ids)")
    if connection.execute(including, source).rowcount:
        connection.execute(_DROP_ROWS)
    connection.execute(
        text("""
            DELETE FROM store.words
            WHERE id IN (SELECT word_id FROM store.postings WHERE source_id = :source)
            AND NOT EXISTS (
                SELECT FROM store.postings WHERE word_id = words.id AND source_id <> :source
            )
        """),
        source,
    )
    # Unused labels change no value, and only a scan of every sentence could tell them apart.
    connection.execute(
        text("""
            DELETE FROM store.edge_labels
            WHERE NOT EXISTS (SELECT FROM store.sources WHERE kind = 'corpus' AND id <> :source)
        """),
        source,
    )
