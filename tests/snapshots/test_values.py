"""Values under a snapshot equal those of a fresh store that has just its sources."""

import random
from datetime import UTC, datetime
from itertools import count

import pandas as pd
import pytest

from featurestore import FeatureStore, FeatureStoreError
from featurestore.db.schema.templates import sql_groups
from featurestore.db.snapshots import pinned
from tests.support.corpora import conll, write
from tests.support.stores import WORDS, counts, dictionary, rules, run
from tests.support.wordnets import LEMMAS, write_wordnet

KNOWN = [*WORDS[:7], "bat-cat", *(lemma.replace("_", " ") for lemma in LEMMAS[:4])]
PHRASES = [*KNOWN, "bat bog", "bat bog ben bull"]
PAIRS = [(x, y) for x in PHRASES for y in PHRASES]
VIEWS = ["words", "contexts", "word_tags", "translations", "paraphrases", "pcfg"]
READS = [f"SELECT * FROM features.{view}" for view in VIEWS] + [
    "SELECT w, f.* FROM unnest(CAST(:phrases AS text[])) AS w, features." + call + " AS f"
    for call in (
        "senses(w)",
        "relatives(w)",
        "counts(w)",
        "sentences(w)",
        "phrase_contexts(w)",
        "shared_contexts(w, 'bog')",
        "sparse(w, 'bog')",
        "path_pairs('X >obj> Y')",
    )
]


def small_corpus(seed):
    """So few words that contexts cross the cut-off as corpora come and go."""
    rng = random.Random(seed)
    words = [*rng.sample(WORDS[:7], 5), f"only{seed}"]
    shapes = ["{}/2/nsubj {}/0/root {}/2/obj", "{}/0/root like/3/case {}/1/nmod {}/1/amod"]
    hyphened = ["bat/3/amod -/3/punct cat/0/root bog/3/obj", "bat-cat/0/root bog/1/obj"][seed % 2]
    return conll(*(rng.choice(shapes).format(*rng.sample(words, 3)) for _ in range(25)), hyphened)


def load(store, folder, kind, seed, **options):
    if kind == "wordnet":
        if not (path := folder / f"wordnet{seed}").exists():
            write_wordnet(path, seed, 5)
        return store.load_wordnet(path, **options)
    if kind == "translations":
        path = write(folder, f"{seed}.txt", dictionary(seed))
        return store.load_translations(path, ["de", "fr"][seed % 2], **options)
    suffix, text = {
        "corpus": ("conllu", small_corpus(seed)),
        "frequencies": ("txt", counts(seed)),
        "ppdb": ("txt", rules(seed, 100)),
        "treebank": ("mrg", f"(S (NP (NN w{seed})) (VP (VBZ runs)))"),
    }[kind]
    return getattr(store, f"load_{kind}")(write(folder, f"{seed}.{suffix}", text), **options)


def assert_same(store, fresh):
    for pairs in (PAIRS, PAIRS[1::29]):  # A batch, and few enough to go one by one.
        found, expected = (each.features(pairs, groups=sql_groups()) for each in (store, fresh))
        pd.testing.assert_frame_equal(found, expected, rtol=1e-9)
    for query in READS:
        found, expected = (run(each, query, phrases=PHRASES) for each in (store, fresh))
        assert sorted(found, key=repr) == sorted(expected, key=repr), query
    assert store.paraphrases("bat") == fresh.paraphrases("bat")


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
def test_after_random_changes(store, new_database, template_url, tmp_path, seed):
    rng, numbers = random.Random(seed), count()
    kinds = ["corpus", "wordnet", "frequencies", "ppdb", "translations", "treebank"]
    current, expected, deleted = {}, {}, set()  # Sources are name: (kind, seed).

    def change(kind, replaced=None):
        number = next(numbers)
        name = replaced or f"s{number}"
        load(store, tmp_path, kind, number, name=name, replace=replaced)
        current[name] = kind, number

    def keep(name, sources=None):
        store.create_snapshot(name, sources=sources)
        expected[name] = {key: current[key] for key in sources or current}

    for kind in [*kinds, "corpus"]:
        change(kind)
    keep("first")
    for name in rng.sample(list(current), 5):
        change(current[name][0], name)
    for step in range(8):
        action, name = rng.choice(["load", "replace", "unload"]), rng.choice(list(current))
        if action == "load":
            change(rng.choice(["corpus", *kinds[2:], "corpus"]))
        elif action == "replace":
            change(current[name][0], name)
        elif current[name] not in expected["first"].values():
            store.unload(name, force=True)
            deleted.add(current.pop(name))
        if step == 4:
            keep("second")
    change("corpus")
    keep("listed", [name for name in current if rng.random() < 0.6])
    expected[datetime.now(UTC)] = dict(current)  # Nothing keeps its vectors.
    change("corpus")
    expected[None] = current

    for snapshot, sources in expected.items():
        if deleted & set(sources.values()):
            with pytest.raises(FeatureStoreError, match="been deleted"):
                store.at(snapshot)
            continue
        with new_database(template_url) as url, FeatureStore(url) as fresh:
            for name, (kind, number) in sorted(sources.items(), key=lambda item: item[1][1]):
                load(fresh, tmp_path, kind, number, name=name)
            assert_same(store.at(snapshot) if snapshot else store, fresh)

    for snapshot in store.snapshots():
        store.drop_snapshot(snapshot.name)
    assert {source.name for source in store.sources(retired=True)} == set(current)
    assert len(store.sources(retired=True)) == len(current)
    old_rows = "SELECT count(*) FROM store.context_vectors WHERE until < 2147483647"
    assert run(store, old_rows) == [(0,)]


def test_a_load_writes_only_the_vectors_that_it_changes(loaded, tmp_path):
    loaded.create_snapshot("before")
    loaded.load_corpus(write(tmp_path, "more.conllu", conll(*["bat/0/root new/1/obj"] * 3)))
    written = (
        "SELECT word FROM store.context_vectors JOIN store.words ON id = word_id WHERE since > 1"
    )
    assert sorted(run(loaded, written)) == [("bat",), ("new",)]


def test_a_pin_never_reads_part_of_its_sources(loaded):
    database = pinned(loaded.database, [source.id for source in loaded.sources()])
    loaded.unload("rules")
    with pytest.raises(FeatureStoreError, match='its source "rules" has been deleted'):
        database.fetch("SELECT * FROM features.pair('bat', 'cat')")


def test_a_kind_that_a_snapshot_lacks_gives_nulls(loaded, tmp_path):
    load(loaded, tmp_path, "wordnet", 0)
    loaded.create_snapshot("counts_only", sources="counts")
    values = loaded.at("counts_only").pair("bat", KNOWN[-1])
    assert {name.partition("_")[0] for name, value in values.items() if value is not None} == {
        "lex"
    }
