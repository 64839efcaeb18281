import io
import json

import numpy as np
import pytest
from sqlalchemy import create_engine

from featurestore import FeatureStore, FeatureStoreError, feature_group
from tests.support.corpora import write
from tests.support.stores import RARE_PAIR, counts, output, rhymes, run, write_pairs

TRAIN, VAL, TEST = rhymes()
ODD_PAIRS = [
    ("Bat ", "cat", "NN", "nn"),
    ("'; --", "%s :x \\", None, None),
    ("a b c d", "é", None, None),
]
QUICK = {"without": "embedding", "ablation": "none"}


def assert_sql_agrees(store, name, pairs):
    frame = store.predict(name, pairs)
    for (x, y, tags_x, tags_y), (_, row) in zip(pairs, frame.iterrows(), strict=True):
        query = "SELECT label, probability FROM features.classify(:m, :x, :y, :a, :b)"
        found = dict(run(store, query, m=name, x=x, y=y, a=tags_x, b=tags_y))
        assert next(iter(found)) == row.predicted
        expected = {label: row[f"p({label})"] for label in store.model(name).labels}
        assert found == pytest.approx(expected, abs=1e-9)


def test_the_ensemble_adds_groups_learns_and_reports(store):
    report = store.model("rhymes").report()
    groups = [group["name"] for group in report["groups"]]
    assert groups[6:] == ["taxonomy", "inclusion", "hearst", "overlap", "alignment"]
    assert report["test_weighted_f1"] > 0.95
    measured = report["splits"]["test"]
    assert sum(sum(row.values()) for row in measured["confusion"].values()) == len(TEST)
    assert set(list(measured["ablation"])[:2]) == {"lexical", "overlap"}
    assert measured["ablation"]["lexical"]["change"] < -0.1
    assert set(measured["ablation"]) == set(groups)
    assert {source["name"] for source in report["sources"]} == {s.name for s in store.sources()}


@pytest.mark.parametrize("name", ["rhymes", "plain"])
def test_a_stored_model_repeats_its_test_predictions(store, name):
    query = "SELECT probabilities FROM store.predictions WHERE model_id = :id AND batch = 'test' "
    stored = run(store, query + "ORDER BY row_id", id=store.model(name).id)
    again = store.predict(name, TEST).filter(like="p(")
    np.testing.assert_allclose(again, [row[0] for row in stored], atol=1e-5)
    assert list(store.predict(name, []).columns) == ["x", "y", "predicted", "probability", *again]


@pytest.mark.parametrize("kind", ["ensemble", "linear"])
def test_val_and_test_decide_nothing(store, kind):
    store.materialize("other", TRAIN, test=[("new", "words", "new label")], min_path_pairs=2)
    other = store.train("other", kind=kind, **QUICK)
    first = store.predict("rhymes" if kind == "ensemble" else "plain", TEST)
    np.testing.assert_allclose(other.predict(TEST).probability, first.probability, atol=1e-5)
    assert other.weighted_f1() == 0
    assert "new label" in other.notes[-1]


def test_sql_scores_equal_pythons(store):
    assert_sql_agrees(store, "plain", [(x, y, None, None) for x, y, _ in TEST[:20]] + ODD_PAIRS)
    assert run(store, "SELECT * FROM features.classify('plain', NULL, 'a')") == []
    with pytest.raises(FeatureStoreError, match="Only a linear model"):
        run(store, "SELECT * FROM features.classify('rhymes', 'a', 'b')")


def test_sql_scores_follow_two_classes_further_groups_and_settings(store):
    run(
        store,
        "CREATE FUNCTION public.ends(x text, y text) RETURNS TABLE (same_end boolean) "
        "RETURN right(x, 1) = right(y, 1)",
    )
    store.add_sql_group("public.ends")
    pairs = [(x, y, str(label == "rhyme")) for x, y, label in TRAIN]
    groups = "distributional,pattern,overlap,inclusion,ends"
    store.materialize("two", pairs, groups=groups, min_context_count=1)
    model = store.train("two", kind="linear")
    assert model.weighted_f1("holdout") > 0.95
    assert model.report()["test_weighted_f1"] is None
    assert_sql_agrees(store, "two", [("bat", "cat", None, None), *ODD_PAIRS])


def test_python_groups_are_used_and_their_versions_checked(store):
    def group(version):
        columns = {"same_start": (bool, "They start alike.")}
        return feature_group(columns, name="starts", version=version)(
            lambda pairs: {"same_start": pairs.x.str[0] == pairs.y.str[0]}
        )

    store.add_group(group("1"))
    store.materialize("own", [(x, y, str(x[0] == y[0])) for x, y, _ in TRAIN], groups="starts")
    store.train("own", kind="linear")
    assert store.predict("own", [("zoo", "zip")]).predicted[0] == "True"
    with pytest.raises(FeatureStoreError, match="no SQL function"):
        run(store, "SELECT * FROM features.classify('own', 'a', 'b')")
    store.add_group(group("2"))
    with pytest.raises(FeatureStoreError, match='"starts" was redefined'):
        store.predict("own", [("zoo", "zip")])


@pytest.mark.parametrize("kind", ["ensemble", "linear"])
def test_an_empty_store_and_rare_classes(new_database, template_url, kind):
    pairs = [("a", "b", "rare"), ("cat", "cats", "usual"), ("do", "dog", "usual"), ("p", "q", None)]
    with new_database(template_url) as url, FeatureStore(url) as store:
        model = store.train(store.materialize("tiny", pairs), kind=kind, without="embedding")
        notes = " ".join(model.notes)
        assert "since they have no values: wordnet" in notes
        assert "skipped: 1" in notes
        assert model.predict([("cat", "cats")]).predicted[0] == "usual"
        assert model.explain("a", "b").paths == []


def test_a_deleted_source_is_refused(store, tmp_path):
    store.unload("counts")
    for attempt in (
        lambda: store.train("rhymes", **QUICK),
        lambda: store.predict("rhymes", TEST),
        lambda: store.explain("plain", "bat", "cat"),
        lambda: run(store, "SELECT * FROM features.classify('plain', 'bat', 'cat')"),
    ):
        with pytest.raises(FeatureStoreError, match='source "counts" was unloaded'):
            attempt()
    assert len(store.predict("rhymes", TEST, allow_stale=True)) == len(TEST)
    store.load_frequencies(write(tmp_path, "again.txt", counts(0)))
    assert [listed.stale_because for listed in store.models()] == [[], []]
    store.unload("german")
    assert store.model("plain").stale_because() == ['the translations source "german" was unloaded']


def test_a_model_outlives_its_set_and_needs_no_writing(store, url):
    before = store.predict("rhymes", TEST)
    store.drop_training_set("rhymes")
    engine = create_engine(
        url.replace("postgresql:", "postgresql+psycopg:"),
        connect_args={"options": "-c default_transaction_read_only=on"},
    )
    with FeatureStore(engine) as reader:
        assert reader.predict("rhymes", TEST).equals(before)
        assert reader.explain("rhymes", "bat", "cat").predicted == "rhyme"
        assert reader.model("rhymes").report()["training_set"]["rows"] == 400
        assert_sql_agrees(reader, "plain", ODD_PAIRS)
    engine.dispose()


def test_parameters_that_would_run_code_are_refused(store):
    file = io.BytesIO()
    np.savez(file, format=np.array([print], object))
    run(store, "UPDATE store.models SET parameters = :bytes", bytes=file.getvalue())
    with pytest.raises(FeatureStoreError, match="Cannot read the parameters"):
        store.predict("plain", TEST)


def test_explanations(store):
    why = store.explain("plain", "bat", "cat", top=1000)
    model = store.model("plain")
    intercepts = dict(zip(model.labels, model.record.intercepts, strict=True))
    total = (
        sum(r.effect for r in why.reasons) + intercepts[why.predicted] - intercepts[why.runner_up]
    )
    odds = why.probabilities[why.predicted] / why.probabilities[why.runner_up]
    assert total == pytest.approx(np.log(odds), abs=1e-3)
    assert store.explain("rhymes", "bat", "cat").reasons[0].group in ("lexical", "overlap")
    assert store.explain("rhymes", *RARE_PAIR).paths == [("X >vocative> Y", 1, ["quagga zebra"])]


def test_batches_of_predictions(store, url, tmp_path):
    file = write_pairs(tmp_path, "New pairs.tsv", TEST)
    written = json.loads(output(url, "predict", "rhymes", "--file", file, "--json"))
    assert (written["batch"], written["rows"]) == ("file_new_pairs", len(TEST))
    model = store.model("rhymes")
    with pytest.raises(FeatureStoreError, match="already has the batch"):
        model.predict_into("file_new_pairs", TEST)
    with pytest.raises(FeatureStoreError, match=r"Row 1 .* 255 characters"):
        model.predict_into("file_new_pairs", [("a", "b"), ("a", "b" * 300)], replace=True)
    query = "SELECT x, y, label FROM store.predictions WHERE batch = :batch ORDER BY row_id"
    assert run(store, query, batch="file_new_pairs") == TEST
    output(url, "predict", "plain", "--ppdb")
    rules = run(store, "SELECT DISTINCT x, y, NULL FROM store.ppdb_rules ORDER BY x, y")
    assert run(store, query, batch="ppdb") == rules


def test_commands(store, url):
    report = json.loads(output(url, "train", "rhymes", "--model", "linear", "--json"))
    assert (report["version"], report["kind"]) == (2, "linear")
    assert report["test_weighted_f1"] == store.model("plain").weighted_f1()
    shown = output(url, "models", "show", "rhymes_v1")
    assert all(title in shown for title in ("precision", "Confusions on test", "shuffled"))
    prediction = json.loads(output(url, "predict", "rhymes_v1", "bat", "cat", "--json"))
    assert prediction["predicted"] == "rhyme"
    assert "quagga zebra" in output(url, "explain", "plain", *RARE_PAIR)
    assert json.loads(output(url, "explain", "plain", *RARE_PAIR, "--json"))["paths"][0]["path"]
    with pytest.raises(FeatureStoreError, match="has 2 versions"):
        store.drop_model("rhymes")
    output(url, "models", "drop", "rhymes", "--all")
    assert "plain" in output(url, "models")
    for table in ("predictions", "model_weights", "model_scores"):
        assert run(store, f"SELECT DISTINCT model_id FROM store.{table}") == [(2,)]
    assert store.train("rhymes", kind="linear", ablation="none").version == 3


def test_bad_requests_name_their_cause(store):
    store.materialize("alike", [("a", "b", "one"), ("c", "d", "one")])
    for name, options, message in [
        ("alike", {}, "2 to 100 different labels"),
        ("rhymes", {"kind": "forest"}, "no model called 'forest'"),
        ("rhymes", {"without": "wordnett"}, "no group 'wordnett'"),
        ("rhymes", {"name": "a_v2"}, "cannot name a model"),
        ("rhymes", {"seed": -1}, "A seed is"),
    ]:
        with pytest.raises(FeatureStoreError, match=message):
            store.train(name, **options)
    with pytest.raises(
        FeatureStoreError, match=r"no model named 'x'\. Models: plain_v1, rhymes_v1"
    ):
        store.model("x")
