"""The training pairs as a graph. Its features count the labels that a pair's sides have there."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from featurestore.classifier.estimators.examples import (
    Array,
    Examples,
    fold_numbers,
    pack_texts,
    unpack_texts,
)

# These bound the work for one pair. Classes beyond the commonest are merged into one.
_MAX_CLASSES = 8
_MAX_EDGES = 200
_FOLDS = 10
_PAIRS_AT_ONCE = 512
_SHARPNESS = 8


@dataclass(frozen=True)
class Graph:
    """Each training pair is an edge from x to y, and an edge back.

    An edge's relation is twice its class, plus 1 if it leads back.
    """

    phrases: Array
    vectors: Array
    # The edges of phrase p are starts[p]:starts[p + 1]. An extra last node has no edges, and
    # stands for every unseen phrase.
    starts: Array
    targets: Array
    relations: Array
    folds: Array

    @classmethod
    def fit(
        cls, examples: Examples, vectors: Array, classes: Array, seed: int
    ) -> tuple[Self, Array]:
        """The graph, and the training pairs' features, computed out of fold."""
        ranks = np.argsort(np.argsort(-np.bincount(classes), kind="stable"))
        kinds = np.minimum(ranks[classes], _MAX_CLASSES - 1)
        used, ends = np.unique([*examples.x, *examples.y], return_inverse=True)
        own_folds = fold_numbers(examples, classes, _FOLDS, seed)
        order = np.lexsort((np.random.default_rng(seed).random(len(ends)), ends))
        graph = cls(
            phrases=pack_texts([examples.phrases[place] for place in used]),
            vectors=vectors[used],
            starts=np.searchsorted(ends[order], np.arange(len(used) + 2)),
            targets=np.roll(ends, len(examples))[order],
            relations=np.concatenate([2 * kinds, 2 * kinds + 1])[order],
            folds=np.tile(own_folds, 2)[order],
        )
        return graph, graph.features(examples, vectors, own_folds)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {phrase: place for place, phrase in enumerate(unpack_texts(self.phrases))}

    def has_neither_side(self, examples: Examples) -> Array:
        is_new = self._nodes(examples) == len(self.vectors)
        return np.asarray(is_new[examples.x] & is_new[examples.y])

    def reverse_labels(self, examples: Examples) -> Array:
        """For each pair and class, whether the reversed pair has that class in training."""
        nodes = self._nodes(examples)
        x, y = nodes[examples.x], nodes[examples.y]
        wanted = (x * len(self.starts) + y)[:, np.newaxis] * self._width
        wanted = wanted + np.arange(1, self._width, 2)
        found = self._edge_keys.take(np.searchsorted(self._edge_keys, wanted), mode="clip")
        return np.asarray((found == wanted) & (x != y)[:, np.newaxis])

    @cached_property
    def _width(self) -> int:
        return int(self.relations.max()) + 1

    @cached_property
    def _edge_keys(self) -> Array:
        """Each edge's two nodes and relation as one number, sorted."""
        origins = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        return np.sort((origins * len(self.starts) + self.targets) * self._width + self.relations)

    def _nodes(self, examples: Examples) -> Array:
        return np.array([self._places.get(text, len(self.vectors)) for text in examples.phrases])

    def features(self, examples: Examples, vectors: Array, folds: Array | None = None) -> Array:
        """`vectors` has a row for each of the examples' phrases, to measure similarity."""
        nodes = self._nodes(examples)
        folds = np.full(len(examples), -1) if folds is None else folds
        parts = []
        for start in range(0, len(examples), _PAIRS_AT_ONCE):
            rows = slice(start, start + _PAIRS_AT_ONCE)
            x, y = examples.x[rows], examples.y[rows]
            parts.append(self._features(nodes[x], nodes[y], vectors[x], vectors[y], folds[rows]))
        return np.concatenate(parts)

    def _features(
        self, x: Array, y: Array, vectors_x: Array, vectors_y: Array, folds: Array
    ) -> Array:
        width = self._width

        def total(cells: Array, weights: Array | None = None, size: int = width) -> Array:
            return np.bincount(cells, weights, len(x) * size).reshape(len(x), size)

        parts, steps = [], []
        for own, other, other_vectors in ((x, y, vectors_y), (y, x, vectors_x)):
            pair, edge = self._edges(own, folds)
            target, relation = self.targets[edge], self.relations[edge]
            cells = pair * width + relation
            counts = total(cells)
            parts += [np.log1p(counts), _shares(counts)]
            if own is x:  # The labels of this very pair, and of its reverse.
                parts.append(total(cells, target == other[pair]))
            if self.vectors.size:  # The labels that one side has with phrases similar to the other.
                similarity = np.einsum("ij,ij->i", self.vectors[target], other_vectors[pair])
                closest = np.zeros(len(x) * width, np.float32)
                np.maximum.at(closest, cells, similarity)
                votes = total(cells, np.exp(_SHARPNESS * (similarity - 0.4)))
                parts += [closest.reshape(len(x), width), _shares(votes)]
            steps.append((pair * len(self.starts) + target, pair, relation))
        # The two relations of each path through a third phrase.
        (ends_x, pairs, relations_x), (ends_y, _, relations_y) = steps
        from_x, from_y = _matches(ends_x, ends_y)
        kinds = (pairs[from_x] * width + relations_x[from_x]) * width + relations_y[from_y]
        parts.append(np.log1p(total(kinds, size=width * width)))
        return np.hstack(parts, dtype=np.float32)

    def _edges(self, nodes: Array, folds: Array) -> tuple[Array, Array]:
        """Each node's edges outside its pair's fold, as the pair's row and the edge's index."""
        first = self.starts[nodes]
        counts = np.minimum(self.starts[nodes + 1] - first, _MAX_EDGES)
        pair, edge = _ranges(first, counts)
        visible = self.folds[edge] != folds[pair]
        return pair[visible], edge[visible]


def _matches(left: Array, right: Array) -> tuple[Array, Array]:
    """The indexes of all equal items, as a join gives them. pandas takes a millisecond for it."""
    order = np.argsort(right)
    first, last = (np.searchsorted(right[order], left, side) for side in ("left", "right"))
    rows, places = _ranges(first, last - first)
    return rows, order[places]


def _ranges(first: Array, counts: Array) -> tuple[Array, Array]:
    """For all the items of several ranges: the range's number, and the item."""
    rows = np.repeat(np.arange(len(first)), counts)
    return rows, np.arange(len(rows)) + (first - np.cumsum(counts) + counts)[rows]


def _shares(counts: Array) -> Array:
    return np.asarray(counts / (counts.sum(axis=1, keepdims=True) + 0.5))
