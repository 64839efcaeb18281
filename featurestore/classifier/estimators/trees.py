"""Gradient-boosted trees, by LightGBM."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from featurestore.classifier.estimators.examples import Array, Targets

_ROUNDS = 100
_SETTINGS = {
    "learning_rate": 0.08,
    "max_depth": 6,
    "num_leaves": 16,
    "lambda_l2": 3.0,
    "feature_fraction_bynode": 0.2,
    "max_bin": 48,
    "min_data_in_bin": 1,
    "deterministic": True,
    "force_col_wise": True,
    # OpenMP's threads spin while they wait, which stalls them on a busy machine.
    "num_threads": 1,
    "verbosity": -1,
}


@dataclass(frozen=True)
class Trees:
    # In LightGBM's text format.
    model: str
    graded: bool

    @classmethod
    def fit(cls, matrix: Array, targets: Targets, seed: int) -> Self:
        import lightgbm

        settings: dict[str, Any] = _SETTINGS | {
            "min_data_in_leaf": min(20, 1 + len(matrix) // 20),
            "seed": seed % 2**31,
        }
        rounds = _ROUNDS
        if targets.graded:
            # A round adds one tree, not one for each class.
            settings["objective"], rounds = "regression", 4 * _ROUNDS
        elif len(targets.labels) == 2:
            settings["objective"] = "binary"
        else:
            settings |= {"objective": "multiclass", "num_class": len(targets.labels)}
        booster = lightgbm.train(settings, lightgbm.Dataset(matrix, targets.values), rounds)
        return cls(booster.model_to_string(), targets.graded)

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.model)

    def predict(self, matrix: Array) -> Array:
        scores = self._booster.predict(matrix, raw_score=True, num_threads=1)
        scores = scores.reshape(len(matrix), -1)
        if self.graded:
            return np.asarray(scores)
        # Two classes have one score: the log odds of the second.
        return np.asarray(softmax(scores * [0, 1] if scores.shape[1] == 1 else scores, axis=1))
