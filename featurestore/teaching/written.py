"""The model-labelled pairs that ship in pairs/, for what no lexicon teaches.

A line is a list of phrases, or two lists around a colon. Two lists give a pair for each phrase on
the left and each on the right, and one list gives a pair for each two of its phrases.
"""

from collections.abc import Iterator
from itertools import combinations, product
from pathlib import Path

from featurestore.teaching.pair import TeachingPair

_FOLDER = Path(__file__).with_name("pairs")


def written_pairs() -> Iterator[list[TeachingPair]]:
    """The pairs of each line."""
    for label in ("equivalent", "forward", "exclusion", "other_related", "independent"):
        for left, right in _lines(label):
            pairs = product(left, right) if right else combinations(left, 2)
            yield [TeachingPair(x, y, label) for x, y in pairs]
    for members, kinds in _lines("kinds"):
        yield [
            *(TeachingPair(x, y, "forward") for x, y in product(members, kinds)),
            *(TeachingPair(x, y, "exclusion") for x, y in combinations(members, 2)),
        ]


def _lines(name: str) -> Iterator[tuple[list[str], list[str]]]:
    for line in (_FOLDER / f"{name}.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            left, _, right = line.partition(" : ")
            yield left.split(", "), right.split(", ") if right else []
