import json

import numpy as np
import pytest

from featurestore import FeatureStore, FeatureStoreError
from featurestore.discovery import vector_index
from featurestore.discovery.lookups import Lookups, Source
from tests.support.corpora import write
from tests.support.relatives import found, load_corpus, load_thesaurus
from tests.support.stores import output, run

LABELLED = [("sofa", "settee", "equivalent"), ("guitar", "yam", "independent")]
CHEESES = [
    *((f"{kind} cheese", "dairy", "broader") for kind in ("goat", "blue", "cream", "sheep")),
    *((f"{kind} bread", "bakery", "broader") for kind in ("rye", "white", "flat", "corn")),
]


def test_wordnet_alone_gives_all_five_relations(lexicon, encoder):
    rows = lexicon.related(["Dogs", "hot"])
    assert list(rows) == ["term", "related", "relation", "rank", "score", "evidence"]
    best = rows[rows["rank"] == 1][["term", "relation", "related"]]
    assert best.to_numpy().tolist() == [
        ["Dogs", "synonym", "hound"],
        ["Dogs", "broader", "animal"],
        ["Dogs", "narrower", "poodle"],
        ["Dogs", "related", "tail"],
        ["hot", "opposite", "cold"],
    ]
    assert rows.evidence.str.contains("WordNet").all()
    assert rows.score.between(0, 0.99).all()
    assert found(lexicon, "poodle", "forward", top=3) == ["dog", "hound", "animal"]
    assert found(lexicon, "mice", "synonym") == []
    assert found(lexicon, "unheard-of guard dog", "broader")[0] == "dog"
    assert found(lexicon, "hot dog", "broader")[0] == "food"
    assert lexicon.related(["%s'; --", "-", "\\"]).empty
    assert encoder.encoded == []


def test_among_limits_the_answers(lexicon, tmp_path):
    many = ["Animals", *(f"entry {number}" for number in range(250_000))]
    assert found(lexicon, "poodle", "broader", top=1, among=many) == ["animals"]
    assert found(lexicon, "poodle", "broader", among=[]) == []
    # The entries of a short list are candidates, even if no source has them.
    assert found(lexicon, "settee", "synonym", among=["setee", "lamp"]) == ["setee"]
    allowed = write(tmp_path, "allowed.txt", "\ufeffBeast\r\n\r\nseat\r\n")
    printed = output(lexicon.database.url, "related", "poodle", "--among", allowed, "--json")
    assert [(row["relation"], row["related"]) for row in json.loads(printed)] == [
        ("broader", "beast")
    ]


def test_bad_requests_are_refused(lexicon):
    for arguments, message in [
        (("dog", "cousin"), "No relation is named 'cousin'"),
        (("dog", None, 0), "top must be a whole number"),
        (([" "],), "1 to 255 characters"),
        ((["x" * 256],), "1 to 255 characters"),
        (([None],), "must be text"),
        (("dog", None, 5, [1]), "among must be text"),
        (("dog", None, 5, "missing.txt"), "missing.txt"),
    ]:
        with pytest.raises(FeatureStoreError, match=message):
            lexicon.related(*arguments)


def test_decisions_win_over_a_thesaurus_which_wins_over_wordnet(lexicon, tmp_path):
    stated = [
        ("dog", "canine", "synonym"),
        ("hound", "hunter", "broader"),
        ("hunter", "dog", "broader"),
        ("dog", "tail", "unrelated"),
    ]
    load_thesaurus(lexicon, tmp_path, stated)
    rows = lexicon.related("dog").set_index("related")
    assert rows.loc["canine"].tolist()[1:] == ["synonym", 1, 1.0, "stated by the thesaurus ours"]
    assert rows.loc["hound", "relation"] == "narrower"
    assert "tail" not in rows.index
    assert found(lexicon, "hound", "broader")[:2] == ["hunter", "dog"]

    lexicon.decide("pooch", "dog", "synonym", reviewer="Ada")
    rejection = lexicon.decide("dogs", "canines", "unrelated")
    assert found(lexicon, "dog", "synonym") == ["pooch"]
    assert lexicon.related("pooch", "synonym").evidence.tolist() == ["decided by Ada"]
    lexicon.undo_review(rejection)
    assert found(lexicon, "dog", "synonym") == ["pooch", "canine"]


def test_a_new_term_is_placed_and_reading_writes_nothing(lexicon, tmp_path, encoder):
    load_thesaurus(lexicon, tmp_path, CHEESES)
    lexicon.index_related()
    encoder.encoded.clear()
    with FeatureStore(lexicon.database.url) as reader:
        reader.database = reader.database.with_settings({"transaction_read_only": "on"})
        stored = reader.related(["cottage cheese", "soda bread"], "broader")
        assert encoder.encoded == ["cottage cheese", "soda bread"]
        assert found(reader, "soda bread", "broader", among=["dairy", "bakery"])[0] == "bakery"
    dairy = stored[stored.related == "dairy"].iloc[0]
    assert dairy.term == "cottage cheese"
    assert dairy["rank"] <= 2
    assert "ours has it above the similar" in dairy.evidence
    # A thesaurus that has nothing to do with a term does not hide WordNet's answer.
    assert found(lexicon, "poodle", "broader")[0] == "dog"

    run(lexicon, "TRUNCATE store.phrase_cells, store.phrase_vectors")
    with FeatureStore(lexicon.database.url) as other:
        assert other.related(["cottage cheese", "soda bread"], "broader").equals(stored)
    assert run(lexicon, "TABLE store.phrase_cells") == []
    assert lexicon.index_related() == ["ours"]
    lexicon.unload("ours")
    assert "dairy" not in found(lexicon, "cottage cheese", "broader")
    assert run(lexicon, "TABLE store.phrase_vectors") == []


def test_the_text_gives_abbreviations_patterns_and_spellings(lexicon, tmp_path):
    load_corpus(lexicon, tmp_path)
    [row] = lexicon.related("Bone-mineral densities", "synonym", 1).itertuples()
    assert row.related == "bmd"
    assert "defines “bmd” as “bone mineral density” 3 times" in row.evidence
    assert found(lexicon, "BMD", "synonym")[0] == "bone mineral density"
    [row] = lexicon.related("ferret", "broader", 1).itertuples()
    assert row.related == "pet"
    assert "sentences such as" in row.evidence
    assert found(lexicon, "tumour", "synonym")[0] == "tumor"
    odd = ["x" * 255, "a " * 127, "-", "/", "non-", "of", "(", "x of", "%s"]
    assert set(lexicon.related(odd, among=["pet", "\0", "y" * 300]).related) <= {"pet"}
    assert (lexicon.related(odd).score < 0.5).all()


def test_without_the_encoder_the_sources_still_answer(lexicon, tmp_path, monkeypatch, caplog):
    def fail(_name):
        raise FeatureStoreError("no network")

    monkeypatch.setattr(vector_index, "open_encoder", fail)
    load_thesaurus(lexicon, tmp_path, CHEESES)
    load_corpus(lexicon, tmp_path)
    assert found(lexicon, "rye bread", "broader")[0] == "bakery"
    assert found(lexicon, "bmd", "synonym")[0] == "bone mineral density"
    assert caplog.text.count("could not be fetched") == 1


def test_a_search_reads_few_cells_and_finds_the_nearest(lexicon, encoder, monkeypatch):
    monkeypatch.setattr(vector_index, "_SEARCHED", 400)
    rng = np.random.default_rng(0)
    vectors = np.repeat(rng.normal(size=(40, 16)), 75, axis=0) + rng.normal(0, 0.2, (3000, 16))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    source = Source(99, "thesaurus", "made up")
    built = vector_index.index_of(
        source, [vector_index.Entry(str(n)) for n in range(3000)], vectors
    )
    with lexicon.database.begin() as connection:
        vector_index.store_index(connection, built, encoder)
        lookups = Lookups(connection)
        index = vector_index.stored_index(lookups, source, encoder)
        entries, _ = index.nearest(lookups, vectors[0], 10)
    assert {int(entry.phrase) for entry in entries} == set(np.argsort(-vectors @ vectors[0])[:10])
    assert sum(len(cell.entries) for cell in index.cells.values()) < 800


def test_a_model_has_half_the_say(lexicon):
    pairs = [(f"{x} {n}", f"{y} {n}", label) for n in range(12) for x, y, label in LABELLED]
    lexicon.materialize("labels", pairs, groups="lexical")
    lexicon.train("labels", kind="linear", ablation="none")
    [alone], [judged] = (
        lexicon.related("couch", "synonym", model=model).itertuples() for model in (None, "labels")
    )
    probability = lexicon.predict("labels", [("couch", "sofa")])["p(equivalent)"][0]
    assert judged.score == pytest.approx((alone.score + probability) / 2, abs=1e-3)
    assert f"the model labels gives {probability:.2f}" in judged.evidence
    with pytest.raises(FeatureStoreError, match="has no label forward"):
        lexicon.related("couch", "broader", model="labels")
