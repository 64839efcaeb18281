"""What the store can show a person about a phrase or a pair: senses, contexts and sentences."""

from collections import defaultdict
from typing import NamedTuple

from featurestore.db.database import Database

_SENSES = 8
_PATHS = 8
_SENTENCES_PER_PATH = 2
_WORDS_PER_USAGE = 6
# The shortest readable sentences are chosen from this many.
_SENTENCES_SEARCHED = 100
_READABLE_LENGTH = 50

# How another word stands to the phrase, by the edge's label and the phrase's role on it.
_USAGES = {
    "Described as": ("governor", "amod", "advmod"),
    "Describes": ("dependent", "amod", "advmod"),
    "Comes after": ("governor", "compound", "nn"),
    "Comes before": ("dependent", "compound", "nn"),
    "Subject of": ("dependent", "nsubj"),
    "Object of": ("dependent", "obj", "dobj", "nsubjpass", "nsubj:pass"),
    "Has the subject": ("governor", "nsubj"),
    "Has the object": ("governor", "obj", "dobj", "nsubjpass", "nsubj:pass"),
}
_USAGE_OF = {(label, role): name for name, (role, *labels) in _USAGES.items() for label in labels}
_USAGE_OF |= {
    (label, role): "Listed with"
    for label in ("conj", "conj_and", "conj_or")
    for role in ("governor", "dependent")
}

# Ranking by the Dice coefficient keeps words that are common everywhere from the top.
_CONTEXTS = """
    SELECT c.relation, c.role, c.other_word, c.count
    FROM (
        SELECT * FROM features.phrase_contexts(%s)
        WHERE relation = ANY(%s) AND other_word ~ '\\w' LIMIT 300
    ) AS c
    CROSS JOIN LATERAL engine.corpus_count(c.other_word) AS other
    ORDER BY c.count::double precision / greatest(%s + other.occurrences, 1) DESC, c.other_word
"""
_PATHS_QUERY = f"""
    SELECT path, count(*), (array_agg(ARRAY[source, sentence] ORDER BY length(sentence), place))
        [1:{_SENTENCES_PER_PATH}]
    FROM features.path_sentences(%s, %s) WITH ORDINALITY AS p (path, source, sentence, place)
    GROUP BY path ORDER BY min(place) LIMIT {_PATHS}
"""


class Sentence(NamedTuple):
    source: str
    text: str


class Sense(NamedTuple):
    """A WordNet sense. `pos` is n, v, a, s or r."""

    pos: str
    definition: str


class Usage(NamedTuple):
    """How a phrase is used. `contexts` has words and counts, by how they stand to the phrase."""

    phrase: str
    occurrences: int
    senses: list[Sense]
    contexts: dict[str, dict[str, int]]
    sentences: list[Sentence]


class PathExamples(NamedTuple):
    path: str
    sentences: int
    examples: list[Sentence]


def usage(database: Database, phrase: str, sentence_count: int, with_contexts: bool) -> Usage:
    query = "SELECT engine.phrase(%s), occurrences FROM features.counts(%s)"
    [(phrase, occurrences)] = database.fetch(query, [phrase, phrase])
    query = f"SELECT pos, definition FROM features.senses(%s) LIMIT {_SENSES}"
    senses = [Sense(*row) for row in database.fetch(query, [phrase])]
    query = f"SELECT * FROM features.sentences(%s, {_SENTENCES_SEARCHED})"
    sentences = list({row[1]: Sentence(*row) for row in database.fetch(query, [phrase])}.values())
    sentences.sort(key=lambda found: (len(found.text) < _READABLE_LENGTH, len(found.text)))
    contexts = _typical_contexts(database, phrase, occurrences) if with_contexts else {}
    return Usage(phrase, occurrences, senses, contexts, sentences[:sentence_count])


def _typical_contexts(
    database: Database, phrase: str, occurrences: int
) -> dict[str, dict[str, int]]:
    labels = sorted({label for label, _ in _USAGE_OF})
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for label, role, word, count in database.fetch(_CONTEXTS, [phrase, labels, occurrences]):
        if word == phrase:
            continue
        words = found[_USAGE_OF[label, role]]
        if word in words or len(words) < _WORDS_PER_USAGE:
            words[word] = words.get(word, 0) + count
    return dict(sorted(found.items(), key=lambda item: -sum(item[1].values())))


def path_examples(database: Database, x: str, y: str) -> list[PathExamples]:
    return [
        PathExamples(path, count, list(dict.fromkeys(map(Sentence._make, examples))))
        for path, count, examples in database.fetch(_PATHS_QUERY, [x, y])
    ]
