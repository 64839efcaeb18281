"""Scores of predictions, on all pairs and on those that training cannot have given away.

True and predicted labels are arrays of class names or, for a graded model, of floats.
"""

import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from featurestore.classifier.estimators.examples import Array
from featurestore.classifier.labels import as_ratings
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.models import ClassScore, Confusion, SubsetScore
from featurestore.readers.pairs.columns import scalar_text
from featurestore.text import normalize

Pair = tuple[str, str]
LabelMap = Mapping[Any, Any] | None


def metric_name(graded: bool) -> str:
    return "spearman" if graded else "weighted_f1"


def score(truth: Array, predicted: Array) -> float | None:
    """Weighted F1 or Spearman's correlation. None where it is undefined, as for no pairs."""
    from scipy.stats import spearmanr
    from sklearn.metrics import f1_score

    if not len(truth):
        return None
    if truth.dtype.kind != "f":
        with _rare_classes_allowed():
            return float(f1_score(truth, predicted, average="weighted", zero_division=0))
    if not (np.ptp(truth) and np.ptp(predicted)):
        return None
    return float(spearmanr(truth, predicted).statistic)


def normal_pairs(rows: pa.Table) -> list[Pair]:
    sides = (map(normalize, rows[side].to_pylist()) for side in "xy")
    return list(zip(*sides, strict=True))


def subsets(
    pairs: Sequence[Pair], training_pairs: Collection[Pair], stated: Array | None = None
) -> dict[str, Array]:
    """Masks of all pairs, of those not in training in either order, and of those with no word
    that a training pair has. Without any `training_pairs`, only the first can be known.

    If a thesaurus or a reviewer states any, as the mask `stated` says, the others are a subset too.
    """
    masks = {"all": np.ones(len(pairs), bool)}
    if stated is not None and stated.any():
        masks["unstated"] = ~stated
    if training_pairs:
        seen = set(training_pairs)
        words = {word for x, y in seen for word in f"{x} {y}".split()}
        masks["new_pairs"] = np.array([(x, y) not in seen and (y, x) not in seen for x, y in pairs])
        masks["new_words"] = np.array([words.isdisjoint(f"{x} {y}".split()) for x, y in pairs])
    return masks


def subset_scores(
    split: str, truth: Array, predicted: Array, masks: Mapping[str, Array]
) -> list[SubsetScore]:
    return [
        SubsetScore(
            split=split,
            subset=subset,
            pairs=int(mask.sum()),
            metric=metric_name(truth.dtype.kind == "f"),
            score=score(truth[mask], predicted[mask]),
        )
        for subset, mask in masks.items()
    ]


def class_scores(
    split: str, truth: Array, predicted: Array, known: Sequence[str]
) -> tuple[list[ClassScore], list[Confusion]]:
    """Rows for the model's `known` labels, and for any others that the split has."""
    from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

    if not known:
        return [], []
    labels = sorted({*truth.tolist(), *known})
    with _rare_classes_allowed():
        counts = confusion_matrix(truth, predicted, labels=labels)
        columns = precision_recall_fscore_support(
            truth, predicted, labels=labels, average=None, zero_division=0
        )
    scores = [
        ClassScore(split=split, label=label, precision=p, recall=r, f1=f1, support=int(support))
        for label, (p, r, f1, support) in zip(labels, np.transpose(columns).tolist(), strict=True)
    ]
    confusions = [
        Confusion(split=split, label=labels[row], predicted=labels[column], pairs=int(pairs))
        for (row, column), pairs in np.ndenumerate(counts)
        if labels[column] in known
    ]
    return scores, confusions


def summary(
    overall: Iterable[SubsetScore], classes: Iterable[ClassScore], cells: Iterable[Confusion]
) -> dict[str, Any]:
    """One split's scores as plain values."""
    by_subset = {row.subset: {"pairs": row.pairs, row.metric: row.score} for row in overall}
    values: dict[str, Any] = by_subset["all"] | {
        subset: by_subset.get(subset) for subset in ("new_pairs", "new_words", "unstated")
    }
    if classes := sorted(classes, key=lambda row: row.label):
        keys = ("precision", "recall", "f1", "support")
        values["macro_f1"] = float(np.mean([row.f1 for row in classes if row.support]))
        values["accuracy"] = sum(row.recall * row.support for row in classes) / values["pairs"]
        values["classes"] = {row.label: {key: getattr(row, key) for key in keys} for row in classes}
        values["confusion"] = {}
        for cell in sorted(cells, key=lambda cell: (cell.label, cell.predicted)):
            values["confusion"].setdefault(cell.label, {})[cell.predicted] = cell.pairs
    return values


def true_labels(
    rows: pa.Table, known: Sequence[str], label_map: LabelMap
) -> tuple[Array, Array, list[str]]:
    """A mask of the rows that can be scored, their labels in the model's terms, and notes."""
    renamed = {
        _label_text(old): None if new in (None, "") else _label_text(new)
        for old, new in (label_map or {}).items()
    }
    listed = ", ".join(known)
    if known and (wrong := set(renamed.values()) - {*known, None}):
        raise FeatureStoreError(
            f"The map of labels leads to {excerpt(min(map(str, wrong)))}, which the model lacks. "
            f"Its labels: {listed}."
        )
    labels = pa.array([renamed.get(own, own) for own in rows["label"].to_pylist()], pa.string())
    usable = np.asarray(labels.is_valid())
    if not usable.any():
        raise FeatureStoreError("None of these pairs has a label, so there is nothing to score.")
    notes = [f"Pairs without a label were skipped: {labels.null_count:,}."] * (not usable.all())
    labelled = pa.table({"x": rows["x"], "y": rows["y"], "label": labels}).filter(usable)
    if not known:
        return usable, as_ratings(labelled), notes
    truth = labelled["label"].to_numpy()
    if unknown := sorted(set(truth) - set(known)):
        advice = "Map them with --map OLD=NEW (label_map), or skip them with --map OLD="
        if len(unknown) == len(set(truth)):
            raise FeatureStoreError(
                f"The model has none of these pairs' labels, {excerpt(unknown, 200)}. Its own are "
                f"{listed}. {advice}"
            )
        notes.append(
            f"The model lacks the labels {excerpt(unknown, 200)}, so their pairs count as wrong. "
            + advice
        )
    return usable, truth, notes


def _label_text(label: object) -> str:
    return label if isinstance(label, str) else scalar_text(label)


def _rare_classes_allowed() -> Any:
    """scikit-learn warns when most labels are different, as they are in a small split."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)
