"""Proposed relations that nobody has answered, the most useful first.

An answer is most useful where the store is likeliest to be wrong. The scores give that chance at
first (uncertainty sampling; Lewis and Gale 1994). Each answer then corrects it for its label, so
the queue turns to the relations that are really going wrong on this store's words.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, text

from featurestore.relations import DEFAULT_THRESHOLD, LABELS, THESAURUS_NAMES
from featurestore.reviews.decisions import label_named
from featurestore.text import normalize

# The queue is computed for each question, so it reads only the start of a very long batch.
ROWS_PER_BATCH = 100_000
# Each label starts as if it had had this many right proposals, and as many wrong ones.
_PRIOR_ANSWERS = 2

# As a scalar subquery, this keeps the rows' order and stops at the limit.
_UNANSWERED = """
    p.x <> p.y AND (
        SELECT count(*) FROM engine.standing_reviews AS r WHERE r.x = p.x AND r.y = p.y
    ) = 0
"""
_RELATIVES = """
    SELECT p.* FROM unnest(CAST(:relations AS text[])) AS wanted (relation)
    CROSS JOIN LATERAL (
        SELECT * FROM (
            SELECT term AS x, related AS y, relation, score, evidence FROM store.relatives
            WHERE run_id = (SELECT run_id FROM features.relatives_run)
                AND relation = wanted.relation AND score < 1 AND {side}, term, related LIMIT ALL
        ) AS p
        WHERE {unanswered} LIMIT :count
    ) AS p
"""
_ABOVE, _BELOW = (
    _RELATIVES.format(side=side, unanswered=_UNANSWERED)
    for side in (
        f"score >= {DEFAULT_THRESHOLD} ORDER BY score",
        f"score < {DEFAULT_THRESHOLD} ORDER BY score DESC",
    )
)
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
    ),
    predicted AS MATERIALIZED (
        SELECT p.*, b.model, b.batch FROM newest AS b
        CROSS JOIN LATERAL (
            SELECT x, y, predicted, probability, row_id FROM store.predictions
            WHERE model_id = b.id AND batch = b.batch AND row_id < {ROWS_PER_BATCH}
                AND stated_by IS NULL
            LIMIT ALL
        ) AS p
    )
    SELECT p.* FROM unnest(CAST(:labels AS text[])) AS wanted (label)
    CROSS JOIN LATERAL (
        SELECT * FROM (
            SELECT features.normal_form(x) COLLATE "C" AS x,
                features.normal_form(y) COLLATE "C" AS y, predicted, probability,
                'predicted by ' || model || ' in the batch ' || batch
            FROM (
                SELECT * FROM predicted WHERE predicted.predicted = wanted.label
                ORDER BY probability, batch, row_id LIMIT ALL
            ) AS sorted
        ) AS p
        WHERE {_UNANSWERED} LIMIT :count
    ) AS p
"""
# Only recent answers count, since the models and sources behind the proposals change.
_OUTCOMES = """
    SELECT r.proposed, r.proposed_score, r.label = r.proposed FROM store.reviews AS r
    WHERE r.action = 'decide' AND r.proposed IS NOT NULL AND r.proposed_score BETWEEN 0 AND 1
        AND NOT EXISTS (SELECT FROM store.reviews AS u WHERE u.undoes = r.id)
    ORDER BY r.id DESC LIMIT 1000
"""


class Proposal(NamedTuple):
    """A label for a pair, with its probability or score.

    `is_asserted` is false for a relative whose score is too low for an export.
    """

    x: str
    y: str
    label: str
    score: float
    evidence: str
    is_asserted: bool = True


class Outcome(NamedTuple):
    """A proposal that was answered."""

    label: str
    score: float
    was_right: bool


def from_relative(term: str, related: str, relation: str, score: float, evidence: str) -> Proposal:
    x, y, label = normalize(term), normalize(related), label_named(relation)
    return Proposal(x, y, label, score, evidence, score >= DEFAULT_THRESHOLD)


def most_useful_first(proposals: Iterable[Proposal], outcomes: Iterable[Outcome]) -> list[Proposal]:
    """Each pair once, whatever its order."""
    corrections = _odds_corrections(outcomes)

    def chance_of_a_mistake(proposal: Proposal) -> float:
        right = proposal.score * corrections.get(proposal.label, 1)
        wrong = 1 - proposal.score
        return (wrong if proposal.is_asserted else right) / (right + wrong)

    pairs: dict[frozenset[str], Proposal] = {}
    for proposal in sorted(proposals, key=chance_of_a_mistake, reverse=True):
        pairs.setdefault(frozenset(proposal[:2]), proposal)
    return list(pairs.values())


def _odds_corrections(outcomes: Iterable[Outcome]) -> dict[str, float]:
    """For each label, the odds that its proposals were right, over the odds that scores gave."""
    by_label = defaultdict(list)
    for outcome in outcomes:
        by_label[outcome.label].append(outcome)

    def odds(chances: list[float]) -> float:
        return (sum(chances) + _PRIOR_ANSWERS) / (len(chances) - sum(chances) + _PRIOR_ANSWERS)

    return {
        label: odds([each.was_right for each in own]) / odds([each.score for each in own])
        for label, own in by_label.items()
    }


def stored_proposals(connection: Connection, count: int) -> list[Proposal]:
    """The first unanswered ones among the stored relatives and the batches of predictions."""
    # A pair may be proposed in both orders, which takes two places.
    wanted = {"count": 2 * count, "labels": [*LABELS], "relations": [*THESAURUS_NAMES.values()]}
    found = [Proposal(*row) for row in connection.execute(text(_PREDICTIONS), wanted)]
    for query in (_ABOVE, _BELOW):
        found += [from_relative(*row) for row in connection.execute(text(query), wanted)]
    return most_useful_first(found, _outcomes(connection))[:count]


def unanswered(connection: Connection, term: str, proposals: Iterable[Proposal]) -> list[Proposal]:
    """Those of one term's proposals that are open. What is decided or stated has a score of 1."""
    query = text("SELECT y FROM engine.standing_reviews WHERE x = engine.phrase(:term)")
    answered = set(connection.scalars(query, {"term": term}))
    still_open = [own for own in proposals if own.score < 1 and own.y not in answered]
    return most_useful_first(still_open, _outcomes(connection))


def _outcomes(connection: Connection) -> list[Outcome]:
    return [Outcome(*row) for row in connection.execute(text(_OUTCOMES))]
