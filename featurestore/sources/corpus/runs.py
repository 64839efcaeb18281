"""Parses to tables, a run of a few million tokens at a time."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array
from sqlalchemy import Connection

from featurestore.db.binary_copy import copy_binary
from featurestore.parallel.workers import in_groups
from featurestore.readers.corpus.parses import Integers, Parses, analysis_columns, governor_indexes
from featurestore.sources.corpus.contexts import add_to_vectors, context_columns, count_contexts
from featurestore.sources.corpus.dictionary import Dictionary, next_id

# A word has one row of postings and one of contexts for each run, so longer runs read faster.
# Memory sets the limits.
RUN_TOKENS = 3_000_000
RUN_TEXT_BYTES = 64_000_000
TOKENS_PER_COPY = 150_000


def write_corpus(
    connection: Connection, source_id: int, batches: Iterable[Parses]
) -> tuple[int, int]:
    """Write a corpus, and bring it into the vectors. Returns its sentences and its tokens."""
    sentences = tokens = 0
    word_ids: Integers = np.zeros(0, np.int32)
    run = _Run(connection, source_id)
    filled = (batch for batch in batches if len(batch.heads))
    for group in in_groups(filled, _weight, TOKENS_PER_COPY):
        if run.is_full():
            word_ids = np.union1d(word_ids, run.finish()[0])
            run = _Run(connection, source_id)
        run.add(group)
        sentences += sum(len(batch.lengths) for batch in group)
        tokens += sum(len(batch.heads) for batch in group)
    if tokens:
        run_words, contexts = run.finish()
        only_run = None if len(word_ids) else contexts
        del run, contexts
        add_to_vectors(connection, source_id, np.union1d(word_ids, run_words), only_run)
    return sentences, tokens


def _weight(batch: Parses) -> int:
    """Its tokens, or more if they are so long that memory would suffer."""
    text = int(batch.analyses.dictionary.nbytes + batch.labels.dictionary.nbytes)
    return max(len(batch.heads), text // 100)


class _Run:
    """Writes sentences as they come, and their analyses, postings and contexts at the end."""

    def __init__(self, connection: Connection, source_id: int) -> None:
        self._connection, self._source_id = connection, source_id
        self._segment = self._next_sentence = next_id(connection, "store.sentences")
        self._first_analysis = next_id(connection, "store.analyses")
        self._words = Dictionary(connection, "store.words", "word")
        self._labels = Dictionary(connection, "store.edge_labels", "label")
        self._analyses = pa.array([], pa.string())
        self._analysis_rows: list[pa.Table] = []
        self._analysis_words: Integers = np.zeros(0, np.int32)
        self._lengths: list[Integers] = []
        # For each token: its head, the id of its label, and the index of its analysis.
        self._tokens: list[tuple[Integers, Integers, Integers]] = []

    def is_full(self) -> bool:
        tokens = sum(len(heads) for heads, _, _ in self._tokens)
        # An analysis is held whole and by field, and its word has an entry in a dict.
        text = 2 * self._analyses.nbytes + 64 * len(self._analyses) + self._labels.characters
        return bool(tokens >= RUN_TOKENS or text >= RUN_TEXT_BYTES)

    def add(self, batches: list[Parses]) -> None:
        lengths = np.concatenate([batch.lengths for batch in batches])
        heads = np.concatenate([batch.heads for batch in batches])
        analyses = self._index_analyses(_concatenate([batch.analyses for batch in batches]))
        label_ids = self._labels.ids(_concatenate([batch.labels for batch in batches]))
        offsets = np.append(0, np.cumsum(lengths))
        self._write(
            "store.sentences",
            id=self._next_sentence + np.arange(len(lengths)),
            word_ids=pa.ListArray.from_arrays(offsets, self._analysis_words[analyses]),
            heads=pa.ListArray.from_arrays(offsets, heads),
            label_ids=pa.ListArray.from_arrays(offsets, label_ids),
            analysis_ids=pa.ListArray.from_arrays(offsets, self._first_analysis + analyses),
        )
        self._next_sentence += len(lengths)
        self._lengths.append(lengths)
        self._tokens.append((heads, label_ids, analyses))

    def _index_analyses(self, analyses: pa.DictionaryArray) -> Integers:
        known = len(self._analyses)
        merged = pa.concat_arrays([self._analyses, analyses.dictionary]).dictionary_encode()
        self._analyses = merged.dictionary
        columns = analysis_columns(self._analyses[known:])
        word_ids = self._words.ids(columns.pop("word").dictionary_encode())
        self._analysis_words = np.append(self._analysis_words, word_ids)
        self._analysis_rows.append(pa.table(columns))
        indexes: Integers = merged.indices[known:].take(analyses.indices).to_numpy()
        return indexes

    def finish(self) -> tuple[Integers, csr_array]:
        """Returns the ascending ids of the run's words, and a row of contexts for each."""
        lengths = np.concatenate(self._lengths)
        heads, label_ids, analyses = map(np.concatenate, zip(*self._tokens, strict=True))
        self._tokens.clear()
        pa.default_memory_pool().release_unused()
        word_ids, analysis_rows = np.unique(self._analysis_words, return_inverse=True)
        rows = analysis_rows.astype(np.int32)[analyses]

        def count() -> csr_array:
            edges = heads > 0
            governors = rows[governor_indexes(lengths, heads)[edges]]
            return count_contexts(word_ids, governors, rows[edges], label_ids[edges])

        # The thread counts while the server stores.
        with ThreadPoolExecutor(1) as thread:
            postings = thread.submit(_postings, rows, lengths, self._segment)
            counting = thread.submit(count)
            self._write_analyses(np.bincount(analyses))
            self._write(
                "store.postings", word_id=word_ids, segment=self._segment, **postings.result()
            )
        contexts = counting.result()
        linked = np.diff(contexts.indptr) > 0
        columns = context_columns(contexts)
        self._write("store.contexts", word_id=word_ids[linked], segment=self._segment, **columns)
        return word_ids, contexts

    def _write_analyses(self, occurrences: Integers) -> None:
        rows = pa.concat_tables(self._analysis_rows)
        self._write(
            "store.analyses",
            id=self._first_analysis + np.arange(rows.num_rows),
            word_id=self._analysis_words,
            occurrences=occurrences,
            **dict(zip(rows.column_names, rows.columns, strict=True)),
        )

    def _write(self, table: str, **columns: Any) -> None:
        """Copy rows of this source. A column given as one number has that value in every row."""
        count = len(next(iter(columns.values())))
        filled = {
            name: np.full(count, values) if isinstance(values, int) else values
            for name, values in {**columns, "source_id": self._source_id}.items()
        }
        copy_binary(self._connection, table, pa.table(filled))


def _postings(rows: Integers, lengths: Integers, first_sentence: int) -> dict[str, Any]:
    offsets = np.append(0, np.cumsum(lengths)).astype(np.int32)
    by_word = csr_array((np.ones(len(rows), bool), rows, offsets)).tocsc()
    occurrences = np.diff(by_word.indptr)
    by_word.sum_duplicates()
    sentence_ids = pa.ListArray.from_arrays(by_word.indptr, first_sentence + by_word.indices)
    return {"occurrences": occurrences, "sentence_ids": sentence_ids}


def _concatenate(arrays: list[pa.DictionaryArray]) -> pa.DictionaryArray:
    return pa.chunked_array(arrays).unify_dictionaries().combine_chunks()
