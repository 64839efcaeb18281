from collections import namedtuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from featurestore.errors import FeatureStoreError
from featurestore.features.pair_input import as_pair_table

PAIRS = [("otter", "mammal"), ("null", " Nan "), ("otter", "mammal")]
X, Y = map(list, zip(*PAIRS, strict=True))
Reversed = namedtuple("Reversed", "y x")


@pytest.mark.parametrize(
    "pairs",
    [
        PAIRS,
        iter(PAIRS),
        [(*PAIRS[0], None, np.nan), list(PAIRS[1]), np.array(PAIRS[2])],
        [{"y": y, "x": x, "note": 1} for x, y in PAIRS],
        [Reversed(y, x) for x, y in PAIRS],
        {"x": X, "y": np.array(Y)},
        np.array(PAIRS),
        np.array(PAIRS, dtype=object),
        np.rec.fromarrays([Y, X], names="y,x"),
        pd.DataFrame(PAIRS),
        pd.DataFrame({"Word2": Y, "word1": X, "tags_x": np.nan}, index=[7, 7, 0]),
        pd.DataFrame({"x": X, "y": Y}, dtype="category"),
        pd.DataFrame({"x": X, "y": Y, "tags_y": pd.NA}, dtype=object),
        pd.DataFrame({"x": X, "y": Y}, dtype="string[python]"),
        pd.Series(PAIRS),
        pa.table({"x": pa.chunked_array([X[:1], X[1:]]), "y": pa.array(Y).dictionary_encode()}),
        pa.table({"x": ["\0", *X], "y": ["", *Y]}).slice(1),
    ],
)
def test_every_container_gives_the_same_table(pairs):
    table = as_pair_table(pairs)
    absent = dict.fromkeys(["tags_x", "tags_y", "label", "split"], [None] * 3)
    assert table.to_pydict() == {"x": X, "y": Y, **absent}
    assert set(table.schema.types) == {pa.string()}


def test_no_pairs_give_no_rows():
    assert (
        as_pair_table([]).shape == as_pair_table(pd.DataFrame(columns=["x", "y"])).shape == (0, 6)
    )


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([1, 0, 10], ["1", "0", "10"]),
        ([1, None, 2.5], ["1", None, "2.5"]),
        ([True, False, True], ["true", "false", "true"]),
        (pd.array([1, None, 2], "Int64"), ["1", None, "2"]),
        (["é", "e\u0301 ", ""], ["é", "é", None]),
    ],
)
def test_labels_become_text(labels, expected):
    frame = pd.DataFrame({"x": X, "y": Y, "label": labels})
    assert as_pair_table(frame)["label"].to_pylist() == expected


def test_tags_and_splits():
    given = {"x": X, "y": Y, "tags_x": [["JJ", "NN"], "", "NN"], "split": ["Dev", "VALID", "test"]}
    table = as_pair_table(given)
    assert table["tags_x"].to_pylist() == ["JJ NN", None, "NN"]
    assert table["split"].to_pylist() == ["val", "val", "test"]


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([PAIRS[0], ("a", None)], "Row 1 .*y is missing"),
        (pd.DataFrame({"x": ["a", np.nan], "y": "b"}), "Row 1 .*x is missing.*keep_default_na"),
        ([PAIRS[0], ("\u2003", "b")], "Row 1 .*x is empty"),
        ([PAIRS[0], (7, "b")], "Row 1 .*x must be text, not the int"),
        ([(b"a", "b")], "Row 0 .*x must be text, not the bytes"),
        ([PAIRS[0], ("a", "b\0")], "Row 1 .*y has a NUL"),
        ([PAIRS[0], ("a\ud800", "b")], "Row 1 .*x has a lone surrogate"),
        ([PAIRS[0], ("a",)], r"Row 1 .*expected \(x, y\)"),
        (("ab", "cd"), "single pair in a list"),
        ({"x": "ab", "y": "cd"}, "single pair in a list"),
        ({"x": X, "y": Y[:1]}, "differ in length"),
        ([{"x": "a", "y": "b", "split": "holdout"}], "Row 0 .*the split must be"),
        (pd.DataFrame({"a": X, "b": Y, "c": Y}), "expected columns named x and y"),
        (pd.DataFrame({"x": X, "label": Y}), "expected columns named x and y"),
        ("pairs.tsv", "expected a DataFrame or a list"),
    ],
)
def test_errors_name_the_row_and_the_cause(pairs, message):
    with pytest.raises(FeatureStoreError, match=message):
        as_pair_table(pairs)
