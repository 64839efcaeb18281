"""Dependency contexts, as sparse matrices with a row for each word and a column for each key.

store.contexts keeps each run's raw counts. store.context_vectors keeps their thresholded sums,
and is patched, not rebuilt, when a corpus comes or goes. states.py says which sums are kept.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array
from sqlalchemy import Connection

from featurestore.db.binary_copy import array_length, copy_binary, decode_arrays
from featurestore.db.driver import driver
from featurestore.parallel.workers import in_groups
from featurestore.readers.corpus.parses import Integers
from featurestore.sources.corpus import states
from featurestore.text import MIN_CONTEXT_COUNT

# Contexts that are held in memory at a time, at about 100 bytes each.
BATCH_SIZE = 2_000_000

_KEY_COUNT = np.iinfo(np.int64).max

_SIZES = """
    SELECT array_agg(
        (SELECT coalesce(sum(pg_column_size(keys)), 0) / 8 FROM store.contexts WHERE word_id = word)
        ORDER BY word
    ) FROM unnest(%(words)b::integer[]) AS word
"""
# OFFSET 0 keeps these to an index probe for each word. In mid-load the planner has no statistics,
# and would scan the whole table for every batch.
_OWN = """
    SELECT word, array_send(keys), array_send(counts)
    FROM unnest(%(words)b::integer[]) AS word CROSS JOIN LATERAL (
        SELECT keys, counts FROM store.contexts
        WHERE word_id = word AND source_id = ANY(%(sources)b::integer[]) OFFSET 0
    ) AS run
"""
_VECTORS = f"""
    SELECT word, array_send(keys), array_send(counts)
    FROM unnest(%(words)b::integer[]) AS word CROSS JOIN LATERAL (
        SELECT keys, counts FROM store.context_vectors
        WHERE word_id = word AND until = {states.OPEN} OFFSET 0
    ) AS vector
"""
# Where few of a row's keys are wanted, the server finds them by binary search, and sends no
# others. Slicing fetches each array from storage once, where every subscript would do so again.
_OTHERS = """
    SELECT wanted.word_id, array_send(sent.keys), array_send(sent.counts)
    FROM (
        SELECT word_id, literal::bigint[] AS keys
        FROM unnest(%(words)b::integer[], %(keys)b::text[]) AS given (word_id, literal) OFFSET 0
    ) AS wanted
    CROSS JOIN LATERAL (
        SELECT keys[:] AS keys, counts[:] AS counts FROM store.contexts
        WHERE word_id = wanted.word_id AND source_id = ANY(%(sources)b::integer[])
            AND cardinality(wanted.keys) > 0 OFFSET 0
    ) AS run
    CROSS JOIN LATERAL (
        SELECT run.keys, run.counts WHERE cardinality(run.keys) < 8 * cardinality(wanted.keys)
        UNION ALL
        SELECT array_agg(key), array_agg(run.counts[width_bucket(key, run.keys)])
        FROM unnest(wanted.keys) AS key
        WHERE cardinality(run.keys) >= 8 * cardinality(wanted.keys)
            AND run.keys[width_bucket(key, run.keys)] = key
    ) AS sent
    WHERE sent.keys IS NOT NULL
"""
_WORDS = """
    SELECT ARRAY(
        SELECT DISTINCT word_id FROM store.contexts WHERE source_id = ANY(%b::integer[]) ORDER BY 1
    )
"""
_CURRENT = f"word_id = ANY(%(words)b::integer[]) AND until = {states.OPEN}"
_DELETE_UNSHARED = f"""
    DELETE FROM store.context_vectors WHERE {_CURRENT}
    AND since > (SELECT coalesce(max(id), 0) FROM store.vector_states WHERE id < %(state)s)
"""
_CLOSE = f"UPDATE store.context_vectors SET until = %(state)s WHERE {_CURRENT}"
_ADD_TO_TOTAL = "UPDATE store.vector_states SET total = total + %s WHERE id = %s"


def count_contexts(
    word_ids: Integers, governors: Integers, dependents: Integers, label_ids: Integers
) -> csr_array:
    """The contexts that edges give. An edge's ends are indexes of `word_ids`, as the rows are."""
    labels = label_ids.astype(np.int64) << 1
    others = word_ids.astype(np.int64) << 32
    shape = (len(word_ids), _KEY_COUNT)
    ones = np.ones(len(labels), np.int32)
    as_governor = csr_array((ones, (governors, others[dependents] | labels)), shape)
    return as_governor + csr_array((ones, (dependents, others[governors] | labels | 1)), shape)


def context_columns(matrix: csr_array) -> dict[str, pa.Array]:
    """The rows that are not empty, as the `keys` and `counts` of a table."""
    offsets = np.unique(matrix.indptr)
    return {
        "keys": pa.ListArray.from_arrays(offsets, matrix.indices),
        "counts": pa.ListArray.from_arrays(offsets, matrix.data),
    }


def add_to_vectors(
    connection: Connection, source_id: int, word_ids: Integers, contexts: csr_array | None
) -> None:
    """Add a source's contexts to the vectors. `word_ids` are its words, in ascending order.

    If they are all still in memory, `contexts` has them.
    """
    state, corpus_ids = states.advance(connection)
    others = [other for other in corpus_ids if other != source_id]
    if contexts is not None and not others:
        _replace_vectors(connection, state, word_ids, _as_matrix(word_ids, []), contexts)
        return
    for words in _batches(connection, word_ids):
        old = _fetch(connection, _VECTORS, words)
        new = old + _fetch(connection, _OWN, words, sources=[source_id])
        if others:
            # Other corpora may have a context that was below the cut-off until now.
            new += _earlier_counts(connection, others, words, (new > 0) > (old > 0))
        _replace_vectors(connection, state, words, old, new)


def remove_from_vectors(connection: Connection, source_id: int) -> None:
    """Undo `add_to_vectors`, while the source's raw counts are still there."""
    state, _ = states.advance(connection, without=source_id)
    for words in _batches(connection, _words_of(connection, [source_id])):
        old = _fetch(connection, _VECTORS, words)
        new = old - _fetch(connection, _OWN, words, sources=[source_id])
        _replace_vectors(connection, state, words, old, new)


def store_vectors(connection: Connection, corpus_ids: list[int]) -> None:
    """Store the vectors of corpora that are not the current ones."""
    state = states.branch(connection, corpus_ids)
    for words in _batches(connection, _words_of(connection, corpus_ids)):
        summed = _fetch(connection, _OWN, words, sources=corpus_ids)
        _replace_vectors(connection, state, words, _as_matrix(words, []), summed)


def _words_of(connection: Connection, corpus_ids: list[int]) -> Integers:
    [(word_ids,)] = driver(connection).execute(_WORDS, [corpus_ids], prepare=False, binary=True)
    return np.array(word_ids, np.int32)


def _batches(connection: Connection, word_ids: Integers) -> Iterator[Integers]:
    for start in range(0, len(word_ids), 100_000):
        words = word_ids[start : start + 100_000]
        sizes = driver(connection).execute(
            _SIZES, {"words": words.tolist()}, prepare=False, binary=True
        )
        batch = np.cumsum(sizes.fetchall()[0][0]) // BATCH_SIZE
        yield from np.split(words, np.flatnonzero(np.diff(batch)) + 1)


def _earlier_counts(
    connection: Connection, others: list[int], words: Integers, wanted: csr_array
) -> csr_array:
    """The other corpora's counts of the contexts that `wanted` marks."""
    keys = pa.ListArray.from_arrays(wanted.indptr, pa.array(wanted.indices).cast(pa.string()))
    literals = pc.binary_join_element_wise("{", pc.binary_join(keys, ","), "}", "").to_pylist()
    counts = _fetch(connection, _OTHERS, words, sources=others, keys=literals)
    return counts.multiply(wanted)


def _fetch(connection: Connection, query: str, words: Integers, **values: Any) -> csr_array:
    """The sum of a query's rows of (word id, keys, counts), with a row for each of `words`."""
    total = _as_matrix(words, [])
    # One frequent word's rows may be more than memory holds, though their sum is not.
    stream = (
        driver(connection).cursor().stream(query, {"words": words.tolist(), **values}, binary=True)
    )
    with closing(stream):  # type: ignore[type-var]
        for rows in in_groups(stream, _length, BATCH_SIZE):
            total += _as_matrix(words, rows)
    return total


def _length(row: tuple[Any, ...]) -> int:
    return array_length(row[1])


def _as_matrix(words: Integers, rows: Sequence[tuple[Any, ...]]) -> csr_array:
    keys, counts = (decode_arrays((row[column] for row in rows), np.int64) for column in (1, 2))
    lengths = np.array(list(map(_length, rows)), np.int64)
    places = np.searchsorted(words, [row[0] for row in rows])
    return csr_array((counts, (np.repeat(places, lengths), keys)), (len(words), _KEY_COUNT))


def _replace_vectors(
    connection: Connection, state: int, words: Integers, old: csr_array, new: csr_array
) -> None:
    """Write the vectors that differ in a new state. Old ones stay if an earlier state has them."""
    new.data[new.data < MIN_CONTEXT_COUNT] = 0
    new.eliminate_zeros()
    changed = np.diff((new != old).indptr) > 0
    ending = {"words": words[changed & (np.diff(old.indptr) > 0)].tolist(), "state": state}
    for statement in (_DELETE_UNSHARED, _CLOSE) if ending["words"] else ():
        driver(connection).execute(statement, ending, prepare=False)
    growth = new.data.sum(dtype=np.float64) - old.data.sum(dtype=np.float64)
    driver(connection).execute(_ADD_TO_TOTAL, [float(growth), state])
    kept = changed & (np.diff(new.indptr) > 0)
    new = new[kept]
    counts, starts = new.data.astype(np.float64), new.indptr[:-1]
    sums = {"total": np.add.reduceat(counts, starts), "squares": np.add.reduceat(counts**2, starts)}
    until = states.OPEN if state > 0 else state + 1
    held = {"since": np.full(len(starts), state), "until": np.full(len(starts), until)}
    rows = pa.table({"word_id": words[kept], **held, **sums, **context_columns(new)})
    copy_binary(connection, "store.context_vectors", rows)
