import csv
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.sparse import load_npz
from sklearn.datasets import load_svmlight_file

from featurestore import FeatureStoreError
from featurestore.readers.pairs.files import read_pairs
from featurestore.training.matrix import to_csr
from tests.support.pair_files import triples

TRAIN = [("=cmd()", "-ing", "@odd"), ("null", "'=a", "false"), ("-1", 'crème "x"', None)]
TEST = [("null", "unseen", "false")]


@pytest.fixture
def stored(store):
    return store.materialize("words", TRAIN, test=TEST)


def test_null_is_zero_and_unknown_names_are_dropped():
    table = pa.table(
        {
            "a": [1, None, 0],
            "b": [0.5, 2.0, None],
            "sparse_names": [["q", "unknown", "p"], None, ["q"]],
            "sparse_values": [[3.0, 4.0, 5.0], None, [6.0]],
        }
    )
    expected = [[0.5, 1, 5, 3], [2, 0, 0, 0], [0, 0, 0, 6]]
    assert to_csr(table, ["b", "a"], ["p", "q"]).toarray().tolist() == expected
    assert to_csr(table.slice(2), ["b", "a"], ["p", "q"]).toarray().tolist() == expected[2:]
    assert to_csr(table.slice(0, 0), ["a"], ["p"]).shape == (0, 2)


def test_parquet_has_the_rows_and_the_lineage(stored, tmp_path):
    assert stored.export(tmp_path / "a.parquet") == 4
    table = pq.read_table(tmp_path / "a.parquet")
    assert table.to_pylist() == stored.to_arrow().to_pylist()
    assert json.loads(table.schema.metadata[b"featurestore.lineage"]) == stored.lineage


def test_no_word_in_a_csv_is_a_formula(stored, tmp_path):
    stored.export(tmp_path / "a.csv", "train")
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["x"], row["y"], row["label"]) for row in rows] == [
        ("'=cmd()", "'-ing", "'@odd"),
        ("null", "''=a", "false"),
        ("-1", 'crème "x"', ""),
    ]
    assert list(rows[0])[7:] == stored.columns


def test_a_csv_export_reads_back_as_it_was(stored, tmp_path):
    stored.export(tmp_path / "a.csv")
    assert triples(read_pairs(tmp_path / "a.csv")) == TRAIN + TEST


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.npz", "a.svm"])
def test_an_export_replaces_its_own_file_until_that_is_edited(stored, tmp_path, name):
    path = tmp_path / name
    assert (stored.export(path), stored.export(path, "test")) == (4, 1)
    path.write_bytes(edited := path.read_bytes() + b"\n")
    with pytest.raises(FeatureStoreError, match="--overwrite"):
        stored.export(path)
    assert path.read_bytes() == edited


@pytest.mark.parametrize("split", [None, "test"])
def test_matrices_come_back_with_names_and_labels(stored, tmp_path, split):
    matrix, labels, names = stored.to_sparse(split)
    stored.export(tmp_path / "a.npz", split)
    assert (load_npz(tmp_path / "a.npz") != matrix).nnz == 0
    with np.load(tmp_path / "a.npz", allow_pickle=False) as arrays:
        assert arrays["feature_names"].tolist() == names
        assert arrays["labels"].tolist() == [label or "" for label in labels]

    stored.export(tmp_path / "a.svm", split)
    loaded, targets = load_svmlight_file(tmp_path / "a.svm", zero_based=False)
    assert (loaded != matrix).nnz == 0
    lines = (tmp_path / "a.svm").read_text().splitlines()
    features, classes = (json.loads(line.partition(": ")[2]) for line in lines[:2])
    assert features == names
    assert [classes.get(str(int(target))) for target in targets] == list(labels)


def test_numeric_labels_are_their_own_svm_targets(store, tmp_path):
    store.materialize("scored", [("a", "b", 4.5), ("c", "d", -1)]).export(tmp_path / "a.svm")
    assert load_svmlight_file(tmp_path / "a.svm")[1].tolist() == [4.5, -1]


def test_a_failed_export_leaves_the_old_file(stored, tmp_path, monkeypatch):
    batches = stored.batches

    def interrupted(**options):
        yield from batches(**options)
        raise KeyboardInterrupt

    monkeypatch.setattr(stored, "batches", interrupted)
    for name in ("a.parquet", "a.csv", "a.npz", "a.svm"):
        (tmp_path / name).write_text("old")
        with pytest.raises(KeyboardInterrupt):
            stored.export(tmp_path / name, overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"] * 4
    with pytest.raises(FeatureStoreError, match=r"End it in \.parquet"):
        stored.export(tmp_path / "a.txt")
