"""Precision, recall, F1 and confusions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featurestore.models import ClassScore, Confusion


def weighted_f1(truth: NDArray[Any], predicted: NDArray[Any]) -> float:
    """The classes' F1, averaged with their true numbers of pairs as weights."""
    counts = _confusions(truth, predicted, ())[1]
    return float(np.average(_scores(counts)[2], weights=counts.sum(axis=1)))


def evaluate(
    split: str, truth: NDArray[Any], predicted: NDArray[Any], known: Sequence[str]
) -> tuple[list[ClassScore], list[Confusion]]:
    """Rows for the `known` labels, and for any others that the split has."""
    labels, counts = _confusions(truth, predicted, known)
    scores = [
        ClassScore(split=split, label=label, precision=p, recall=r, f1=f1, support=support)
        for label, p, r, f1, support in zip(
            labels, *_scores(counts).tolist(), counts.sum(axis=1).tolist(), strict=True
        )
    ]
    confusions = [
        Confusion(split=split, label=labels[row], predicted=labels[column], pairs=int(pairs))
        for (row, column), pairs in np.ndenumerate(counts)
        if labels[column] in known
    ]
    return scores, confusions


def _confusions(
    truth: NDArray[Any], predicted: NDArray[Any], known: Sequence[str]
) -> tuple[list[Any], NDArray[Any]]:
    labels = sorted({*truth.tolist(), *predicted.tolist(), *known})
    place = {label: number for number, label in enumerate(labels)}
    counts = np.zeros((len(labels), len(labels)), int)
    rows, columns = ([place[label] for label in side.tolist()] for side in (truth, predicted))
    np.add.at(counts, (rows, columns), 1)
    return labels, counts


def _scores(counts: NDArray[Any]) -> NDArray[Any]:
    """Precision, recall and F1 by class. A ratio with a zero denominator is 0."""
    given, true = counts.sum(axis=0), counts.sum(axis=1)
    return np.asarray(counts.diagonal() / np.maximum([given, true, (given + true) / 2], 0.5))
