"""A set's labels as classes or ratings, and the rows that an estimator learns from."""

import math
import re
from collections import defaultdict

import numpy as np
import pyarrow as pa

from featurestore.classifier.estimators.examples import Array, Examples, Targets
from featurestore.errors import FeatureStoreError, excerpt

MAX_CLASSES = 100
# More distinct numbers than this look like ratings. Fractions are the stronger sign.
_MAX_WHOLE_NUMBERS, _MAX_WITH_FRACTIONS = 10, 5
_WHOLE_NUMBER = re.compile(r"[-+]?\d+([.,]0*)?")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?%?")
_MAX_RATING = 1e30


def check_classes(labels: Array, set_name: str, chosen_by_user: bool) -> list[str]:
    """Refuse training labels that cannot be classes, or look like ratings. Returns any notes."""
    distinct = sorted(set(labels))
    numbers = [label for label in distinct if _NUMBER.fullmatch(label)]
    # A few labels such as NA may stand among the ratings.
    is_numeric = len(numbers) > max(2, len(distinct) / 2) and not chosen_by_user
    are_whole = all(map(_WHOLE_NUMBER.fullmatch, numbers))
    if is_numeric and len(numbers) > (_MAX_WHOLE_NUMBERS if are_whole else _MAX_WITH_FRACTIONS):
        raise FeatureStoreError(
            f"The labels of {set_name} are {len(numbers):,} different numbers, such as "
            f"{', '.join(numbers[:3])}. To learn them as ratings, pass --graded (graded=True). If "
            "they name classes, pass --classes (graded=False)."
        )
    if not 2 <= len(distinct) <= MAX_CLASSES:
        raise FeatureStoreError(
            f"Training needs 2 to {MAX_CLASSES} different labels, and the train split of "
            f"{set_name} has {len(distinct):,}. Is the right column its label?"
        )
    return ["The labels were learned as classes. --graded learns them as numbers."] * is_numeric


def as_ratings(rows: pa.Table) -> Array:
    """The rows' labels as numbers."""
    ratings = np.empty(len(rows))
    for row, label in enumerate(rows["label"].to_pylist()):
        try:
            ratings[row] = float(label)
        except ValueError:
            ratings[row] = math.nan
        if not abs(ratings[row]) < _MAX_RATING:
            pair = rows["x"][row].as_py(), rows["y"][row].as_py()
            raise FeatureStoreError(
                f"A graded model needs numbers such as 3.5 as labels, and {excerpt(pair)} has the "
                f"label {excerpt(label)}. Correct that label, or leave it empty."
            )
    return ratings


def as_targets(truth: Array) -> Targets:
    """From ratings, or from the names of classes."""
    if truth.dtype.kind == "f":
        return Targets(truth)
    labels, classes = np.unique(truth, return_inverse=True)
    return Targets(classes, tuple(labels))


def merge_copies(
    examples: Examples, table: pa.Table, truth: Array, rows: Array
) -> tuple[Array, Array]:
    """One of `rows` for each distinct pair, and its label, so that repeating rows changes nothing.

    Copies have the same tags, and the same sides in normal form. A pair gets the mean of its
    ratings, or its commonest class. If several classes tie, it keeps a row for each.
    """
    tags = (
        [" ".join((own or "").upper().split()) for own in table[column].to_pylist()]
        for column in ("tags_x", "tags_y")
    )
    keys = list(zip(examples.pairs(), *tags, strict=True))
    copies = defaultdict(list)
    for row in rows.tolist():
        copies[keys[row]].append(row)
    kept, labels = [], []
    for key in sorted(copies):  # Sorted, so that the rows' order changes nothing either.
        own = truth[copies[key]]
        if len(own) > 1 and truth.dtype.kind == "f":
            own = own.mean(keepdims=True)
        elif len(own) > 1:
            classes, counts = np.unique(own, return_counts=True)
            own = classes[counts == counts.max()]
        kept += [copies[key][0]] * len(own)
        labels += own.tolist()
    return np.array(kept), np.array(labels, truth.dtype)
