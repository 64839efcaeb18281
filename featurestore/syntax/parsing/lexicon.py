"""Emission probabilities P(word | tag), including those of unseen words."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from featurestore.syntax.parsing.rules import Rule, Symbol
from featurestore.syntax.trees import escape
from featurestore.text import unescape

# Words seen at most this often are used to estimate the tags of unseen words.
_RARE = 2
_LONGEST_SUFFIX = 4
# The weight of each back-off estimate, in pseudo-counts.
_SUFFIX_PRIOR = 4.0
_WORD_PRIOR = 1.0
_MARK_PRIOR = 2.0
# A tag this much less likely than a word's best is not considered.
_NEGLIGIBLE = 1e-4

_QUOTES = re.compile("``|''|[“”„]")
# A treebank of formal text may lack these, and their tags cannot be guessed from their spelling.
_CONTRACTIONS = {
    "n't": "not",
    "'re": "are",
    "'m": "am",
    "'ve": "have",
    "'ll": "will",
    "'d": "would",
}


class Lexicon:
    """P(word | tag), by Bayes' rule from P(tag | word).

    An unseen word counts as seen once. Its tags are guessed from its other spellings, and from rare
    words of its shape and suffix (Brants 2000). With `smooth`, the guess also smooths the counts of
    seen words, which otherwise keep their relative frequencies.
    """

    def __init__(
        self, counts: Mapping[Rule, float], ids: Mapping[Symbol, int], *, smooth: bool, guess: bool
    ) -> None:
        self._smooth, self._guess = smooth, guess
        self._seen: dict[str, dict[int, float]] = {}
        self._totals = np.zeros(len(ids))
        for rule, count in counts.items():
            self._totals[ids[rule.left]] += count
            if rule.word is not None:
                self._seen.setdefault(rule.word, {})[ids[rule.left]] = count
        self._totals[self._totals == 0] = 1

        categories = {label: None for label, _ in ids}
        self._category_ids = {label: index for index, label in enumerate(categories)}
        self._category = np.array([self._category_ids[label] for label, _ in ids])
        self._spellings: dict[str, list[str]] = {}
        self._endings: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
        types, rare_types = np.zeros(len(ids)), np.zeros(len(ids))
        category = self._category.tolist()
        for word, tags in self._seen.items():
            self._spellings.setdefault(_fold(word), []).append(word)
            rare = sum(tags.values()) <= _RARE
            for tag in tags:
                types[tag] += 1
                rare_types[tag] += rare
            if rare and guess:
                for ending in _endings(word):
                    for tag in {category[tag] for tag in tags}:
                        self._endings[ending][tag] += 1
        # Count word types, not tokens, so that frequent words do not dominate.
        self._mark_shares = types / np.maximum(self._by_category(types), 1)[self._category]
        open_classes = self._by_category(rare_types if rare_types.any() else types)
        self._open_classes = open_classes / max(open_classes.sum(), 1)
        self.tags = frozenset(label for (label, _), tag in ids.items() if types[tag])

    def __contains__(self, word: str) -> bool:
        return _fold(word) in self._spellings

    def emissions(self, word: str, tag: str | None = None) -> NDArray[np.float64]:
        """P(word | symbol) for each symbol. If `tag` is given, other tags' symbols get 0."""
        spelling = next((w for w in (word, escape(word)) if w in self._seen), word)
        counts = self._counts([spelling])
        allowed = np.True_ if tag is None else self._category == self._category_ids[tag]
        if self._guess and (self._smooth or not (counts * allowed).any()):
            counts = self._smoothed(word, counts, tag)
        return counts * allowed / self._totals

    def _smoothed(
        self, word: str, counts: NDArray[np.float64], tag: str | None
    ) -> NDArray[np.float64]:
        shares = self._open_classes
        for ending in _endings(word):
            if ending not in self._endings:
                break
            similar = np.zeros(len(shares))
            similar[list(self._endings[ending])] = list(self._endings[ending].values())
            shares = _blend(similar, shares, _SUFFIX_PRIOR)
        alike = self._counts(self._spellings.get(_fold(word), []))
        shares = _blend(self._by_category(alike), shares, _WORD_PRIOR)
        shares = _blend(self._by_category(counts), shares, _WORD_PRIOR)
        floor = shares.max() * _NEGLIGIBLE
        shares = np.where(shares >= floor, shares, 0) if tag is None else np.maximum(shares, floor)
        occurrences = self._by_category(alike)[self._category]
        marks = (alike + _MARK_PRIOR * self._mark_shares) / (occurrences + _MARK_PRIOR)
        return np.asarray(shares[self._category] * marks * max(counts.sum(), 1))

    def _counts(self, words: list[str]) -> NDArray[np.float64]:
        counts = np.zeros(len(self._totals))
        for word in words:
            for tag, count in self._seen.get(word, {}).items():
                counts[tag] += count
        return counts

    def _by_category(self, counts: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(self._category, counts).astype(np.float64)


def _blend(
    counts: NDArray[np.float64], prior: NDArray[np.float64], weight: float
) -> NDArray[np.float64]:
    return (counts + weight * prior) / (float(counts.sum()) + weight)


def _fold(word: str) -> str:
    """Normalize a word's case, quotes and escapes, and expand a contraction."""
    folded = unicodedata.normalize("NFC", unescape(word)).lower()
    folded = _QUOTES.sub('"', folded).replace("’", "'")
    return _CONTRACTIONS.get(folded, folded)


def _endings(word: str) -> list[tuple[str, str]]:
    """The word's shape with ever longer suffixes."""
    shape = (
        "A" if word.isupper() else "Aa" if word[:1].isupper() else "a" if word.islower() else "aA"
    )
    if not any(map(str.isalpha, word)):
        shape = ""
    shape += "0" * any(map(str.isdigit, word)) + "-" * ("-" in word)
    lower = word.lower()
    sizes = range(min(_LONGEST_SUFFIX, len(lower)) + 1)
    return [(shape, lower[len(lower) - size :]) for size in sizes]
