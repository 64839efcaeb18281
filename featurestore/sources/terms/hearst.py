"""Members and their classes, by the patterns of Hearst (1992).

The patterns are matched on words and noun phrases, so they do not depend on the parser's scheme.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from featurestore.sources.terms.extraction import MAX_WORDS, Vocabulary
from featurestore.sources.terms.text import Text
from featurestore.sources.terms.word_classes import WordClass

type Span = tuple[int, int]
type Match = tuple[str, list[Span], Span | None]

# The words between a class and the members that follow it.
_CLASS_FIRST = {
    ("such", "as"): "such_as",
    ("including",): "including",
    ("especially",): "especially",
    ("particularly",): "especially",
    ("like",): "like",
    ("e.g.",): "for_example",
    ("e.g",): "for_example",
    ("for", "example"): "for_example",
}
_ARTICLES = ("a", "an", "the")
_QUANTIFIERS = ("many", "some", "several", "all", "any", "various", "most")
_CONJUNCTIONS = ("and", "or", "and/or")
_PREPOSITIONS = ("of", "in", "for", "on", "with", "from", "to", "at", "by", "between", "within")
_KINDS = ("kind", "type", "sort", "form", "kinds", "types", "sorts", "forms")
_MAX_MEMBERS = 20
_MAX_ASIDE = 12


class HearstPair(NamedTuple):
    """A row of store.hearst_pairs."""

    member: str
    hypernym: str
    pattern: str
    sentences: int
    example: str


def find_hearst_pairs(text: Text, vocabulary: Vocabulary) -> list[HearstPair]:
    places: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for pattern, members, phrase in _Matcher(text).matches():
        if phrase is None or not members:
            continue
        for hypernym in _class_names(text, vocabulary, phrase):
            for span in members:
                member = vocabulary.name_of(text, *span)
                if member != hypernym and min(len(member), len(hypernym)) > 1:
                    places[member, hypernym, pattern].append(phrase[0])
    return [
        HearstPair(*key, len(set(text.sentence[found].tolist())), text.example(found[0]))
        for key, found in sorted(places.items())
    ]


def _class_names(text: Text, vocabulary: Vocabulary, phrase: Span) -> Iterator[str]:
    """The whole phrase and, if that is not a term, its longest ending that is one."""
    start, stop = phrase
    yield vocabulary.name_of(text, start, stop)
    for at in range(start, stop):
        if not text.continues[at] and (term := vocabulary.find(text.spelling(at, stop))):
            if at > start:
                yield term.name
            return


class _Matcher:
    """Reads noun phrases and lists of them, to either side of a cue word."""

    def __init__(self, text: Text) -> None:
        self._text = text
        starts, stops = text.noun_phrases
        kept = stops - starts <= MAX_WORDS
        self._length_from = np.zeros(len(text) + 1, np.int8)
        self._length_until = np.zeros(len(text) + 1, np.int8)
        self._length_from[starts[kept]] = self._length_until[stops[kept]] = (stops - starts)[kept]
        self._cue = 0

    def matches(self) -> Iterator[Match]:
        cues = ("such", "other", "is", "was", "are", *(words[-1] for words in _CLASS_FIRST))
        for self._cue in self._text.where(*cues):  # noqa: B020
            word = self._word(self._cue)
            if self._text.hyphen[self._cue] or self._text.continues[self._cue]:
                continue
            if word == "other":
                yield from self._and_other(self._cue)
            elif word == "such":
                yield from self._such_class_as(self._cue)
            elif word in ("is", "was", "are"):
                yield from self._is_a(self._cue)
            else:
                yield from self._class_first(self._cue)

    def _class_first(self, cue: int) -> Iterator[Match]:
        for words in ((self._word(cue - 1), self._word(cue)), (self._word(cue),)):
            if pattern := _CLASS_FIRST.get(words):
                if pattern == "like" and self._text.word_class[cue] == WordClass.VERB:
                    return
                stop = cue + 1 - len(words)
                stop -= self._word(stop - 1) in (",", "(")
                phrase = self._class_until(stop, may_be_singular=pattern == "such_as")
                yield pattern, self._list_from(self._skip(cue + 1, (",", ":"))), phrase

    def _such_class_as(self, cue: int) -> Iterator[Match]:
        if (phrase := self._phrase_from(cue + 1)) and self._word(phrase[1]) == "as":
            yield "such_as", self._list_from(phrase[1] + 1), phrase

    def _and_other(self, cue: int) -> Iterator[Match]:
        at = cue - 1 - (self._word(cue - 1) in _QUANTIFIERS)
        if self._word(at) in _CONJUNCTIONS:
            pattern = "and_other" if self._word(at) == "and" else "or_other"
            members = self._list_until(at - (self._word(at - 1) == ","))
            yield pattern, members, self._class_from(cue + 1)

    def _is_a(self, cue: int) -> Iterator[Match]:
        if self._word(cue + 1) not in ("a", "an"):
            return
        member = self._phrase_until(self._before_aside(cue))
        # In "the loss of hair is a symptom", hair is not the subject.
        if member and self._word(self._before_article(member[0]) - 1) not in _PREPOSITIONS:
            yield "is_a", [member], self._class_from(cue + 2)

    def _class_from(self, start: int) -> Span | None:
        phrase = self._phrase_from(start)
        if phrase and self._word(phrase[1]) == "of":
            is_kind = self._word(phrase[1] - 1) in _KINDS
            return self._phrase_from(phrase[1] + 1) if is_kind else None
        return phrase

    def _class_until(self, stop: int, may_be_singular: bool) -> Span | None:
        """The plural noun phrase before a cue, looking past "in the brain" and the like."""
        nearest = self._phrase_until(self._before_aside(stop))
        if nearest is None or self._text.is_plural(nearest[1] - 1):
            return nearest
        link = self._before_article(nearest[0]) - 1
        if self._word(link) in _PREPOSITIONS and (earlier := self._phrase_until(link)):
            if self._word(link - 1) in _KINDS:
                return nearest
            return earlier if self._text.is_plural(link - 1) else None
        # A plural whose singular the text lacks cannot be told from a singular.
        return nearest if may_be_singular or self._word(nearest[1] - 1).endswith("s") else None

    def _list_from(self, start: int) -> list[Span]:
        members: list[Span] = []
        is_last = False
        while len(members) < _MAX_MEMBERS:
            phrase = self._phrase_from(self._skip(start, _ARTICLES))
            if phrase is None or self._word(phrase[1]) in ("of", "'s", "’s"):
                break
            members.append(phrase)
            stop = self._after_aside(phrase[1])
            after_comma = self._skip(stop, (",",))
            start = self._skip(after_comma, _CONJUNCTIONS)
            if is_last or start == stop:
                # Without "and", what follows the last comma is usually the rest of the sentence.
                is_closed = is_last or len(members) == 1 or self._word(stop) in (")", ".", "")
                return members if is_closed else members[:-1]
            is_last = start > after_comma
        return members

    def _list_until(self, stop: int) -> list[Span]:
        members: list[Span] = []
        while len(members) < _MAX_MEMBERS:
            if (phrase := self._phrase_until(self._before_aside(stop))) is None:
                break
            members.append(phrase)
            stop = self._before_article(phrase[0]) - 1
            if self._word(stop) != ",":
                break
        return members

    def _phrase_from(self, start: int) -> Span | None:
        length = int(self._length_from[start]) if self._word(start) else 0
        return (start, start + length) if length else None

    def _phrase_until(self, stop: int) -> Span | None:
        length = int(self._length_until[stop]) if self._word(stop - 1) else 0
        return (stop - length, stop) if length else None

    def _after_aside(self, start: int) -> int:
        """The token after the brackets that open here, if any do."""
        ahead = range(start, start + _MAX_ASIDE) if self._word(start) == "(" else ()
        return next((at + 1 for at in ahead if self._word(at) == ")"), start)

    def _before_aside(self, stop: int) -> int:
        behind = range(stop - 1, stop - _MAX_ASIDE, -1) if self._word(stop - 1) == ")" else ()
        return next((at for at in behind if self._word(at) == "("), stop)

    def _before_article(self, start: int) -> int:
        is_determiner = self._word(start - 1) in (*_ARTICLES, "this", "these", "its", "their")
        return start - is_determiner

    def _skip(self, start: int, words: tuple[str, ...]) -> int:
        return start + (self._word(start) in words)

    def _word(self, index: int) -> str:
        return self._text.word_at(index, self._cue)
