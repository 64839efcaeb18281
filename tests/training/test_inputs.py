"""Every way of giving pairs, and the commands."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sqlalchemy import column, select, table

from featurestore import FeatureStoreError
from tests.support.corpora import write
from tests.support.databases import run
from tests.support.stores import corpus, labelled_pairs, output, write_pairs

PAIRS = labelled_pairs(40)


def given(store, *pairs, **options):
    frame = store.materialize("s", *pairs, columns="lex_len_x", **options).to_pandas()
    return list(frame[["x", "y", "label"]].itertuples(index=False, name=None))


def test_every_way_gives_the_same_pairs(store, url, tmp_path):
    frame = pd.DataFrame(PAIRS, columns=["x", "y", "label"])
    frame.to_sql("My: 100% pairs", store.engine)
    mine = table("My: 100% pairs", *map(column, frame.columns))
    file = write_pairs(tmp_path, "pairs.tsv", PAIRS)
    for pairs in (file, str(file), frame, np.array(PAIRS), pa.table(frame), iter(PAIRS), mine):
        assert given(store, pairs) == PAIRS
    assert given(store, table='"My: 100% pairs"') == PAIRS
    assert given(store, select(mine).where(mine.c.label == "no")) == [
        pair for pair in PAIRS if pair[2] == "no"
    ]
    query = r"SELECT ':a' AS x, '50%s \:b' AS y, 1::int AS label; "
    assert given(store, query=query) == [(":a", r"50%s \:b", "1")]


def test_rules_that_pass_a_filter(store, url):
    made = store.materialize("s", ppdb_where="x LIKE 'b%' -- only b", groups="paraphrase")
    expected = run(url, "SELECT DISTINCT x, y FROM store.ppdb_rules WHERE x ~ '^b' ORDER BY 1, 2")
    frame = made.to_pandas()
    assert list(zip(frame.x, frame.y, strict=True)) == expected
    assert frame.ppdb_found.all()


def test_bad_input_is_refused_and_changes_nothing(store, url, tmp_path):
    long = write_pairs(tmp_path, "long.tsv", [("a", "b", "c"), ("a", "b" * 256, "c")])
    marked = pd.DataFrame({"x": ["a"], "y": ["b"], "split": ["train"]})
    cases = [
        ("exactly one way", {}),
        ("exactly one way", {"pairs": PAIRS, "table": "t"}),
        ("no pairs", {"pairs": []}),
        ("no pairs", {"ppdb_where": "false"}),
        ("no table or view", {"table": "absent"}),
        ("named x and y", {"query": "SELECT 1 AS a, 2 AS b, 3 AS c"}),
        ("two columns", {"query": "SELECT 'a' AS x, 'b' AS y, 'c' AS x"}),
        ("y is missing", {"query": "SELECT 'a' AS x, NULL AS y"}),
        ("PostgreSQL", {"query": "DELETE FROM store.ppdb_rules RETURNING x, y"}),
        ("PostgreSQL", {"query": "SELECT 'a' x, 'b' y; COMMIT; DELETE FROM store.ppdb_rules"}),
        ("long.tsv, line 2", {"pairs": PAIRS, "test": long}),
        ("its own split is train", {"pairs": PAIRS, "test": marked}),
        ("Did you mean 'lexical'", {"pairs": PAIRS, "groups": "Lexicl"}),
        ("no feature column", {"pairs": PAIRS, "columns": ["x; --"]}),
        ("at least one", {"pairs": PAIRS, "groups": []}),
        ("whole number", {"pairs": PAIRS, "min_path_pairs": 0}),
        ("whole number", {"pairs": PAIRS, "min_context_count": 1.5}),
    ]
    for message, options in cases:
        with pytest.raises(FeatureStoreError, match=message):
            store.materialize("s", **options)
    assert store.training_sets() == []
    assert run(url, "SELECT count(*) FROM store.ppdb_rules") == [(40,)]


def test_seeded_splits(store):
    def splits(seed):
        made = store.materialize("s", PAIRS, columns="lex_len_x", split="lexical", seed=seed)
        assert not any(made.summary.shared_words.values())
        return list(made.to_pandas().split)

    assert splits(1) == splits(1) != splits(2)


def test_a_given_test_file_is_never_dealt_into_training(store):
    with pytest.raises(FeatureStoreError, match="not both"):
        store.materialize("s", PAIRS[:30], test=PAIRS[30:], split="random")


def test_the_commands(url, tmp_path):
    train = write_pairs(tmp_path, "train.tsv", [("a", "b", "yes"), ("a", "b", "no"), *PAIRS])
    test = write_pairs(tmp_path, "test.tsv", [("a", "b", "yes")])
    assert "no training sets yet" in output(url, "sets")
    printed = output(url, "materialize", "s", train, "--test", test)
    assert "43 rows (train 42, test 1), 149 dense" in printed
    assert "train and test share 1 pair" in printed
    assert "conflicting labels" in printed
    assert "Wrote 1 row" in output(url, "export", "s", tmp_path / "s.csv", "--split", "test")
    assert "Up to date" in output(url, "sets", "show", "s")
    output(url, "load", "corpus", write(tmp_path, "more.conllu", corpus(1)))
    assert '"more" was loaded' in output(url, "sets", "list")
    assert json.loads(output(url, "sets", "show", "s", "--json"))["stale_because"]
    assert "version 2" in output(url, "sets", "refresh", "s")
    assert "pat_sentences" in output(url, "sets", "compare", "s_v1", "s_v2")
    assert "version 1, 2" in output(url, "sets", "drop", "s", "--all")


def test_show_and_catalog(store, url):
    printed = output(url, "show", "quagga", "zebra")
    assert "X >vocative> Y" in printed
    assert "no wordnet source is loaded" in printed
    assert len(printed.splitlines()) < 25
    assert json.loads(output(url, "show", "bat", "bog", "--json")) == store.pair("bat", "bog")
    assert "dist_cosine" in output(url, "catalog", "distributional")
