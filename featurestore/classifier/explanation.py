"""Why a model gave a pair its label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, text

from featurestore.classifier.estimators.examples import Examples
from featurestore.classifier.inference.inputs import sparse_owner
from featurestore.classifier.storage import Fitted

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
    """`effect` is what the feature adds to the predicted label's log odds against the runner-up.

    For a graded model, it is what the feature adds to the score.
    """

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
    """Probabilities come likeliest first, and reasons by the size of their effect.

    A graded model gives a `score`, and no labels or probabilities.
    """

    predicted: str | None
    runner_up: str | None
    probabilities: dict[str, float]
    reasons: list[Reason]
    paths: list[Path]
    score: float | None
    # The reviewer or thesaurus whose statement won over the model.
    stated_by: str | None = None

    def overruled(self, label: str, author: str) -> Explanation:
        """A stated label is certain, and needs none of the model's reasons."""
        others = dict.fromkeys((other for other in self.probabilities if other != label), 0.0)
        return Explanation(label, None, {label: 1.0} | others, [], self.paths, None, author)


def explain(
    connection: Connection,
    fitted: Fitted,
    labels: Sequence[str],
    example: Examples,
    top: int,
) -> Explanation:
    inputs, outputs = fitted.inputs, fitted.estimator.predict(example)[0]
    order = np.argsort(-outputs, kind="stable")
    contrast = np.zeros(len(outputs))
    contrast[order[:2]] = (1, -1) if labels else 1
    present = example.sparse.indices
    names = [*inputs.columns, *(inputs.vocabulary[place] for place in present)]
    groups = [group for group, columns in inputs.groups.items() for _ in columns]
    groups += map(sparse_owner, names[len(groups) :])
    values = [None if np.isnan(v) else float(v) for v in (*example.dense[0], *example.sparse.data)]
    effects = fitted.estimator.effects(example, contrast)
    reasons = [*map(Reason, names, groups, values, effects.features.tolist(), strict=True)]
    reasons += [Reason(*key, None, effect) for key, effect in effects.others.items()]
    reasons = [reason for reason in reasons if abs(reason.effect) > 1e-5]
    reasons = sorted(reasons, key=lambda reason: -abs(reason.effect))[: max(top, 0)]
    arguments = {
        "x": example.phrases[example.x[0]],
        "y": example.phrases[example.y[0]],
        "deciding": [reason.feature for reason in reasons],
        "paths": _PATHS,
        "shown": _SENTENCES,
    }
    shows_paths = "pattern" in inputs.groups or inputs.symmetric
    found = connection.execute(text(_PATHS_QUERY), arguments) if shows_paths else ()
    paths = [Path(*row) for row in found]
    if not labels:
        return Explanation(None, None, {}, reasons, paths, float(outputs[0]))
    probabilities = {labels[place]: float(outputs[place]) for place in order}
    return Explanation(labels[order[0]], labels[order[1]], probabilities, reasons, paths, None)
