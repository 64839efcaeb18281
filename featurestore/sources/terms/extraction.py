"""Find a text's terms, and every place where one occurs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from featurestore.readers.corpus.parses import Integers, Mask
from featurestore.sources.terms.inflection import regular_plural
from featurestore.sources.terms.text import HYPHENS, Text
from featurestore.sources.terms.word_classes import WordClass
from featurestore.text import normalize

MIN_COUNT = 2
MAX_WORDS = 6
# A term is a whole noun phrase this often, or else ends phrases after this many different words.
_WHOLE_SHARE = 0.1
_WHOLE_COUNT = 10
_MODIFIERS = 4
# A term is named by its base form unless that is this rare, as "datum" is beside "data".
_BASE_SHARE = 0.02
# Letters, initials, ordinals and decades.
_NO_TERM = re.compile(r".\.?|\d+(st|nd|rd|th|s)")
_HYPHENS_TO_SPACES = str.maketrans(dict.fromkeys(HYPHENS, " "))


def key_of(spelling: str) -> str:
    """What a spelling is looked up by. engine.spelling_key computes the same."""
    return normalize(spelling.translate(_HYPHENS_TO_SPACES))


@dataclass
class Term:
    """A word or phrase, with all its inflections and hyphenations."""

    key: str
    name: str = ""
    spellings: Counter[str] = field(default_factory=Counter)
    classes: Counter[int] = field(default_factory=Counter)

    @property
    def count(self) -> int:
        return self.spellings.total()

    @property
    def word_class(self) -> WordClass:
        return WordClass(max(sorted(self.classes), key=self.classes.__getitem__))


class Occurrences(NamedTuple):
    """Spans of tokens. They may nest: "stem cell" holds "stem" and "cell"."""

    start: Integers
    stop: Integers
    term: Integers


@dataclass
class Vocabulary:
    """A text's terms, by number."""

    terms: list[Term]
    occurrences: Occurrences
    by_key: dict[str, int]

    def find(self, spelling: str) -> Term | None:
        number = self.by_key.get(key_of(spelling))
        return None if number is None else self.terms[number]

    def name_of(self, text: Text, start: int, stop: int) -> str:
        """The name of the term that these tokens spell, or else their singular in normal form."""
        spelling = normalize(text.spelling(start, stop))
        last = text.word[stop - 1]
        singular = spelling.removesuffix(text.words[last]) + text.words[text.singular_of[last]]
        term = self.find(spelling) or self.find(singular)
        # A name keeps its plural: "Bank of the Bahamas".
        is_name = stop - start > 1 and text.forms[text.form[stop - 1]].istitle()
        return term.name if term else spelling if is_name else singular


def find_terms(text: Text) -> Vocabulary:
    """The content words, hyphenated words and noun phrases that occur at least twice."""
    terms: list[Term] = []
    found = []
    for length, starts, sequences in _candidates(text):
        numbers = _add_terms(text, length, starts, sequences, terms)
        found.append((starts, starts + length, numbers))
    start, stop, term = (np.concatenate(part, dtype=np.int32) for part in zip(*found, strict=True))
    terms, renumbered = _merge_closed_compounds(terms)
    for each in terms:
        each.name = _name(each)
    return Vocabulary(terms, Occurrences(start, stop, renumbered[term]), _keys(terms))


def _candidates(text: Text) -> Iterator[tuple[int, Integers, Integers]]:
    """For each length, the starts of the terms' occurrences, and a number for each one's term."""
    can_be_term = np.array([not _NO_TERM.fullmatch(word) for word in text.words])
    is_word = (text.word_class >= WordClass.VERB) & ~text.hyphen & ~text.continues
    starts = np.flatnonzero(is_word & can_be_term[text.word])
    bases = text.base_of[text.word[starts]]
    kept = np.bincount(bases)[bases] >= MIN_COUNT
    yield 1, starts[kept], bases[kept]

    phrase_starts, phrase_stops = text.noun_phrases
    phrase_length = np.zeros(len(text), np.int32)
    phrase_length[phrase_starts] = phrase_stops - phrase_starts
    ends_a_phrase = np.zeros(len(text), bool)
    ends_a_phrase[phrase_stops - 1] = True
    is_part = text.word_class >= WordClass.ADJECTIVE
    leads_on = text.hyphen | (is_part & np.roll(is_part & (phrase_length == 0), -1))
    leads_on &= np.diff(text.sentence, append=-1) == 0

    starts = np.flatnonzero(is_part & ~text.continues)
    prefixes = text.word[starts].astype(np.int64)
    is_one_word = np.ones(len(starts), bool)
    for length in range(2, MAX_WORDS + 1):
        grows = leads_on[starts + length - 2]
        starts, prefixes = starts[grows], prefixes[grows] * len(text.words)
        last = starts + length - 1
        is_one_word = is_one_word[grows] & text.hyphen[last - 1]
        ends = ~text.hyphen[last] & (is_one_word | (text.word_class[last] >= WordClass.NOUN))
        sequences = pd.factorize((prefixes + text.singular_of[text.word[last]])[ends])[0]
        is_whole = is_one_word | (phrase_length[starts] == length)
        ends_phrase = ends_a_phrase[last] & ~is_whole
        modifiers = np.where(ends_phrase, text.word[starts - 1], -1)
        kept = _stands_alone(sequences, is_whole[ends], modifiers[ends])
        yield length, starts[ends][kept], sequences[kept]
        prefixes = pd.factorize(prefixes + text.word[last])[0]


def _stands_alone(sequences: Integers, is_whole: Mask, modifiers: Integers) -> Mask:
    """Tell "stem cell", which follows many words, from "type mouse", which follows "wild"."""
    counts = np.bincount(sequences)
    whole = np.bincount(sequences[is_whole], minlength=len(counts))
    modified = pd.unique((sequences << 32 | modifiers)[modifiers >= 0]) >> 32
    is_term = whole >= np.minimum(counts * _WHOLE_SHARE, _WHOLE_COUNT)
    is_term |= np.bincount(modified, minlength=len(counts)) >= _MODIFIERS
    return (is_term & (counts >= MIN_COUNT))[sequences]  # type: ignore[no-any-return]


def _add_terms(
    text: Text, length: int, starts: Integers, sequences: Integers, terms: list[Term]
) -> Integers:
    """Append a term for each distinct sequence, and return each occurrence's term."""
    numbers = pd.factorize(sequences)[0] + len(terms)
    last = starts + length - 1
    variants = text.word_class[last].astype(np.int64)
    for offset in range(length):
        token = text.form[starts + offset] * 2 + text.hyphen[starts + offset]
        variants = pd.factorize(variants * 2 * len(text.forms) + token)[0]
    counts = np.bincount(variants)
    firsts = np.empty(len(counts), np.int64)
    firsts[variants[::-1]] = np.arange(len(variants))[::-1]
    base_of = text.base_of if length == 1 else text.singular_of
    columns = (numbers[firsts], starts[firsts], text.word_class[last[firsts]], counts)
    for number, start, word_class, count in zip(*(each.tolist() for each in columns), strict=True):
        if number == len(terms):
            *modifiers, head = text.word[start : start + length].tolist()
            terms.append(Term(" ".join(text.words[word] for word in [*modifiers, base_of[head]])))
        terms[number].spellings[text.spelling(start, start + length)] += count
        terms[number].classes[word_class] += count
    return numbers


def _merge_closed_compounds(terms: list[Term]) -> tuple[list[Term], Integers]:
    """Merge "wildtype" with "wild type", if the text also has "wild-type".

    Without that evidence, "green house" and "greenhouse" stay apart.
    """
    by_spelling = {
        spelling.lower(): number for number, term in enumerate(terms) for spelling in term.spellings
    }
    kept: list[Term] = []
    renumbered = np.empty(len(terms), np.int32)
    # Terms come in order of length, so the closed spelling has its new number by now.
    for number, term in enumerate(terms):
        closed = (each.lower().replace("-", "") for each in sorted(term.spellings) if "-" in each)
        same = next((by_spelling[each] for each in closed if each in by_spelling), number)
        if same < number:
            renumbered[number] = renumbered[same]
            kept[renumbered[same]].spellings += term.spellings
            kept[renumbered[same]].classes += term.classes
        else:
            renumbered[number] = len(kept)
            kept.append(term)
    return kept, renumbered


def _uninflected(term: Term) -> list[str]:
    closed = term.key.replace(" ", "")
    return [normalize(each) for each in term.spellings if key_of(each).replace(" ", "") == closed]


def _name(term: Term) -> str:
    """A spelling that the text has, uninflected if possible. A lemmatizer may invent others."""
    counts: dict[str, int] = defaultdict(int)
    for spelling, count in term.spellings.items():
        counts[normalize(spelling)] += count
    names = sorted(counts, key=lambda name: (-counts[name], name))
    uninflected = _uninflected(term)
    bases = [name for name in names if name in uninflected]
    return bases[0] if sum(map(counts.__getitem__, bases)) >= term.count * _BASE_SHARE else names[0]


def _keys(terms: list[Term]) -> dict[str, int]:
    """Every way to type each term. What the text has wins over what it could have had."""
    keys = {
        key_of(spelling): number for number, term in enumerate(terms) for spelling in term.spellings
    }
    for number, term in enumerate(terms):
        keys.setdefault(key_of(term.key), number)
        if "-" in term.name:
            keys.setdefault(term.name.replace("-", ""), number)
    for number, term in enumerate(terms):
        if term.word_class >= WordClass.NOUN:
            for singular in (term.key, *_uninflected(term)):
                keys.setdefault(regular_plural(key_of(singular)), number)
    return keys
