"""A phrase's WordNet senses, and how likely each is to be the one that is meant."""

from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from featurestore.discovery.lookups import Ancestor, Link, Lookups, Profile

_MOST_STEPS = 20  # WordNet has cycles.
_POSITIONS = {"noun": 0, "name": 0, "verb": 1, "adjective": 2, "adverb": 3}


def sense_weights(profile: Profile) -> dict[int, float]:
    """For each synset, from 1 for a phrase's only sense down towards 0.

    WordNet lists the commonest sense first. The part of speech is the one that the corpora use or,
    failing that, most likely the one with the most senses.
    """
    weights, ids = {}, iter(profile.synset_ids)
    sizes = [count * (1.5 if place == 0 else 1) for place, count in enumerate(profile.senses)]
    used = _POSITIONS.get(profile.tag or "")
    for place, count in enumerate(profile.senses):
        if not count:
            continue
        if used is not None and profile.senses[used]:
            of_part = 1.0 if place == used else 0.4
        else:
            of_part = (sizes[place] / max(sizes)) ** 0.5
        shares = [rank**-1.6 for rank in range(1, count + 1)]
        for share in shares:
            weights[next(ids)] = of_part * (share / sum(shares)) ** 0.5
    return weights


def shared_start(one: str, other: str) -> int:
    """The number of letters that two words begin with alike."""
    return sum(takewhile(bool, map(str.__eq__, one, other, strict=False)))


class Senses:
    """What WordNet has about one phrase. Each part is looked up when it is first needed."""

    def __init__(self, lookups: Lookups, phrase: str) -> None:
        self.phrase, self._lookups = phrase, lookups
        self.weights = sense_weights(lookups.profile(phrase))

    @cached_property
    def ancestors(self) -> list[Ancestor]:
        return self._lookups.ancestors(self.phrase, _MOST_STEPS) if self.weights else []

    @cached_property
    def own(self) -> dict[int, Ancestor]:
        """Its synsets by id, in WordNet's order."""
        found = self._lookups.ancestors(self.phrase, 0) if self.weights else []
        return {sense.id: sense for sense in found}

    def hypernyms(self) -> Iterator[tuple[Ancestor, Ancestor]]:
        """Each synset above the phrase, after the sense that leads to it."""
        senses = {own.sense: own for own in self.ancestors if not own.steps}
        return ((senses[above.sense], above) for above in self.ancestors if above.steps)

    @cached_property
    def links(self) -> list[Link]:
        """Its pointers, without those that belong to another word of a synset."""
        return [
            link
            for link in self._lookups.links(list(self.weights))
            if link.lemma in (None, self.base_form(link.synset_id))
        ]

    def base_form(self, synset_id: int) -> str:
        """The word of one of its synsets that the phrase is a form of."""
        return max(
            self.own[synset_id].lemmas,
            key=lambda lemma: (shared_start(lemma, self.phrase), -len(lemma)),
        )
