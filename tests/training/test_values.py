"""A set's values: right when made, and the same ever after."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from featurestore import FeatureStore, FeatureStoreError, feature_group
from tests.support.corpora import write
from tests.support.databases import run
from tests.support.stores import RARE_PAIR, corpus, counts, labelled_pairs

PAIRS = labelled_pairs(60)


def test_every_row_comes_back_in_order(store):
    odd = [("null", "nan", "false"), ("NA", "None", "no"), ("  Bat ", "BOG", "yes")]
    pairs = [*odd, *labelled_pairs(700), *odd]
    frame = store.materialize("s", pairs).to_pandas()
    assert list(frame[["x", "y", "label"]].itertuples(index=False, name=None)) == pairs
    assert list(frame.row_id) == list(range(len(pairs)))
    assert list(frame.columns[7:]) == list(store.pair("a", "b"))


def test_materialized_values_are_those_on_demand(store, url):
    pairs = [("bat", "bog", "NN", "VB"), ("Bat bog", "unseen", None, None)]
    pairs += [(x, y, None, None) for x, y, _ in PAIRS[:20]]
    made = store.materialize("s", pairs, min_path_pairs=1)
    rows = made.to_arrow().to_pylist()
    stored = run(url, "SELECT row_id, name, value FROM training.s_sparse")
    for row_id, pair in enumerate(pairs):
        assert {name: rows[row_id][name] for name in made.columns} == store.pair(*pair)
        assert {name: value for at, name, value in stored if at == row_id} == store.sparse(*pair)
    assert all(
        any(row[name] for row in rows) for name in ("dist_cosine", "pat_paths", "trans_xmax")
    )


@pytest.mark.parametrize("sightings", [1, 3, 5])
def test_transform_gives_what_was_trained(store, sightings):
    made = store.materialize("s", PAIRS, min_context_count=sightings, min_path_pairs=2)
    stored = made.to_pandas()[made.columns]
    assert_frame_equal(made.transform(PAIRS), stored)
    assert_frame_equal(store.features(PAIRS, min_context_count=sightings)[made.columns], stored)
    assert stored.dist_numx.equals(store.features(PAIRS).dist_numx) == (sightings == 3)
    matrix, labels, names = made.to_sparse()
    assert (made.transform(PAIRS, sparse=True) != matrix).nnz == 0
    assert (list(labels), len(names)) == ([label for *_, label in PAIRS], matrix.shape[1])
    assert made.transform([RARE_PAIR], sparse=True).shape == (1, len(names))
    assert made.transform([], sparse=True).shape == (0, len(names))


def test_transform_keeps_the_index(store):
    made = store.materialize("s", PAIRS, columns="lex_len_y,lex_len_x")
    new = pd.DataFrame({"x": ["a b"], "y": ["c"]}, index=["mine"])
    assert made.transform(new).to_dict("split") == {
        "index": ["mine"],
        "columns": ["lex_len_y", "lex_len_x"],
        "data": [[1, 2]],
    }
    assert made.transform(new, sparse=True).toarray().tolist() == [[1, 2]]


def test_a_set_is_byte_identical_after_loads_and_unloads(store, url, tmp_path):
    def exported():
        files = [tmp_path / f"s.{suffix}" for suffix in ("parquet", "csv", "npz", "svm")]
        for file in files:
            store.training_set("s", 1).export(file)
        views = ("s_v1 ORDER BY 1", "s_v1_sparse ORDER BY 1, 2")
        rows = [run(url, f"SELECT * FROM training.{view}") for view in views]
        return [file.read_bytes() for file in files], rows

    store.materialize("s", PAIRS)
    before = exported()
    store.load_corpus(write(tmp_path, "more.conllu", corpus(1)))
    store.materialize("s", PAIRS)
    assert exported() == before
    for source in store.sources():
        store.unload(source.name)
    assert exported() == before


@pytest.mark.parametrize(
    "statement", ["UPDATE training.s SET label = 'x'", "DELETE FROM training.s_v1"]
)
def test_a_set_refuses_writes(store, url, statement):
    store.materialize("s", PAIRS, groups="lexical")
    with pytest.raises(Exception, match="never changes"):
        run(url, statement)


def test_all_rows_come_from_one_state(store, url, tmp_path, monkeypatch):
    monkeypatch.setenv("FEATURESTORE_WORKERS", "2")
    pairs = labelled_pairs(600)
    before = store.features(pairs, groups="pattern,distributional")

    @feature_group({"idle": (int, "Nothing.")})
    def meddler(batch):
        with FeatureStore(url) as other:
            if other.load_corpus(write(tmp_path, "more.conllu", corpus(1))).loaded:
                other.unload("corpus")
        return {"idle": [0] * len(batch)}

    store.add_group(meddler)
    made = store.materialize("s", pairs, groups="pattern,distributional,meddler")
    assert_frame_equal(made.to_pandas()[before.columns], before)
    assert [source["name"] for source in made.lineage["sources"]] == ["corpus", "counts"]
    assert len(made.stale_because()) == 2
    assert run(url, "SELECT count(*) FROM store.paths") == [(0,)]


@pytest.mark.parametrize("held_out", ["val", "test"])
def test_nothing_held_out_becomes_a_column(store, url, held_out):
    rare = [(*RARE_PAIR, "yes")]
    alone = store.materialize("alone", PAIRS, min_path_pairs=1)
    split = store.materialize("split", PAIRS, min_path_pairs=1, **{held_out: rare})
    mixed = store.materialize("mixed", PAIRS + rare, min_path_pairs=1)
    assert split.vocabulary == alone.vocabulary
    leaked = set(mixed.vocabulary) - set(alone.vocabulary)
    assert {"words_x=quagga", "path=X >vocative> Y"} <= leaked
    assert not leaked & {name for (name,) in run(url, "SELECT name FROM training.split_sparse")}
    assert split.to_sparse(held_out)[0].shape == (1, len(alone.to_sparse()[2]))


def test_a_path_needs_distinct_training_pairs(store):
    repeated = [RARE_PAIR, RARE_PAIR, ("Quagga", "ZEBRA")]
    for least, kept in ((1, True), (2, False)):
        made = store.materialize("s", repeated, min_path_pairs=least)
        assert ("path=X >vocative> Y" in made.vocabulary) == kept


def test_materializing_fills_the_paths_table_once(store, url):
    for _ in range(2):
        store.materialize("s", [RARE_PAIR, RARE_PAIR])
    stored = run(url, "SELECT x, y, path, sentences FROM store.paths")
    assert stored == [(*RARE_PAIR, "X >vocative> Y", 1)]
    assert run(url, "SELECT x, y, pat_paths FROM features.pairs") == [(*RARE_PAIR, 1)]


def test_changed_sources_are_named_and_never_mixed_in(store, tmp_path):
    made = store.materialize("s", PAIRS)
    narrow = store.materialize("narrow", PAIRS, groups="paraphrase")
    store.load_corpus(write(tmp_path, "more.conllu", corpus(1)))
    store.unload("counts")
    with pytest.raises(FeatureStoreError, match='"counts" was unloaded'):
        made.transform(PAIRS)
    assert 'the corpus source "more" was loaded' in made.stale_because()
    assert narrow.stale_because() == []
    assert_frame_equal(made.transform(PAIRS, allow_stale=True), made.refresh().transform(PAIRS))

    store.unload("more")
    store.load_frequencies(write(tmp_path, "renamed.txt", counts(0)))
    assert made.stale_because() == []
    assert_frame_equal(made.transform(PAIRS), made.to_pandas()[made.columns])


def test_lineage_and_notes(store):
    made = store.materialize("s", PAIRS, min_path_pairs=2, split="random", seed=7)
    lineage = made.lineage
    assert {s["name"]: s["checksum"] for s in lineage["sources"]} == {
        source.name: source.checksum for source in store.sources()
    }
    assert len(lineage["groups"]) == 6
    assert lineage["settings"]["recipe"]["min_path_pairs"] == 2
    assert lineage["settings"]["input"]["split"]["seed"] == 7
    assert made.notes == ["The wordnet group is NULL, because no wordnet source is loaded."]
    assert "s v1: 60 rows" in repr(made)
    assert "corpus, counts" in made._repr_html_()
