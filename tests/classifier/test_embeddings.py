"""These download the default encoder once."""

import shutil

import numpy as np
import pytest

from featurestore import FeatureStoreError
from featurestore.features.groups.embeddings import Vectors
from featurestore.features.groups.encoder import DEFAULT_ENCODER, open_encoder
from tests.support.stores import rhymes, run

_, _, TEST = rhymes()
ODD = [("a red sofa", "cat")]


def test_a_folder_that_is_no_encoder_is_refused(store, tmp_path):
    with pytest.raises(FeatureStoreError, match=r"has no onnx/model\.onnx or model\.onnx"):
        store.train("rhymes", encoder=tmp_path)
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("nonsense")
    with pytest.raises(FeatureStoreError, match="Cannot read the encoder"):
        store.train("rhymes", encoder=tmp_path)


@pytest.mark.slow
def test_the_group_knows_meanings_and_writes_nothing(store):
    pairs = [("Sofa", "couch"), ("sofa", "election"), ("a red sofa", "sofa"), ("sofa " * 500, "a")]
    found = store.features(pairs, groups="embedding")
    assert found.emb_cosine[0] > 0.7 > 0.4 > found.emb_cosine[1]
    assert found.emb_worst_x[2] < found.emb_worst_y[2] == pytest.approx(1)
    assert run(store, "SELECT * FROM store.embeddings") == []


@pytest.mark.slow
def test_training_keeps_vectors_and_predicting_does_not(store):
    model = store.train("rhymes", ablation="none")
    assert model.weighted_f1() > 0.9
    kept = run(store, "SELECT phrase FROM store.embeddings")
    assert len(kept) == 24
    model.predict([("new", "words")])
    assert run(store, "SELECT phrase FROM store.embeddings") == kept
    encoder = open_encoder(DEFAULT_ENCODER)
    with store.database.begin() as connection:
        stored = Vectors(encoder, connection).of(["cat", "a new phrase", "bog"])
    alone = [encoder.encode([text])[0] for text in ("cat", "a new phrase", "bog")]
    np.testing.assert_allclose(stored, alone, atol=1e-5)


@pytest.mark.slow
def test_an_encoder_in_a_folder_must_stay_the_same(store, tmp_path):
    for file in open_encoder(DEFAULT_ENCODER).files:
        shutil.copy(file, tmp_path)
    model = store.train("rhymes", encoder=tmp_path, ablation="none")
    assert len(model.predict(TEST)) == len(TEST)
    with (tmp_path / "tokenizer.json").open("a") as file:
        file.write("\n")
    with pytest.raises(FeatureStoreError, match="not those that rhymes_v2 was trained with"):
        model.predict(TEST)


@pytest.mark.slow
def test_a_model_of_phrases_also_takes_single_words(store):
    nouns = {"animal": "dog cat horse cow pig goat", "vehicle": "car bus truck van taxi tram"}
    pairs = [
        (f"a {colour} {noun}", f"a {colour} thing", label)
        for colour in ("red", "blue", "green", "black")
        for label, words in nouns.items()
        for noun in words.split()
    ]
    model = store.train(store.materialize("phrases", pairs, test=pairs[:12], groups="lexical"))
    assert list(model.predict([("a pink sheep", "a pink thing")]).predicted) == ["animal"]
    assert model.explain("bus", "thing").predicted == "vehicle"


@pytest.mark.slow
def test_an_encoder_has_its_own_pooling_and_a_model_keeps_it(store, tmp_path):
    for file in open_encoder(DEFAULT_ENCODER).files:
        shutil.copy(file, tmp_path)
    model = store.train("rhymes", encoder=tmp_path, ablation="none")
    before, averaged = model.predict(ODD), open_encoder(str(tmp_path)).encode(["a red sofa"])
    (tmp_path / "1_Pooling").mkdir()
    settings = '{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}'
    (tmp_path / "1_Pooling" / "config.json").write_text(settings)
    encoder = open_encoder(str(tmp_path))
    assert encoder.pooling == "cls"
    with store.database.begin() as connection:
        cat, sofa = Vectors(encoder, connection).of(["cat", "a red sofa"])
    assert sofa @ averaged[0] < 0.9
    np.testing.assert_array_equal(cat, encoder.encode(["cat"])[0])  # Not the stored mean.
    assert model.predict(ODD).equals(before)


@pytest.mark.slow
def test_a_vector_does_not_depend_on_its_batch():
    encoder = open_encoder(DEFAULT_ENCODER)
    texts = ["dog", "a red sofa", *(f"word {number}" for number in range(300))]
    alone = [encoder.encode([text])[0] for text in texts[:5]]
    np.testing.assert_allclose(encoder.encode(texts)[:5], alone, rtol=0, atol=1e-7)
    # A few texts of different lengths share one padded run.
    np.testing.assert_allclose(encoder.encode(texts[:3]), alone[:3], rtol=0, atol=1e-7)


@pytest.mark.slow
def test_a_text_is_encoded_once_and_still_stored(store, monkeypatch):
    encoder, texts = open_encoder(DEFAULT_ENCODER), ["a recurring phrase"]
    with store.database.begin() as connection:
        first = Vectors(encoder, connection).of(texts)
        monkeypatch.setattr(encoder, "encode", None)
        again = Vectors(encoder, connection)
        np.testing.assert_array_equal(again.of(texts), first)
        again.keep(connection)
    query = "SELECT phrase FROM store.embeddings WHERE phrase = ANY(%s)"
    assert store.database.fetch(query, [texts]) == [tuple(texts)]
