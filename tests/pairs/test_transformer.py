import copy
import pickle

import joblib
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sqlalchemy import make_url

from featurestore import FeatureStoreError
from featurestore.training.transformer import PairFeatures

PAIRS = [(f"word{n}", f"word{n}s" if n % 2 else "zebra") for n in range(12)]
LABELS = ["plural" if n % 2 else "other" for n in range(12)]


def test_it_gives_a_training_sets_matrix(store):
    stored = store.materialize("words", PAIRS[:8], test=PAIRS[8:])
    expected, _, names = stored.to_sparse("test")
    fitted = PairFeatures(store).fit(PAIRS[:8])
    assert list(fitted.get_feature_names_out()) == names
    assert "words_x=word7" in names
    assert "words_x=word8" not in names
    for twin in (fitted, pickle.loads(pickle.dumps(fitted)), copy.deepcopy(fitted)):
        assert (twin.transform(PAIRS[8:]) != expected).nnz == 0


def test_a_frame_has_the_dense_columns_and_the_callers_index(store):
    frame = pd.DataFrame(PAIRS[:2], columns=["x", "y"], index=[5, 3])
    transformer = clone(PairFeatures(store, groups="lexical").set_output(transform="pandas"))
    result = transformer.fit_transform(frame)
    assert result.shape == (2, 12)
    assert result["lex_xiny"].to_dict() == {5: 0, 3: 1}


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_grid_search(store, jobs):
    pipeline = make_pipeline(PairFeatures(store, groups="lexical"), LogisticRegression())
    grid = {"pairfeatures__sparse": [True, False]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=jobs, error_score="raise").fit(PAIRS, LABELS)
    assert list(search.predict([("otter", "otters"), ("otter", "zebra")])) == ["plural", "other"]


def test_a_deleted_source_is_refused(store, tmp_path):
    (tmp_path / "counts.txt").write_text("zebra\t3\n")
    store.load_frequencies(tmp_path / "counts.txt", name="counts")
    fitted = PairFeatures(store).fit(PAIRS)
    store.unload("counts")
    with pytest.raises(FeatureStoreError, match='source "counts" was unloaded'):
        fitted.transform(PAIRS)
    assert fitted.set_params(allow_stale=True).transform(PAIRS).shape[0] == len(PAIRS)


def test_a_saved_transformer_has_no_password(url, tmp_path):
    secret = make_url(url).set(password="hunter2").render_as_string(hide_password=False)
    joblib.dump(PairFeatures(secret), tmp_path / "saved")
    assert b"hunter2" not in (tmp_path / "saved").read_bytes()


@pytest.mark.slow
def test_worker_processes_get_the_password(url):
    secret = make_url(url).set(password="hunter2").render_as_string(hide_password=False)
    [seen] = joblib.Parallel(2)([joblib.delayed(getattr)(PairFeatures(secret), "store")])
    assert make_url(seen).password == "hunter2"
