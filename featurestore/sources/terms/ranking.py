"""How typical of a corpus each term is: the keyword score of Kilgarriff's "simple maths"."""

from collections.abc import Sequence
from functools import partial

from sqlalchemy import Connection, text

from featurestore.models import Source
from featurestore.sources.terms.extraction import Term, key_of

_MILLION = 1e6
# Added to both rates per million, so that a rare word does not win by being absent from the list.
_SMOOTHING = 20
# No list has most phrases. One is taken to be this many times rarer than its rarest word.
_PHRASE_RARITY = 30

_LISTED = text("""
    SELECT word, sum(count)::float8 / sum(sum(count)::float8) OVER ()
    FROM store.frequencies WHERE source_id = ANY(:sources) AND count > 0 GROUP BY word
""")
_SENSES = text("""
    SELECT lemma, count(*) FROM store.synsets, unnest(lemmas) AS lemma
    WHERE source_id = ANY(:sources) GROUP BY lemma
""")


def references(sources: Sequence[Source]) -> list[Source]:
    """The sources that stand for general English: the frequency lists, or else WordNet."""
    lists = [source for source in sources if source.kind == "frequencies"]
    return lists or [source for source in sources if source.kind == "wordnet"]


def typicality(
    connection: Connection, reference: Sequence[Source], terms: Sequence[Term], tokens: int
) -> list[float]:
    """Each term's rate in the corpus over its rate in general English."""
    ids = {"sources": [source.id for source in reference]}
    if not reference:
        rate = _rate_by_length
    elif reference[0].kind == "wordnet":
        senses = {lemma: count for lemma, count in connection.execute(_SENSES, ids)}  # noqa: C416
        rate = partial(_rate_by_senses, senses)
    else:
        shares = {word: share for word, share in connection.execute(_LISTED, ids)}  # noqa: C416
        rate = partial(_listed_rate, shares)

    def general_rate(term: Term) -> float:
        if " " in key_of(term.name):
            return min(rate([word]) for word in key_of(term.name).split()) / _PHRASE_RARITY
        if all(not spelling[1:].islower() for spelling in term.spellings) and not reference:
            return 0  # An acronym is short without being common.
        return rate(sorted({term.name, *map(str.lower, term.spellings)}, key=_length_then_text))

    return [
        (term.count * _MILLION / tokens + _SMOOTHING) / (general_rate(term) + _SMOOTHING)
        for term in terms
    ]


def _length_then_text(word: str) -> tuple[int, str]:
    return len(word), word


def _listed_rate(shares: dict[str, float], spellings: list[str]) -> float:
    return sum(shares.get(spelling.replace(".", ""), 0) for spelling in spellings) * _MILLION


def _rate_by_senses(senses: dict[str, int], spellings: list[str]) -> float:
    """Zipf found that a word's frequency grows as the square of its number of senses."""
    return 4.0 * max(senses.get(spelling, 0) for spelling in spellings) ** 2


def _rate_by_length(spellings: list[str]) -> float:
    """With nothing to compare with, shorter words are taken to be commoner."""
    return 10_000 / len(spellings[0]) ** 3
