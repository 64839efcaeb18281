"""Why a model gave a pair its label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sqlalchemy import Connection, text

from featurestore.classifier.estimators.ensemble import Ensemble
from featurestore.classifier.estimators.examples import Array, Examples
from featurestore.classifier.estimators.linear import Linear, design
from featurestore.classifier.inputs import Inputs, sparse_owner
from featurestore.classifier.storage import Classifier

_PATHS = 10
_SENTENCES = 2
_PATHS_QUERY = """
    SELECT path, count(*) AS sentences, (array_agg(sentence ORDER BY place))[1:(:shown)]
    FROM features.path_sentences(:x, :y) WITH ORDINALITY AS p (path, source, sentence, place)
    GROUP BY path
    ORDER BY 'path=' || path = ANY(CAST(:deciding AS text[])) DESC, min(place)
    LIMIT :paths
"""


class Reason(NamedTuple):
    """`effect` is what the feature adds to the log odds of the verdict against the runner-up."""

    feature: str
    group: str
    value: float | None
    effect: float


class Path(NamedTuple):
    path: str
    sentences: int
    examples: list[str]


@dataclass(frozen=True)
class Explanation:
    """Probabilities come likeliest first, and reasons by the size of their effect."""

    predicted: str
    runner_up: str
    probabilities: dict[str, float]
    reasons: list[Reason]
    paths: list[Path]


def explain(
    connection: Connection,
    classifier: Classifier,
    inputs: Inputs,
    labels: Sequence[str],
    example: Examples,
    top: int,
) -> Explanation:
    chances = classifier.probabilities(example)[0]
    order = np.argsort(-chances, kind="stable")
    present = example.sparse.indices
    names = [*inputs.columns, *(inputs.vocabulary[place] for place in present)]
    groups = [group for group, columns in inputs.groups.items() for _ in columns]
    groups += map(sparse_owner, names[len(groups) :])
    values = [None if np.isnan(v) else float(v) for v in (*example.dense[0], *example.sparse.data)]
    wholes: list[Reason] = []
    if isinstance(classifier, Linear):
        margins = classifier.weights[:, order[0]] - classifier.weights[:, order[1]]
        places = [*range(len(inputs.columns)), *(len(inputs.columns) + present)]
        effects = (design(example).toarray()[0] * margins)[places]
    else:
        effects, wholes = _by_occlusion(classifier, example, order[:2])
    reasons = [*map(Reason, names, groups, values, effects.tolist()), *wholes]
    reasons = [reason for reason in reasons if abs(reason.effect) > 1e-5]
    reasons = sorted(reasons, key=lambda reason: -abs(reason.effect))[: max(top, 0)]
    arguments = {
        "x": example.phrases[example.x[0]],
        "y": example.phrases[example.y[0]],
        "deciding": [reason.feature for reason in reasons],
        "paths": _PATHS,
        "shown": _SENTENCES,
    }
    found = connection.execute(text(_PATHS_QUERY), arguments) if "pattern" in inputs.groups else ()
    return Explanation(
        predicted=labels[order[0]],
        runner_up=labels[order[1]],
        probabilities={labels[place]: float(chances[place]) for place in order},
        reasons=reasons,
        paths=[Path(*row) for row in found],
    )


def _by_occlusion(model: Ensemble, example: Examples, rivals: Array) -> tuple[Array, list[Reason]]:
    """The log odds that are lost when one input at a time takes its usual value in training."""

    def log_odds(examples: Examples, table: Array) -> Array:
        logs = np.log(np.maximum(model.judge(examples, table)[:, rivals], 1e-300))
        return np.asarray(logs[:, 0] - logs[:, 1])

    table, usual = model.tabulate(example), model.panel.scaling.medians
    whole = log_odds(example, table)[0]
    width, count = example.dense.shape[1], example.sparse.nnz
    variants = example.take(np.zeros(width + count, int))
    dense, matrix = variants.dense.copy(), sparse.lil_array(variants.sparse)
    np.fill_diagonal(dense, usual[:width])
    for row, place in enumerate(example.sparse.indices, width):
        matrix[row, place] = 0
    variants = replace(variants, dense=dense, sparse=matrix.tocsr())
    effects = whole - log_odds(variants, model.tabulate(variants))

    graph_start = width + model.ridge.weights.shape[1]
    unconnected = np.hstack([table[:, :graph_start], usual[np.newaxis, graph_start:]])
    average = np.broadcast_to(model.space.centre, example.embeddings.shape)
    hidden = {
        ("training labels around the sides", "training"): (example, unconnected),
        ("the sides' embeddings", "embedding"): (replace(example, embeddings=average), table),
        ("the sides' senses", "taxonomy"): (replace(example, senses=0 * example.senses), table),
    }
    return effects, [
        Reason(name, group, None, float(whole - log_odds(*variant)[0]))
        for (name, group), variant in hidden.items()
    ]
