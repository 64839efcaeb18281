"""A network with one hidden layer, trained with dropout and Adam (Kingma and Ba 2015)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from featurestore.classifier.estimators.examples import Array

# From row numbers to those rows of the input, which is too wide to hold whole.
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

    @classmethod
    def fit(cls, rows: Rows, classes: Array, seed: int) -> Self:
        random = np.random.default_rng(seed)
        width, class_count = rows(np.arange(1)).shape[1], int(classes.max()) + 1
        network = cls(
            random.standard_normal((width, _HIDDEN), np.float32) / np.float32(2 * width**0.5),
            np.zeros(_HIDDEN, np.float32),
            random.standard_normal((_HIDDEN, class_count), np.float32) / np.float32(_HIDDEN**0.5),
            np.zeros(class_count, np.float32),
        )
        per_epoch = -(-len(classes) // _BATCH)
        batches = [
            batch
            for _ in range(max(_EPOCHS, _MIN_STEPS // per_epoch))
            for batch in np.array_split(random.permutation(len(classes)), per_epoch)
        ]
        optimizers = [_Adam(weights) for weights in vars(network).values()]
        for step, batch in enumerate(batches, 1):
            progress = step / len(batches)
            rate = _RATE * min(10 * progress, 1.01 - progress)
            gradients = network._gradients(rows(batch), classes[batch], random)
            for optimizer, gradient in zip(optimizers, gradients, strict=True):
                optimizer.step(gradient, step, rate)
        return network

    def probabilities(self, rows: Rows, count: int) -> Array:
        batches = np.array_split(np.arange(count), -(-count // 1024))
        scores = [self._hidden(rows(batch)) @ self.second + self.second_bias for batch in batches]
        return np.asarray(softmax(np.concatenate(scores, dtype=np.float64), axis=1))

    def _hidden(self, inputs: Array) -> Array:
        return np.asarray(np.maximum(inputs @ self.first + self.first_bias, 0))

    def _gradients(self, inputs: Array, classes: Array, random: np.random.Generator) -> list[Array]:
        inputs = _dropout(inputs, _INPUT_DROPOUT, random)
        hidden = _dropout(self._hidden(inputs), _HIDDEN_DROPOUT, random)
        error = softmax(hidden @ self.second + self.second_bias, axis=1)
        error[np.arange(len(classes)), classes] -= 1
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
