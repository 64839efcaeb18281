"""Proposed relations that nobody has answered, the most useful first.

An answer is most useful where the store is least certain (uncertainty sampling; Lewis and Gale
1994). It is the likeliest to mend a mistake, and the next model learns most from it.
"""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, text

from featurestore.relations import LABELS
from featurestore.reviews.decisions import label_named
from featurestore.text import normalize

# The queue is computed for each question, so it reads only the start of a very long batch.
ROWS_PER_BATCH = 100_000
# A pair may be proposed in both orders, and under several relations.
_REPEATS = 12

# As a scalar subquery, this keeps the rows' order and stops at the limit.
_UNANSWERED = """
    p.x <> p.y AND (
        SELECT count(*) FROM engine.standing_reviews AS r WHERE r.x = p.x AND r.y = p.y
    ) = 0
"""
_RELATIVES = f"""
    SELECT * FROM (
        SELECT term AS x, related AS y, relation, score, evidence FROM features.relatives_found
        WHERE score < 1 ORDER BY abs(score - 0.5), term, related, relation LIMIT ALL
    ) AS p
    WHERE {_UNANSWERED} LIMIT :count
"""
# The recursion finds each model's batches without reading their rows. A batch counts once, from
# the newest model. The batches val and test already have true labels.
_PREDICTIONS = f"""
    WITH RECURSIVE batches (id, model, batch) AS (
        SELECT m.id, m.name || '_v' || m.version, '' COLLATE "C" FROM store.models AS m
        WHERE m.labels @> CAST(:labels AS text[]) AND m.labels <@ CAST(:labels AS text[])
        UNION ALL
        SELECT b.id, b.model, (
            SELECT min(p.batch) FROM store.predictions AS p
            WHERE p.model_id = b.id AND p.batch > b.batch
        )
        FROM batches AS b WHERE b.batch IS NOT NULL
    ),
    newest AS (
        SELECT DISTINCT ON (batch) * FROM batches WHERE batch NOT IN ('', 'val', 'test')
        ORDER BY batch, id DESC
    )
    SELECT * FROM (
        SELECT features.normal_form(x) COLLATE "C" AS x, features.normal_form(y) COLLATE "C" AS y,
            predicted, probability, 'predicted by ' || model || ' in the batch ' || batch
        FROM (
            SELECT p.*, b.model, b.batch FROM newest AS b
            CROSS JOIN LATERAL (
                SELECT x, y, predicted, probability, row_id FROM store.predictions
                WHERE model_id = b.id AND batch = b.batch AND row_id < {ROWS_PER_BATCH}
                    AND probability IS NOT NULL AND stated_by IS NULL
                LIMIT ALL
            ) AS p
            ORDER BY p.probability, b.batch, p.row_id LIMIT ALL
        ) AS sorted
    ) AS p
    WHERE {_UNANSWERED} LIMIT :count
"""


class Proposal(NamedTuple):
    """A label for a pair, with its probability or score. `doubt` is the chance of a mistake."""

    x: str
    y: str
    label: str
    score: float
    evidence: str
    doubt: float


def from_prediction(x: str, y: str, label: str, probability: float, evidence: str) -> Proposal:
    return Proposal(x, y, label, probability, evidence, 1 - probability)


def from_relative(term: str, related: str, relation: str, score: float, evidence: str) -> Proposal:
    """A relative with a low score is one that the store is fairly sure to be wrong."""
    x, y, label = normalize(term), normalize(related), label_named(relation)
    return Proposal(x, y, label, score, evidence, min(score, 1 - score))


def most_useful_first(proposals: Iterable[Proposal]) -> list[Proposal]:
    """Each pair once, whatever its order."""
    pairs: dict[frozenset[str], Proposal] = {}
    for proposal in sorted(proposals, key=lambda own: -own.doubt):
        pairs.setdefault(frozenset(proposal[:2]), proposal)
    return list(pairs.values())


def stored_proposals(connection: Connection, count: int) -> list[Proposal]:
    """The first unanswered ones among the stored relatives and the batches of predictions."""
    wanted = {"count": count * _REPEATS, "labels": list(LABELS)}
    found = [from_relative(*row) for row in connection.execute(text(_RELATIVES), wanted)]
    found += [from_prediction(*row) for row in connection.execute(text(_PREDICTIONS), wanted)]
    return most_useful_first(found)[:count]


def unanswered(connection: Connection, term: str, proposals: Iterable[Proposal]) -> list[Proposal]:
    """Those of one term's proposals that are open. What is decided or stated has a score of 1."""
    query = text("SELECT y FROM engine.standing_reviews WHERE x = engine.phrase(:term)")
    answered = set(connection.scalars(query, {"term": term}))
    return most_useful_first(own for own in proposals if own.score < 1 and own.y not in answered)
