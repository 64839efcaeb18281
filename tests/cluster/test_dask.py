"""A real scheduler, two workers and a replica give what local cores give."""

import os
import threading

import pytest
from sqlalchemy import text

from featurestore import FeatureStoreError, feature_group
from featurestore.parallel import cluster as cluster_module
from featurestore.parallel.cluster import DaskExecutor
from tests.cluster.comparing import assert_same_set, builds
from tests.cluster.machines import PASSWORD, Cluster, execute, wait_until
from tests.support.corpora import stored_sentences, write
from tests.support.stores import corpus, labelled_pairs, output, write_pairs

pytestmark = pytest.mark.slow
PAIRS = labelled_pairs(2000)

GROUP_FILE = """
import os
from sqlalchemy import text
from featurestore import feature_group

@feature_group({"process": (int, "Who computed it."), "on_replica": (bool, "And where.")})
def site(pairs, connection):
    on_replica = connection.scalar(text("SELECT pg_is_in_recovery()"))
    return {"process": [os.getpid()] * len(pairs), "on_replica": [on_replica] * len(pairs)}
"""


def test_a_set_equals_the_local_one(replicated, cluster):
    store, replica = replicated
    local = store.materialize("local", PAIRS)
    for replicas in ([], [replica]):
        made = store.materialize("remote", PAIRS, scheduler=cluster.address, replicas=replicas)
        assert_same_set(made, local)


def test_python_groups_run_on_the_workers(replicated, cluster, tmp_path):
    store, replica = replicated
    words = ["materialize", "site", write_pairs(tmp_path, "pairs.tsv", PAIRS), "--groups", "site"]
    words += ["--python", write(tmp_path, "groups.py", GROUP_FILE)]
    output(store.database.url, *words, "--scheduler", cluster.address, "--replica", replica)
    rows = store.training_set("site").to_pandas()
    assert set(rows.process) == {worker.pid for worker in cluster.workers}
    assert set(rows.on_replica) == {1}
    output(store.database.url, *words, "--scheduler", "processes")
    assert os.getpid() not in set(store.training_set("site").to_pandas().process)


@pytest.mark.parametrize("on_replica", [False, True])
@pytest.mark.parametrize("moment", ["before its rows", "after its commit"])
def test_a_worker_is_killed_midway(replicated, cluster, tmp_path, moment, on_replica):
    store, replica = replicated
    client, marker = os.getpid(), tmp_path / "killed"

    @feature_group({"own_length": (int, "Characters in x.")})
    def mortal(pairs, connection):
        from sqlalchemy import event

        def die_once(*_):
            try:
                marker.mkdir()
            except FileExistsError:
                return
            os.kill(os.getpid(), 9)

        if os.getpid() != client and moment == "before its rows":
            die_once()
        elif os.getpid() != client:
            event.listen(connection.engine, "engine_disposed", die_once)
        return {"own_length": pairs.x.str.len()}

    store.add_group(mortal)
    where = {"scheduler": cluster.address, "replicas": [replica] * on_replica}
    made = store.materialize("remote", PAIRS, groups="thesis,mortal", **where)
    wait_until(lambda: [worker.poll() for worker in cluster.workers].count(-9) == 1)
    assert_same_set(made, store.materialize("local", PAIRS, groups="thesis,mortal"))


def test_errors_reach_the_user_and_no_log_has_the_password(replicated, cluster):
    from distributed import Client

    store, replica = replicated

    @feature_group({"broken_value": (int, "None.")})
    def broken(pairs):
        raise ValueError("a bug in the group")

    class Unexpected(DaskExecutor):
        """Stands in for a fault of our own, which Dask logs with its task."""

        def submit(self, function, task):
            return super().submit(divmod, function, task)

    @feature_group({"failing_value": (int, "None.")})
    def failing(pairs, connection):
        return connection.execute(text("SELECT 1 / 0"))

    with Client(cluster.address, set_as_default=False) as client:
        where = {"scheduler": client, "replicas": replica}
        with pytest.raises(FeatureStoreError, match="a bug in the group"):
            store.materialize("remote", PAIRS, groups=store.add_group(broken).group.name, **where)
        with pytest.raises(FeatureStoreError, match="division by zero"):
            store.materialize("remote", PAIRS, groups=store.add_group(failing).group.name, **where)
        with pytest.raises(TypeError, match="divmod"):
            store.materialize("remote", PAIRS, scheduler=Unexpected(client), replicas=replica)
        transitions = client.run_on_scheduler(
            lambda dask_scheduler: str(dask_scheduler.transition_log)
        )
    assert "featurestore-" in transitions
    assert "divmod" in cluster.log.read_text()
    assert PASSWORD not in transitions + cluster.log.read_text()
    assert not builds(store)


def test_a_group_that_cannot_be_sent_is_explained(store, cluster):
    lock = threading.Lock()

    @feature_group({"own_length": (int, "Characters in x.")})
    def locked(pairs):
        with lock:
            return {"own_length": pairs.x.str.len()}

    store.add_group(locked)
    with pytest.raises(FeatureStoreError, match="cannot be sent"):
        store.materialize("remote", PAIRS, groups="locked", scheduler=cluster.address)


def test_a_corpus_equals_the_local_one_though_a_worker_dies(store, cluster, tmp_path):
    files = [write(tmp_path, f"part{seed}.conllu", corpus(seed, 50)) for seed in range(30)]
    store.load_corpus(files, name="local")
    expected = stored_sentences(store)
    store.unload("local")

    def kill_midway(done, total):
        if done > total / 3:
            cluster.workers[0].kill()

    store.load_corpus(files, scheduler=cluster.address, progress=kill_midway)
    assert cluster.workers[0].wait(5) == -9
    assert stored_sentences(store) == expected


def test_a_bad_line_is_named_from_a_worker(url, cluster, tmp_path):
    file = write(tmp_path, "bad.conllu", corpus(0, 1) + "1\tdog\n")
    line = file.read_text().count("\n")
    with pytest.raises(FeatureStoreError, match=f"bad.conllu, line {line}"):
        output(url, "load", "corpus", file, "--scheduler", cluster.address)
    assert not execute(url, "SELECT id FROM store.sources")


def test_nobody_waits_for_ever(store, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "_SECONDS_WITHOUT_WORKERS", 2)
    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 2)
    empty = Cluster(tmp_path)
    try:
        with pytest.raises(FeatureStoreError, match="has had no worker"):
            store.materialize("remote", PAIRS, scheduler=empty.address)
        monkeypatch.setattr(cluster_module, "_SECONDS_WITHOUT_WORKERS", 120)
        threading.Timer(3, empty.scheduler.kill).start()
        with pytest.raises(FeatureStoreError, match="Dask scheduler"):
            store.materialize("remote", PAIRS, scheduler=empty.address)
    finally:
        empty.stop()
    with pytest.raises(FeatureStoreError, match="Cannot reach"):
        store.materialize("remote", PAIRS, scheduler=empty.address)
    with pytest.raises(FeatureStoreError, match="no scheduler's address"):
        store.materialize("remote", PAIRS, scheduler="")
    assert not builds(store)


def test_spacy_parses_on_the_workers_as_it_does_here(store, cluster, tmp_path, spacy_model):
    file = write(tmp_path, "notes.txt", "Dogs chase cats. Fruit such as apples is sweet.\n")
    store.load_corpus(file, name="local", model=spacy_model)
    expected = stored_sentences(store)
    store.unload("local")
    store.load_corpus(file, model=spacy_model, scheduler=cluster.address)
    assert stored_sentences(store) == expected
    assert len(expected) == 2


def test_features_on_demand_equal_the_local_ones(replicated, cluster):
    store, replica = replicated
    remote = store.features(PAIRS, scheduler=cluster.address, replicas=replica)
    assert remote.equals(store.features(PAIRS))
