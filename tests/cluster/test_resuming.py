"""A long materialization carries on after an interruption, and stores each chunk once."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from featurestore import FeatureStoreError, feature_group
from featurestore.lineage.evidence import SAMPLE_SIZE
from featurestore.training import materialize
from tests.cluster.comparing import assert_same_set, builds
from tests.cluster.machines import execute, wait_until
from tests.support.corpora import write
from tests.support.stores import corpus, labelled_pairs

PAIRS = labelled_pairs(2000)
GROUPS = "lexical,pattern"


@pytest.fixture(autouse=True)
def with_a_corpus(store, tmp_path, monkeypatch):
    monkeypatch.setattr(materialize, "RESUMABLE_ROWS", 1000)
    monkeypatch.setenv("FEATURESTORE_WORKERS", "1")
    store.load_corpus(write(tmp_path, "corpus.conllu", corpus(0, 30)))


def interrupt(store, pairs=PAIRS, groups=GROUPS, **options):
    def press_control_c(done, total):
        if done >= 500:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.materialize("long", pairs, groups=groups, progress=press_control_c, **options)
    assert not store.training_sets()
    # The server frees the interrupted run's lock a moment after its session closes.
    locks = "SELECT FROM pg_locks JOIN pg_database AS d ON d.oid = database WHERE "
    locks += "locktype = 'advisory' AND datname = current_database()"
    with store.engine.connect() as connection:
        wait_until(lambda: not connection.exec_driver_sql(locks).rowcount)


def resumed(made):
    return any(note.startswith("Resumed") for note in made.notes)


def test_the_rest_is_computed_even_with_other_workers(store, monkeypatch):
    interrupt(store)
    monkeypatch.setenv("FEATURESTORE_WORKERS", "3")
    reports = []
    made = store.materialize("long", PAIRS, groups=GROUPS, progress=lambda *r: reports.append(r))
    assert resumed(made)
    assert reports[0][0] > 512
    assert reports[-1] == (2000, 2000)
    assert_same_set(made, store.materialize("whole", PAIRS, groups=GROUPS, resume=False))
    assert not builds(store)


@pytest.mark.parametrize("change", ["source", "label", "setting", "no resume"])
def test_any_change_starts_afresh(store, tmp_path, change):
    interrupt(store)
    pairs = [(*PAIRS[0][:2], "maybe"), *PAIRS[1:]] if change == "label" else PAIRS
    options = {"setting": {"min_context_count": 1}, "no resume": {"resume": False}}.get(change, {})
    if change == "source":
        store.load_corpus(write(tmp_path, "more.conllu", corpus(1, 30)))
    assert not resumed(store.materialize("long", pairs, groups=GROUPS, **options))
    assert not builds(store)


def test_own_groups_resume_only_when_asked_and_unchanged(store):
    seen = []

    def counted(pairs):
        if len(pairs) > SAMPLE_SIZE:
            seen.append(len(pairs))
        return {"own_length": pairs.x.str.len()}

    def add(version):
        store.add_group(feature_group({"own_length": (int, "Length.")}, version=version)(counted))

    add("1")
    interrupt(store, groups="counted")
    assert not builds(store)
    interrupt(store, groups="counted", resume=True)
    add("2")
    seen.clear()
    interrupt(store, groups="counted", resume=True)
    assert sum(seen) >= 512
    seen.clear()
    made = store.materialize("long", PAIRS, groups="counted", resume=True)
    assert 0 < sum(seen) <= 2000 - 512
    assert made.to_pandas().own_length.tolist() == [len(x) for x, _, _ in PAIRS]


def test_a_chunk_that_runs_twice_is_stored_once(store):
    class Twice(ThreadPoolExecutor):
        """Like a scheduler that gives up on a worker which is still at work."""

        def submit(self, function, task):
            first = super().submit(function, task)
            return super().submit(lambda: (function(task), first.result())[1])

    with Twice(2) as executor:
        made = store.materialize("twice", PAIRS, groups=GROUPS, scheduler=executor)
    assert_same_set(made, store.materialize("once", PAIRS, groups=GROUPS))


def test_rows_that_vanish_are_not_published(store, url):
    def lose_rows(done, total):
        if done == total:
            execute(url, f"DELETE FROM engine.{builds(store)[0]} WHERE row_id < 256")

    with pytest.raises(FeatureStoreError, match="lost rows"):
        store.materialize("long", PAIRS, groups=GROUPS, progress=lose_rows)
    assert len(store.materialize("long", PAIRS, groups=GROUPS).to_pandas()) == 2000


@pytest.mark.slow
def test_a_killed_process_is_resumed_by_default(store, url, monkeypatch):
    monkeypatch.setattr(materialize, "RESUMABLE_ROWS", 131_072)
    script = (
        "import os, sys; from featurestore import FeatureStore\n"
        "from tests.support.stores import labelled_pairs\n"
        "FeatureStore(sys.argv[1]).materialize('long', labelled_pairs(140_000), groups='lexical',"
        "progress=lambda done, total: done > 50_000 and os.kill(os.getpid(), 9))"
    )
    assert subprocess.run([sys.executable, "-c", script, url]).returncode == -signal.SIGKILL
    pairs = labelled_pairs(140_000)
    made = store.materialize("long", pairs, groups="lexical")
    assert resumed(made)
    assert_same_set(made, store.materialize("whole", pairs, groups="lexical", resume=False))
