"""Language codes, what a file's name says of its languages, and which side reads as English."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from featurestore.errors import FeatureStoreError, excerpt
from featurestore.readers.translations.codes import LANGUAGES, STANDARD_CODES

ENGLISH_CODES = {"en", "eng", "english"}

_CODE = re.compile(r"[a-z][a-z0-9-]{0,34}")
_REGION = re.compile(
    r"(?<![A-Za-z])(?:([a-z]{2})[-_](?!EN)[A-Z]{2}|(?i:(en)[-_](?:us|gb|au|nz)|(pt)[-_]br"
    r"|(zh)[-_](?:cn|tw|hans|hant)|(es)[-_]mx|([a-z]{2})_\6))(?![A-Za-z])"
)
_CONNECTOR = re.compile(r"[-_ ]to[-_ ]|(?<=[a-z])2(?=[a-z])", re.IGNORECASE)
_ADJACENT_WORDS = re.compile(r"(?<![^\W\d_])(?=([^\W\d_]+)[-_ ]([^\W\d_]+))")
_ACCENTED = re.compile("[\u00df-\u00f6\u00f8-\u024f\u1e00-\u1eff]")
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


class LanguagePair(NamedTuple):
    """The codes of a file's two sides, in order. A side that is not named has None."""

    first: str | None
    second: str | None

    @property
    def english_first(self) -> bool | None:
        """Where English is. If only a foreign side is named, English is the other."""
        if self.first == self.second or ("en" not in self and None not in self):
            return None
        return self.first == "en" or (self.first is None and self.second != "en")

    @property
    def foreign(self) -> str | None:
        """The language that is paired with English."""
        return None if self.english_first is None else self[self.english_first]

    @property
    def is_unusable(self) -> bool:
        """Whether both sides are named, and they are not English and one other language."""
        return None not in self and self.english_first is None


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


def standard_code(text: str) -> str:
    """What all the names of a language share: de for de, deu, ger and German."""
    language, hyphen, region = text.strip().lower().replace("_", "-").partition("-")
    return STANDARD_CODES.get(language, language) + hyphen + region


def named_pair(path: Path) -> LanguagePair | None:
    """The languages in a name such as en-de.txt, en_US-de_DE.txt or english_to_german.csv."""
    plain = _CONNECTOR.sub("-", path.name)
    without_regions = _REGION.sub(lambda match: next(filter(None, match.groups())), plain)
    for name in (without_regions, plain, path.name):
        pairs = {
            LanguagePair(LANGUAGES[first], LANGUAGES[second])
            for first, second in _ADJACENT_WORDS.findall(name.lower())
            if first in LANGUAGES and second in LANGUAGES
        }
        # Short words such as "my" and "to" are codes too, so pairs with English come first.
        if pairs := {pair for pair in pairs if "en" in pair} or {
            pair for pair in pairs if name.lower().startswith(f"{pair.first}-{pair.second}.")
        }:
            return pairs.pop() if len(pairs) == 1 else None
    return None


def clearly_reversed(english: Sequence[str], foreign: Sequence[str]) -> bool:
    """Whether the supposedly foreign side of these phrase pairs is clearly the English one."""
    signs = [
        _englishness(one) - _englishness(other) for one, other in zip(english, foreign, strict=True)
    ]
    supporting, opposing = sum(sign > 0 for sign in signs), sum(sign < 0 for sign in signs)
    return opposing >= 2 and opposing > 3 * supporting


def clearly_not_english(phrases: Sequence[str]) -> bool:
    """Whether there are many phrases of several words, and almost none has a common English one."""
    longer = [phrase for phrase in phrases if " " in phrase]
    return (
        len(longer) >= 500
        and sum(_englishness(phrase) > 0 for phrase in longer) < len(longer) / 100
    )


def _englishness(phrase: str) -> int:
    """1 if a phrase looks English, -1 if it looks foreign, and 0 if it could be either."""
    if _OTHER_SCRIPT.search(phrase):
        return -1
    return (not _ENGLISH_WORDS.isdisjoint(phrase.split(" "))) - bool(_ACCENTED.search(phrase))
