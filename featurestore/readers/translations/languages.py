"""Language codes, what a file's name says of its languages, and which side reads as English."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from featurestore.errors import FeatureStoreError, excerpt

ENGLISH_CODES = {"en", "eng", "english"}

_CODE = re.compile(r"[a-z][a-z0-9-]{0,34}")
_NAMED_PAIR = re.compile(r"(?<![a-z])(?=(?:en[-_]([a-z]{2})|([a-z]{2})[-_]en)(?![a-z]))")
# Greek to Korean, without the blocks of Latin letters, punctuation and symbols between them.
_OTHER_SCRIPT = re.compile("[\u0370-\u1cff\u3040-\ud7ff]")
# Frequent in English, and rare in the other languages of the Latin script.
_ENGLISH_WORDS = frozenset(
    """
    the and that with this which you have from they their there would what when were been about
    should these those other than them into only because where while through between our your his
    she it not who how many much very new first two three people year years world country
    work life woman child children house water dog cat book small big large good
    """.split()  # noqa: SIM905
)


class NamedPair(NamedTuple):
    """What a name such as en-de.txt or alignment-de-en.txt says."""

    language: str
    english_first: bool


def language_code(text: str) -> str:
    """One spelling for a language: DE and de are the same, as are pt_BR and pt-br."""
    code = text.strip().lower().replace("_", "-")
    if not _CODE.fullmatch(code):
        raise FeatureStoreError(
            f"{excerpt(text)} is not a language code. Give one such as de or pt-br."
        )
    if code in ENGLISH_CODES:
        raise FeatureStoreError("--language names the side that is not English, such as de.")
    return code


def named_pair(path: Path) -> NamedPair | None:
    """The language that a file's name pairs with English, if it names exactly one."""
    pairs = {
        NamedPair(second or first, bool(second))
        for second, first in _NAMED_PAIR.findall(path.name.lower())
    }
    return pairs.pop() if len(pairs) == 1 else None


def plainly_reversed(english: Sequence[str], foreign: Sequence[str]) -> bool:
    """Whether the supposedly foreign side of these phrase pairs is clearly the English one."""
    signs = [_signs(one) - _signs(other) for one, other in zip(english, foreign, strict=True)]
    supporting, opposing = sum(sign > 0 for sign in signs), sum(sign < 0 for sign in signs)
    return opposing >= 2 and opposing > 3 * supporting


def plainly_not_english(phrases: Sequence[str]) -> bool:
    """Whether there are many phrases of several words, and almost none has a common English one."""
    longer = [phrase for phrase in phrases if " " in phrase]
    return len(longer) >= 500 and sum(_signs(phrase) > 0 for phrase in longer) < len(longer) / 100


def _signs(phrase: str) -> int:
    if _OTHER_SCRIPT.search(phrase):
        return -1
    return int(not _ENGLISH_WORDS.isdisjoint(phrase.split(" ")))
