"""Pairs as the numbers that a classifier reads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class Examples:
    """`x`, `y`, `dense` and `sparse` have a row for each pair, and the others for each phrase."""

    # Places in `phrases`, which are in normal form. With embeddings, their words are among them.
    x: Array
    y: Array
    # NULL is NaN.
    dense: Array
    sparse: Any
    phrases: list[str]
    # Either has no columns in a model without its group.
    embeddings: Array
    senses: Array

    def __len__(self) -> int:
        return len(self.x)

    def take(self, rows: Array) -> "Examples":
        return replace(
            self, x=self.x[rows], y=self.y[rows], dense=self.dense[rows], sparse=self.sparse[rows]
        )


def fold_numbers(classes: Array, count: int, seed: int) -> Array:
    """Each row's fold. Every class is spread as evenly as its size allows."""
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
    return np.argsort(order) % count


def folds(classes: Array, count: int, seed: int) -> Iterator[tuple[Array, Array]]:
    """For each fold that has any rows: the other rows, and its own."""
    numbers = fold_numbers(classes, count, seed)
    for number in np.unique(numbers):
        yield np.flatnonzero(numbers != number), np.flatnonzero(numbers == number)


def unit_rows(matrix: Array) -> Array:
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    return np.asarray(matrix / np.maximum(lengths, 1e-12), np.float32)


def pack_texts(texts: list[str]) -> Array:
    """As bytes, since an array of strings pads each to the longest. No stored text holds NUL."""
    return np.frombuffer("".join(f"{text}\0" for text in texts).encode(), np.uint8)


def unpack_texts(packed: Array) -> list[str]:
    return packed.tobytes().decode().split("\0")[:-1]
