"""The hard cases that real candidates are: neighbours, a corpus's associates, and noisy rules.

WordNet labels them. Where it has no link, the way that a pair was found decides.
"""

from collections.abc import Callable, Iterator, Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from featurestore.db.driver import driver
from featurestore.teaching.lexicon import Lexicon
from featurestore.teaching.pair import TeachingPair, sample_up_to

Encode = Callable[[Sequence[str]], NDArray[np.float32]]

_NEIGHBOURS = 6
# Below this cosine, the sides of a rule that WordNet does not link were paired by accident.
_UNLIKE = 0.3
# A noun's adjectives and verbs, those first that are seen with it most often for their frequency.
_ASSOCIATES = """
    SELECT given.word, best.other_word
    FROM unnest(%s::text[]) AS given (word)
    CROSS JOIN LATERAL (
        SELECT c.other_word
        FROM features.contexts AS c
        WHERE c.word = given.word AND c.count > 1 AND (c.relation, c.role) IN (
            ('amod', 'governor'), ('obj', 'dependent'), ('dobj', 'dependent'),
            ('nsubj', 'dependent')
        )
        ORDER BY c.count DESC, c.other_word
        LIMIT 8
    ) AS best
"""
_RULES = """
    SELECT given.word, best.paraphrase
    FROM unnest(%s::text[]) AS given (word)
    CROSS JOIN LATERAL (
        SELECT p.paraphrase FROM features.paraphrases AS p
        WHERE p.phrase = given.word ORDER BY md5(p.paraphrase) LIMIT 3
    ) AS best
"""


def neighbour_pairs(
    lexicon: Lexicon, words: list[str], encode: Encode, count: int, random: Random
) -> Iterator[TeachingPair]:
    """Words with one of their nearest by the encoder."""
    if len(words) < 2:
        return
    vectors = encode(words)
    places = sample_up_to(random, range(len(words)), count)
    size = min(_NEIGHBOURS, len(words) - 1)
    for place, cosines in zip(places, vectors[places] @ vectors.T, strict=True):
        cosines[place] = -1
        nearest = np.sort(np.argpartition(-cosines, size)[:size])
        x, y = words[place], words[random.choice(nearest)]
        yield TeachingPair(x, y, lexicon.relation(x, y) or "other_related")


def associate_pairs(
    connection: Connection, lexicon: Lexicon, words: list[str], count: int, random: Random
) -> Iterator[TeachingPair]:
    """Nouns with the adjectives and verbs that the corpora use of them."""
    nouns = [word for word in words if lexicon.is_mostly(word, "n")]
    found = [
        (x, y)
        for x, y in driver(connection).execute(_ASSOCIATES, [nouns])
        if lexicon.is_content_word(y) and not lexicon.relation(x, y)
    ]
    for x, y in sample_up_to(random, found, count):
        yield TeachingPair(x, y, "other_related")


def rule_pairs(
    connection: Connection,
    lexicon: Lexicon,
    words: list[str],
    encode: Encode,
    count: int,
    random: Random,
) -> Iterator[TeachingPair]:
    """Paraphrase rules whose sides WordNet knows."""
    found = [
        pair for pair in driver(connection).execute(_RULES, [words]) if pair[1] in lexicon.senses
    ]
    if not (chosen := sample_up_to(random, found, count)):
        return
    xs, ys = zip(*chosen, strict=True)
    for x, y, cosine in zip(xs, ys, (encode(xs) * encode(ys)).sum(axis=1), strict=True):
        unlinked = "independent" if cosine < _UNLIKE else "other_related"
        yield TeachingPair(x, y, lexicon.relation(x, y) or unlinked)
