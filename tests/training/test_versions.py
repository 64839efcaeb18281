"""Versions, their names, and what analysts build on them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from featurestore import FeatureStoreError
from tests.support.corpora import write
from tests.support.databases import role_name, run
from tests.support.stores import corpus, labelled_pairs

PAIRS = labelled_pairs(30)


def make(store, rows=30, name="s", columns="lex_len_x,lex_jaccard"):
    return store.materialize(name, PAIRS[:rows], columns=columns)


def count(url, view):
    return run(url, f"SELECT count(*) FROM {view}")[0][0]


def test_a_name_used_again_is_a_new_version(store, url):
    first, _, _ = (make(store, rows) for rows in (5, 6, 7))
    assert [count(url, f"training.{view}") for view in ("s_v1", "s_v2", "s")] == [5, 6, 7]
    assert len(first.to_pandas()) == 5
    assert len(store.training_set("s_v2")) == len(store.training_set("s", 2)) == 6
    assert [(listed.version, listed.rows) for listed in store.training_sets()] == [
        (1, 5), (2, 6), (3, 7)
    ]  # fmt: skip
    with pytest.raises(FeatureStoreError, match="Its versions: 1, 2, 3"):
        store.training_set("s_v4")


def test_one_name_twice_at_once(store):
    with ThreadPoolExecutor(3) as threads:
        assert sorted(made.version for made in threads.map(make, [store] * 3)) == [1, 2, 3]


def test_dropping(store, url):
    _, _, third = (make(store, rows) for rows in (5, 6, 7))
    with pytest.raises(FeatureStoreError, match="has 3 versions"):
        store.drop_training_set("s")
    assert store.drop_training_set("s_v3") == [3]
    assert count(url, "training.s") == 6
    for use in (third.to_pandas, third.stale_because, lambda: third.transform(PAIRS)):
        with pytest.raises(FeatureStoreError, match="has been dropped"):
            use()
    with pytest.raises(FeatureStoreError, match="all versions"):
        store.drop_training_set("s_v1", all_versions=True)
    run(url, "CREATE VIEW mine AS SELECT x FROM training.s_v2")
    with pytest.raises(FeatureStoreError, match="used by view mine"):
        store.drop_training_set("s", all_versions=True)
    assert len(store.training_sets()) == 2
    run(url, "DROP VIEW mine")
    assert store.drop_training_set("s", all_versions=True) == [1, 2]
    assert count(url, "pg_views WHERE schemaname = 'training'") == 0
    assert count(url, "pg_tables WHERE tablename ~ '^set_[0-9]'") == 0
    assert make(store).version == 4


def test_refresh_and_compare(store, tmp_path):
    first = store.materialize("s", PAIRS, split="stratified", min_context_count=2)
    store.load_corpus(write(tmp_path, "more.conllu", corpus(1)))
    second = first.refresh()
    assert (second.version, second.recipe, second.stale_because()) == (2, first.recipe, [])
    old, new = first.to_pandas(), second.to_pandas()
    assert new.iloc[:, :7].equals(old.iloc[:, :7])
    changes = {change.feature: change for change in first.compare(second).features}
    differing = old[old.pat_sentences != new.pat_sentences]
    assert changes["pat_sentences"].changed == len(differing.drop_duplicates(["x", "y"])) > 0
    assert changes["pat_sentences"].mean_after == pytest.approx(new.pat_sentences.mean())
    assert changes["lex_jaccard"].status == "same"
    narrowed = second.compare(make(store, 1))
    assert {change.status for change in narrowed.features} == {"same", "removed"}
    assert (narrowed.shared_pairs, narrowed.sparse_removed) == (1, sorted(second.vocabulary))


def test_analysts_views_survive_versions_with_other_columns(store, url):
    make(store, 5)
    run(url, "CREATE VIEW mine AS SELECT x, lex_jaccard FROM training.s")
    run(url, "CREATE VIEW words AS SELECT * FROM training.s_sparse")
    second = make(store, 6, columns="dist_cosine,lex_jaccard")
    assert "keeps 1 earlier" in second.notes[-1]
    assert run(url, "SELECT count(lex_len_x), count(dist_cosine) FROM training.s") == [(0, 6)]
    assert list(second.to_pandas().columns[7:]) == ["dist_cosine", "lex_jaccard"]
    with pytest.raises(FeatureStoreError, match=r"lex_jaccard .* view mine"):
        make(store, 7, columns="dist_cosine")
    assert count(url, "mine WHERE lex_jaccard IS NOT NULL") == 6
    store.materialize("s", PAIRS, groups="lexical")
    assert count(url, "words") > count(url, "mine") == 30
    store.drop_training_set("s_v3")
    assert (count(url, "words"), count(url, "mine")) == (0, 6)


def test_grants_survive_and_none_is_added(store, url):
    def may(role, view):
        return run(url, "SELECT has_any_column_privilege(%s, %s, 'SELECT')", [role, view])[0][0]

    with role_name(url) as analyst, role_name(url) as barred:
        run(url, f"CREATE ROLE {analyst}; CREATE ROLE {barred}")
        run(url, f"ALTER DEFAULT PRIVILEGES IN SCHEMA training GRANT SELECT ON TABLES TO {barred}")
        make(store)
        run(url, f"GRANT SELECT ON training.s, training.s_sparse TO {analyst}")
        run(url, f"REVOKE ALL ON training.s FROM {barred}")
        make(store, columns="dist_cosine")
        run(url, f"GRANT {analyst} TO CURRENT_USER; GRANT USAGE ON SCHEMA training TO {analyst}")
        run(url, f"SET ROLE {analyst}; SELECT * FROM training.s; SELECT * FROM training.s_sparse")
        assert not may(barred, "training.s")
        run(url, f"GRANT SELECT (x) ON training.s TO {barred}")
        make(store, columns="pat_paths")
        assert may(barred, "training.s")


def test_an_older_transaction_never_sees_part_of_a_set(store, url):
    make(store, 5)
    for view in ("s", "s_sparse"):
        with psycopg.connect(url) as reader:
            reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
            make(store, 6)
            with pytest.raises(psycopg.errors.SerializationFailure, match="newer than"):
                reader.execute(f"SELECT count(*) FROM training.{view}")


@pytest.mark.parametrize("change", [make, lambda store: store.drop_training_set("s_v2")])
def test_a_writer_gives_way_to_a_reader_of_both_views(store, url, change):
    make(store, 5)
    make(store, 6)
    with ThreadPoolExecutor(1) as thread, psycopg.connect(url) as reader:
        reader.execute("SELECT FROM training.s_sparse")
        writer = thread.submit(change, store)
        waiting = "pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'"
        while not count(url, waiting) and not writer.done():
            threading.Event().wait(0.01)
        assert reader.execute("SELECT count(*) FROM training.s").fetchone() == (6,)
    writer.result()
    assert count(url, "training.s") != 6


def test_hostile_names_are_refused(store):
    names = ["", "S", "1s", "a b", 'a"; DROP SCHEMA store; --', "a.b", "é", "s\n", "s\0", None]
    for name in [*names, "n" * 46, "s_v1", "s_sparse"]:
        with pytest.raises(FeatureStoreError, match="cannot name a training set"):
            make(store, name=name)
        with pytest.raises(FeatureStoreError, match="no training set named"):
            store.training_set(name)
        with pytest.raises(FeatureStoreError, match="no training set named"):
            store.drop_training_set(name)


def test_long_names_and_keywords_stay_apart(store, url):
    for rows, name in enumerate(["n" * 44 + "a", "n" * 44 + "b", "select"], 1):
        make(store, rows, name)
        make(store, rows, name, "dist_cosine")
        assert count(url, f"training.{name}") == count(url, f"training.{name}_v2") == rows


def test_a_users_own_relation_is_never_replaced(store, url):
    run(url, "CREATE VIEW training.taken_sparse AS SELECT 1 AS one")
    with pytest.raises(FeatureStoreError, match="is no training set"):
        make(store, name="taken")
    make(store)
    run(url, "CREATE VIEW training.s_v2 AS SELECT 7::bigint AS row_id")
    with pytest.raises(FeatureStoreError, match="is no training set"):
        make(store)
    assert run(url, "SELECT * FROM training.s_v2") == [(7,)]
