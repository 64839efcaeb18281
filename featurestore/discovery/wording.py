"""What the spelling of two phrases says about whether they mean the same."""

import re
from collections.abc import Collection, Iterator

from featurestore.discovery.senses import shared_start

_LINKING_WORDS = {"of", "the", "a", "an", "and", "for", "in", "to"}
# Mostly the same word as British and American English spell it.
_SPELLINGS = (
    ("ae", "e"), ("oe", "e"), ("our", "or"), ("tre", "ter"), ("bre", "ber"), ("isation", "ization"),
    ("ise", "ize"), ("ising", "izing"), ("yse", "yze"), ("lling", "ling"), ("lled", "led"),
    ("ogue", "og"), ("sulph", "sulf"), ("ical", "ic"),
)  # fmt: skip
_MOST_BLENDED_WORDS = 6
_DIGIT = re.compile(r"\d")


def respellings(phrase: str) -> Iterator[str]:
    """Other spellings that a phrase may have. Most of them are no words."""
    for pair in _SPELLINGS if len(phrase) > 4 else ():
        for old, new in (pair, pair[::-1]):
            start = phrase.find(old, 1)
            while start > 0:
                yield phrase[:start] + new + phrase[start + len(old) :]
                start = phrase.find(old, start + 1)


def acronyms(words: list[str]) -> list[str]:
    """The initials, and the initials before the last word: mRNA, ES cell."""
    words = [word for word in words if word not in _LINKING_WORDS]
    if len(words) < 2:
        return []
    start = "".join(word[0] for word in words[:-1])
    return [start + words[-1][0], start + words[-1], f"{start} {words[-1]}"]


def compare_words(
    ours: list[str], theirs: list[str], kinds: Collection[str]
) -> tuple[float, str | None]:
    """The log odds that the wording adds, and the reason if it is a good sign.

    `kinds` are the words for what our phrase is a kind of, such as cell for neuron.
    """
    only_ours = [word for word in ours if word not in theirs and word not in _LINKING_WORDS]
    only_theirs = [word for word in theirs if word not in ours and word not in _LINKING_WORDS]
    if not only_ours and not only_theirs:
        return 1.0, "the same words in another order"
    shorter, longer = sorted((only_ours, only_theirs), key=len)
    if len(shorter) == 1 and len(longer) > 1 and _is_blend(shorter[0], longer):
        return 3.0, f"“{shorter[0]}” shortens “{' '.join(longer)}”"
    if _DIGIT.search("".join(shorter + longer)):
        return -2.5, None
    same_head = ours[-1] == theirs[-1]
    if len(longer) == len(shorter) + 1 and all(map(_share_a_stem, shorter, longer, strict=False)):
        if same_head or longer[-1] not in (ours[-1], theirs[-1]):
            # A further modifier makes a narrower term, unless it is inside a fixed phrase.
            return -0.8 if ours[0] == theirs[0] else -2.2, None
        if theirs[-1] in kinds:
            return 1.0, f"“{theirs[-1]}” only names the term's kind"
        return -1.3, None
    if not shorter:
        return -1.7 - 0.5 * len(longer), None
    if len(longer) == 1 and _share_a_stem(*shorter, *longer):
        return (0.5 if same_head else -0.7), None
    # Phrases that share some words and contrast in others are usually siblings.
    return (-0.8 if len(only_ours) < len(ours) else 0.0), None


def _is_blend(word: str, parts: list[str]) -> bool:
    """Whether a word is made of the parts' beginnings: ESC, rRNA, cardiomyocyte."""
    if not parts or len(parts) > _MOST_BLENDED_WORDS:
        return not word
    for length in range(1, shared_start(word, parts[0]) + 1):
        rest = word[length:]
        if _is_blend(rest, parts[1:]) or (
            length > 2 and rest[:1] == "o" and _is_blend(rest[1:], parts[1:])
        ):
            # The whole first part and one more letter is only an inflection or a derivation.
            return length < len(parts[0]) or len(rest) != 1 or length == 1
    return False


def _share_a_stem(one: str, other: str) -> bool:
    return shared_start(one, other) >= max(4, min(len(one), len(other)) - 2)
