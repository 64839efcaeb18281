"""The default estimator: boosted trees averaged with a neural network.

Both read the dense features, a ridge regression's scores for the sparse ones, the training graph's
labels around the pair, and the sides' vectors. What depends on labels is computed out of fold.
For phrases, a second network also reads the words that the sides do not share.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import lil_array
from scipy.sparse.linalg import lsqr

from featurestore.classifier.estimators.base import Effects, Estimator, one_blas_thread
from featurestore.classifier.estimators.examples import Array, Examples, RatingScale, Targets, folds
from featurestore.classifier.estimators.graph import Graph
from featurestore.classifier.estimators.network import Network
from featurestore.classifier.estimators.preprocessing import (
    Scaling,
    Space,
    learner_inputs,
    with_differences,
)
from featurestore.classifier.estimators.trees import Trees

_RIDGE_FOLDS = 5
# With fewer training pairs than this share whose sides are both unseen, a fallback is trained.
_MIN_UNSEEN_SHARE = 0.05


@dataclass(frozen=True)
class Learners:
    """The trees and networks that read one table of features, and whose outputs are averaged."""

    scaling: Scaling
    trees: Trees
    network: Network
    phrase_network: Network | None

    @classmethod
    def fit(
        cls, examples: Examples, table: Array, space: Space, targets: Targets, seed: int
    ) -> Self:
        scaling = Scaling.fit(table)
        for_trees, for_network = learner_inputs(examples, table, space, scaling)
        sides = (examples.phrases[place] for place in np.union1d(examples.x, examples.y))
        with ThreadPoolExecutor(1) as pool:
            network = pool.submit(Network.fit, for_network, targets, seed)
            trees, second = Trees.fit(for_trees, targets, seed), None
            if examples.embeddings.size and any(" " in side for side in sides):
                rows = with_differences(for_network, examples, space)
                second = Network.fit(rows, targets, seed + 1)
            return cls(scaling, trees, network.result(), second)

    def predict(self, examples: Examples, table: Array, space: Space) -> Array:
        for_trees, for_network = learner_inputs(examples, table, space, self.scaling)
        by_network = self.network.predict(for_network, len(examples))
        if self.phrase_network:
            rows = with_differences(for_network, examples, space)
            by_network = (by_network + self.phrase_network.predict(rows, len(examples))) / 2
        return np.asarray((self.trees.predict(for_trees) + by_network) / 2)


@dataclass(frozen=True)
class ReverseEvidence:
    """Updates a pair's probabilities by Bayes' rule when its reverse is a training pair.

    The learners cannot learn this, since a pair and its reverse always share a fold.
    """

    # For each class of the reverse and each class of the pair.
    log_likelihoods: Array

    @classmethod
    def fit(cls, reverse_labels: Array, targets: Targets) -> Self:
        one_hot = targets.matrix()
        counts, sizes = reverse_labels.T @ one_hot, one_hot.sum(axis=0)
        # One pseudo-count for each class of the reverse, spread by the classes' sizes.
        return cls(np.log(counts / sizes + 1 / sizes.sum()))

    def update(self, probabilities: Array, reverse_labels: Array) -> Array:
        weighted = probabilities * np.exp(reverse_labels @ self.log_likelihoods)
        return np.asarray(weighted / weighted.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Ensemble(Estimator):
    reads_further_groups: ClassVar[bool] = True
    default_ablation: ClassVar[str] = "shuffle"

    space: Space
    graph: Graph
    ridge_weights: Array
    main: Learners
    # If nearly every training pair shares a side with others, the main learners never meet two
    # unseen sides. These, which read neither the graph nor the ridge scores, then take such pairs.
    fallback: Learners | None
    reverse_evidence: ReverseEvidence | None
    rating_scale: RatingScale | None

    @classmethod
    def fit(cls, examples: Examples, targets: Targets, seed: int) -> Self:
        targets, scale = targets.standardized()
        classes, centred = targets.classes(), targets.matrix() - targets.matrix().mean(axis=0)
        with one_blas_thread():
            space = Space.fit(examples)
            graph, around = Graph.fit(examples, space.reduced(examples), classes, seed)
            scores = np.zeros_like(centred)
            for rest, held_out in folds(examples, classes, _RIDGE_FOLDS, seed):
                weights = _ridge(examples.sparse[rest], centred[rest])
                scores[held_out] = examples.sparse[held_out] @ weights
            table = np.hstack([examples.dense, scores, around], dtype=np.float32)
            main, fallback = Learners.fit(examples, table, space, targets, seed), None
            if np.mean(~around.any(axis=1)) < _MIN_UNSEEN_SHARE:
                dense = table[:, : examples.dense.shape[1]]
                fallback = Learners.fit(examples, dense, space, targets, seed)
            weights = _ridge(examples.sparse, centred)
        evidence = None if scale else ReverseEvidence.fit(graph.reverse_labels(examples), targets)
        return cls(space, graph, weights, main, fallback, evidence, scale)

    def predict(self, examples: Examples) -> Array:
        with one_blas_thread():
            return self._with_reverse(examples, self._outputs(examples, self._table(examples)))

    def effects(self, example: Examples, contrast: Array) -> Effects:
        """By occlusion: what is lost when one input at a time takes its usual training value."""

        def margin(outputs: Array) -> Array:
            logs = outputs if self.rating_scale else np.log(np.maximum(outputs, 1e-300))
            return np.asarray(logs @ contrast)

        table, usual = self._table(example), self.main.scaling.medians
        outputs = self._outputs(example, table)
        whole = margin(outputs)[0]
        width = example.dense.shape[1]
        variants = example.take(np.zeros(width + example.sparse.nnz, int))
        dense, matrix = variants.dense.copy(), lil_array(variants.sparse)
        np.fill_diagonal(dense, usual[:width])
        for row, place in enumerate(example.sparse.indices, width):
            matrix[row, place] = 0
        variants = replace(variants, dense=dense, sparse=matrix.tocsr())
        by_feature = whole - margin(self._outputs(variants, self._table(variants)))

        graph_start = width + self.ridge_weights.shape[1]
        unconnected = np.hstack([table[:, :graph_start], usual[np.newaxis, graph_start:]])
        average = np.broadcast_to(self.space.centre, example.embeddings.shape)
        occluded = {
            ("training labels around the sides", "training"): (example, unconnected),
            ("the sides' embeddings", "embedding"): (replace(example, embeddings=average), table),
            ("the sides' senses", "taxonomy"): (replace(example, senses=0 * example.senses), table),
        }
        others = {
            key: float(whole - margin(self._outputs(*variant))[0])
            for key, variant in occluded.items()
        }
        updated = margin(self._with_reverse(example, outputs))[0]
        others["the reversed pair's label", "training"] = float(updated - whole)
        return Effects(by_feature, others)

    def _table(self, examples: Examples) -> Array:
        """The dense features, then the ridge regression's scores, then the graph's features."""
        around = self.graph.features(examples, self.space.reduced(examples))
        scores = examples.sparse @ self.ridge_weights
        return np.hstack([examples.dense, scores, around], dtype=np.float32)

    def _outputs(self, examples: Examples, table: Array) -> Array:
        unseen = self.graph.has_neither_side(examples) & (self.fallback is not None)
        outputs = np.empty((len(examples), self.ridge_weights.shape[1]))
        for learners, rows, columns in (
            (self.main, np.flatnonzero(~unseen), table),
            (self.fallback, np.flatnonzero(unseen), table[:, : examples.dense.shape[1]]),
        ):
            if learners and len(rows):
                own = examples if len(rows) == len(examples) else examples.take(rows)
                outputs[rows] = learners.predict(own, columns[rows], self.space)
        return self.rating_scale.ratings(outputs) if self.rating_scale else outputs

    def _with_reverse(self, examples: Examples, outputs: Array) -> Array:
        if not self.reverse_evidence:
            return outputs
        return self.reverse_evidence.update(outputs, self.graph.reverse_labels(examples))


def _ridge(matrix: Any, targets: Array) -> Array:
    """The weights of a ridge regression from the sparse features to each column of targets."""
    if not matrix.nnz:
        return np.zeros((matrix.shape[1], targets.shape[1]))
    return np.column_stack([lsqr(matrix, column, damp=2, iter_lim=20)[0] for column in targets.T])
