"""Computing on a real streaming replica."""

import threading

import pytest

from featurestore import FeatureStoreError
from featurestore.db import consistent_reads, replicas
from tests.cluster.comparing import assert_same_set, builds
from tests.cluster.machines import PASSWORD, execute
from tests.support.corpora import write
from tests.support.stores import corpus, labelled_pairs, output, write_pairs

pytestmark = pytest.mark.slow
PAIRS = [*labelled_pairs(1500), ('tab\t"quote" \\N', "null", "false")]


def test_rows_are_computed_there_and_stored_on_the_primary(replicated, tmp_path):
    store, replica = replicated
    made = store.materialize("there", PAIRS, replicas=[replica, replica])
    assert_same_set(made, store.materialize("here", PAIRS))
    execute(
        store.database.url,
        "CREATE FUNCTION site(x text, y text) RETURNS TABLE (on_replica boolean) "
        "LANGUAGE sql AS 'SELECT pg_is_in_recovery()'",
    )
    store.add_sql_group("site")
    file = write_pairs(tmp_path, "pairs.tsv", PAIRS[:-1])
    output(
        store.database.url, "materialize", "site", file, "--groups", "site", "--replica", replica
    )
    assert set(store.training_set("site").to_pandas().on_replica) == {1}


def test_a_lagging_replica_is_waited_for(replicated, servers, tmp_path):
    store, replica = replicated
    with servers.paused_replay():
        store.load_corpus(write(tmp_path, "more.conllu", corpus(1)))
        threading.Timer(1, servers.resume_replay).start()
        made = store.materialize("there", PAIRS, replicas=replica)
    assert_same_set(made, store.materialize("here", PAIRS))


def test_a_replica_that_stays_behind_is_refused(replicated, servers, tmp_path, monkeypatch):
    store, replica = replicated
    monkeypatch.setattr(replicas, "CATCH_UP_SECONDS", 0.3)
    with servers.paused_replay():
        store.load_corpus(write(tmp_path, "more.conllu", corpus(1)))
        with pytest.raises(FeatureStoreError, match="bytes behind the store") as refusal:
            store.materialize("there", PAIRS, replicas=replica)
    assert PASSWORD not in str(refusal.value)
    assert not store.training_sets()
    assert not builds(store)


def test_a_replica_that_is_ahead_is_refused(replicated, monkeypatch):
    store, replica = replicated

    def unload_and_wait(*arguments):
        store.unload("german")
        replicas.wait_for_replay(*arguments)

    monkeypatch.setattr(consistent_reads, "wait_for_replay", unload_and_wait)
    with pytest.raises(FeatureStoreError, match="other sources"):
        store.materialize("there", PAIRS, replicas=replica)


def test_changes_that_arrive_midway_stay_invisible(replicated, servers, tmp_path, monkeypatch):
    store, replica = replicated
    monkeypatch.setenv("FEATURESTORE_WORKERS", "1")
    before = store.materialize("before", PAIRS)

    def change_the_store(done, total):
        if done == 256:
            store.load_corpus(write(tmp_path, "more.conllu", corpus(1)))
            store.unload("german")
            servers.wait_for_standby()

    made = store.materialize(
        "there", PAIRS, replicas=replica, resume=True, progress=change_the_store
    )
    assert_same_set(made, before)
    assert made.stale_because()


def test_what_is_no_replica_of_this_store_is_refused(replicated, servers):
    store, _ = replicated
    for other in (store.database.url, servers.urls("loaded")[1], servers.urls("postgres")[1]):
        with pytest.raises(FeatureStoreError, match="no streaming replica of this store"):
            store.materialize("there", PAIRS, replicas=other)
    with pytest.raises(FeatureStoreError, match="URL cannot be read"):
        store.materialize("there", PAIRS, replicas="")
