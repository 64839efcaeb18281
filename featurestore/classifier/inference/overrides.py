"""What people and thesauri state about a pair wins over a model of the six relations."""

from collections.abc import Sequence

import numpy as np

from featurestore.classifier.estimators.examples import Array
from featurestore.db.database import Database
from featurestore.relations import LABELS

Authors = list[str | None]


def overridden(
    database: Database, pairs: Sequence[tuple[str, str]], probabilities: Array
) -> tuple[Array, Authors]:
    """Probabilities in which each stated label is certain, and who states it."""
    result = probabilities.copy()
    authors: Authors = [None] * len(pairs)
    sides = [[x for x, _ in pairs], [y for _, y in pairs]]
    for place, label, author in database.fetch("SELECT * FROM engine.statements(%s, %s)", sides):
        result[place - 1], authors[place - 1] = np.array(LABELS) == label, author
    return result, authors
