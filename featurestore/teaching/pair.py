"""A teaching pair."""

from typing import NamedTuple

from featurestore.relations import CONVERSE


class TeachingPair(NamedTuple):
    x: str
    y: str
    label: str

    def swapped(self) -> "TeachingPair":
        return TeachingPair(self.y, self.x, CONVERSE[self.label])

    @property
    def key(self) -> frozenset[str]:
        """The same for a pair and its reverse."""
        return frozenset((self.x, self.y))
