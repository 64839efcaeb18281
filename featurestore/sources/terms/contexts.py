"""The contexts in which terms occur, counted in several ways."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from featurestore.readers.corpus.parses import Integers
from featurestore.sources.terms.extraction import MAX_WORDS, Occurrences
from featurestore.sources.terms.text import Text
from featurestore.sources.terms.word_classes import WordClass, relation_of

_WINDOW = 4
_SAME_RELATION = {
    "dobj": "obj",
    "nsubjpass": "obj",
    "nsubj:pass": "obj",
    "nn": "compound",
    "flat": "compound",
    "nmod:poss": "poss",
    "obl": "nmod",
}


class Contexts:
    """Each method gives a matrix of counts, with a row for each term.

    The contexts that the most terms share come first.
    """

    def __init__(self, text: Text, occurrences: Occurrences, terms: int) -> None:
        self._text, self._terms = text, terms
        self._start, self._stop, self._term = occurrences
        self._base = text.base_of[text.word]
        self._is_content = text.word_class >= WordClass.VERB

    def dependencies(self) -> sparse.csr_array:
        """The edges between a term and the content words outside it."""
        dependents, governors, relations = self._edges()
        return self._count(self._across(dependents, governors, relations * 2, relations * 2 + 1))

    def conjuncts(self) -> sparse.csr_array:
        """The words that a term is listed with, on either side."""
        text = self._text
        later = np.flatnonzero(text.has_relation("conj") & self._is_content)
        later = later[self._is_content[text.governor[later]]]
        same = np.zeros(len(later), np.int64)
        return self._count(self._across(later, text.governor[later], same, same))

    def adjacent_words(self) -> sparse.csr_array:
        """The two words on each side, by position, with function words and punctuation."""
        places = (self._start - 2, self._start - 1, self._stop, self._stop + 1)
        return self._count(
            (term, self._base[token] * np.int64(len(places)) + position)
            for position, (term, token) in enumerate(map(self._in_sentence, places))
        )

    def nearby_words(self) -> sparse.csr_array:
        """The content words within a few tokens, in any order."""
        places = (at for n in range(_WINDOW) for at in (self._start - 1 - n, self._stop + n))
        return self._count(
            (term[self._is_content[token]], self._base[token[self._is_content[token]]])
            for term, token in map(self._in_sentence, places)
        )

    def _in_sentence(self, tokens: Integers) -> tuple[Integers, Integers]:
        """Of one token for each occurrence, those in its sentence: the terms, and the tokens."""
        sentence = self._text.sentence
        inside = np.clip(tokens, 0, len(sentence) - 1)
        kept = (inside == tokens) & (sentence[inside] == sentence[self._start])
        return self._term[kept], tokens[kept]

    def _edges(self) -> tuple[Integers, Integers, Integers]:
        """The dependents, governors and relations of the edges, as alike as the schemes allow."""
        text = self._text
        numbers = pd.factorize(np.array([_common_label(label) for label in text.labels]))[0]
        dependents = np.flatnonzero(self._is_content)
        governors, relations = text.governor[dependents], numbers[text.label[dependents]]
        # Where a preposition governs its object, it becomes the relation instead.
        is_object = text.has_relation("pobj", "pcomp")[dependents]
        relations[is_object] = len(numbers) + self._base[governors[is_object]].astype(np.int64)
        governors[is_object] = text.governor[governors[is_object]]
        kept = (governors != dependents) & self._is_content[governors]
        return dependents[kept], governors[kept], relations[kept]

    def _across(
        self, dependents: Integers, governors: Integers, upward: Integers, downward: Integers
    ) -> Iterator[tuple[Integers, Integers]]:
        """The edges that leave each occurrence from its last word, which is its head."""
        for length in range(1, MAX_WORDS + 1):
            term_ending_at = np.full(len(self._text), -1, np.int32)
            chosen = self._stop - self._start == length
            term_ending_at[self._stop[chosen] - 1] = self._term[chosen]
            for own, other, kind in (
                (dependents, governors, upward),
                (governors, dependents, downward),
            ):
                term = term_ending_at[own]
                kept = (term >= 0) & ((other > own) | (other <= own - length))
                yield term[kept], kind[kept] * len(self._text.words) + self._base[other[kept]]

    def _count(self, parts: Iterator[tuple[Integers, Integers]]) -> sparse.csr_array:
        terms, keys = map(np.concatenate, zip(*parts, strict=True))
        contexts, distinct = pd.factorize(keys)
        ones = np.ones(len(terms), np.float32)
        counts = sparse.csr_array((ones, (terms, contexts)), shape=(self._terms, len(distinct)))
        # A context of one term alone makes it like no other.
        sharing = np.bincount(counts.indices, minlength=len(distinct))
        commonest = np.argsort(-sharing, kind="stable")
        return counts[:, commonest[sharing[commonest] > 1]]


def _common_label(label: str) -> str:
    name, _, markers = label.partition("_")
    relation = relation_of(label)
    relation = _SAME_RELATION.get(name) or _SAME_RELATION.get(relation, relation)
    return f"{relation}_{markers}" if relation == "nmod" else relation
