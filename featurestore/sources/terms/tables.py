"""What was found in a text, as rows for the index's tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection

from featurestore.models import Source
from featurestore.readers.corpus.parses import Integers
from featurestore.sources.terms.abbreviations import find_abbreviations
from featurestore.sources.terms.extraction import Vocabulary
from featurestore.sources.terms.hearst import find_hearst_pairs
from featurestore.sources.terms.ranking import typicality
from featurestore.sources.terms.text import Text


def terms(
    connection: Connection, reference: Sequence[Source], text: Text, vocabulary: Vocabulary
) -> pa.Table:
    """The terms in the vocabulary's order. Each one's id is its rank."""
    found = vocabulary.terms
    scores = np.round(typicality(connection, reference, found, len(text)), 6).tolist()
    order = sorted(range(len(found)), key=lambda number: (-scores[number], found[number].name))
    spellings = [sorted(t.spellings.items(), key=lambda s: (-s[1], s[0])) for t in found]
    return pa.table(
        {
            "id": np.argsort(order) + 1,
            "term": [term.name for term in found],
            "tag": [term.word_class.name.lower() for term in found],
            "count": [term.count for term in found],
            "score": scores,
            "spellings": [[spelling for spelling, _ in each] for each in spellings],
            "spelling_counts": [[count for _, count in each] for each in spellings],
        }
    )


def keys(vocabulary: Vocabulary, ids: Integers) -> pa.Table:
    rows = [(key, ids[number]) for key, number in sorted(vocabulary.by_key.items())]
    return _table(["key", "term_id"], rows)


def abbreviations(text: Text, vocabulary: Vocabulary) -> pa.Table:
    columns = ["abbreviation", "long_form", "count", "example"]
    return _table(columns, find_abbreviations(text, vocabulary))


def hearst_pairs(text: Text, vocabulary: Vocabulary) -> pa.Table:
    columns = ["member", "class", "pattern", "sentences", "example"]
    return _table(columns, find_hearst_pairs(text, vocabulary))


def vectors(text: Text, vocabulary: Vocabulary, ids: Integers) -> pa.Table:
    from featurestore.sources.terms.similarity import nearest_neighbours, term_vectors

    numbers, found = term_vectors(text, vocabulary)
    neighbours, scores = nearest_neighbours(found)
    is_near = scores > 0
    offsets = np.append(0, np.cumsum(is_near.sum(axis=1)))
    rows = {
        "term_id": ids[numbers],
        "vector": pa.ListArray.from_arrays(
            np.arange(len(found) + 1) * found.shape[1], found.ravel()
        ),
        "neighbour_ids": pa.ListArray.from_arrays(offsets, ids[numbers][neighbours[is_near]]),
        "neighbour_scores": pa.ListArray.from_arrays(offsets, scores[is_near]),
    }
    return pa.table(rows)


def _table(columns: list[str], rows: Sequence[tuple[Any, ...]]) -> pa.Table:
    return pa.table({name: [row[place] for row in rows] for place, name in enumerate(columns)})
