"""What people and thesauri state about a pair wins over a model of the six relations."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from featurestore.classifier.estimators.examples import Array
from featurestore.db.database import Database, fetch_from
from featurestore.relations import LABELS
from featurestore.text import MAX_PHRASE_LENGTH

Authors = list[str | None]
# The label and who states it, by the pair's row.
Overrides = dict[int, tuple[str, str]]


def overrides(store: Database | Connection, pairs: Sequence[tuple[str, str]]) -> Overrides:
    """What is stated now about pairs in normal form."""
    # Python groups take sides that are too long for anyone to have stated.
    rows = [row for row, pair in enumerate(pairs) if max(map(len, pair)) <= MAX_PHRASE_LENGTH]
    sides = [[pairs[row][side] for row in rows] for side in (0, 1)]
    found = fetch_from(store, "SELECT * FROM engine.statements(%b::text[], %b::text[])", sides)
    return {rows[place - 1]: (label, author) for place, label, author in found}


def stated_mask(store: Database | Connection, pairs: Sequence[tuple[str, str]]) -> Array:
    """Whether each pair is stated. A score on such pairs may only measure a look-up."""
    return np.isin(np.arange(len(pairs)), list(overrides(store, pairs)))


def overridden(probabilities: Array, stated: Overrides) -> tuple[Array, Authors]:
    """Probabilities in which each stated label is certain, and who states it."""
    result = probabilities.copy()
    authors: Authors = [None] * len(result)
    for row, (label, author) in stated.items():
        result[row], authors[row] = np.array(LABELS) == label, author
    return result, authors
