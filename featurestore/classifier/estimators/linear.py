"""The thesis's classifier: logistic regression with balanced classes (Pavlick 2017)."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from featurestore.classifier.estimators.examples import Array, Examples, folds
from featurestore.classifier.evaluation import weighted_f1

STRENGTHS = (0.1, 1.0, 10.0, 100.0)
_FOLDS = 3


@dataclass(frozen=True)
class Linear:
    """A class's score is its intercept plus the features, as stored, times its weights."""

    weights: Array
    intercepts: Array
    c: float

    @classmethod
    def fit(cls, examples: Examples, classes: Array, seed: int, c: float | None = None) -> Self:
        """`c` is the inverse of the regularisation. Without it, cross-validation chooses."""
        matrix = design(examples)
        scales = np.ones(matrix.shape[1])
        # Indicators stay as they are, or the rarest would be the least regularised.
        dense = np.nan_to_num(examples.dense)
        is_measure = ((dense != 0) & (dense != 1)).any(axis=0)
        spread = np.where(is_measure, dense.std(axis=0), 1)
        varies = np.ptp(dense, axis=0) > 0
        scales[: len(spread)] = np.divide(1, spread, out=np.zeros(len(spread)), where=varies)
        matrix = matrix @ sparse.diags_array(scales)
        c = c or _cross_validate(matrix, classes, seed)
        fitted = _fit(_regression(), c, matrix, classes)
        weights, intercepts = (fitted.coef_ * scales).T, fitted.intercept_
        if len(intercepts) == 1:  # For two classes, scikit-learn gives their difference.
            weights, intercepts = weights * [-0.5, 0.5], intercepts * [-0.5, 0.5]
        return cls(weights, intercepts, c)

    def probabilities(self, examples: Examples) -> Array:
        return np.asarray(softmax(design(examples) @ self.weights + self.intercepts, axis=1))

    def to_arrays(self) -> dict[str, Array]:
        return {"weights": self.weights, "intercepts": self.intercepts, "c": np.array(self.c)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(arrays["weights"], arrays["intercepts"], float(arrays["c"]))


def design(examples: Examples) -> Any:
    """The dense features, with NULL as 0, and then the sparse ones."""
    dense = sparse.csr_array(np.nan_to_num(examples.dense))
    return sparse.hstack([dense, examples.sparse], format="csr")


def _regression() -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(
        solver="lbfgs", class_weight="balanced", max_iter=300, warm_start=True
    )


def _fit(regression: Any, c: float, matrix: Any, classes: Array) -> Any:
    # scikit-learn 1.10 replaces C with its inverse, and Python 3.11 has only earlier releases.
    regression.set_params(**{"alpha": 1 / c} if hasattr(regression, "alpha") else {"C": c})
    # It warns when the last digits have not settled, and when most classes are rare.
    with warnings.catch_warnings(action="ignore", category=UserWarning), threadpool_limits(1):
        return regression.fit(matrix, classes)


def _cross_validate(matrix: Any, classes: Array, seed: int) -> float:
    predicted = np.zeros((len(STRENGTHS), len(classes)), int)
    for rest, held in folds(classes, _FOLDS, seed):
        if len(set(classes[rest])) < 2:
            return 1.0
        regression = _regression()
        for row, c in zip(predicted, STRENGTHS, strict=True):
            _fit(regression, c, matrix[rest], classes[rest])
            row[held] = regression.predict(matrix[held])
    return STRENGTHS[int(np.argmax([weighted_f1(classes, row) for row in predicted]))]
