"""A network with one hidden layer, trained with dropout and Adam (Kingma and Ba 2015).

scikit-learn's networks have no dropout, and need their whole input in memory.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import softmax

from featurestore.classifier.estimators.examples import Array, Targets

# Builds the given rows of the input, which is too large to hold in memory at once.
Rows = Callable[[Array], Array]

_HIDDEN = 256
_BATCH = 128
_EPOCHS = 12
_MIN_STEPS = 100
_RATE = 1.5e-3
_INPUT_DROPOUT = 0.5
_HIDDEN_DROPOUT = 0.4


@dataclass(frozen=True)
class Network:
    first: Array
    first_bias: Array
    second: Array
    second_bias: Array
    graded: bool

    @classmethod
    def fit(cls, rows: Rows, targets: Targets, seed: int) -> Self:
        random = np.random.default_rng(seed)
        wanted = targets.matrix().astype(np.float32)
        width, outputs = rows(np.arange(1)).shape[1], wanted.shape[1]
        network = cls(
            random.standard_normal((width, _HIDDEN), np.float32) / np.float32(2 * width**0.5),
            np.zeros(_HIDDEN, np.float32),
            random.standard_normal((_HIDDEN, outputs), np.float32) / np.float32(_HIDDEN**0.5),
            np.zeros(outputs, np.float32),
            targets.graded,
        )
        per_epoch = -(-len(wanted) // _BATCH)
        batches = [
            batch
            for _ in range(max(_EPOCHS, _MIN_STEPS // per_epoch))
            for batch in np.array_split(random.permutation(len(wanted)), per_epoch)
        ]
        layers = network.first, network.first_bias, network.second, network.second_bias
        optimizers = [_Adam(weights) for weights in layers]
        for step, batch in enumerate(batches, 1):
            progress = step / len(batches)
            rate = _RATE * min(10 * progress, 1.01 - progress)
            gradients = network._gradients(rows(batch), wanted[batch], random)
            for optimizer, gradient in zip(optimizers, gradients, strict=True):
                optimizer.step(gradient, step, rate)
        return network

    def predict(self, rows: Rows, count: int) -> Array:
        batches = (np.arange(start, min(start + 1024, count)) for start in range(0, count, 1024))
        return np.concatenate(
            [self._output(self._hidden(rows(batch), self._precise_first)) for batch in batches]
        )

    @cached_property
    def _precise_first(self) -> Array:
        """In single precision, a product's rounding would depend on the size of the batch."""
        return self.first.astype(np.float64)

    def _hidden(self, inputs: Array, weights: Array) -> Array:
        return np.asarray(np.maximum(inputs @ weights + self.first_bias, 0))

    def _output(self, hidden: Array) -> Array:
        scores = hidden @ self.second + self.second_bias
        return np.asarray(scores if self.graded else softmax(scores, axis=1))

    def _gradients(self, inputs: Array, wanted: Array, random: np.random.Generator) -> list[Array]:
        """Of the cross-entropy or, for ratings, of the squared error."""
        inputs = _dropout(inputs, _INPUT_DROPOUT, random)
        hidden = _dropout(self._hidden(inputs, self.first), _HIDDEN_DROPOUT, random)
        error = self._output(hidden) - wanted
        # Adam ignores each gradient's scale. Tiny errors would only make slow subnormal numbers.
        error[np.abs(error) < 1e-7] = 0
        back = (error @ self.second.T) * (hidden > 0)
        return [inputs.T @ back, back.sum(axis=0), hidden.T @ error, error.sum(axis=0)]


def _dropout(values: Array, share: float, random: np.random.Generator) -> Array:
    draws = np.frombuffer(random.bytes(values.size), np.uint8).reshape(values.shape)
    return np.asarray(values * (draws >= int(256 * share)) * np.float32(1 / (1 - share)))


class _Adam:
    """Updates in place, since that is most of a step's time."""

    def __init__(self, weights: Array) -> None:
        self.weights = weights
        self.mean, self.square = np.zeros_like(weights), np.zeros_like(weights)

    def step(self, gradient: Array, number: int, rate: float) -> None:
        gradient += 1e-12
        self.mean *= 0.9
        self.mean += gradient
        self.square *= 0.99
        self.square += np.square(gradient, out=gradient)
        change = np.sqrt(self.square, out=gradient)
        change += 1e-4
        np.divide(self.mean, change, out=change)
        change *= rate * (1 - 0.99**number) ** 0.5 / (1 - 0.9**number)
        self.weights -= change
