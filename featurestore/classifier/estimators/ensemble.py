"""The default classifier: boosted trees averaged with a neural network.

Both read the dense features, a ridge regression's scores for the sparse ones, the training graph's
labels around the pair, and the sides' vectors. What depends on labels is computed out of fold.
For phrases, a second network also reads the words that the sides do not share.
"""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from types import UnionType
from typing import Any, Self, get_args

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr
from threadpoolctl import threadpool_limits

from featurestore.classifier.estimators.examples import Array, Examples, folds, unit_rows
from featurestore.classifier.estimators.graph import Graph
from featurestore.classifier.estimators.network import Network, Rows
from featurestore.classifier.estimators.trees import Trees
from featurestore.classifier.senses import LEXNAME_COUNT

_AXES = 128
_AXES_FOR_TREES = 12
# Of an embedding in a network's input, where its items stand beside standardized features.
_VECTOR_LENGTH = 12
_ENOUGH_STRANGERS = 0.05
_BELOW_ALL = -1e30


@dataclass(frozen=True)
class Space:
    """The training phrases' mean embedding, and the principal axes of their vectors."""

    centre: Array
    axes: Array

    @classmethod
    def fit(cls, examples: Examples) -> Self:
        used = np.union1d(examples.x, examples.y)
        centre = examples.embeddings[used].mean(axis=0)
        vectors = cls(centre, np.empty(0)).sides(examples)[used]
        return cls(centre, np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :_AXES].copy())

    def sides(self, examples: Examples) -> Array:
        """For each phrase, its centred embedding and then its senses."""
        return np.hstack([unit_rows(examples.embeddings - self.centre), 0.4 * examples.senses])

    def reduced(self, examples: Examples) -> Array:
        return unit_rows(self.sides(examples) @ self.axes)


@dataclass(frozen=True)
class Scaling:
    """Which columns are worth reading, and how to bring them to one scale."""

    medians: Array
    columns: Array
    means: Array
    spreads: Array

    @classmethod
    def fit(cls, table: Array) -> Self:
        filled = np.nan_to_num(table, nan=_BELOW_ALL)
        medians = np.quantile(filled, 0.5, axis=0, method="lower")
        # Trees cannot split off a handful of rows, and each column costs them time.
        unusual = (filled != medians).sum(axis=0)
        columns = np.flatnonzero(unusual >= min(len(table) // 200, 40))
        values = _compressed(table[:, columns])
        medians[medians == np.float32(_BELOW_ALL)] = np.nan
        return cls(medians, columns, values.mean(axis=0), np.maximum(values.std(axis=0), 0.15))

    def standardized(self, table: Array) -> Array:
        values = (_compressed(table[:, self.columns]) - self.means) / self.spreads
        return np.asarray(np.clip(values, -4, 4))


@dataclass(frozen=True)
class Ridge:
    """Ridge regression from the sparse features to the classes."""

    weights: Array

    @classmethod
    def fit(cls, matrix: Any, targets: Array) -> Self:
        if not matrix.nnz:
            return cls(np.zeros((matrix.shape[1], targets.shape[1])))
        solved = [lsqr(matrix, target, damp=2, iter_lim=20)[0] for target in targets.T]
        return cls(np.column_stack(solved))


@dataclass(frozen=True)
class Panel:
    """The trees and networks that judge a table of features, together with the sides' vectors."""

    scaling: Scaling
    trees: Trees
    network: Network
    phrase_network: Network | None

    @classmethod
    def fit(cls, examples: Examples, table: Array, space: Space, classes: Array, seed: int) -> Self:
        scaling = Scaling.fit(table)
        for_trees, for_network = _inputs(examples, table, space, scaling)
        taught = (examples.phrases[place] for place in np.union1d(examples.x, examples.y))
        with ThreadPoolExecutor(1) as pool:
            network = pool.submit(Network.fit, for_network, classes, seed)
            trees, second = Trees.fit(for_trees, classes, seed), None
            if examples.embeddings.size and any(" " in phrase for phrase in taught):
                rows = _with_differences(for_network, examples, space)
                second = Network.fit(rows, classes, seed + 1)
            return cls(scaling, trees, network.result(), second)

    def judge(self, examples: Examples, table: Array, space: Space) -> Array:
        for_trees, for_network = _inputs(examples, table, space, self.scaling)
        by_network = self.network.probabilities(for_network, len(examples))
        if self.phrase_network:
            rows = _with_differences(for_network, examples, space)
            by_network = (by_network + self.phrase_network.probabilities(rows, len(examples))) / 2
        return np.asarray((self.trees.probabilities(for_trees) + by_network) / 2)


@dataclass(frozen=True)
class Ensemble:
    space: Space
    graph: Graph
    ridge: Ridge
    panel: Panel
    # Where nearly every training pair shares a side with others, the panel never learns what to do
    # with two new sides. This one, which has no memory of labels, then judges those.
    for_strangers: Panel | None

    @classmethod
    def fit(cls, examples: Examples, classes: Array, seed: int) -> Self:
        # The libraries' own threads spin while they wait, which stalls them on a busy machine.
        with threadpool_limits(1):
            space = Space.fit(examples)
            graph, around = Graph.fit(examples, space.reduced(examples), classes, seed)
            targets = np.eye(classes.max() + 1)[classes]
            targets -= targets.mean(axis=0)
            scores = np.zeros_like(targets)
            for rest, held in folds(classes, 5, seed):
                part = Ridge.fit(examples.sparse[rest], targets[rest])
                scores[held] = examples.sparse[held] @ part.weights
            table = np.hstack([examples.dense, scores, around], dtype=np.float32)
            panel, for_strangers = Panel.fit(examples, table, space, classes, seed), None
            if np.mean(~around.any(axis=1)) < _ENOUGH_STRANGERS:
                dense = table[:, : examples.dense.shape[1]]
                for_strangers = Panel.fit(examples, dense, space, classes, seed)
            return cls(space, graph, Ridge.fit(examples.sparse, targets), panel, for_strangers)

    def probabilities(self, examples: Examples) -> Array:
        with threadpool_limits(1):
            return self.judge(examples, self.tabulate(examples))

    def tabulate(self, examples: Examples) -> Array:
        """The dense features, then the ridge regression's scores, then the graph's features."""
        around = self.graph.features(examples, self.space.reduced(examples))
        scores = examples.sparse @ self.ridge.weights
        return np.hstack([examples.dense, scores, around], dtype=np.float32)

    def judge(self, examples: Examples, table: Array) -> Array:
        chances = self.panel.judge(examples, table, self.space)
        new = np.flatnonzero(self.graph.knows_neither(examples))
        if self.for_strangers and len(new):
            dense = table[new, : examples.dense.shape[1]]
            chances[new] = self.for_strangers.judge(examples.take(new), dense, self.space)
        return chances

    def to_arrays(self) -> dict[str, Array]:
        return dict(_flattened(self, ""))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        rebuilt: Self = _rebuilt(cls, "", arrays)
        return rebuilt


def _flattened(part: Any, path: str) -> Iterator[tuple[str, Array]]:
    if isinstance(part, np.ndarray):
        yield path, part
    elif part is not None:
        for field in fields(part):
            yield from _flattened(getattr(part, field.name), f"{path}.{field.name}")


def _rebuilt(kind: Any, path: str, arrays: Mapping[str, Array]) -> Any:
    """The classes come from the annotations above, and never from the stored data."""
    if isinstance(kind, UnionType):
        is_stored = any(key.startswith(f"{path}.") for key in arrays)
        return _rebuilt(get_args(kind)[0], path, arrays) if is_stored else None
    if kind is Array:
        return arrays[path]
    return kind(*(_rebuilt(field.type, f"{path}.{field.name}", arrays) for field in fields(kind)))


def _compressed(table: Array) -> Array:
    """Logarithms tame the counts. NULL goes below 0, where few values lie."""
    return np.asarray(np.nan_to_num(np.sign(table) * np.log1p(np.abs(table)), nan=-1))


def _inputs(examples: Examples, table: Array, space: Space, scaling: Scaling) -> tuple[Array, Rows]:
    sides, width = space.sides(examples), len(space.centre)
    brief = np.hstack([sides @ space.axes[:, :_AXES_FOR_TREES], examples.senses[:, :LEXNAME_COUNT]])
    measures = np.nan_to_num(table[:, scaling.columns], nan=_BELOW_ALL)
    standardized = scaling.standardized(table)
    sides *= _VECTOR_LENGTH

    def rows(chosen: Array) -> Array:
        x, y = sides[examples.x[chosen]], sides[examples.y[chosen]]
        return np.hstack([standardized[chosen], x, y, x[:, :width] * y[:, :width]])

    return np.hstack([measures, brief[examples.x], brief[examples.y]]), rows


def _with_differences(rows: Rows, examples: Examples, space: Space) -> Rows:
    """Adds, for each side, the direction of the embeddings of its words that the other lacks."""
    places = {phrase: place for place, phrase in enumerate(examples.phrases)}
    words = [{places[word] for word in phrase.split()} for phrase in examples.phrases]
    columns = [place for own in words for place in sorted(own)]
    starts = np.cumsum([0, *map(len, words)])
    bags = csr_array((np.ones(len(columns), np.float32), columns, starts), (len(words),) * 2)
    only = [
        (bags[own] > bags[other]).astype(np.float32)
        for own, other in ((examples.x, examples.y), (examples.y, examples.x))
    ]
    centred = examples.embeddings - space.centre

    def extended(chosen: Array) -> Array:
        x, y = (_VECTOR_LENGTH * unit_rows(side[chosen] @ centred) for side in only)
        return np.hstack([rows(chosen), x, y, x * y])

    return extended
