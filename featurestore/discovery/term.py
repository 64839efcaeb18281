"""The term that was asked about, what the store finds near it, and the answers being gathered."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import exp

import numpy as np

from featurestore.discovery.lookups import Lookups, Profile, Source
from featurestore.discovery.senses import Senses
from featurestore.discovery.vector_index import (
    INDEXED_KINDS,
    Entries,
    Entry,
    VectorIndex,
    build_index,
    default_encoder,
    index_of,
    stored_index,
)
from featurestore.errors import notices
from featurestore.features.groups.encoder import Matrix

_NEAREST = 40
_PROFILES_IN_MEMORY = 100_000
_QUICKLY_ENCODED = 2000
_LONGEST_ENDING = 6
# What follows one of these describes the head before it: cancer of the lung.
_AFTER_HEAD = re.compile(r" (?:of|in|for|with|to|from|on|by|at|due|without) |, | \(")
_WORD_BREAK = re.compile(r"[ /]|(?<=\w)[-‐‑–](?=\w)")


@dataclass
class Answer:
    """A relative's score from 0 to 1, and the reasons for it."""

    score: float = 0.0
    evidence: list[str] = field(default_factory=list)


class Answers(dict[str, Answer]):
    def add(self, related: str, strength: float, evidence: str) -> None:
        """Count independent evidence: the answer is wrong only if each piece of it is."""
        answer = self.setdefault(related, Answer())
        answer.score += (1 - answer.score) * strength
        answer.evidence.append(evidence)

    def offer(self, related: str, strength: float, evidence: str) -> None:
        """Keep only the strongest of several pieces of one kind."""
        if related not in self or strength > self[related].score:
            self[related] = Answer(strength, [evidence])

    def merge(self, others: Answers) -> None:
        for related, other in others.items():
            self.add(related, other.score, "; ".join(other.evidence))


class Indexes:
    """What a process keeps between calls. Sources never change, and ids are never reused."""

    def __init__(self) -> None:
        # The sources in force when the corpora's index was last checked.
        self.checked_sources: list[int] | None = None
        self._opened: dict[Source, VectorIndex] = {}
        self._profiles: tuple[list[Source], dict[str, Profile]] = [], {}
        self._listed: tuple[frozenset[str], VectorIndex] | None = None

    def of(self, lookups: Lookups) -> list[VectorIndex]:
        sources = [source for source in lookups.sources if source.kind in INDEXED_KINDS]
        if not sources or not (encoder := default_encoder()):
            return []
        opened = {}
        for source in sources:
            index = self._opened.get(source) or stored_index(lookups, source, encoder)
            if index is None:
                index = build_index(lookups.connection, source, encoder)
                if sum(index.sizes) > _QUICKLY_ENCODED:
                    notices.warning(
                        "The terms of %s were encoded for this process alone. To keep their "
                        "vectors, run as the store's owner: featurestore related --index",
                        source.name,
                    )
            opened[source] = index
        self._opened = opened
        return list(opened.values())

    def profiles(self, sources: list[Source]) -> dict[str, Profile]:
        """The phrases' profiles that were looked up in the same sources before."""
        known = self._profiles
        if known[0] != sources or len(known[1]) > _PROFILES_IN_MEMORY:
            known = self._profiles = sources, {}
        return known[1]

    def of_list(self, phrases: frozenset[str]) -> list[VectorIndex]:
        """An index of phrases that the user listed. The last one is kept."""
        if not phrases or not (encoder := default_encoder()):
            return []
        listed = self._listed
        if not listed or listed[0] != phrases:
            ordered = sorted(phrases)
            entries, vectors = [Entry(phrase) for phrase in ordered], encoder.encode(ordered)
            listed = self._listed = phrases, index_of(Source(0, "list", "list"), entries, vectors)
        return [listed[1]]


class Term:
    """A phrase in normal form. What several relations need is looked up once."""

    def __init__(self, lookups: Lookups, indexes: Sequence[VectorIndex], phrase: str) -> None:
        self.lookups, self.indexes, self.phrase = lookups, indexes, phrase
        self.profile = lookups.profile(phrase)
        self.in_corpus = self.profile.name is not None
        self.name = self.profile.name or phrase
        self._cosines: dict[str, float | None] = {}

    @cached_property
    def senses(self) -> Senses:
        """Those of the phrase or, if WordNet lacks that spelling, those of its name."""
        return Senses(self.lookups, self.phrase if self.profile.synset_ids else self.name)

    @cached_property
    def endings(self) -> list[str]:
        """The shorter phrases that have the same head, longest first: stem cell, then cell."""
        words = _AFTER_HEAD.split(self.name)[0].split()
        starts = range(max(0, len(words) - _LONGEST_ENDING), len(words))
        endings = [" ".join(words[start:]) for start in starts]
        return [ending for ending in endings if ending != self.name]

    @cached_property
    def head(self) -> Senses | None:
        """The senses of the longest ending that WordNet has as a noun."""
        profiles = self.lookups.profiles(self.endings)
        known = (ending for ending in self.endings if profiles[ending].senses[0])
        return next((Senses(self.lookups, ending) for ending in known), None)

    @cached_property
    def vector(self) -> Matrix:
        for index in self.indexes:
            if found := index.find(self.lookups, [self.name]):
                return found[self.name][1]
        encoder = default_encoder()
        assert encoder  # Without one there are no indexes, and no use for a vector.
        return np.asarray(encoder.encode([self.name])[0])

    def nearest_in(self, index: VectorIndex, count: int) -> Entries:
        return index.nearest(self.lookups, self.vector, count)

    def nearest_cosine(self, kind: str) -> float:
        """The cosine of the nearest phrase in any source of one kind."""
        found = (self.nearest_in(index, 1) for index in self.indexes if index.source.kind == kind)
        return max((float(own) for _, vectors in found for own in vectors @ self.vector), default=0)

    @cached_property
    def nearest(self) -> dict[str, float]:
        """The encoder's nearest phrases in each index, with their cosines."""
        found: dict[str, float] = {}
        for index in self.indexes:
            entries, vectors = self.nearest_in(index, _NEAREST)
            phrases = (entry.phrase for entry in entries)
            found |= zip(phrases, (vectors @ self.vector).tolist(), strict=True)
        self._cosines |= found
        return found

    def cosines(self, phrases: Iterable[str]) -> dict[str, float]:
        """The encoder's cosines with those phrases that are in an index. Nothing is encoded."""
        names = {own: p.name or own for own, p in self.lookups.profiles(phrases).items()}
        for index in self.indexes:
            if wanted := {name for name in names.values() if self._cosines.get(name) is None}:
                for name, (_, vector) in index.find(self.lookups, wanted).items():
                    self._cosines[name] = float(vector @ self.vector)
        found = {own: self._cosines.get(name) for own, name in names.items()}
        return {own: cosine for own, cosine in found.items() if cosine is not None}

    @cached_property
    def used_alike(self) -> dict[str, float]:
        return self.lookups.used_alike(self.name) if self.in_corpus else {}

    def in_context(self, answers: Answers) -> Answers:
        """Weaken WordNet's answers for senses that the corpora give no sign of using."""
        if self.in_corpus:
            cosines = self.cosines(answers)
            for related, answer in answers.items():
                name = self.lookups.profile(related).name
                closeness = cosines.get(related, 0.4) + 0.15 * (name in self.used_alike)
                answer.score *= 0.5 + 0.5 * (logistic(12 * (closeness - 0.55)) if name else 0)
        return answers


def words_of(phrase: str) -> list[str]:
    return [word for word in _WORD_BREAK.split(phrase) if word] or [phrase]


def logistic(value: float) -> float:
    return 1 / (1 + exp(-value))


def shortened(text: str, width: int = 70) -> str:
    return text if len(text) <= width else text[:width].rsplit(" ", 1)[0] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
