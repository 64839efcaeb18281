"""Pairs of fragments of running text, as paraphrase rules are: cut anywhere, with punctuation.

A fragment is a run of words from one of WordNet's definitions, and its partner is an edit of it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from random import Random

from featurestore.teaching.lexicon import Lexicon
from featurestore.teaching.pair import TeachingPair

_TOKEN = re.compile(r"[a-z0-9]+(?:-[a-z]+)*|'s|[,;]")
_SMALL_WORDS = """
    i you he she it we they me him us them my your his our this that these there here who what
    which when why how a the some any no not n't and but or if so as than then now just too of
    in on at to for with by from up out about over is are was be do did have had can will would
    should may 's 'm 're 'd 'll oh uh um yeah well hey
""".split()  # noqa: SIM905
_MARKS = [".", ",", "?", "!", "-", '"', ";", "..."]
_FILLERS = ["oh ,", "well ,", "so", "and", "-", ",", "now", "just", "the", "both", "that", "yeah ,"]
_INTERCHANGEABLE = [
    ["the", "this", "that", "a", "its"],
    ["in", "within", "during", "at"],
    ["of", "for", "from"],
    ["and", "or", "as well as"],
    ["that", "which", "who"],
    ["is", "'s", "was", "has been"],
    ["with", "having"],
    ["by", "through"],
    ["something", "anything", "a thing"],
    ["someone", "somebody", "a person"],
]
_ALTERNATIVES = {word: words for words in _INTERCHANGEABLE for word in words}

Words = list[str]


class FragmentPairs:
    def __init__(self, lexicon: Lexicon, words: Iterable[TeachingPair], random: Random) -> None:
        self.lexicon, self.random = lexicon, random
        self.definitions = [synset.definition for synset in lexicon.synsets.values()]
        self.partners: dict[str, list[TeachingPair]] = defaultdict(list)
        self.paraphrases: list[TeachingPair] = []
        for pair in words:
            if pair.label != "independent":
                self.partners[pair.x].append(pair)
                self.partners[pair.y].append(pair.swapped())
            if " " in pair.x and " " in pair.y:
                self.paraphrases.append(pair)

    def draw(self, count: int) -> Iterator[TeachingPair]:
        recipes: dict[Callable[[], tuple[Words, Words, str]], float] = {
            self._restated: 22,
            self._word_replaced: 18,
            self._decorated: 10,
            self._end_replaced: 8,
            self._small_words: 27,
            self._small_and_content_word: 8,
            self._unrelated: 7,
        }
        for recipe in self.random.choices(list(recipes), list(recipes.values()), k=count):
            x, y, label = recipe()
            if x and y and x != y:
                yield TeachingPair(" ".join(x), " ".join(y), label)

    def _fragment(self, shortest: int, longest: int) -> Words:
        words = _TOKEN.findall(self.random.choice(self.definitions).lower())
        length = self.random.randint(shortest, longest)
        start = self.random.randint(0, max(len(words) - length, 0))
        return words[start : start + length]

    def _varied(self, words: Words) -> Words:
        """The same meaning, with other function words, a filler or punctuation."""
        varied = [
            self.random.choice(_ALTERNATIVES.get(word, [word]))
            if self.random.random() < 0.35
            else word
            for word in words
            if word not in ("a", "an", "the", "that") or self.random.random() < 0.7
        ]
        if self.random.random() < 0.25:
            varied.insert(0, self.random.choice(_FILLERS))
        if self.random.random() < 0.2:
            varied.append(self.random.choice(_MARKS))
        return varied

    def _restated(self) -> tuple[Words, Words, str]:
        words = self._fragment(3, 7)
        other = []
        for word in words:
            synonyms = [
                pair.y for pair in self.partners.get(word, ()) if pair.label == "equivalent"
            ]
            replaces = synonyms and self.random.random() < 0.4
            other.append(self.random.choice(synonyms) if replaces else word)
        return words, self._varied(other), "equivalent"

    def _word_replaced(self) -> tuple[Words, Words, str]:
        words = self._fragment(2, 5)
        if not (places := [place for place, word in enumerate(words) if word in self.partners]):
            return [], [], ""
        place = self.random.choice(places)
        _, partner, label = self.random.choice(self.partners[words[place]])
        return words, self._varied([*words[:place], partner, *words[place + 1 :]]), label

    def _decorated(self) -> tuple[Words, Words, str]:
        x, y, label = self.random.choice(self.paraphrases)
        return self._varied(x.split()), self._varied(y.split()), label

    def _end_replaced(self) -> tuple[Words, Words, str]:
        start = self._fragment(1, 3)
        shares_content = any(map(self.lexicon.is_content_word, start))
        label = "other_related" if shares_content else "independent"
        return start + self._fragment(1, 2), start + self._fragment(1, 2), label

    def _small(self) -> Words:
        words = self.random.choices(_SMALL_WORDS, k=self.random.choice([1, 1, 1, 2, 2, 3]))
        return words + self.random.choices(_MARKS, k=self.random.random() < 0.3)

    def _small_words(self) -> tuple[Words, Words, str]:
        """Encoders find all function words alike, but one seldom does for another."""
        x, y, draw = self._small(), self._small(), self.random.random()
        if draw < 0.3:
            shared = self.random.choice(_SMALL_WORDS)
            return [shared, *x], [shared, *y], "other_related"
        if draw < 0.4:
            return ["-" + x[0]], ["-" + y[0]], "independent"
        return x, y, "other_related" if set(x) & set(y) & set(_SMALL_WORDS) else "independent"

    def _small_and_content_word(self) -> tuple[Words, Words, str]:
        return self._small(), self._fragment(1, 2), "independent"

    def _unrelated(self) -> tuple[Words, Words, str]:
        return self._varied(self._fragment(2, 5)), self._varied(self._fragment(2, 5)), "independent"
