"""The thesis's classifier: logistic regression with balanced classes (Pavlick 2017).

For ratings it is ridge regression.
"""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from featurestore.classifier.estimators.base import Effects, Estimator
from featurestore.classifier.estimators.examples import Array, Examples, RatingScale, Targets, folds

STRENGTHS = (0.1, 1.0, 10.0, 100.0)
RIDGE_STRENGTHS = (0.001, 0.01, 0.1, 1.0)
_FOLDS = 3


@dataclass(frozen=True)
class Linear(Estimator):
    """An output's score is its intercept plus the unscaled features times its weights."""

    reads_further_groups: ClassVar[bool] = False
    default_ablation: ClassVar[str] = "retrain"

    weights: Array
    intercepts: Array
    # The inverse of the regularisation.
    c: float
    rating_scale: RatingScale | None

    @classmethod
    def fit(cls, examples: Examples, targets: Targets, seed: int, c: float | None = None) -> Self:
        """Without `c`, cross-validation chooses it."""
        targets, rating_scale = targets.standardized()
        matrix = _design(examples)
        scales = np.ones(matrix.shape[1])
        # Indicators stay as they are, or the rarest would be the least regularised.
        dense = np.nan_to_num(examples.dense)
        is_measure = ((dense != 0) & (dense != 1)).any(axis=0)
        spread = np.where(is_measure, dense.std(axis=0), 1)
        varies = np.ptp(dense, axis=0) > 0
        scales[: len(spread)] = np.divide(1, spread, out=np.zeros(len(spread)), where=varies)
        matrix = matrix @ sparse.diags_array(scales)
        c = c or _cross_validate(matrix, examples, targets, seed)
        fitted = _fit(_regression(targets), c, matrix, targets.values)
        weights = (np.atleast_2d(fitted.coef_) * scales).T
        intercepts = np.atleast_1d(fitted.intercept_)
        if len(targets.labels) == 2:  # For two classes, scikit-learn gives their difference.
            weights, intercepts = weights * [-0.5, 0.5], intercepts * [-0.5, 0.5]
        return cls(weights, intercepts, c, rating_scale)

    def refit(self, examples: Examples, targets: Targets, seed: int) -> Self:
        return self.fit(examples, targets, seed, self.c)

    def predict(self, examples: Examples) -> Array:
        scores = _design(examples) @ self.weights + self.intercepts
        if self.rating_scale:
            return self.rating_scale.ratings(scores)
        return np.asarray(softmax(scores, axis=1))

    def effects(self, example: Examples, contrast: Array) -> Effects:
        """Each feature's value times its weights."""
        if self.rating_scale:
            contrast = contrast * self.rating_scale.deviation
        width = example.dense.shape[1]
        present = [*range(width), *(width + example.sparse.indices)]
        return Effects((_design(example).toarray()[0] * (self.weights @ contrast))[present], {})


def _design(examples: Examples) -> Any:
    """The dense features, with NULL as 0, and then the sparse ones."""
    dense = sparse.csr_array(np.nan_to_num(examples.dense))
    return sparse.hstack([dense, examples.sparse], format="csr")


def _regression(targets: Targets) -> Any:
    from sklearn.linear_model import LogisticRegression, Ridge

    if targets.graded:
        return Ridge()
    return LogisticRegression(
        solver="lbfgs", class_weight="balanced", max_iter=300, warm_start=True
    )


def _fit(regression: Any, c: float, matrix: Any, values: Array) -> Any:
    # Ridge takes the inverse of C, and so does LogisticRegression from scikit-learn 1.10.
    regression.set_params(**{"alpha": 1 / c} if hasattr(regression, "alpha") else {"C": c})
    # It warns when the last digits have not converged, and when most classes are rare.
    with warnings.catch_warnings(action="ignore", category=UserWarning), threadpool_limits(1):
        return regression.fit(matrix, values)


def _cross_validate(matrix: Any, examples: Examples, targets: Targets, seed: int) -> float:
    from sklearn.metrics import f1_score, r2_score

    truth, strengths = targets.values, RIDGE_STRENGTHS if targets.graded else STRENGTHS
    predicted = np.zeros((len(strengths), len(truth)), truth.dtype)
    for rest, held_out in folds(examples, targets.classes(), _FOLDS, seed):
        if len(set(truth[rest])) < 2:
            return 1.0
        regression = _regression(targets)
        for row, c in zip(predicted, strengths, strict=True):
            _fit(regression, c, matrix[rest], truth[rest])
            row[held_out] = regression.predict(matrix[held_out])
    scores = [
        r2_score(truth, row) if targets.graded else f1_score(truth, row, average="weighted")
        for row in predicted
    ]
    return strengths[int(np.argmax(scores))]
