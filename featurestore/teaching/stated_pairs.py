"""Teaching pairs that people have stated: in a thesaurus, or in a review."""

from random import Random

from sqlalchemy import Connection

from featurestore.db.driver import driver
from featurestore.reviews.decisions import in_force
from featurestore.teaching.pair import TeachingPair, sample_up_to

# A few of each term's pairs, since a concept with many terms has quadratically many.
_THESAURUS_PAIRS = """
    SELECT drawn.term, own.related, engine.relation_label(own.relation)
    FROM (
        SELECT term FROM features.thesaurus_terms
        GROUP BY term ORDER BY md5(term || %(salt)s) LIMIT %(count)s
    ) AS drawn
    CROSS JOIN LATERAL (
        SELECT r.related, r.relation FROM features.thesaurus_relatives(drawn.term) AS r
        ORDER BY md5(r.related || r.relation || %(salt)s) LIMIT 2
    ) AS own
"""
_UNRELATED_SHARE = 0.2


def decided_pairs(connection: Connection) -> list[TeachingPair]:
    return [TeachingPair(found.x, found.y, found.label) for found in in_force(connection)]


def thesaurus_pairs(connection: Connection, count: int, random: Random) -> list[TeachingPair]:
    """With random pairs of the same terms, or the model would take any two of them as related."""
    values = {"salt": str(random.random()), "count": count}
    found = [TeachingPair(*row) for row in driver(connection).execute(_THESAURUS_PAIRS, values)]
    stated = sample_up_to(random, found, round((1 - _UNRELATED_SHARE) * count))
    # In a small thesaurus, two random terms are often related after all.
    unrelated = round(_UNRELATED_SHARE * len(stated)) if len(found) >= count else 0
    return stated + [
        TeachingPair(random.choice(found).x, random.choice(found).x, "independent")
        for _ in range(unrelated)
    ]
