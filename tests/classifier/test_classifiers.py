"""The parts that need no database."""

import importlib
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn import metrics

from featurestore.classifier import comparison
from featurestore.classifier.estimators.ensemble import Ensemble
from featurestore.classifier.estimators.examples import Examples, Targets, fold_numbers
from featurestore.classifier.estimators.graph import Graph
from featurestore.classifier.estimators.network import Network
from featurestore.classifier.estimators.trees import Trees

TWO = ("no", "yes")


def examples(x, y, dense=None):
    count = max(*x, *y) + 1
    nothing, phrases = np.empty((count, 0), np.float32), list(map(str, range(count)))
    dense = np.zeros((len(x), 1)) if dense is None else dense
    return Examples(x, y, dense, sparse.csr_array((len(x), 0)), phrases, nothing, nothing)


def test_the_migration_writes_two_classes_and_trees_without_a_split():
    migration = importlib.import_module("migrations.versions.0006_models")
    trees = {
        "roots": np.array([[0], [3]]),
        "features": np.array([1, 0, 0, 0]),
        "thresholds": np.array([0.5, 0, 0, 0]),
        "children": np.array([[1, 2], [1, 1], [2, 2], [3, 3]]),
        "values": np.array([0, -1, 2, 0.25]),
        "baseline": np.array([0.5]),
    }
    converted = Trees("\n".join(migration._lightgbm_lines(trees, 3)), graded=False)
    found = converted.predict(np.array([[9, 0.5, 9], [0, 0.6, 0]], np.float32))
    np.testing.assert_allclose(np.log(found[:, 1] / found[:, 0]), [-0.25, 2.75])


def test_the_network_learns_what_no_line_separates():
    points = np.random.default_rng(0).normal(size=(2000, 2)).astype(np.float32)
    inputs, classes = np.tile(points, 16), (points[:, 0] * points[:, 1] > 0).astype(int)
    network = Network.fit(lambda rows: inputs[rows], Targets(classes[:1500], TWO), 0)
    predicted = network.predict(lambda rows: inputs[1500 + rows], 500).argmax(axis=1)
    assert (predicted == classes[1500:]).mean() > 0.9


def test_resampled_scores_agree_with_the_libraries():
    truth, predicted, counts = np.random.default_rng(0).integers(5, size=(3, 200))
    repeated = truth.repeat(counts), predicted.repeat(counts)
    assert comparison._weighted_f1(truth, predicted, counts) == pytest.approx(
        metrics.f1_score(*repeated, average="weighted")
    )
    assert comparison._spearman(truth, predicted, counts) == pytest.approx(
        stats.spearmanr(*repeated).statistic
    )


@pytest.mark.parametrize("size", [3, 100])
def test_a_fold_holds_a_pair_with_its_copies_and_its_reverse(size):
    x, y = np.arange(size), size + np.arange(size)
    pairs = examples(np.concatenate([x, x, y]), np.concatenate([y, y, x]))
    numbers = fold_numbers(pairs, np.arange(3 * size) % 2, 5, 0).reshape(3, size)
    assert (numbers == numbers[0]).all()
    assert len(set(numbers[0])) == min(size, 5)


def test_a_reversed_training_pair_is_evidence_though_folds_hide_it():
    classes = np.random.default_rng(0).integers(2, size=150)
    x, y = np.arange(150), 150 + np.arange(150)
    pairs = examples(np.append(x, y[:100]), np.append(y, x[:100]))
    model = Ensemble.fit(pairs, Targets(np.append(classes, 1 - classes[:100]), TWO), 0)
    predicted = model.predict(replace(pairs.take(x[100:]), x=y[100:], y=x[100:]))
    assert (predicted.argmax(axis=1) == 1 - classes[100:]).all()


def test_a_training_pair_never_sees_its_own_label_in_the_graph():
    size, nothing = 20, np.empty((20, 0), np.float32)
    pairs = examples(np.arange(size), np.arange(size)[::-1])  # Each pair has its reverse.
    graph, own = Graph.fit(pairs, nothing, np.arange(size) % 2, 0)
    assert not own.any()
    assert graph.features(pairs, nothing).any(axis=1).all()


def test_new_words_are_judged_by_their_features_and_not_as_rare_ones():
    # In training, a y that occurs once always has class 0, and the feature is only a hint.
    random, size = np.random.default_rng(0), 300
    classes = np.arange(size) % 2
    hint = (classes + random.normal(0, 0.4, size))[:, np.newaxis]
    x, y = np.arange(size) % 7, np.where(classes, 7 + np.arange(size) % 5, 12 + np.arange(size))
    pairs = examples(x, y, hint)
    model = Ensemble.from_arrays(Ensemble.fit(pairs, Targets(classes, TWO), 0).to_arrays())
    unseen = replace(pairs, phrases=[f"new{phrase}" for phrase in pairs.phrases])
    assert (model.predict(unseen).argmax(axis=1) == classes).mean() > 0.8
