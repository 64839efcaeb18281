"""Pairs and their labels as the numbers that an estimator reads."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from featurestore.training.splits import pair_groups

type Array = NDArray[Any]

_RATING_BINS = 5


@dataclass(frozen=True)
class Examples:
    """`x`, `y`, `dense` and `sparse` have a row for each pair, and the others for each phrase."""

    # Indexes into `phrases`, which are in normal form. With embeddings, their words are listed too.
    x: Array
    y: Array
    # NULL is NaN.
    dense: Array
    sparse: Any
    phrases: list[str]
    # Either has no columns in a model without its group.
    embeddings: Array
    senses: Array
    # The names of the dense columns.
    columns: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.x)

    def take(self, rows: Array) -> Examples:
        x, matrix = self.x[rows], self.sparse
        # Indexing is slow, even where there is nothing to take.
        matrix = matrix[rows] if matrix.nnz else no_sparse_features(len(x), matrix.shape[1])
        return replace(self, x=x, y=self.y[rows], dense=self.dense[rows], sparse=matrix)

    def pairs(self) -> list[tuple[str, str]]:
        return [(self.phrases[x], self.phrases[y]) for x, y in zip(self.x, self.y, strict=True)]


@lru_cache(maxsize=16)
def no_sparse_features(rows: int, columns: int = 0) -> Any:
    """A shared matrix of zeros. Making one takes a tenth of a millisecond."""
    return csr_array((rows, columns))


@dataclass(frozen=True)
class RatingScale:
    """Ratings are learned as z-scores, and predicted within the range seen in training."""

    mean: float
    deviation: float
    lowest: float
    highest: float

    def ratings(self, z_scores: Array) -> Array:
        return np.clip(self.mean + self.deviation * z_scores, self.lowest, self.highest)


@dataclass(frozen=True)
class Targets:
    """What to learn: for each pair an index into `labels` or, if there are none, a rating."""

    values: Array
    labels: tuple[str, ...] = ()

    @property
    def graded(self) -> bool:
        return not self.labels

    def standardized(self) -> tuple[Targets, RatingScale | None]:
        """Ratings as z-scores, with the scale that turns them back. Classes stay as they are."""
        if not self.graded:
            return self, None
        ratings = self.values
        scale = RatingScale(ratings.mean(), ratings.std(), ratings.min(), ratings.max())
        return Targets((ratings - scale.mean) / scale.deviation), scale

    def classes(self) -> Array:
        """Each pair's class. Ratings are binned by quantile."""
        if not self.graded:
            return self.values
        edges = np.quantile(self.values, np.arange(1, _RATING_BINS) / _RATING_BINS)
        return np.unique(np.searchsorted(edges, self.values), return_inverse=True)[1]

    def matrix(self) -> Array:
        """The ideal output: a one-hot row for each pair, or the ratings as one column."""
        if self.graded:
            return self.values[:, np.newaxis]
        return np.asarray(np.eye(len(self.labels))[self.values])


def fold_numbers(examples: Examples, classes: Array, count: int, seed: int) -> Array:
    """Each row's fold, stratified by class. A pair, its copies and its reverse share a fold."""
    from sklearn.model_selection import StratifiedKFold

    # StratifiedGroupKFold loops over the groups in Python, so one row stands for each group.
    groups = pair_groups(examples.x, examples.y)
    strata = np.unique(classes[np.unique(groups, return_index=True)[1]], return_inverse=True)[1]
    numbers = np.arange(len(strata)) % count
    if np.bincount(strata).max() >= count:
        splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # For rare classes.
            for number, (_, held_out) in enumerate(splitter.split(strata, strata)):
                numbers[held_out] = number
    return np.asarray(numbers[groups])


def folds(
    examples: Examples, classes: Array, count: int, seed: int
) -> Iterator[tuple[Array, Array]]:
    """The training rows and the held-out rows of each fold that is not empty."""
    numbers = fold_numbers(examples, classes, count, seed)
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
