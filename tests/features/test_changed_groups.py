"""Sets, models and transformers refuse a group that has changed, and accept one that has not."""

import gzip
import os
import random

import numpy as np
import pytest

from featurestore import FeatureStore, FeatureStoreError, feature_group
from featurestore.lineage import versions
from featurestore.lineage.changes import Lineage
from featurestore.training.transformer import PairFeatures
from tests.support import formats
from tests.support.corpora import write
from tests.support.databases import run

PAIRS = [(f"w{n}", "y", "ab"[n % 2]) for n in range(300)]
NEW = [("w1", "y")]
LOOK_UP = """
CREATE OR REPLACE FUNCTION listed(x text, y text) RETURNS TABLE (weight integer)
LANGUAGE sql AS $$ SELECT scaled(score) FROM entries WHERE word = x $$
"""
SCHEMA = f"""
CREATE TABLE lexicon (word text, score integer, note text);
INSERT INTO lexicon VALUES ('w7', 1), ('unseen', 2);
CREATE VIEW entries AS SELECT word, score FROM lexicon;
CREATE FUNCTION scaled(n integer) RETURNS integer RETURN least(n, 10);
{LOOK_UP}
"""


def ways_to_compute(store, group):
    made = store.materialize("s", PAIRS, groups=group)
    model = store.train("s", kind="linear", ablation="none")
    return [made.transform, model.predict, PairFeatures(store, groups=group).fit(PAIRS).transform]


def assert_accepted(ways):
    for compute in ways:
        assert compute(NEW).shape[0] == 1


def assert_refused(ways):
    for compute in ways:
        with pytest.raises(FeatureStoreError, match="was redefined"):
            compute(NEW)


def test_an_sql_group_follows_its_tables_and_helpers(store, url):
    def classify(pairs):
        with store.database.begin() as connection:
            query = "SELECT * FROM features.classify('s', %s, %s) LIMIT 1"
            return np.array(connection.exec_driver_sql(query, pairs[0]).all())

    run(url, SCHEMA)
    ways = [*ways_to_compute(store, store.add_sql_group("listed")), classify]
    run(url, LOOK_UP.replace(" FROM", " -- It's a comment.\n  from"))
    run(url, "UPDATE lexicon SET note = 'a column that the group does not read'")
    assert_accepted(ways)
    for change in (
        "DELETE FROM lexicon",
        "UPDATE lexicon SET score = 3 WHERE word = 'unseen'",
        "CREATE OR REPLACE FUNCTION scaled(n integer) RETURNS integer RETURN least(n, 20)",
        "DROP TABLE lexicon CASCADE",
    ):
        run(url, change)
        assert_refused(ways)
        assert run(url, "SELECT is_stale FROM reports.sets") == [(True,)]
        run(url, f"DROP TABLE IF EXISTS lexicon CASCADE; DROP FUNCTION scaled; {SCHEMA}")
        assert_accepted(ways)


def test_a_python_group_follows_the_tables_that_it_queries(store, url):
    @feature_group({"known": (bool, "Listed.")})
    def own(pairs, connection):
        words = connection.exec_driver_sql("SELECT word FROM lexicon").scalars().all()
        return {"known": pairs.x.isin(words)}

    run(url, SCHEMA)
    store.add_group(own)
    ways = ways_to_compute(store, "own")
    assert_accepted(ways)
    run(url, "DELETE FROM lexicon WHERE word = 'unseen'")
    assert_refused(ways)


def test_a_group_may_not_count_a_replaced_source(store, url, tmp_path):
    function = """
        CREATE OR REPLACE FUNCTION seen(x text, y text) RETURNS TABLE (times numeric)
        LANGUAGE sql AS $$ SELECT sum(count) FROM store.frequencies WHERE word = x {} $$
    """
    store.load_frequencies(write(tmp_path, "counts.txt", "w1\t3\n"))
    run(url, function.format(""))
    made = store.materialize("s", NEW, groups=store.add_sql_group("seen"))
    store.load_frequencies(write(tmp_path, "counts.txt", "w1\t4\n"), replace="counts")
    with pytest.raises(FeatureStoreError, match=r"reads all of store\.frequencies"):
        made.refresh()
    run(url, function.format("AND source_id IN (SELECT id FROM engine.sources())"))
    assert made.refresh().to_pandas()["times"].tolist() == [4]


def test_the_sample_notices_what_the_source_does_not_show(store, monkeypatch):
    @feature_group({"chosen": (bool, "True for one pair in 300.")})
    def own(pairs):
        return {"chosen": pairs.x == os.environ["CHOSEN_WORD"]}

    monkeypatch.setenv("CHOSEN_WORD", "w101")
    store.add_group(own)
    ways = ways_to_compute(store, "own")
    assert_accepted(ways)
    monkeypatch.setenv("CHOSEN_WORD", "none")
    assert_refused(ways)
    assert store.training_set("s").stale_because() == ['the group "own" was redefined']


def test_late_helpers_and_random_or_batch_dependent_values_are_accepted(store):
    @feature_group({"noise": (float, "Random."), "share": (float, "Of the batch.")})
    def own(pairs):
        return {"noise": [random.random() for _ in pairs.x], "share": shares(pairs)}

    def shares(pairs):
        return [1 / len(pairs)] * len(pairs)

    store.add_group(own)
    assert_accepted(ways_to_compute(store, "own"))


def test_a_transformer_compares_sources_by_content_and_settings(store, url, tmp_path):
    counts = write(tmp_path, "counts.txt", "zebra\t3\n")
    store.load_frequencies(counts, name="first")
    fitted = PairFeatures(store).fit(NEW)
    store.unload("first")
    store.load_frequencies(counts, name="second")
    assert_accepted([fitted.transform])
    run(url, """UPDATE store.sources SET settings = settings || '{"other": 1}'""")
    with pytest.raises(FeatureStoreError, match='"first" was unloaded'):
        fitted.transform(NEW)


def test_a_version_dropped_while_it_is_read(store, monkeypatch):
    monkeypatch.setenv("FEATURESTORE_WORKERS", "1")
    monkeypatch.setattr("featurestore.features.retrieval.chunk_size", lambda rows: 10)
    batches = store.materialize("s", PAIRS, groups="lexical").batches()
    next(batches)
    store.drop_training_set("s")
    with pytest.raises(FeatureStoreError, match="s_v1 has been dropped"):
        list(batches)


@pytest.mark.slow
def test_groups_stored_with_format_0001_are_checked_by_their_sets_rows(new_database):
    def gap(factor):
        return feature_group({"gap": (int, "Gap.")}, name="gap")(
            lambda pairs: {"gap": factor * (pairs.x.str.len() - pairs.y.str.len())}
        )

    with new_database() as url:
        formats.load(url, gzip.decompress(formats.kept_file("0001").read_bytes()))
        # The kept store's group is in SQL. Without its function, it is stored as a Python group is.
        run(url, "UPDATE store.feature_groups SET function = NULL WHERE name = 'gap'")
        FeatureStore.upgrade(url)
        with FeatureStore(url) as store, store.database.begin() as connection:
            for kind, name in (("set", "taught"), ("model", "linear")):
                whole = Lineage.of(connection, kind, versions.find(connection, kind, name))
                own = Lineage([group for group in whole.groups if group["name"] == "gap"], [])
                own.groups[0]["reads"] = []
                assert own.stale_because(connection, {"gap": gap(1)}) == []
                assert own.stale_because(connection, {"gap": gap(2)})
