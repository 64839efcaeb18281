"""What the loaded thesauri state about pairs. A score on such pairs may only measure a look-up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, text

from featurestore.text import MAX_PHRASE_LENGTH, normalize

_ANY_THESAURUS = text("SELECT EXISTS (SELECT 1 FROM engine.sources() WHERE kind = 'thesaurus')")
_STATED = text("""
    SELECT p.place, s.relation, s.label, s.steps, s.source
    FROM unnest(CAST(:places AS integer[]), CAST(:xs AS text[]), CAST(:ys AS text[]))
        AS p (place, x, y)
    CROSS JOIN LATERAL features.stated(p.x, p.y) AS s
""")


class Statement(NamedTuple):
    """A row of features.stated."""

    relation: str
    label: str
    steps: int
    source: str


def statements(connection: Connection, pairs: Sequence[tuple[str, str]]) -> list[Statement | None]:
    """For each pair, what the thesauri state, if anything."""
    found: list[Statement | None] = [None] * len(pairs)
    if connection.scalar(_ANY_THESAURUS):
        places = [place for place, pair in enumerate(pairs) if all(map(_could_be_term, pair))]
        xs, ys = ([pairs[place][side] for place in places] for side in (0, 1))
        for place, *row in connection.execute(_STATED, {"places": places, "xs": xs, "ys": ys}):
            found[place] = Statement(*row)
    return found


def stated_mask(connection: Connection, pairs: Sequence[tuple[str, str]]) -> NDArray[np.bool_]:
    """Whether a thesaurus states each pair, with any relation."""
    return np.array([found is not None for found in statements(connection, pairs)], bool)


def _could_be_term(side: str) -> bool:
    return 0 < len(normalize(side)) <= MAX_PHRASE_LENGTH
