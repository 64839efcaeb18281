"""Teaching pairs drawn from WordNet, in the senses that people mean by a word out of context."""

from collections.abc import Callable, Iterator
from itertools import accumulate, islice
from random import Random

from featurestore.teaching.lexicon import Lexicon
from featurestore.teaching.pair import TeachingPair, sample_up_to

# A sense past the third is seldom what a word means by itself.
_SENSE_WEIGHTS = {1: 1.0, 2: 0.3, 3: 0.12}
_SUFFIXES = {"n": ["s"], "v": ["s", "ed", "ing"], "a": ["er", "est"], "r": []}
_INFLECTED_SHARE = 0.25
_TRIES = 40

# From a word and one of its synsets to a second word, if there is one.
Step = Callable[[str, int], str | None]


class WordPairs:
    def __init__(self, lexicon: Lexicon, random: Random) -> None:
        self.lexicon, self.random = lexicon, random
        self._weights = list(accumulate(map(lexicon.commonness, lexicon.words)))

    def draw(self, count: int) -> Iterator[TeachingPair]:
        """About `count` pairs, or as many as a small WordNet has."""
        if not self.lexicon.words:
            return
        recipes: list[tuple[str, Step, float]] = [
            ("equivalent", self._synonym, 0.17),
            ("equivalent", self._inflection, 0.02),
            ("forward", self._hypernym, 0.22),
            ("exclusion", self._antonym, 0.06),
            ("exclusion", self._indirect_antonym, 0.02),
            ("exclusion", self._exclusive_sibling, 0.09),
            ("other_related", self._overlapping_sibling, 0.02),
            ("other_related", self._part, 0.06),
            ("other_related", self._derivation, 0.02),
            ("other_related", self._defining_word, 0.10),
            ("independent", lambda *_: self.sense()[0], 0.22),
            ("other_related", self._rare_synonym, 0.015),
        ]
        for label, step, share in recipes:
            wanted = round(share * count)
            yield from islice(self._pairs(label, step, wanted * _TRIES), wanted)

    def sense(self) -> tuple[str, int]:
        """A word, and one of its commonest senses."""
        [word] = self.random.choices(self.lexicon.words, cum_weights=self._weights)
        synsets = self.lexicon.senses[word]
        [synset] = self.random.choices(synsets, [self._usualness(word, s) + 1e-9 for s in synsets])
        return word, synset

    def _pairs(self, label: str, step: Step, tries: int) -> Iterator[TeachingPair]:
        seen = set()
        for _ in range(tries):
            x, synset = self.sense()
            y = step(x, synset)
            if y and y != x and (key := frozenset((x, y))) not in seen:
                seen.add(key)
                suffixes = _SUFFIXES[self.lexicon.synsets[synset].pos]
                inflects = suffixes and step != self._inflection
                if inflects and self.random.random() < _INFLECTED_SHARE:
                    suffix = self.random.choice(suffixes)
                    x, y = self._inflected(x, suffix), self._inflected(y, suffix)
                yield TeachingPair(x, y, label)

    def _usualness(self, word: str, synset: int) -> float:
        return _SENSE_WEIGHTS.get(self.lexicon.sense_number(word, synset), 0.0)

    def _word_of(self, synsets: list[int], other_than: str) -> str | None:
        """A word for one of the synsets. Rare words and rare senses are often passed over."""
        choices = [
            (word, self._usualness(word, synset) * self.lexicon.commonness(word))
            for synset in sample_up_to(self.random, synsets, 12)
            for word in self.lexicon.synsets[synset].lemmas
            if word != other_than
        ]
        if self.random.random() >= sum(weight for _, weight in choices):
            return None
        words, weights = zip(*choices, strict=True)
        return str(self.random.choices(words, weights)[0])

    def _inflected(self, word: str, suffix: str) -> str:
        """The word with a regular ending, where WordNet's definitions use that form."""
        spellings = [word + suffix, word[:-1] + suffix, word + word[-1] + suffix]
        spellings += [word + "e" + suffix, word[:-1] + "i" + suffix, word[:-1] + "ie" + suffix]
        own = self.lexicon.senses.get(word, [None])[0]
        for form in spellings:
            if self.lexicon.counts[form] and own in self.lexicon.senses.get(form, ()):
                return form
        return word

    def _synonym(self, word: str, synset: int) -> str | None:
        return self._word_of([synset], word)

    def _rare_synonym(self, word: str, synset: int) -> str | None:
        """WordNet makes "dog" a synonym of "frump", which few people would."""
        rare = [
            own for own in self.lexicon.senses[word] if self.lexicon.sense_number(word, own) > 4
        ]
        others = [
            other
            for own in rare
            for other in self.lexicon.synsets[own].lemmas
            if self.lexicon.sense_number(other, own) > 2
        ]
        return self.random.choice(others) if others else None

    def _inflection(self, word: str, synset: int) -> str | None:
        suffixes = _SUFFIXES[pos] if (pos := self.lexicon.synsets[synset].pos) in "nv" else []
        return self._inflected(word, self.random.choice(suffixes)) if suffixes else None

    def _hypernym(self, word: str, synset: int) -> str | None:
        if not (ancestors := list(self.lexicon.ancestors(synset))):
            return None
        # Far up, "animal" is still a natural answer, where "abstraction" is not.
        fading = 0.75 if self.lexicon.has_exclusive_siblings(synset) else 0.35
        [(chosen, _)] = self.random.choices(ancestors, [fading**steps for _, steps in ancestors])
        return self._word_of([chosen], word)

    def _antonym(self, word: str, synset: int) -> str | None:
        antonyms = self.lexicon.linked_words(synset, word, "antonym")
        return self.random.choice(antonyms) if antonyms else None

    def _indirect_antonym(self, word: str, synset: int) -> str | None:
        heads = [synset, *self.lexicon.linked(synset, "similar_to")[:1]]
        return self._word_of([s for h in heads for s in self.lexicon.linked(h, "antonym")], word)

    def _exclusive_sibling(self, word: str, synset: int) -> str | None:
        if not self.lexicon.has_exclusive_siblings(synset):
            return None
        return self._sibling(word, synset, self.random.choice([1, 1, 2]))

    def _overlapping_sibling(self, word: str, synset: int) -> str | None:
        exclusive = self.lexicon.has_exclusive_siblings(synset)
        return None if exclusive else self._sibling(word, synset, 1)

    def _sibling(self, word: str, synset: int, steps: int) -> str | None:
        """A word as many steps below a common hypernym. At two steps, that is a cousin."""
        level = [synset]
        for pointer in ["hypernym"] * steps + ["hyponym"] * steps:
            level = [target for own in level for target in self.lexicon.linked(own, pointer)]
        return self._word_of([other for other in level if other != synset], word)

    def _part(self, word: str, synset: int) -> str | None:
        """A whole, or a part, which may be inherited: an ambulance has a car's wheels."""
        kinds = [synset, *(kind for kind, steps in self.lexicon.ancestors(synset) if steps < 6)]
        parts = [part for kind in kinds for part in self.lexicon.linked(kind, "meronym")]
        return self._word_of(parts + self.lexicon.linked(synset, "holonym", "attribute"), word)

    def _derivation(self, word: str, synset: int) -> str | None:
        words = [
            other
            for pointer in ("derivation", "pertainym")
            for other in self.lexicon.linked_words(synset, word, pointer)
        ]
        return self.random.choice(words) if words else None

    def _defining_word(self, word: str, synset: int) -> str | None:
        """A word of the definition, except one that names the word's kind or the word itself."""
        if self.lexicon.synsets[synset].pos != "n" or self.lexicon.sense_number(word, synset) > 1:
            return None
        kinds = {synset, *(kind for kind, _ in self.lexicon.ancestors(synset))}
        words = [
            other
            for other in self.lexicon.defining_words(synset)
            if kinds.isdisjoint(self.lexicon.senses[other])
        ]
        return self.random.choice(words) if words else None
