"""What was asked of `related`, checked and in normal form."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Self

from featurestore.errors import FeatureStoreError, excerpt
from featurestore.readers.files import Reading, read_lines
from featurestore.relations import THESAURUS_NAMES
from featurestore.text import MAX_PHRASE_LENGTH, normalize

RELATIONS = tuple(THESAURUS_NAMES.values())
MOST_ANSWERS = 10_000
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # PostgreSQL stores neither.

Among = Iterable[str] | str | PathLike[str] | None


@dataclass(frozen=True)
class Request:
    relations: tuple[str, ...]
    top: int
    among: frozenset[str] | None = None
    least_score: float = 0.0
    decisions: bool = True

    @classmethod
    def checked(cls, relation: str | None, top: int, among: Among = None) -> Self:
        """`relation` may also be one of the six labels, such as forward."""
        if isinstance(top, bool) or not (isinstance(top, Integral) and 0 < top <= MOST_ANSWERS):
            raise FeatureStoreError(
                f"top must be a whole number from 1 to {MOST_ANSWERS:,}, not {excerpt(top)}."
            )
        relations = RELATIONS
        if relation is not None:
            name = normalize(str(relation))
            relations = (THESAURUS_NAMES.get(name, name),)
            if relations[0] not in RELATIONS:
                raise FeatureStoreError(
                    f"No relation is named {excerpt(relation)}. Choose from {', '.join(RELATIONS)}."
                )
        return cls(relations, int(top), _allowed(among))

    def as_listed(self, phrase: str) -> str | None:
        """The phrase as `among` spells it, or None if it is not an allowed answer."""
        if self.among is None or phrase in self.among:
            return phrase
        return next((own for own in spellings(phrase) if own in self.among), None)


def checked_terms(terms: str | Iterable[str]) -> list[tuple[str, str]]:
    """Each distinct term as it was typed, and in normal form."""
    checked = {}
    for term in terms if isinstance(terms, Iterable) and not isinstance(terms, str) else [terms]:
        if not isinstance(term, str):
            raise FeatureStoreError(f"A term must be text, not {excerpt(term)}.")
        checked[term] = phrase = normalize(term)
        if not _is_phrase(phrase):
            raise FeatureStoreError(
                f"A term has 1 to {MAX_PHRASE_LENGTH} characters of text, unlike {excerpt(term)}."
            )
    return list(checked.items())


def spellings(phrase: str) -> list[str]:
    """A phrase, and how it may look with other hyphens or in the other number."""
    found = [phrase, phrase.replace("-", " "), phrase.replace(" ", "-"), phrase.replace("-", "")]
    if phrase.endswith(("ss", "sh", "ch", "x")):
        found.append(phrase + "es")
    elif phrase.endswith("y") and phrase[-2:-1] not in "aeou":
        found.append(phrase[:-1] + "ies")
    elif len(phrase) > 2:
        found.append(phrase.removesuffix("s") if phrase.endswith("s") else phrase + "s")
    return [own for own in found if own.strip()]


def _is_phrase(text: str) -> bool:
    return 0 < len(text) <= MAX_PHRASE_LENGTH and not _NOT_TEXT.search(text)


def _allowed(among: Among) -> frozenset[str] | None:
    """A path names a file with one phrase on each line."""
    if among is None:
        return None
    if isinstance(among, str | PathLike):
        among = (line for _, line in read_lines(Path(among), Reading()))
    allowed = set()
    for entry in among:
        if not isinstance(entry, str):
            raise FeatureStoreError(f"Each entry of among must be text, not {excerpt(entry)}.")
        allowed.add(normalize(entry))
    # The others could never be answers.
    return frozenset(own for own in allowed if _is_phrase(own))
