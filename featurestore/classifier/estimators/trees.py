"""Gradient-boosted trees: fitted by scikit-learn, and kept as plain arrays."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from featurestore.classifier.estimators.examples import Array

_DEPTH = 6
_ROWS_AT_ONCE = 128


@dataclass(frozen=True)
class Trees:
    """All trees' nodes, one tree after another. A leaf's children are the leaf itself."""

    roots: Array  # One for each round and class.
    features: Array
    thresholds: Array
    children: Array  # Left and right.
    values: Array
    baseline: Array

    @classmethod
    def fit(cls, matrix: Array, classes: Array, seed: int) -> Self:
        """The matrix holds no NaN."""
        unfitted = booster(len(classes), seed)
        with threadpool_limits(1, "openmp"):  # Only now is that library sure to be loaded.
            return cls.from_fitted(unfitted.fit(matrix, classes))

    @classmethod
    def from_fitted(cls, fitted: Any) -> Self:
        trees = [tree.nodes for of_round in fitted._predictors for tree in of_round]
        sizes = [len(tree) for tree in trees]
        roots, nodes = np.cumsum(sizes) - sizes, np.concatenate(trees)
        children = np.stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)
        children = np.where(nodes["is_leaf"], np.arange(len(nodes)), children)
        return cls(
            roots=roots.reshape(len(fitted._predictors), -1),
            features=nodes["feature_idx"].copy(),
            thresholds=nodes["num_threshold"].copy(),
            children=children.T.copy(),
            values=nodes["value"].copy(),
            baseline=fitted._baseline_prediction.ravel(),
        )

    def probabilities(self, matrix: Array) -> Array:
        starts = range(0, len(matrix), _ROWS_AT_ONCE)
        scores = np.concatenate([self._scores(matrix[at : at + _ROWS_AT_ONCE]) for at in starts])
        # Two classes have one score: the second's, against 0 for the first.
        return np.asarray(softmax(scores * [0, 1] if scores.shape[1] == 1 else scores, axis=1))

    def _scores(self, rows: Array) -> Array:
        offsets = np.arange(len(rows)).reshape(-1, 1, 1) * rows.shape[1]
        nodes = self.roots[np.newaxis]
        for _ in range(_DEPTH):
            goes_right = rows.take(offsets + self.features.take(nodes)) > self.thresholds.take(
                nodes
            )
            nodes = self.children.take(2 * nodes + goes_right)
        return np.asarray(self.values.take(nodes).sum(axis=1) + self.baseline)


def booster(row_count: int, seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier(
        max_iter=100,
        learning_rate=0.08,
        max_depth=_DEPTH,
        max_leaf_nodes=16,
        min_samples_leaf=min(20, 1 + row_count // 20),
        l2_regularization=3.0,
        max_features=0.2,
        max_bins=48,
        early_stopping=False,
        random_state=seed,
    )
