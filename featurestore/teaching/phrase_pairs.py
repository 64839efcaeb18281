"""Pairs of phrases, built around pairs of words by the rules of natural logic.

Adding a modifier narrows a phrase, a function word seldom changes it, and replacing the head by a
related word relates the phrases in the same way (MacCartney and Manning 2009).
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from random import Random

from featurestore.teaching.lexicon import Lexicon
from featurestore.teaching.pair import TeachingPair

_ARTICLES = ["", "", "a", "the", "the"]
_PREPOSITIONS = ["in", "in", "on", "at", "of", "with", "for", "to", "over", "near", "from", "after"]
_AUXILIARIES = ["", "", "to", "is", "are", "has", "will", "was"]
_PARTICLES = ["", "", "", "on", "at", "for", "to", "in"]
_NUMBERS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_ADVERBS = ["quickly", "again", "slowly", "together", "outside", "today", "loudly", "officially"]
_NEGATIONS = ["not", "no", "never"]
_AFTER_ARTICLE = re.compile(r"\b(?:an?|the) ([a-z]+) ([a-z]+)(?= (?:of|that|with|in|for|or)\b|$)")


class PhrasePairs:
    """The modifiers are those that WordNet's definitions use, so the phrases read naturally."""

    def __init__(self, lexicon: Lexicon, words: Iterable[TeachingPair], random: Random) -> None:
        self.lexicon, self.random = lexicon, random
        self._is = cache(lexicon.is_mostly)
        self.modifiers: dict[str, list[str]] = defaultdict(list)
        for synset in lexicon.synsets.values():
            for modifier, noun in _AFTER_ARTICLE.findall(synset.definition.lower()):
                if self._is(noun, "n") and (self._is(modifier, "a") or self._is(modifier, "n")):
                    self.modifiers[noun].append(modifier)
        self.any_modifier = [word for own in self.modifiers.values() for word in own] or ["small"]
        self.words: dict[str, list[TeachingPair]] = defaultdict(list)
        self.contrasts: list[TeachingPair] = []
        usual = {word for word, count in Counter(self.any_modifier).items() if count > 2}
        for pair in words:
            if pair.label == "exclusion" and {pair.x, pair.y} <= usual:
                self.contrasts.append(pair)
            for pos in "nva":
                if self._is(pair.x, pos) and self._is(pair.y, pos):
                    self.words[pos].append(pair)
        self.nouns = [*self.modifiers, *(pair.x for pair in self.words["n"])]

    def draw(self, count: int) -> Iterator[TeachingPair]:
        if not (self.words["n"] and self.words["v"] and self.words["a"] and self.contrasts):
            return
        recipes: dict[Callable[[], tuple[str, str, str]], float] = {
            self._reworded: 12,
            self._narrowed: 14,
            self._modified_differently: 11,
            self._counted: 5,
            self._head_replaced: 20,
            self._head_and_modifier_replaced: 6,
            self._modifier_replaced: 6,
            self._modifiers_contrasted: 5,
            self._negated: 2,
            self._modifier_shared: 4,
            self._verbs: 10,
            self._unrelated: 14,
        }
        for recipe in self.random.choices(list(recipes), list(recipes.values()), k=count):
            x, y, label = recipe()
            if x.split() != y.split():
                yield TeachingPair(" ".join(x.split()), " ".join(y.split()), label)

    def _noun(self) -> str:
        return self.random.choice(self.nouns)

    def _modifier(self, noun: str) -> str:
        return self.random.choice(self.modifiers.get(noun) or self.any_modifier)

    def _phrase(self, noun: str) -> str:
        """The noun with up to two modifiers."""
        count = self.random.choice([0, 0, 0, 1, 1, 2])
        return " ".join([*dict.fromkeys(self._modifier(noun) for _ in range(count)), noun])

    def _opening(self) -> tuple[str, str]:
        preposition = self.random.choice(_PREPOSITIONS) if self.random.random() < 0.4 else ""
        return preposition, self.random.choice(_ARTICLES)

    def _framed(self, x: str, y: str, label: str) -> tuple[str, str, str]:
        """Noun phrases behind prepositions and articles, which are often alike."""
        first, second = self._opening(), self._opening()
        if label != "independent" and self.random.random() < 0.7:
            second = first[0], self.random.choice([first[1], second[1]])
        return " ".join([*first, x]), " ".join([*second, y]), label

    def _reworded(self) -> tuple[str, str, str]:
        noun = self._noun()
        x = y = self._phrase(noun)
        modifier, draw = self._modifier(noun), self.random.random()
        if draw < 0.2 and self._is(modifier, "n"):
            x = self.random.choice([f"{noun} of {modifier}", f"{modifier} 's {noun}"])
            y = f"{modifier} {noun}"
        elif draw < 0.3:
            x, y = f"{modifier}-{noun}", f"{modifier} {noun}"
        elif draw < 0.5 and self.lexicon.counts[f"{noun}s"]:
            y += "s"
        elif draw < 0.55:
            y += self.random.choice([" .", " ,", " !", " '"])
        return self._framed(x, y, "equivalent")

    def _narrowed(self) -> tuple[str, str, str]:
        noun = self._noun()
        wide = self._phrase(noun)
        if self.random.random() < 0.75:
            return self._framed(f"{self._modifier(noun)} {wide}", wide, "forward")
        link = self.random.choice([*_PREPOSITIONS, "and"])
        return self._framed(f"{wide} {link} {self._phrase(self._noun())}", wide, "forward")

    def _modified_differently(self) -> tuple[str, str, str]:
        noun = self._noun()
        shared = self._phrase(noun)
        first, second = self._modifier(noun), self.random.choice(self.any_modifier)
        label = "equivalent" if first == second else "other_related"
        return self._framed(f"{first} {shared}", f"{second} {shared}", label)

    def _counted(self) -> tuple[str, str, str]:
        """Different counts are compatible, since twelve people include five."""
        first, second = self.random.sample(range(2, self.random.choice([10, 40, 400])), 2)
        noun, draw = self._phrase(self._noun()), self.random.random()
        spelled = _NUMBERS[first - 2] if first <= 10 else str(first)
        if draw < 0.15:
            return f"{spelled} {noun}", f"{first} {noun}", "equivalent"
        if draw < 0.35:
            return f"{spelled} {noun}", self.random.choice([noun, spelled]), "forward"
        bound = self.random.choice(["", "", "at least", "about", "to"])
        other = self.random.choice([noun, noun, "", self._noun()])
        return f"{bound} {spelled} {noun}", f"{second} {other}", "other_related"

    def _head_replaced(self) -> tuple[str, str, str]:
        x, y, label = self.random.choice(self.words["n"])
        modifier = self._modifier(y) if self.random.random() < 0.4 else ""
        if label == "forward" and self.random.random() < 0.5:
            return self._framed(f"{self._modifier(x)} {x}", y, label)
        if label == "equivalent" and self.random.random() < 0.25:
            return self._framed(f"{self._modifier(x)} {x}", y, "forward")
        return self._framed(f"{modifier} {x}", f"{modifier} {y}", label)

    def _head_and_modifier_replaced(self) -> tuple[str, str, str]:
        x, y, label = self.random.choice(self.words["n"])
        label = label if label == "independent" else "other_related"
        return self._framed(f"{self._modifier(x)} {x}", f"{self._modifier(y)} {y}", label)

    def _modifier_replaced(self) -> tuple[str, str, str]:
        x, y, label = self.random.choice(self.words[self.random.choice("an")])
        noun = self._noun()
        label = "other_related" if label == "independent" else label
        return self._framed(f"{x} {noun}", f"{y} {noun}", label)

    def _modifiers_contrasted(self) -> tuple[str, str, str]:
        """Encoders find "a green door" and "a brown door" nearly the same."""
        x, y, label = self.random.choice(self.contrasts)
        noun = self._noun()
        return self._framed(f"{x} {noun}", f"{y} {noun}", label)

    def _negated(self) -> tuple[str, str, str]:
        """A word entails the negation of its opposite, and equals it if a prefix made it."""
        x, y, label = self.random.choice(self.words["a"])
        if label != "exclusion":
            return f"not {x}", x, "exclusion"
        x, y = sorted((x, y), key=len, reverse=True)
        return x, f"not {y}", "equivalent" if x.endswith(y) else "forward"

    def _modifier_shared(self) -> tuple[str, str, str]:
        """A noun on one side modifies another on the other: a harbour, and a harbour tax."""
        noun = self._noun()
        other = self.random.choice([noun, f"{noun} {self._noun()}"])
        return self._framed(f"{noun} {self._noun()}", other, "other_related")

    def _verbs(self) -> tuple[str, str, str]:
        x, y, label = self.random.choice(self.words["v"])
        draw = self.random.random()
        if draw < 0.25:
            y, label = x, "equivalent"
        elif draw < 0.35:
            x, y, label = f"{x} {self.random.choice(_ADVERBS)}", x, "forward"
        elif draw < 0.42:
            y, label = f"{self.random.choice(_NEGATIONS)} {x}", "exclusion"
        return self._verb_group(x), self._verb_group(y), label

    def _verb_group(self, verb: str) -> str:
        return f"{self.random.choice(_AUXILIARIES)} {verb} {self.random.choice(_PARTICLES)}"

    def _unrelated(self) -> tuple[str, str, str]:
        x, y, label = self._framed(
            self._phrase(self._noun()), self._phrase(self._noun()), "independent"
        )
        if self.random.random() < 0.4:
            x = self._verb_group(self.random.choice(self.words["v"]).x)
        return x, y, label
