"""Two models on the same pairs: the difference of their scores, and where they disagree."""

from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import text

from featurestore.classifier import evaluation
from featurestore.classifier.estimators.examples import Array
from featurestore.classifier.model import Model
from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError
from featurestore.training.inputs import GivenPairs, readings
from featurestore.training.splits import pair_groups

_RESAMPLES = 1000
_PERCENTILES = (2.5, 97.5)
# Two graded models disagree when they differ by this many standard deviations of the ratings.
_RATING_GAP = 0.5
_STORED_QUERY = """
    SELECT a.x, a.y, a.label, a.predicted AS class_a, b.predicted AS class_b,
           a.score AS score_a, b.score AS score_b
    FROM store.predictions AS a
    JOIN (
        SELECT DISTINCT ON (x, y, tags_x, tags_y, label) * FROM store.predictions
        WHERE model_id = :b AND batch = :split
    ) AS b ON (a.x, a.y, a.label) = (b.x, b.y, b.label)
        AND (a.tags_x, a.tags_y) IS NOT DISTINCT FROM (b.tags_x, b.tags_y)
    WHERE a.model_id = :a AND a.batch = :split
    ORDER BY a.row_id
"""


def compare(
    database: Database,
    a: Model,
    b: Model,
    given: GivenPairs | None,
    label_map: evaluation.LabelMap,
    allow_stale: bool,
) -> dict[str, Any]:
    """See `FeatureStore.compare_models`."""
    if a.graded != b.graded:
        raise FeatureStoreError(
            f"Of {a.full_name} and {b.full_name}, one predicts ratings and the other classes, so "
            "their scores cannot be compared."
        )
    if given is None:
        split, rows = _stored_predictions(database, a, b)
        outputs = [rows[f"{'score' if a.graded else 'class'}_{side}"].to_numpy() for side in "ab"]
    else:
        split, rows = None, given.table
    known = sorted({*a.labels, *b.labels})
    usable, truth, notes = evaluation.true_labels(rows, known, label_map)
    if given is not None:
        notes = [*readings(given.description), *notes]
        outputs = [model.predicted_labels(given, allow_stale) for model in (a, b)]
    if a.labels != b.labels:
        notes.append(f"Only one of the models has {sorted({*a.labels} ^ {*b.labels})}.")
    rows, by_a, by_b = rows.filter(usable), outputs[0][usable], outputs[1][usable]

    pairs = evaluation.normal_pairs(rows)
    trained = [model.training_pairs() for model in (a, b)]
    masks = evaluation.subsets(pairs, [*trained[0], *trained[1]] if all(trained) else [])
    sides = np.unique(np.array(pairs, object).ravel(), return_inverse=True)[1]
    groups = pair_groups(sides[::2], sides[1::2])
    whole = _difference(truth, by_a, by_b, groups)
    by_subset = {
        subset: whole
        if mask.all()
        else _difference(*(v[mask] for v in (truth, by_a, by_b, groups)))
        for subset, mask in masks.items()
    }
    differing = np.flatnonzero(
        np.abs(by_a - by_b) > _RATING_GAP * truth.std() if a.graded else by_a != by_b
    )
    if a.graded:
        differing = differing[np.argsort(-np.abs(by_a - by_b)[differing], kind="stable")]
    columns = {"x": rows["x"], "y": rows["y"], "label": truth, "a": by_a, "b": by_b}
    return {
        "models": {"a": a.full_name, "b": b.full_name},
        "metric": evaluation.metric_name(a.graded),
        "split": split,
        **whole,
        **{subset: by_subset.get(subset) for subset in ("new_pairs", "new_words")},
        "disagreements": pa.table(columns).take(differing).to_pylist(),
        "notes": notes,
    }


def _stored_predictions(database: Database, a: Model, b: Model) -> tuple[str, pa.Table]:
    """Those from training, which stay valid when a model goes stale or its set is dropped."""
    with database.begin() as connection:
        for split in ("test", "val"):
            found = connection.execute(text(_STORED_QUERY), {"a": a.id, "b": b.id, "split": split})
            if rows := [dict(row) for row in found.mappings()]:
                return split, pa.Table.from_pylist(rows)
    raise FeatureStoreError(
        f"{a.full_name} and {b.full_name} have no test or val pairs in common. Give labelled "
        "pairs to compare them on (--file)."
    )


def _difference(truth: Array, by_a: Array, by_b: Array, groups: Array) -> dict[str, Any]:
    first, second = evaluation.score(truth, by_a), evaluation.score(truth, by_b)
    values = {"pairs": len(truth), "a": first, "b": second, "difference": None, "interval": None}
    if first is None or second is None:
        return values
    return values | {"difference": second - first, "interval": _interval(truth, by_a, by_b, groups)}


def _interval(truth: Array, by_a: Array, by_b: Array, groups: Array) -> list[float] | None:
    """A 95% paired bootstrap interval (Efron 1979). Copies of a pair are drawn together."""
    distinct, groups = np.unique(groups, return_inverse=True)
    if len(distinct) < 2:
        return None
    metric = _spearman if truth.dtype.kind == "f" else _weighted_f1
    truth, by_a, by_b = np.unique([truth, by_a, by_b], return_inverse=True)[1].reshape(3, -1)
    random, differences = np.random.default_rng(0), []
    for _ in range(_RESAMPLES):
        drawn = random.integers(len(distinct), size=len(distinct))
        counts = np.bincount(drawn, minlength=len(distinct))[groups]
        differences.append(metric(truth, by_b, counts) - metric(truth, by_a, counts))
    return [float(end) for end in np.percentile(differences, _PERCENTILES)]


# These two score a resample from each row's count, without the libraries' checks and sorting,
# which would take most of the time. Labels are numbered from 0, in order.
def _weighted_f1(truth: Array, predicted: Array, counts: Array) -> float:
    size = max(truth.max(), predicted.max()) + 1
    support, given = np.bincount(truth, counts, size), np.bincount(predicted, counts, size)
    right = np.bincount(truth, counts * (truth == predicted), size)
    return float(np.average(2 * right / np.maximum(support + given, 1), weights=support))


def _spearman(truth: Array, predicted: Array, counts: Array) -> float:
    def centred_ranks(values: Array) -> Array:
        ties = np.bincount(values, counts)
        return np.asarray((np.cumsum(ties) - ties / 2 - counts.sum() / 2)[values])

    first, second = centred_ranks(truth), centred_ranks(predicted)
    spread = np.sqrt((counts @ first**2) * (counts @ second**2))
    return float(counts @ (first * second) / spread) if spread else 0.0
