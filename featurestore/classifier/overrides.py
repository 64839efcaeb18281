"""What people and thesauri state about a pair wins over a model of the six relations."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection, text

from featurestore.classifier.estimators.examples import Array
from featurestore.relations import LABELS

# A reviewer's decision wins over a thesaurus. Without any thesaurus, none is searched.
_STATED = text("""
    SELECT DISTINCT ON (p.place) p.place - 1, stated.label, stated.author
    FROM unnest(CAST(:xs AS text[]), CAST(:ys AS text[])) WITH ORDINALITY AS p (x, y, place)
    CROSS JOIN LATERAL (
        SELECT 1 AS precedence, d.label, 'the reviewer ' || d.reviewer AS author
        FROM features.decisions AS d WHERE d.x = p.x AND d.y = p.y
        UNION ALL
        SELECT 2, s.label, 'the thesaurus ' || s.source
        FROM features.stated(p.x, p.y) AS s
        WHERE EXISTS (SELECT 1 FROM engine.sources() WHERE kind = 'thesaurus')
    ) AS stated
    WHERE p.x <> p.y
    ORDER BY p.place, stated.precedence
""")


def overridden(
    connection: Connection, pairs: Sequence[tuple[str, str]], probabilities: Array
) -> tuple[Array, list[str | None]]:
    """Probabilities in which each stated label is certain, and who states it. Pairs are normal."""
    result, authors = probabilities.copy(), [None] * len(pairs)
    sides = {"xs": [x for x, _ in pairs], "ys": [y for _, y in pairs]}
    for place, label, author in connection.execute(_STATED, sides):
        result[place], authors[place] = np.array(LABELS) == label, author
    return result, authors
