"""A phrase's WordNet senses as a vector: what kind of thing it is, for the ensemble."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from featurestore.classifier.estimators.examples import Array, unit_rows
from featurestore.readers.wordnet import LEXNAMES

LEXNAME_COUNT = len(LEXNAMES)
_BUCKET_BITS = 8
_COLUMNS = {name: column for column, name in enumerate(LEXNAMES)}

# A phrase that WordNet lacks is represented by its last content word. The subquery hides the
# phrases from the planner, so that it keeps its plan.
SENSES_QUERY = """
SELECT p.place - 1, t.ancestor_ids, t.ancestor_places, ARRAY(
    SELECT (
        SELECT s.lexname FROM store.synsets AS s WHERE s.id = own.id AND s.source_id = e.source_id
    )
    FROM unnest(e.synset_ids) AS own (id)
)
FROM unnest((SELECT %b::text[])) WITH ORDINALITY AS p (phrase, place)
CROSS JOIN LATERAL (
    SELECT CASE
        WHEN EXISTS (SELECT FROM engine.wordnet_entry(p.phrase)) THEN p.phrase
        ELSE (SELECT c.words[cardinality(c.words)] FROM engine.content_words(p.phrase) AS c)
    END AS phrase
    LIMIT ALL
) AS found
CROSS JOIN engine.wordnet_entry(found.phrase) AS e
JOIN store.wordnet_taxonomy AS t ON t.entry_id = e.entry_id AND t.source_id = e.source_id
"""


def sense_vectors(found: Iterable[Sequence[Any]], phrase_count: int) -> Array:
    """Each phrase's lexicographer files, then its hashed ancestors. Sense n weighs 1 / n.

    `found` holds the rows of SENSES_QUERY.
    """
    files = np.zeros((phrase_count, LEXNAME_COUNT), np.float32)
    ancestors = np.zeros((phrase_count, 1 << _BUCKET_BITS), np.float32)
    for row, ids, places, lexnames in found:
        seen: dict[str, int] = {}
        for name in lexnames:
            pos = name.partition(".")[0]
            seen[pos] = seen.get(pos, 0) + 1
            files[row, _COLUMNS[name]] += 1 / seen[pos]
        hashes = np.array(ids, np.uint32) * np.uint32(0x9E3779B1)
        signs = (hashes >> 16 & 1) * 2.0 - 1
        weights = signs / (1 + (np.array(places) >> 16))
        np.add.at(ancestors[row], hashes >> (32 - _BUCKET_BITS), weights)
    return np.hstack([unit_rows(files), unit_rows(ancestors)])
