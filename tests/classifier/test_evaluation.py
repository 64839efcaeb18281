"""Honest scores, graded labels, evaluating and comparing models, and bad rows."""

import json
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import metrics

from featurestore import FeatureStoreError
from tests.support.corpora import write
from tests.support.stores import output, rhymes, run, write_pairs

TRAIN, VAL, TEST = rhymes()
QUICK = {"without": "embedding,taxonomy,inclusion,hearst,alignment", "ablation": "none"}


def words(count, seed=0):
    rng = random.Random(seed)
    return ["".join(rng.choices("abcdefghij", k=rng.randint(4, 10))) for _ in range(count)]


NOISE = list(zip(words(200), words(200, 1), random.Random(0).choices("ab", k=200), strict=True))
REVERSED = [(y, x, label) for x, y, label in NOISE]
RATED = [(x, y, round(5 * len({*x} & {*y}) / len({*x, *y}), 1)) for x, y, _ in NOISE]


def train(store, name, pairs, test=None, **options):
    made = store.materialize(name, pairs, test=test, groups="lexical")
    return store.train(made, **QUICK | options)


@pytest.mark.parametrize("kind", ["ensemble", "linear"])
def test_repeated_rows_change_nothing(store, kind):
    respelled = [(x.upper(), f" {y}", label) for x, y, label in NOISE if label == "a"]
    once = train(store, "once", NOISE, kind=kind)
    often = train(store, "often", NOISE[::-1] + NOISE + respelled, kind=kind)
    assert often.weighted_f1("holdout") == once.weighted_f1("holdout") < 0.7
    assert often.predict(TEST).equals(once.predict(TEST))
    assert "repeat a pair" in " ".join(often.notes)


def test_reversed_pairs_do_not_leak_into_the_holdout(store):
    assert train(store, "both", NOISE + REVERSED).weighted_f1("holdout") < 0.7


def test_pairs_that_the_users_splits_share_are_also_left_out(store, url):
    model = train(store, "own", NOISE[:150] + REVERSED[:75], REVERSED[75:])
    scores = model.report()["splits"]["test"]
    assert (scores["pairs"], scores["new_pairs"]["pairs"]) == (125, 50)
    assert scores["new_pairs"]["weighted_f1"] < 0.7 < scores["weighted_f1"]
    assert "without the 75 pairs that are also in training" in output(url, "models", "show", "own")
    assert model.evaluate(REVERSED[75:])["new_pairs"] == scores["new_pairs"]


def test_a_prediction_does_not_depend_on_its_batch(store):
    together = store.predict("rhymes", TEST + TRAIN).filter(like="p(")[:8]
    alone = [store.predict("rhymes", [pair]).filter(like="p(").iloc[0] for pair in TEST[:8]]
    np.testing.assert_allclose(together, alone, rtol=0, atol=1e-12)


def test_a_very_long_feature_has_weights_in_sql(store):
    long = "path=" + "".join(words(2000))
    run(store, "INSERT INTO store.model_weights VALUES (2, :long, '{1,2}')", long=long)
    query = "SELECT weights FROM store.model_weights WHERE feature = :long"
    assert run(store, query, long=long) == [([1, 2],)]


@pytest.mark.parametrize("kind", ["ensemble", "linear"])
def test_graded_labels(store, url, kind):
    model = train(store, "rated", RATED[:160], RATED[160:], kind=kind, graded=True, ablation=None)
    assert model.spearman() == model.report()["test_spearman"] > 0.8
    assert model.weighted_f1() is None
    found = model.predict(RATED[160:])
    assert list(found.columns) == ["x", "y", "score"]
    assert np.abs(found.score - [rating for *_, rating in RATED[160:]]).mean() < 0.35
    assert model.evaluate(RATED[160:])["spearman"] == pytest.approx(model.spearman())
    assert model.predict([("abc", "abc")]).score[0] <= max(rating for *_, rating in RATED)
    x, y, _ = RATED[160]
    assert model.explain(x, y).score == pytest.approx(found.score[0])
    assert json.loads(output(url, "predict", "rated", x, y, "--json"))["score"] == found.score[0]
    assert "Spearman's correlation on test" in output(url, "models", "show", "rated")
    assert store.compare_models("rated", "rated")["interval"] == [0, 0]
    with pytest.raises(FeatureStoreError, match="one predicts ratings"):
        store.compare_models("rated", "plain")
    with pytest.raises(FeatureStoreError, match="has the label 'high'"):
        model.evaluate([("a", "b", "high")])


def test_many_numbers_are_classes_only_on_request(store):
    with pytest.raises(FeatureStoreError, match=r"different numbers.*--graded"):
        train(store, "rated", [*RATED[:40], ("a", "b", "NA")])
    assert "NA" in store.train("rated", kind="linear", graded=False, ablation="none").labels
    with pytest.raises(FeatureStoreError, match="has the label 'NA'"):
        store.train("rated", graded=True, **QUICK)


def test_evaluating_with_other_names_for_the_labels(store, url, tmp_path):
    pairs = [(x, y, label.upper()) for x, y, label in [*TEST, ("zing", "ping", "rhyme")]]
    file = write_pairs(tmp_path, "theirs.tsv", [*pairs, ("a", "b", "unsure")])
    with pytest.raises(FeatureStoreError, match="has none of these pairs' labels"):
        store.evaluate("plain", file)
    names = ",".join(f"{label.upper()}={label}" for label in store.model("plain").labels)
    arguments = "evaluate", "plain", file, "--map", names, "--map", "unsure="
    result = json.loads(output(url, *arguments, "--json").splitlines()[-1])
    truth, predicted = [p[2].lower() for p in pairs], store.predict("plain", pairs).predicted
    for average in ("weighted", "macro"):
        expected = metrics.f1_score(truth, predicted, average=average)
        assert result[f"{average}_f1"] == pytest.approx(expected)
    assert (result["pairs"], result["new_words"]["pairs"]) == (len(pairs), 1)
    assert "on the 1 pairs with no word in training" in output(url, *arguments)
    with pytest.raises(FeatureStoreError, match="leads to 'rime'"):
        store.evaluate("plain", file, label_map={"RHYME": "rime"})


def test_comparing_two_models(store, url, tmp_path):
    store.train("rhymes", kind="linear", name="weak", without="lexical", ablation="none")
    result = store.compare_models("weak", "rhymes")
    assert [result["a"], result["b"]] == [store.model(n).weighted_f1() for n in ("weak", "rhymes")]
    assert 0 < result["interval"][0] < result["difference"] < result["interval"][1]
    a, b = (store.predict(name, TEST).predicted for name in ("weak", "rhymes"))
    differing = [pair for pair, differs in zip(TEST, a != b, strict=True) if differs]
    assert [(row["x"], row["y"], row["label"]) for row in result["disagreements"]] == differing
    file = write_pairs(tmp_path, "test.tsv", TEST)
    assert store.compare_models("weak", "rhymes", file) | {"notes": []} == result | {"split": None}
    # Copies of a pair are no further evidence.
    thrice = store.compare_models("weak", "rhymes", TEST * 3)
    assert thrice["interval"] == pytest.approx(result["interval"])
    store.unload("german")  # Stale models still have their stored predictions.
    assert "rhymes_v1 is better" in output(url, "models", "compare", "weak", "rhymes")
    train(store, "other", NOISE, kind="linear")
    with pytest.raises(FeatureStoreError, match="no test or val pairs in common"):
        store.compare_models("other", "rhymes")


BAD = {"x": ["bat", " ", "b" * 300, None, "a\0", "dog"], "y": ["cat", "a", "a", "a", "a", "log"]}


@pytest.mark.parametrize(
    "shape", [dict, pd.DataFrame, pa.table, lambda given: zip(*given.values(), strict=True)]
)
def test_a_bad_row_can_get_an_error_of_its_own(store, shape):
    found = store.predict("plain", shape(BAD), errors="report")
    good = store.predict("plain", [("bat", "cat"), ("dog", "log")])
    assert found.iloc[[0, 5], :-1].reset_index(drop=True).equals(good)
    assert list(found.error.isna()) == list(found.predicted.notna()) == [1, 0, 0, 0, 0, 1]
    assert list(found.y) == BAD["y"]
    for error, cause in zip(found.error[1:5], ("empty", "255", "missing", "NUL"), strict=True):
        assert cause in error


def test_bad_rows_alone_and_in_files(store, url, tmp_path):
    assert store.predict("plain", [("a",)], errors="report").error[0].startswith("expected")
    assert store.predict("plain", [], errors="report").empty
    with pytest.raises(FeatureStoreError, match="columns named x and y"):
        store.predict("plain", pd.DataFrame({"word": ["a"]}), errors="report")
    file = write(tmp_path, "new.tsv", f"x\ty\nbat\tcat\n{'b' * 300}\tcat\ndog\t\n")
    written = json.loads(output(url, "predict", "plain", "--file", file, "--keep-going", "--json"))
    assert (written["rows"], written["errors"]) == (3, 2)
    query = (
        "SELECT predicted, error FROM store.predictions WHERE batch = 'file_new' ORDER BY row_id"
    )
    assert run(store, query)[::2] == [("rhyme", None), (None, "y is empty")]
