"""The parts that need no database."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics

from featurestore.classifier.estimators.ensemble import Ensemble
from featurestore.classifier.estimators.examples import Examples
from featurestore.classifier.estimators.graph import Graph
from featurestore.classifier.estimators.network import Network
from featurestore.classifier.estimators.trees import Trees, booster
from featurestore.classifier.evaluation import evaluate, weighted_f1


@pytest.mark.parametrize("class_count", [2, 3])
def test_exported_trees_agree_with_scikit_learn(class_count):
    matrix = np.random.default_rng(0).normal(size=(400, 5)).astype(np.float32)
    classes = (matrix[:, 0] * matrix[:, 1] * 3).astype(int) % class_count
    fitted = booster(300, 0).set_params(max_iter=8).fit(matrix[:300], classes[:300])
    ours = Trees.from_fitted(fitted).probabilities(matrix)
    np.testing.assert_allclose(ours, fitted.predict_proba(matrix), atol=1e-12)


def test_the_network_learns_what_no_line_separates():
    points = np.random.default_rng(0).normal(size=(2000, 2)).astype(np.float32)
    inputs, classes = np.tile(points, 16), (points[:, 0] * points[:, 1] > 0).astype(int)
    network = Network.fit(lambda rows: inputs[rows], classes[:1500], 0)
    predicted = network.probabilities(lambda rows: inputs[1500 + rows], 500).argmax(axis=1)
    assert (predicted == classes[1500:]).mean() > 0.9


def test_scores_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    truth, predicted = random.choice(list("abcz"), 200), random.choice(list("abcd"), 200)
    scores, confusions = evaluate("test", truth, predicted, list("abcde"))
    labels = list("abcdez")
    expected = metrics.precision_recall_fscore_support(
        truth, predicted, labels=labels, average=None, zero_division=0
    )
    found = [(score.precision, score.recall, score.f1, score.support) for score in scores]
    np.testing.assert_allclose(np.transpose(found), expected)
    matrix = metrics.confusion_matrix(truth, predicted, labels=labels)
    assert [cell.pairs for cell in confusions] == matrix[:, :-1].ravel().tolist()
    assert weighted_f1(truth, predicted) == pytest.approx(
        metrics.f1_score(truth, predicted, average="weighted")
    )


def test_a_training_pair_never_sees_its_own_label_in_the_graph():
    size, nothing = 20, np.empty((40, 0), np.float32)
    phrases = [str(number) for number in range(2 * size)]
    x, y = np.arange(size), size + np.arange(size)
    pairs = Examples(x, y, nothing[:size], sparse.csr_array((size, 0)), phrases, nothing, nothing)
    graph, own = Graph.fit(pairs, nothing, np.arange(size) % 2, 0)
    assert not own.any()
    assert graph.features(pairs, nothing).any(axis=1).all()


def test_new_words_are_judged_by_their_features_and_not_as_rare_ones():
    # In training, a y that occurs once always has class 0, and the feature is only a hint.
    random, size = np.random.default_rng(0), 300
    classes = np.arange(size) % 2
    hint = (classes + random.normal(0, 0.4, size))[:, np.newaxis]
    x, y = np.arange(size) % 7, np.where(classes, 7 + np.arange(size) % 5, 12 + np.arange(size))
    nothing, phrases = np.empty((size + 12, 0), np.float32), list(map(str, range(size + 12)))
    pairs = Examples(x, y, hint, sparse.csr_array((size, 0)), phrases, nothing, nothing)
    model = Ensemble.from_arrays(Ensemble.fit(pairs, classes, 0).to_arrays())
    strangers = replace(pairs, phrases=[f"new{phrase}" for phrase in phrases])
    assert (model.probabilities(strangers).argmax(axis=1) == classes).mean() > 0.8
