"""The index as a source, the ranking, and similarity."""

import json

import pytest
from sqlalchemy import create_engine, make_url
from typer.testing import CliRunner

from featurestore import FeatureStore, FeatureStoreError
from featurestore.cli import app
from tests.support.corpora import conll, query, write
from tests.support.schemes import conllu
from tests.support.wordnets import write_wordnet

ANIMALS = [
    f"The/DT {adjective}/JJ {noun} {verb}/VBD ."
    for noun in ("dog/NN", "dogs/NNS/dog", "cats/NNS/cat", "cat/NN", "guinea/NN pig/NN")
    for adjective, verb in (("hungry", "ate"), ("furry", "slept"))
]
VEHICLES = [
    f"We/PRP {verb}/VBD a/DT {noun} to/IN town/NN"
    for noun in ("car/NN", "truck/NN", "motor/NN bike/NN")
    for verb in ("drove", "parked")
]


@pytest.fixture
def load(store, tmp_path):
    def load(name, sentences):
        store.load_corpus(write(tmp_path, f"{name}.conllu", conllu(sentences)))

    return load


def stored(store):
    return [
        query(store, "TABLE features.terms ORDER BY rank"),
        query(store, "SELECT term_id, vector, neighbour_ids FROM store.term_vectors ORDER BY 1"),
    ]


def test_the_index_is_made_again_only_after_a_change(store, load):
    with pytest.raises(FeatureStoreError, match="No corpus is loaded"):
        store.terms()
    load("animals", ANIMALS)
    first = store.index_terms()
    assert first.loaded
    assert not store.index_terms().loaded
    load("vehicles", VEHICLES)
    assert query(store, "SELECT features.term('cats'), features.term('cars')") == [("cat", None)]
    assert "car" in set(store.terms().term)
    [index] = [source for source in store.sources() if source.kind == "terms"]
    assert {parent["name"] for parent in index.settings["derived_from"]} == {"animals", "vehicles"}


def test_unloading_removes_the_index_and_the_order_of_loads_does_not_matter(store, load):
    load("animals", ANIMALS)
    load("vehicles", VEHICLES)
    store.index_terms()
    before = stored(store)
    store.unload("animals")
    assert [source.name for source in store.sources()] == ["vehicles"]
    assert stored(store) == [[], []]
    load("animals", ANIMALS)
    store.index_terms()
    assert stored(store) == before


def test_one_corpus_and_a_reader_get_terms_without_writing(store, url, load):
    load("animals", ANIMALS)
    load("vehicles", VEHICLES)
    assert {"car", "cat"} & set(store.terms("vehicles").term) == {"car"}
    engine = create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        connect_args={"options": "-c default_transaction_read_only=on"},
    )
    read = FeatureStore(engine).terms()
    engine.dispose()
    assert len(store.sources()) == 2
    assert read.equals(store.terms())


def test_a_snapshot_keeps_its_index(store, load):
    load("animals", ANIMALS)
    terms, pair = store.terms(), [("cat", "dog")]
    values = store.features(pair, groups="similarity")
    store.create_snapshot("before")
    load("vehicles", VEHICLES)
    assert "car" in set(store.terms().term)
    assert store.at("before").terms().equals(terms)
    assert store.at("before").features(pair, groups="similarity").equals(values)
    assert len(query(store, "SELECT * FROM features.terms WHERE term = 'cat'")) == 1


def test_terms_are_ranked_against_general_english(store, load, tmp_path):
    load("animals", ANIMALS)

    def order():
        return [term for term in store.terms().term if term in ("hungry", "furry")]

    assert order() == ["hungry", "furry"]  # The shorter word is taken to be commoner.
    store.load_wordnet(write_wordnet(tmp_path / "wordnet", 0))
    assert order() == ["furry", "hungry"]  # It has neither, so they tie.
    store.load_frequencies(write(tmp_path, "counts.txt", "the\t1000\nfurry\t20\nhungry\t2\n"))
    assert order() == ["hungry", "furry"]
    with pytest.raises(FeatureStoreError, match="only a corpus has terms"):
        store.terms("counts")


def test_terms_that_are_used_alike_are_neighbours(store, load):
    load("both", ANIMALS + VEHICLES)
    assert query(store, "SELECT sim_cosine, sim_whole FROM features.similarity('cat', 'dog')") == [
        (None, None)
    ]
    store.index_terms()
    [(neighbour, score, _)] = query(
        store, "SELECT * FROM features.neighbours('Cats', at_most => 1)"
    )
    assert neighbour == "dog"
    pairs = [("cat", "dogs"), ("cat", "truck"), ("old cats", "dog"), ("cat", "unseen")]
    values = store.features(pairs, groups="similarity")
    assert values.sim_cosine[0] == values.sim_cosine[2] == pytest.approx(score, abs=1e-4)
    assert values.sim_cosine[0] > values.sim_cosine[1] + 0.5
    assert values.sim_cosine.isna().tolist() == [False, False, False, True]
    assert values.sim_rank_forward[0] == 1
    assert values.sim_whole.tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize("sentences", [["./0/root"], ["-/0/root"] * 2, ["dog/0/root"] * 2])
def test_a_corpus_with_next_to_nothing_in_it(store, tmp_path, sentences):
    store.load_corpus(write(tmp_path, "a.conllu", conll(*sentences)))
    assert list(store.terms().term) == ["dog"] * ("dog" in sentences[0])
    assert store.abbreviations().empty


def test_the_command(store, url, load):
    load("animals", ANIMALS)
    shown = CliRunner().invoke(app, ["--db", url, "terms"]).output
    assert "cat (2), cats (2)" in shown
    listed = CliRunner().invoke(app, ["--db", url, "terms", "--json", "--top", "1"]).output
    assert json.loads(listed) == store.terms(top=1).to_dict("records")
