"""Parses to tables, a run of a few million tokens at a time."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array
from sqlalchemy import Connection

from featurestore.db.binary_copy import copy_binary
from featurestore.readers.parses import (
    ABSENT,
    ANALYSIS_FIELDS,
    Integers,
    Parses,
    governor_indexes,
)
from featurestore.sources.corpus_contexts import context_columns, count_contexts
from featurestore.sources.corpus_dictionary import ids_for, next_id
from featurestore.text import normalize

_UNIVERSAL_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"


@dataclass
class Run:
    """Consecutive sentences of one source, with one element for each token."""

    lengths: Integers
    heads: Integers
    analyses: pa.DictionaryArray
    labels: pa.DictionaryArray


def write_run(connection: Connection, source_id: int, batches: list[Parses]) -> Integers:
    """Write the sentences with their postings and contexts. Returns the ids of their words."""
    lengths = np.concatenate([batch.lengths for batch in batches])
    heads = np.concatenate([batch.heads for batch in batches])
    analyses = _concatenate(batch.analyses for batch in batches)
    labels = _concatenate(batch.labels for batch in batches)
    fields = _analysis_columns(analyses.dictionary)

    analysis_words = ids_for(
        connection, "store.words", "word", _normalized(fields["form"]).to_pylist()
    )
    word_ids, analysis_rows = np.unique(analysis_words, return_inverse=True)
    token_analyses = analyses.indices.to_numpy()
    rows = analysis_rows.astype(np.int32)[token_analyses]
    label_ids = ids_for(connection, "store.edge_labels", "label", labels.dictionary.to_pylist())[
        labels.indices.to_numpy()
    ]
    first_analysis, segment = (
        next_id(connection, "store.analyses"),
        next_id(connection, "store.sentences"),
    )

    def write(table: str, **columns: object) -> None:
        rows = pa.table(columns)
        copy_binary(
            connection, table, rows.append_column("source_id", pa.repeat(source_id, rows.num_rows))
        )

    offsets = np.append(0, np.cumsum(lengths))
    write(
        "store.analyses",
        id=first_analysis + np.arange(len(analysis_words)),
        word_id=analysis_words,
        occurrences=np.bincount(token_analyses),
        **fields,
    )
    write(
        "store.sentences",
        id=segment + np.arange(len(lengths)),
        word_ids=pa.ListArray.from_arrays(offsets, word_ids[rows]),
        heads=pa.ListArray.from_arrays(offsets, heads),
        label_ids=pa.ListArray.from_arrays(offsets, label_ids),
        analysis_ids=pa.ListArray.from_arrays(offsets, first_analysis + token_analyses),
    )
    postings = csr_array((np.ones(len(rows), bool), rows, offsets)).T.tocsr()
    postings.sum_duplicates()
    write(
        "store.postings",
        word_id=word_ids,
        segment=pa.repeat(segment, len(word_ids)),
        occurrences=np.bincount(rows),
        sentence_ids=pa.ListArray.from_arrays(postings.indptr, segment + postings.indices),
    )
    edges = heads > 0
    contexts = count_contexts(
        word_ids, rows[governor_indexes(lengths, heads)[edges]], rows[edges], label_ids[edges]
    )
    linked = np.diff(contexts.indptr) > 0
    write(
        "store.contexts",
        word_id=word_ids[linked],
        segment=pa.repeat(segment, linked.sum()),
        **context_columns(contexts[linked]),
    )
    return word_ids


def _concatenate(arrays: Iterable[pa.DictionaryArray]) -> pa.DictionaryArray:
    return pa.chunked_array(arrays).unify_dictionaries().combine_chunks()


def _normalized(texts: pa.Array) -> pa.Array:
    encoded = texts.dictionary_encode()
    distinct = [normalize(text) for text in encoded.dictionary.to_pylist()]
    return pa.array(distinct, pa.string()).take(encoded.indices)


def _analysis_columns(analyses: pa.Array) -> dict[str, pa.Array]:
    parts = pc.split_pattern(analyses, "\t")
    form, *annotations = (pc.list_element(parts, index) for index in range(len(ANALYSIS_FIELDS)))
    lemma, coarse_tag, tag, morphology = map(_or_null, annotations)
    coarse_tag = pc.utf8_upper(coarse_tag)
    # CoNLL-X has any coarse tag where CoNLL-U has the universal one.
    is_universal = pc.is_in(coarse_tag, pa.array(_UNIVERSAL_TAGS.split()))
    return {
        "form": form,
        "lemma": _normalized(lemma),
        "universal_tag": pc.if_else(is_universal, coarse_tag, None),
        "tag": pc.coalesce(pc.utf8_upper(tag), pc.if_else(is_universal, None, coarse_tag)),
        "morphology": morphology,
    }


def _or_null(texts: pa.Array) -> pa.Array:
    texts = pc.utf8_trim_whitespace(texts)
    return pc.if_else(pc.is_in(texts, pa.array(["", ABSENT])), None, texts)
