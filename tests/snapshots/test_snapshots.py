"""Naming snapshots, reading through them, and what keeps a retired source."""

import json
import pickle
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from sqlalchemy import select

from featurestore import FeatureStoreError, PairFeatures
from featurestore.models import WordCounts
from tests.support.corpora import write
from tests.support.databases import changed, role_name
from tests.support.stores import corpus, labelled_pairs, output, run


def replace_corpus(store, folder, seed=1):
    return store.load_corpus(write(folder, "corpus.conllu", corpus(seed, 100)), replace="corpus")


def labels(store):
    return [source.label for source in store.sources(retired=True)]


def test_every_way_of_reading_obeys_it(loaded, tmp_path):
    url, pairs = loaded.database.url, labelled_pairs(600)
    bat = select(WordCounts.occurrences).filter_by(word="bat")
    before, frame = loaded.pair("bat", "cat"), loaded.features(pairs)
    printed = output(url, "show", "bat", "cat")
    matrix = PairFeatures(loaded).fit_transform(pairs[:30])
    with loaded.session() as session:
        occurrences = session.scalar(bat)
    output(url, "snapshots", "create", "june")
    replace_corpus(loaded, tmp_path)
    june = loaded.at("june")

    assert june.pair("bat", "cat") == before != loaded.pair("bat", "cat")
    assert june.features(pairs).equals(frame)
    assert output(url, "--snapshot", "june", "show", "bat", "cat") == printed
    with june.session() as session:
        assert session.scalar(bat) == occurrences
    unfitted = pickle.loads(pickle.dumps(PairFeatures(june)))
    assert (unfitted.fit_transform(pairs[:30]) != matrix).nnz == 0
    made = june.materialize("then", pairs)
    assert made.to_pandas()["dist_cosine"].equals(frame["dist_cosine"])
    assert loaded.training_set("then").stale_because() == [
        'the corpus source "corpus" was replaced'
    ]
    with role_name(url) as role:
        login = loaded.create_reader(role)
        with psycopg.connect(changed(login.url, password=login.password)) as reader:
            reader.execute("SET featurestore.snapshot = 'june'")
            query = "SELECT dist_cosine FROM features.pair('bat', 'cat')"
            assert reader.execute(query).fetchone() == (before["dist_cosine"],)


def test_a_retired_source_is_kept_only_while_it_is_needed(loaded, tmp_path):
    loaded.create_snapshot("june")
    assert "kept as corpus@1, for the snapshot june" in replace_corpus(loaded, tmp_path).notes[-1]
    assert replace_corpus(loaded, tmp_path, 2).notes == []
    assert labels(loaded) == ["corpus@1", "counts", "rules", "german", "corpus"]
    assert "the snapshot june" in output(loaded.database.url, "sources")
    kept = json.loads(output(loaded.database.url, "sources", "--json"))[-1]
    assert kept["needed_by"] == [{"kind": "snapshot", "name": "june"}]
    loaded.drop_snapshot("june")
    assert labels(loaded) == ["counts", "rules", "german", "corpus"]
    assert run(loaded, "SELECT count(*) FROM store.sentences") == [(101,)]


def test_unloading_needs_force_and_leaves_nothing(loaded, tmp_path):
    loaded.create_snapshot("june")
    replace_corpus(loaded, tmp_path)
    assert "featurestore unload corpus@1" in loaded.unload("corpus").notes[-1]
    with pytest.raises(FeatureStoreError, match=r"needed by the snapshot june.*--force"):
        loaded.unload("corpus@1")
    june = loaded.at("june")
    output(loaded.database.url, "unload", "corpus@1", "--force")
    with pytest.raises(FeatureStoreError, match='its source "corpus" has been deleted'):
        june.pair("bat", "cat")
    for relation in (
        "words",
        "sentences('bat')",
        "distributional('bat', 'cat')",
        "hearst('a', 'b')",
    ):
        with pytest.raises(FeatureStoreError, match="has been deleted"):
            run(june, f"SELECT * FROM features.{relation}")
    assert loaded.snapshots()[0].deleted == ["corpus"]
    for table in ("words", "sentences", "contexts", "context_vectors"):
        assert run(loaded, f"SELECT count(*) FROM store.{table}") == [(0,)]


def test_a_past_time(loaded, tmp_path):
    before, then = loaded.pair("bat", "cat"), datetime.now(UTC)
    added = loaded.load_corpus(write(tmp_path, "more.conllu", corpus(1))).source
    assert loaded.at(then).pair("bat", "cat") == before
    assert loaded.at(added.loaded_at).pair("bat", "cat") == loaded.pair("bat", "cat") != before
    assert "more" not in loaded.create_snapshot("then", as_of=then.isoformat()).sources
    assert loaded.at("then").pair("bat", "cat") == before
    loaded.unload("more")
    with pytest.raises(FeatureStoreError, match='"more" has been deleted'):
        loaded.at(added.loaded_at)
    with pytest.raises(FeatureStoreError, match="in the future"):
        loaded.at(then + timedelta(days=1))


def test_mistakes_are_named(loaded, tmp_path):
    loaded.create_snapshot("june")
    replace_corpus(loaded, tmp_path)
    loaded.load_corpus(write(tmp_path, "again.conllu", corpus(0)))
    for action, message in [
        (lambda: loaded.at("july"), "no snapshot named 'july'. Snapshots: june"),
        (lambda: loaded.drop_snapshot("july"), "no snapshot named"),
        (lambda: loaded.create_snapshot("june"), "already named"),
        (lambda: loaded.create_snapshot("My June"), "cannot name a snapshot"),
        (lambda: loaded.create_snapshot("x", as_of="yesterday"), "is not a time"),
        (lambda: loaded.create_snapshot("x", sources=["corpsu"]), "Did you mean 'corpus'"),
        (lambda: loaded.create_snapshot("x", sources=["corpus@1", "again"]), "count twice"),
        (lambda: loaded.at("june").unload("rules"), "only reads"),
        (lambda: replace_corpus(loaded.at("june"), tmp_path, 3), "only reads"),
    ]:
        with pytest.raises(FeatureStoreError, match=message):
            action()
