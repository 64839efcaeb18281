"""Features and the sides' vectors, scaled and arranged for the ensemble's trees and networks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from featurestore.classifier.estimators.examples import Array, Examples, unit_rows
from featurestore.classifier.estimators.network import Rows
from featurestore.classifier.inference.senses import LEXNAME_COUNT

_AXES = 128
_AXES_FOR_TREES = 12
# An embedding is scaled to this length, so that its items are about as large as the features.
VECTOR_LENGTH = 12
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
        return unit_rows(self.project(self.sides(examples)))

    def project(self, sides: Array, axes: int = _AXES) -> Array:
        # In single precision the rounding would depend on the batch, and trees can amplify it.
        return np.asarray(sides.astype(np.float64) @ self.axes[:, :axes], np.float32)


@dataclass(frozen=True)
class Scaling:
    """The columns that vary enough to be used, and their medians, means and deviations."""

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
        varies = unusual >= np.clip(len(table) // 200, 1, 40)
        columns = np.flatnonzero(varies) if varies.any() else np.arange(1)
        values = _compressed(table[:, columns])
        medians[medians == np.float32(_BELOW_ALL)] = np.nan
        return cls(medians, columns, values.mean(axis=0), np.maximum(values.std(axis=0), 0.15))

    def standardized(self, table: Array) -> Array:
        values = (_compressed(table[:, self.columns]) - self.means) / self.spreads
        return np.asarray(np.clip(values, -4, 4))


def _compressed(table: Array) -> Array:
    """Signed logarithms, so that counts have a small range. NULL becomes -1."""
    return np.asarray(np.nan_to_num(np.sign(table) * np.log1p(np.abs(table)), nan=-1))


def learner_inputs(
    examples: Examples, table: Array, space: Space, scaling: Scaling
) -> tuple[Array, Rows]:
    """The trees' matrix, and the network's rows."""
    sides, width = space.sides(examples), len(space.centre)
    brief = np.hstack([space.project(sides, _AXES_FOR_TREES), examples.senses[:, :LEXNAME_COUNT]])
    measures = np.nan_to_num(table[:, scaling.columns], nan=_BELOW_ALL)
    standardized = scaling.standardized(table)
    sides *= VECTOR_LENGTH

    def rows(chosen: Array) -> Array:
        x, y = sides[examples.x[chosen]], sides[examples.y[chosen]]
        return np.hstack([standardized[chosen], x, y, x[:, :width] * y[:, :width]])

    return np.hstack([measures, brief[examples.x], brief[examples.y]]), rows


def with_differences(rows: Rows, examples: Examples, space: Space) -> Rows:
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
    centred = (examples.embeddings - space.centre).astype(np.float64)

    def extended(chosen: Array) -> Array:
        x, y = (VECTOR_LENGTH * unit_rows(side[chosen] @ centred) for side in only)
        return np.hstack([rows(chosen), x, y, x * y])

    return extended
