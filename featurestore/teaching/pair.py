"""A teaching pair, and the sampling that the ways of drawing pairs share."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from featurestore.relations import CONVERSE


class TeachingPair(NamedTuple):
    x: str
    y: str
    label: str

    def swapped(self) -> TeachingPair:
        return TeachingPair(self.y, self.x, CONVERSE[self.label])

    @property
    def key(self) -> frozenset[str]:
        """The same for a pair and its reverse."""
        return frozenset((self.x, self.y))


def sample_up_to[Item](random: Random, items: Sequence[Item], count: int) -> list[Item]:
    """`count` random items, or all of them in a random order if there are fewer."""
    return random.sample(items, min(count, len(items)))
