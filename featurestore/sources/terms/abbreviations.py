"""The abbreviations that a text defines in brackets (Schwartz and Hearst 2003)."""

import re
from collections import Counter
from typing import NamedTuple

from featurestore.sources.terms.extraction import Vocabulary
from featurestore.sources.terms.text import Text
from featurestore.sources.terms.word_classes import FUNCTION_WORDS, WordClass
from featurestore.text import MAX_PHRASE_LENGTH

_SHORT_FORM = re.compile(r"(?=.{2,10}$)(?=.*[^\W\d])\w[\w.&/+'-]*( [\w.-]+)?")
_MAX_TOKENS = 14
# Longer ones with at most a first capital are nearly always words: "(Sigma)", "(control)".
_MAX_PLAIN_LENGTH = 4
_INSIDE_LONG_FORM = (",", "/", "&")
_LINKS = frozenset(("of", "and", "for", "the", "in", "on", "to", "a", "with", "per", "by", "from"))

Span = tuple[int, int]


class Abbreviation(NamedTuple):
    """A row of store.abbreviations."""

    abbreviation: str
    long_form: str
    times: int
    example: str


def find_abbreviations(text: Text, vocabulary: Vocabulary) -> list[Abbreviation]:
    """Both "long form (LF)" and "LF (long form)", the most often defined first."""
    counts: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], int] = {}
    for bracket in text.where("(", "["):
        if spans := _definition(text, bracket):
            short, long = (vocabulary.name_of(text, *span) for span in spans)
            if short != long and len(long) <= MAX_PHRASE_LENGTH:
                counts[short, long] += 1
                examples.setdefault((short, long), bracket)
    pairs = sorted(counts, key=lambda pair: (-counts[pair], pair))
    return [Abbreviation(*pair, counts[pair], text.example(examples[pair])) for pair in pairs]


def _definition(text: Text, bracket: int) -> tuple[Span, Span] | None:
    """The short form and the long form that meet at this opening bracket."""
    inside = range(bracket + 1, bracket + _MAX_TOKENS)
    stop = next((at for at in inside if text.word_at(at, bracket) in (")", "]", ",", ";", "")), 0)
    if stop <= bracket + 1 or not text.word_at(stop, bracket):
        return None
    short = text.spelling(bracket + 1, stop)
    if _is_short_form(short) and (start := _long_form(text, short, bracket)) is not None:
        return (bracket + 1, stop), (start, bracket)
    if not text.word_at(bracket - 1, bracket):
        return None
    start = bracket - 1
    while text.continues[start] and start > bracket - _MAX_TOKENS:
        start -= 1
    short = text.spelling(start, bracket)
    is_marked = not short[1:].islower()
    if is_marked and _is_short_form(short) and _long_form(text, short, stop) == bracket + 1:
        return (start, bracket), (bracket + 1, stop)
    return None


def _is_short_form(short: str) -> bool:
    if not _SHORT_FORM.fullmatch(short) or (
        not short.isupper() and short.lower() in FUNCTION_WORDS
    ):
        return False
    if (
        sum(map(str.isalnum, short)) < 2
    ):  # One letter matches by chance: "Rep. Dingell (D., Mich.)".
        return False
    first, *more = short.split()
    is_plain = first.rstrip(".").isalpha() and first[1:].islower()
    return not (is_plain and (more or len(short) > _MAX_PLAIN_LENGTH))


def _long_form(text: Text, short: str, stop: int) -> int | None:
    """The first token of the long form of `short` that ends before `stop`."""
    letters = [letter for letter in short.lower() if letter.isalnum()]
    if short.endswith("s") and short[-2].isupper():
        letters.pop()
    most_words = min(len(letters) + 5, len(letters) * 2)
    words: list[str] = []
    for at in range(stop - 1, stop - 1 - _MAX_TOKENS, -1):
        word = text.word_at(at, stop)
        is_word = word and text.word_class[at] != WordClass.PUNCTUATION
        most_words += bool(word) and bool(text.hyphen[at])
        if len(words) >= most_words or not (is_word or (words and word in _INSIDE_LONG_FORM)):
            break
        words.insert(0, word)
    size = _by_initials(letters, words) or _by_letters(letters, words)
    if not size:
        return None
    start = stop - size
    while text.continues[start] and start > stop - _MAX_TOKENS:
        start -= 1
    words = [text.word_at(at, stop) for at in range(start, stop)]
    is_phrase = all(
        text.word_class[at] != WordClass.FUNCTION or (start < at < stop - 1 and word in _LINKS)
        for at, word in enumerate(words, start)
    )
    is_longer = len("".join(words)) > len(short) + 1 and short.lower() not in words
    return start if is_phrase and is_longer else None


def _by_initials(letters: list[str], words: list[str]) -> int:
    """How many of the last words have exactly these initials, leaving out links such as "of"."""
    initials: list[str] = []
    for size, word in enumerate(reversed(words), 1):
        if word not in _LINKS and word not in _INSIDE_LONG_FORM:
            initials.insert(0, word[0])
            if initials == letters:
                return size
    return 0


def _by_letters(letters: list[str], words: list[str]) -> int:
    """The fewest last words that hold the letters in order, with the first as an initial."""
    long = " ".join(words)
    at = len(long)
    for letter in reversed(letters[1:]):
        if (at := long.rfind(letter, 0, at)) < 0:
            return 0
    at = f" {long}".rfind(f" {letters[0]}", 0, at + 1)
    if at < 0:
        return 0
    found = long[at:].split()
    # Letters picked from a long stretch of words match by chance.
    unused = [word for word in found if word not in _LINKS and word[0] not in letters]
    return len(found) if len(unused) <= 1 and "," not in found else 0
