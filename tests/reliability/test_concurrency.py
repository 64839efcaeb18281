"""Writers and readers at the same time."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from featurestore import FeatureStore, FeatureStoreError
from featurestore.training import relations
from tests.support.corpora import write
from tests.support.databases import faults, run
from tests.support.stores import corpus, labelled_pairs

PAIRS = labelled_pairs(300)
COLUMNS = ["pat_sentences", "dist_cosine"]
STATE = """
SELECT ARRAY(SELECT name FROM store.sources WHERE kind = 'corpus' ORDER BY name),
       pat_sentences, dist_cosine
FROM features.pair(%s, %s)
"""


def wait_for_a_blocked_session(url, work):
    blocked = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND "
    while not work.done() and not run(url, f"{blocked} wait_event_type = 'Lock'"):
        time.sleep(0.01)


@pytest.mark.slow
def test_two_loads_an_unload_a_set_and_sixteen_readers(store, url, tmp_path):
    names = ("corpus", "first", "second", "third")
    files = {name: write(tmp_path, f"{name}.conllu", corpus(at)) for at, name in enumerate(names)}
    store.load_corpus(files["third"])
    store.materialize("s", PAIRS[:10])
    pair, done, start = PAIRS[0][:2], threading.Event(), threading.Barrier(20)

    def in_sql():
        [(loaded, *values)] = run(url, STATE, pair)
        return tuple(loaded), *values

    def in_python():
        # Two chunks, on two connections.
        frame = store.features([pair] * 300, columns=COLUMNS)[COLUMNS]
        [values] = set(frame.itertuples(index=False, name=None))
        return values

    def of_the_set():
        query = (
            "SELECT count(DISTINCT row_id) FROM training.s_sparse JOIN training.s USING (row_id)"
        )
        return run(url, query)[0][0]

    def repeat(read):
        start.wait()
        seen = {read()}
        while not done.wait(0.2):
            seen.add(read())
        return seen

    def once(change, *arguments):
        start.wait()
        return change(*arguments)

    with ThreadPoolExecutor(20) as threads:
        kinds = [in_sql] * 8 + [in_python] * 4 + [of_the_set] * 4
        readers = [(read, threads.submit(repeat, read)) for read in kinds]
        writers = [
            threads.submit(once, store.load_corpus, files["first"]),
            threads.submit(once, store.load_corpus, files["second"]),
            threads.submit(once, store.unload, "corpus"),
            threads.submit(once, store.materialize, "s", PAIRS),
        ]
        try:
            *_, made = (writer.result(timeout=300) for writer in writers)
        finally:
            done.set()
    seen = {read: set() for read in kinds}
    for read, reader in readers:
        seen[read] |= reader.result()
    assert faults(url) == []
    assert seen[of_the_set] <= {10, len(PAIRS)}

    # Replay, alone, every state that the writers can have passed through.
    states, used = set(), {s["name"] for s in made.lineage["sources"] if s["kind"] == "corpus"}
    present = {"first", "second", "third"}
    for name in ("first", "second", "first", "corpus", "first", "second", "first", "corpus"):
        store.unload(name) if name in present else store.load_corpus(files[name])
        present ^= {name}
        states.add(in_sql())
        if present == used:
            assert made.transform(PAIRS).equals(made.to_pandas()[made.columns])
    assert len({state[1:] for state in states}) == 8
    assert seen[in_sql] <= states
    assert seen[in_python] <= {state[1:] for state in states}


def test_an_unload_leaves_no_paths_of_a_set_that_is_being_published(store, url, monkeypatch):
    point_at, unloads = relations.point_at, []
    with ThreadPoolExecutor(1) as thread:

        def unload_meanwhile(*arguments):
            unloads.append(thread.submit(store.unload, "corpus"))
            wait_for_a_blocked_session(url, unloads[0])
            return point_at(*arguments)

        monkeypatch.setattr(relations, "point_at", unload_meanwhile)
        assert store.materialize("s", PAIRS[:30]).to_pandas().pat_paths.any()
    unloads[0].result()
    assert run(url, "SELECT count(*) FROM store.paths") == [(0,)]


def test_a_waiting_writer_names_the_reader_and_obeys_lock_timeout(store, url, caplog, monkeypatch):
    store.materialize("s", PAIRS[:3], columns="lex_len_x")
    monkeypatch.setattr("featurestore.db.connections.waits.SILENT_SECONDS", 0.2)
    monkeypatch.setenv("PGOPTIONS", "-c lock_timeout=1s")
    with psycopg.connect(url) as reader, FeatureStore(url) as impatient:
        reader.execute("SELECT FROM training.s")
        with pytest.raises(FeatureStoreError, match="lock timeout"):
            impatient.drop_training_set("s")
        assert str(reader.info.backend_pid) in caplog.text
    assert len(store.training_set("s").to_pandas()) == 3


def test_a_waiting_upgrade_holds_up_no_reader(url):
    with ThreadPoolExecutor(1) as thread, psycopg.connect(url) as reader:
        reader.execute("SELECT FROM engine.staleness")
        upgrade = thread.submit(FeatureStore.upgrade, url)
        wait_for_a_blocked_session(url, upgrade)
        with psycopg.connect(url, options="-c lock_timeout=30s") as other:
            assert other.execute("SELECT count(*) FROM features.catalog").fetchone()[0] >= 149
        assert not upgrade.done()
    assert upgrade.result()
