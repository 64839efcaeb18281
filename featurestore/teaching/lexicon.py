"""WordNet's graph in memory, with how common each word is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection

from featurestore.db.driver import driver
from featurestore.errors import FeatureStoreError

_WORD = re.compile(r"[a-z]+(?:-[a-z]+)*")
# Siblings exclude each other among these: nothing is both an otter and a badger. Among acts,
# states or ideas they often overlap.
_EXCLUSIVE = {
    f"noun.{name}"
    for name in ("animal", "plant", "food", "artifact", "body", "substance", "location", "time")
}
_SYNSETS = """
    SELECT id, pos, lexname, lemmas, definition
    FROM store.synsets WHERE source_id = %s ORDER BY id
"""
_POINTERS = """
    SELECT synset_id, pointer, target_id, lemma, target_lemma
    FROM store.wordnet_pointers WHERE source_id = %s ORDER BY id
"""
_SENSES = """
    SELECT replace(t.term, '_', ' '), e.synset_ids
    FROM store.wordnet_terms AS t
    JOIN store.wordnet_entries AS e ON (e.source_id, e.id) = (t.source_id, t.entry_id)
    WHERE t.source_id = %s AND t.term = ANY(%s::text[])
    ORDER BY t.term
"""


def _is_usable(word: str) -> bool:
    """Short lemmas such as "or" (Oregon) and "he" (helium) would be read as function words."""
    return len(word) > 2 and not word.startswith(("genus ", "family ", "order "))


class Synset(NamedTuple):
    pos: str
    lexname: str
    lemmas: list[str]
    definition: str


class Lexicon:
    """A word's count in WordNet's own definitions says how common it is, so no corpus is needed."""

    def __init__(self, connection: Connection) -> None:
        execute = driver(connection).execute
        source = execute("SELECT id FROM engine.sources() WHERE kind = 'wordnet'").fetchone()
        if source is None:
            raise FeatureStoreError("Teaching needs WordNet. First run: featurestore load wordnet")
        self.synsets = {row[0]: Synset(*row[1:]) for row in execute(_SYNSETS, source, binary=True)}
        self.counts = Counter(
            _WORD.findall(" ".join(synset.definition for synset in self.synsets.values()).lower())
        )
        self._links: dict[tuple[int, str], list[int]] = defaultdict(list)
        self._word_links: dict[tuple[int, str, str], list[str]] = defaultdict(list)
        for synset, pointer, target, word, target_word in execute(_POINTERS, source, binary=True):
            self._links[synset, pointer].append(target)
            if pointer == "hypernym":
                self._links[target, "hyponym"].append(synset)
            if word:
                self._word_links[synset, pointer, word].append(target_word)
        lemmas = {lemma for synset in self.synsets.values() for lemma in synset.lemmas}
        terms = sorted(word.replace(" ", "_") for word in lemmas | self.counts.keys())
        # Each word's synsets, with the commonest of each part of speech first.
        self.senses: dict[str, list[int]] = dict(
            execute(_SENSES, [*source, terms], binary=True).fetchall()
        )
        self.words = sorted(filter(_is_usable, lemmas & self.senses.keys()))

    def linked(self, synset: int, *pointers: str) -> list[int]:
        return [target for name in pointers for target in self._links.get((synset, name), ())]

    def linked_words(self, synset: int, word: str, pointer: str) -> list[str]:
        return self._word_links.get((synset, pointer, word), [])

    def ancestors(self, synset: int) -> Iterator[tuple[int, int]]:
        """Each hypernym, with the steps that lead there."""
        level, seen, steps = [synset], {synset}, 0
        while level:
            steps += 1
            above = (parent for own in level for parent in self.linked(own, "hypernym"))
            level = [parent for parent in dict.fromkeys(above) if parent not in seen]
            seen.update(level)
            yield from ((parent, steps) for parent in level)

    def sense_number(self, word: str, synset: int) -> int:
        """From 1, among the word's senses of the same part of speech."""
        pos = self.synsets[synset].pos
        alike = [own for own in self.senses.get(word, ()) if self.synsets[own].pos == pos]
        return alike.index(synset) + 1 if synset in alike else len(alike) + 1

    def commonness(self, word: str) -> float:
        """A weight for drawing words, damped so that rare words are drawn too."""
        if not _is_usable(word):
            return 0.0
        count = self.counts[word]
        return min(count, 200) ** 0.6 if count else 0.04 if " " in word else 0.1

    def is_mostly(self, word: str, pos: str) -> bool:
        """Whether at least half of the word's senses have this part of speech."""
        kinds = [self.synsets[own].pos for own in self.senses.get(word, ())]
        return _is_usable(word) and 2 * kinds.count(pos) >= max(len(kinds), 1)

    def has_exclusive_siblings(self, synset: int) -> bool:
        return self.synsets[synset].lexname in _EXCLUSIVE

    def relation(self, x: str, y: str) -> str | None:
        """The label that WordNet's links give two words, if any."""
        of_x, of_y = set(self.senses.get(x, ())), set(self.senses.get(y, ()))
        if of_x & of_y:
            return "equivalent"
        if any(not of_y.isdisjoint(self.linked(own, "antonym")) for own in of_x):
            return "exclusion"
        for label, lower, upper in (("forward", of_x, of_y), ("reverse", of_y, of_x)):
            if any(kind in upper for own in lower for kind, _ in self.ancestors(own)):
                return label
        near_x, near_y = (
            {kind for own in self.senses.get(word, ())[:2] for kind in self._close_kinds(own)}
            for word in (x, y)
        )
        return "exclusion" if near_x & near_y else None

    def _close_kinds(self, synset: int) -> list[int]:
        if not self.has_exclusive_siblings(synset):
            return []
        parents = self.linked(synset, "hypernym")
        return parents + [kind for parent in parents for kind in self.linked(parent, "hypernym")]

    def is_content_word(self, word: str) -> bool:
        """Function words are short, or among the commonest, or not in WordNet."""
        return _is_usable(word) and self.counts[word] < 1500 and word in self.senses

    def defining_words(self, synset: int) -> list[str]:
        words = _WORD.findall(self.synsets[synset].definition.lower())
        return list(filter(self.is_content_word, words))
