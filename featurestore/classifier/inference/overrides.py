"""What people and thesauri state about a pair wins over a model of the six relations."""

from collections.abc import Sequence

import numpy as np

from featurestore.classifier.estimators.examples import Array
from featurestore.db.database import Database
from featurestore.relations import LABELS

Authors = list[str | None]
# The label and who states it, by the pair's row.
Overrides = dict[int, tuple[str, str]]


def overrides(database: Database, pairs: Sequence[tuple[str, str]]) -> Overrides:
    """What is stated now about pairs in normal form."""
    sides = [[x for x, _ in pairs], [y for _, y in pairs]]
    rows = database.fetch("SELECT * FROM engine.statements(%b::text[], %b::text[])", sides)
    return {place - 1: (label, author) for place, label, author in rows}


def overridden(probabilities: Array, stated: Overrides) -> tuple[Array, Authors]:
    """Probabilities in which each stated label is certain, and who states it."""
    result = probabilities.copy()
    authors: Authors = [None] * len(result)
    for row, (label, author) in stated.items():
        result[row], authors[row] = np.array(LABELS) == label, author
    return result, authors
