"""Sets, models and transformers under their own sources; refreshing; promotion."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from featurestore import FeatureStoreError, PairFeatures
from tests.support.corpora import write
from tests.support.stores import corpus, counts, dictionary, labelled_pairs, output, rules, run

PAIRS = [pair[:2] for pair in labelled_pairs(600)]
CLASSIFY = "SELECT * FROM features.classify(:model, 'bat', 'cat')"


def change_everything(store, folder, seed):
    store.load_corpus(write(folder, f"night{seed}.conllu", corpus(100 + seed, 50)))
    store.load_corpus(write(folder, "corpus.conllu", corpus(seed, 50)), replace="corpus")
    store.load_frequencies(write(folder, "counts.txt", counts(seed)), replace="counts")
    store.load_ppdb(write(folder, "rules.txt", rules(seed)), replace="rules")
    store.load_translations(write(folder, "words.txt", dictionary(seed)), "de", replace="german")


def test_a_client_gets_the_same_answers_through_loads_and_replacements(modelled, tmp_path):
    transformer = PairFeatures(modelled, sparse=False).fit(PAIRS[:20])
    made, loading = modelled.training_set("rhymes"), threading.Event()

    def answers(pairs):
        return (
            modelled.predict("rhymes", pairs).to_dict(),
            run(modelled, CLASSIFY, model="rhymes"),
            made.transform(pairs).to_csv(),
            transformer.transform(pairs).tolist(),
        )

    def client():
        seen = []
        while loading.is_set():
            seen.append(answers(PAIRS[:3]))
        return seen

    few, many, features = answers(PAIRS[:3]), answers(PAIRS), modelled.pair("bat", "cat")
    loading.set()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(client)
        try:
            for seed in (1, 2):
                change_everything(modelled, tmp_path, seed)
        finally:
            loading.clear()
    assert running.result()
    assert all(seen == few for seen in running.result())
    assert answers(PAIRS) == many
    assert modelled.pair("bat", "cat") != features
    assert 'the corpus source "night1" was loaded' in modelled.model("rhymes").stale_because()
    assert modelled.predict("rhymes", PAIRS, allow_stale=True).to_dict() != many[0]


def test_classify_leaves_the_callers_sources_in_force(modelled, tmp_path):
    change_everything(modelled, tmp_path, 1)
    query = f"""
        SELECT p.dist_cosine FROM ({CLASSIFY} LIMIT 1) AS c,
        features.pair(CASE WHEN c.label IS NOT NULL THEN 'bat' END, 'cat') AS p
    """
    assert run(modelled, query, model="rhymes") == [(modelled.pair("bat", "cat")["dist_cosine"],)]


def test_a_retired_source_goes_with_the_last_model_or_set(modelled, tmp_path):
    change_everything(modelled, tmp_path, 1)
    assert list(map(str, modelled.source_needs()[1])) == [
        "the model rhymes_v1",
        "the set rhymes_v1",
    ]
    modelled.drop_training_set("rhymes")
    assert modelled.predict("rhymes", PAIRS[:1]).predicted[0]
    modelled.drop_model("rhymes")
    assert len(modelled.sources(retired=True)) == len(modelled.sources()) == 5


def test_an_ensemble_trains_under_its_sets_sources(modelled, tmp_path):
    change_everything(modelled, tmp_path, 1)
    model = modelled.train("rhymes", without="embedding", ablation="none")
    assert model.record.sources == sorted(
        modelled.model("rhymes_v1").record.sources, key=lambda source: source["name"]
    )


@pytest.mark.parametrize("changed", ["corpus", "german", None])
def test_a_refresh_computes_only_the_groups_that_changed(modelled, tmp_path, changed):
    copied = ["lexical", "wordnet", "distributional", "pattern", "paraphrase", "translation"]
    if changed == "corpus":
        modelled.load_corpus(write(tmp_path, "more.conllu", corpus(1)))
        copied = ["wordnet", "paraphrase", "translation"]
    elif changed:
        modelled.load_translations(write(tmp_path, "fr.txt", dictionary(1)), "fr")
        copied.remove("translation")
    first = modelled.training_set("rhymes")
    partly, fully = first.refresh(), first.refresh(full=True)
    assert partly.record.settings["copied_groups"] == copied
    assert "copied_groups" not in fully.record.settings
    assert partly.to_pandas().equals(fully.to_pandas())
    assert partly.vocabulary == fully.vocabulary
    assert (partly.to_sparse()[0] != fully.to_sparse()[0]).nnz == 0
    assert partly.stale_because() == []


def test_promotion_is_recorded_and_can_be_undone(modelled):
    url = modelled.database.url
    with pytest.raises(FeatureStoreError, match="models promote rhymes_v1"):
        modelled.model("rhymes@production")
    assert "is rhymes_v1" in output(url, "models", "promote", "rhymes_v1")
    modelled.train("rhymes", kind="linear", ablation="none", without="lexical")
    assert [modelled.model(name).version for name in ("rhymes", "rhymes@production")] == [2, 1]
    in_sql = [run(modelled, CLASSIFY, model=f"rhymes{end}") for end in ("@production", "_v1", "")]
    assert in_sql[0] == in_sql[1] != in_sql[2]

    assert modelled.promote("rhymes").id == modelled.promote("rhymes_v2").id
    assert [row.promoted for row in modelled.models()] == [False, True]
    assert "is rhymes_v1" in output(url, "models", "promote", "rhymes", "--undo")
    history = [(row.version, row.undone_at is None) for row in modelled.promotions("rhymes")]
    assert history == [(1, True), (2, False)]
    assert modelled.promotions()[0].promoted_by in output(url, "models", "promotions")
    assert modelled.undo_promotion("rhymes") is None
    with pytest.raises(FeatureStoreError, match="nothing was undone"):
        modelled.undo_promotion("rhymes")


def test_the_promoted_model_and_its_sources_go_only_by_force(modelled):
    modelled.promote("rhymes")
    with pytest.raises(FeatureStoreError, match="needed by the promoted model rhymes_v1"):
        modelled.unload("rules")
    with pytest.raises(FeatureStoreError, match="is rhymes@production"):
        modelled.drop_model("rhymes")
    modelled.unload("rules", force=True)
    with pytest.raises(FeatureStoreError, match='"rules" was unloaded'):
        modelled.predict("rhymes@production", PAIRS[:1])
    modelled.undo_promotion("rhymes")
    with pytest.raises(FeatureStoreError, match='"rules" was unloaded'):
        modelled.promote("rhymes")
