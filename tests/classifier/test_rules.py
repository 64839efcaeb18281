"""Labelling every paraphrase rule: in chunks, resumed, on workers, and under statements."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from featurestore import FeatureStoreError, feature_group
from featurestore.classifier.inference import rules
from featurestore.relations import LABELS
from tests.support.corpora import write
from tests.support.stores import rhymes, run

TRAIN = rhymes()[0]
RULES = [(x, y) for x, y, _ in TRAIN[:11]]
BUILDS = "SELECT tablename FROM pg_tables WHERE starts_with(tablename, 'build_')"


@pytest.fixture(autouse=True)
def _several_chunks(store, tmp_path, monkeypatch):
    lines = "".join(f"[NN] ||| {x} ||| {y} ||| p(e|f)=1 ||| 0-0\n" for x, y in RULES)
    store.load_ppdb(write(tmp_path, "more.ppdb", lines))
    monkeypatch.setattr(rules, "CHUNK_RULES", 3)


def batch(store, columns="x, y, tags_x, predicted, probabilities, stated_by"):
    query = f"SELECT {columns} FROM store.predictions WHERE batch = 'ppdb' ORDER BY row_id"
    return run(store, query)


def assert_batch_is_right(store, model):
    stored = batch(store)
    loaded = run(store, "SELECT DISTINCT x, y, lhs FROM store.ppdb_rules ORDER BY 1, 2, 3")
    assert [tuple(row[:3]) for row in stored] == loaded
    expected = model.predict([(*row[:3], None) for row in stored])
    assert [row[3] for row in stored] == list(expected.predicted)
    np.testing.assert_allclose([row[4] for row in stored], expected.filter(like="p("), atol=1e-9)
    assert run(store, BUILDS) == []


def interrupt(done, total):
    raise KeyboardInterrupt


def test_an_interrupted_run_shows_nothing_and_carries_on(store, monkeypatch):
    monkeypatch.setenv("FEATURESTORE_WORKERS", "1")
    model, seen = store.model("rhymes"), []
    with pytest.raises(KeyboardInterrupt):
        model.predict_ppdb(progress=interrupt)
    assert batch(store) == []
    total = model.predict_ppdb(progress=lambda done, total: seen.append(done))
    assert 3 < seen[0] <= seen[-1] == total
    assert_batch_is_right(store, model)
    with pytest.raises(FeatureStoreError, match="already has the batch"):
        model.predict_ppdb(progress=interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.predict_ppdb(replace=True, resume=False, progress=interrupt)
    assert_batch_is_right(store, model)


def test_a_run_does_not_carry_on_once_the_rules_have_changed(store, tmp_path):
    model = store.model("plain")
    with pytest.raises(KeyboardInterrupt):
        model.predict_ppdb(progress=interrupt)
    store.load_ppdb(write(tmp_path, "first.ppdb", "[NN] ||| aa ||| ab ||| p(e|f)=1 ||| 0-0\n"))
    model.predict_ppdb()
    assert_batch_is_right(store, model)


@pytest.mark.parametrize("scheduler", [None, ThreadPoolExecutor(2)], ids=["here", "executor"])
def test_a_graded_model_with_a_python_group(store, scheduler):
    @feature_group({"x_size": (int, "The length of x.")})
    def sizes(pairs):
        return {"x_size": pairs.x.str.len()}

    store.add_group(sizes)
    store.materialize("sized", [(x, y, len(x) + ord(y[0])) for x, y, _ in TRAIN], groups="sizes")
    model = store.train("sized", kind="linear", graded=True, ablation="none")
    model.predict_ppdb(scheduler=scheduler)
    stored = batch(store, "x, y, score")
    expected = model.predict([row[:2] for row in stored]).score
    assert [row[2] for row in stored] == pytest.approx(list(expected))


@pytest.mark.slow
def test_dask_workers_label_the_rules(store):
    from distributed import Client

    model = store.model("rhymes")
    with Client(n_workers=1, threads_per_worker=2, dashboard_address=None) as client:
        model.predict_ppdb(scheduler=client)
    assert_batch_is_right(store, model)


def test_only_rules_whose_statement_has_changed_are_labelled_again(store, tmp_path):
    pairs = [(x, y, LABELS[row % 6]) for row, (x, y, _) in enumerate(TRAIN[:60])]
    store.materialize("six", pairs, test=pairs[:6], groups="lexical")
    model = store.train("six", kind="symmetric", without="embedding", ablation="none")
    (x, y), (other_x, other_y) = RULES[:2]
    store.load_thesaurus(write(tmp_path, "ours.csv", f"x,y,relation\n{x},{y},broader\n"))
    model.predict_ppdb()

    def rewritten():
        before = batch(store, "x, y, xmin::text")
        model.restate_ppdb()
        assert_batch_is_right(store, model)
        return {tuple(row[:2]) for row in batch(store, "x, y, xmin::text") if row not in before}

    assert (x, y, "forward", "the thesaurus ours") in batch(store, "x, y, predicted, stated_by")
    assert rewritten() == set()
    for relation in ("opposite", "synonym"):
        store.decide(other_x, other_y, relation, reviewer="Ana")
        assert rewritten() - {(other_y, other_x)} == {(other_x, other_y)}
    store.unload("ours")
    assert rewritten() - {(y, x)} == {(x, y)}

    store.decide(x, y, "opposite", reviewer="Ana")
    before = batch(store, "x, y, xmin::text")
    store.export_lexicon(tmp_path / "rules.tsv", rules=True, model="six", relation="opposite")
    assert f"{x}\t{y}\t" in (tmp_path / "rules.tsv").read_text()
    assert 1 <= len(set(before) - set(batch(store, "x, y, xmin::text"))) <= 2
