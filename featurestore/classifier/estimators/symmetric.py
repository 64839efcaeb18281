"""An estimator of the six relations whose logic holds by construction.

Boosted trees and a network read a pair in both orders, and their log probabilities are averaged.
They remember no training pair, and learn some pairs with WordNet's columns hidden, so that they can
judge words which WordNet lacks or does not link.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar, Self

import numpy as np
from scipy.special import log_softmax, softmax

from featurestore.classifier.estimators.base import Effects, Estimator, one_blas_thread
from featurestore.classifier.estimators.examples import Array, Examples, Targets
from featurestore.classifier.estimators.mirror import swapped
from featurestore.classifier.estimators.network import Network
from featurestore.classifier.estimators.preprocessing import VECTOR_LENGTH, Scaling, Space
from featurestore.classifier.estimators.trees import Trees
from featurestore.errors import FeatureStoreError
from featurestore.relations import CONVERSE, LABELS

_WORDNET_COLUMNS = ("wn_", "tax_", "align_")
_HIDDEN_SHARE = 0.3
_AXES_FOR_TREES = 12
_CONVERSE = np.array([LABELS.index(CONVERSE[label]) for label in LABELS])
_EQUIVALENT, _INDEPENDENT = LABELS.index("equivalent"), LABELS.index("independent")


@dataclass(frozen=True)
class Calibration:
    """Teaching pairs are easier than real ones, and differently balanced. This corrects for that.

    It is stored with a model, so that a later version's numbers never change the model's answers.
    """

    # Of the trees, the network, and the network with WordNet hidden.
    weights: Array
    shifts: Array
    temperature: float
    # Above this probability of independence, equivalence loses odds in proportion.
    doubt: float

    def log_probabilities(self, scores: Array) -> Array:
        logs = log_softmax((scores + self.shifts) / self.temperature, axis=1)
        logs[:, _EQUIVALENT] -= np.maximum(logs[:, _INDEPENDENT] - np.log(self.doubt), 0)
        return np.asarray(logs)


# Chosen on pairs that people labelled: see docs/relations.md.
_SHIFTS = {"equivalent": 0.15, "exclusion": 0.25, "other_related": -0.1}
_CALIBRATION = Calibration(
    weights=np.array([0.4, 0.4, 0.2]),
    shifts=np.array([_SHIFTS.get(label, 0.1) for label in LABELS]),
    temperature=1.1,
    doubt=0.08,
)


@dataclass(frozen=True)
class Symmetric(Estimator):
    reads_further_groups: ClassVar[bool] = True
    is_symmetric: ClassVar[bool] = True
    default_ablation: ClassVar[str] = "shuffle"

    space: Space
    scaling: Scaling
    trees: Trees
    network: Network
    calibration: Calibration

    @classmethod
    def fit(cls, examples: Examples, targets: Targets, seed: int) -> Self:
        if targets.labels != LABELS:
            raise FeatureStoreError(
                f"A symmetric model needs training pairs with just these labels: "
                f"{', '.join(LABELS)}. For other labels, train an ensemble."
            )
        random = np.random.default_rng(seed)
        swap, hide = random.random((2, len(examples))) < np.array([[0.5], [_HIDDEN_SHARE]])
        targets = Targets(np.where(swap, _CONVERSE[targets.values], targets.values), LABELS)
        examples = _with_wordnet_hidden(swapped(examples, swap), hide)
        with one_blas_thread(), ThreadPoolExecutor(1) as pool:
            space, scaling = Space.fit(examples), Scaling.fit(examples.dense.astype(np.float32))
            vectors = space.project(space.sides(examples))
            rows = _for_network(examples, vectors, scaling)
            network = pool.submit(Network.fit, rows.__getitem__, targets, seed)
            trees = Trees.fit(_for_trees(examples, vectors, scaling), targets, seed)
            return cls(space, scaling, trees, network.result(), _CALIBRATION)

    def predict(self, examples: Examples) -> Array:
        probabilities = softmax(self._scores(examples), axis=1)
        probabilities[examples.x == examples.y] = np.array(LABELS) == "equivalent"
        return np.asarray(probabilities)

    def effects(self, example: Examples, contrast: Array) -> Effects:
        """By occlusion: what is lost when one input at a time takes its usual training value."""
        width = example.dense.shape[1]
        if example.x[0] == example.y[0]:
            return Effects(np.zeros(width), {("the sides are the same", "lexical"): 1.0})
        whole = self._scores(example)[0] @ contrast
        variants = example.take(np.zeros(width, int))
        np.fill_diagonal(variants.dense, self.scaling.medians)
        average = np.broadcast_to(self.space.centre, example.embeddings.shape)
        without_vectors = self._scores(replace(example, embeddings=average))[0] @ contrast
        return Effects(
            whole - self._scores(variants) @ contrast,
            {("the sides' embeddings", "embedding"): float(whole - without_vectors)},
        )

    def _scores(self, examples: Examples) -> Array:
        """Log probabilities, up to a constant for each pair."""
        count = len(examples)
        # Each pair as given and reversed, and then both again with WordNet hidden.
        copy = np.repeat(np.arange(4), count)
        copies = swapped(examples.take(np.arange(4 * count) % count), copy % 2 == 1)
        copies = _with_wordnet_hidden(copies, copy >= 2)
        with one_blas_thread():
            vectors = self.space.project(self.space.sides(examples))
            rows = _for_network(copies, vectors, self.scaling)
            by_network = self.network.predict(rows.__getitem__, len(rows))
        by_trees = self.trees.predict(_for_trees(copies, vectors, self.scaling)[: 2 * count])
        outputs = by_trees, by_network[: 2 * count], by_network[2 * count :]
        weighted = zip(self.calibration.weights, outputs, strict=True)
        logs = sum(weight * np.log(output + 1e-9) for weight, output in weighted)
        given, reverse = np.reshape(logs, (2, count, -1))
        return self.calibration.log_probabilities((given + reverse[:, _CONVERSE]) / 2)


def _with_wordnet_hidden(examples: Examples, chosen: Array) -> Examples:
    hidden = np.outer(chosen, _from_wordnet(examples.columns))
    return replace(examples, dense=np.where(hidden, np.nan, examples.dense))


@lru_cache(maxsize=16)
def _from_wordnet(columns: tuple[str, ...]) -> Array:
    return np.array([column.startswith(_WORDNET_COLUMNS) for column in columns])


def _for_trees(examples: Examples, vectors: Array, scaling: Scaling) -> Array:
    brief = vectors[:, :_AXES_FOR_TREES]
    parts = examples.dense[:, scaling.columns], brief[examples.x], brief[examples.y]
    return np.hstack(parts, dtype=np.float32)


def _for_network(examples: Examples, vectors: Array, scaling: Scaling) -> Array:
    x, y = (VECTOR_LENGTH * vectors[side] for side in (examples.x, examples.y))
    return np.hstack([scaling.standardized(examples.dense), x, y, 0.7 * x * y], dtype=np.float32)
