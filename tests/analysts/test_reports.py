"""The reports' numbers, against pandas on the sets' own rows."""

import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from featurestore.features.groups.registry import feature_group
from featurestore.models import Ablation, ClassScore, Confusion, ModelVersion, SetVersion
from featurestore.reports.dashboards import DASHBOARDS
from featurestore.training import summaries
from tests.analysts.examples import labelled
from tests.support.corpora import query

LATEST = "WHERE set_name = 'demo' AND is_latest"


@pytest.fixture(scope="module")
def rows(filled):
    return filled.training_set("demo").to_pandas()


def values_of(frame, feature):
    values = frame[feature].to_numpy(float, na_value=np.nan)
    return values[np.isfinite(values)]


def frame_of(store, statement):
    return pd.read_sql(statement, store.engine)


def assert_summarized(store, name):
    rows = store.training_set(name).to_pandas()
    cells = dict(iter(rows.groupby(["split", "label"], observed=True)))
    where = f"WHERE set_name = '{name}' AND is_latest"
    statistics = frame_of(store, f"SELECT * FROM reports.feature_statistics {where}")
    bins = {}
    for b in frame_of(store, f"SELECT * FROM reports.feature_histograms {where}").itertuples():
        bins.setdefault((b.split, b.label, b.feature), []).append(b)
    assert len(statistics) == len(cells) * (len(rows.columns) - 7)
    for s in statistics.itertuples():
        cell = cells[s.split, s.label]
        values = values_of(cell, s.feature)
        assert (s.pairs, s.missing) == (len(cell), len(cell) - len(values))
        assert s.nonzero == np.count_nonzero(values)
        found = [s.mean, s.deviation, s.minimum, s.maximum]
        if len(values):
            expected = [values.mean(), values.std(), values.min(), values.max()]
            assert np.allclose(found, expected, rtol=1e-9, atol=1e-6), s
        else:
            assert pd.isna(found).all()
        occupied = bins.get((s.split, s.label, s.feature), [])
        assert sum(b.pairs for b in occupied) == len(values)
        for b in occupied:
            inside = (b.bin_start <= values) & (values < b.bin_end) & (values != 0)
            assert b.pairs == np.sum(values == 0 if b.bin == "0" else inside), b


def test_reports_have_only_scalar_columns(ask):
    types = "SELECT DISTINCT data_type FROM information_schema.columns WHERE table_schema = %s"
    assert {name for (name,) in ask(types, "reports")} <= {
        "text", "boolean", "smallint", "integer", "bigint", "double precision",
        "timestamp with time zone",
    }  # fmt: skip


def test_no_report_on_sets_or_sources_reads_a_large_table(ask):
    large = ("engine.set_", "store.sentences", "store.paths", "store.pairs", "store.predictions")
    for view in {chart.view for board in DASHBOARDS[:2] for chart in board.charts}:
        steps = str(ask(f"EXPLAIN (VERBOSE) TABLE reports.{view}"))
        assert [table for table in large if f" on {table}" in steps] == []


def test_sources_have_their_sizes(ask):
    sizes = {row.source: (row.size, row.unit) for row in ask("TABLE reports.sources")}
    assert sizes["textbook"] == (16, "tokens")
    assert sizes["counts"] == (24, "words")
    assert sizes["rules"] == (40, "rules")
    sets = ask("SELECT name FROM reports.storage WHERE kind = 'training set' AND megabytes > 0")
    assert sorted(sets) == [("demo_v1",), ("demo_v2",)]


def test_sets_say_why_they_are_stale(filled, ask, rows):
    first, second = ask("SELECT * FROM reports.sets ORDER BY version")
    assert (first.is_latest, first.is_stale) == (False, True)
    assert first.stale_because == 'the corpus source "tangled" was loaded'
    assert (second.is_latest, second.is_stale, second.stale_because) == (True, False, None)
    assert (first.freshness, second.freshness) == (f"stale: {first.stale_because}", "fresh")
    train, test = (
        set(map(frozenset, rows[rows.split == s][["x", "y"]].values)) for s in ("train", "test")
    )
    assert second.pairs_in_train_and_test == len(train & test)
    assert second.test_pairs == (rows.split == "test").sum()
    names = filled.training_set("demo").to_sparse()[2]
    assert second.dense_features + second.sparse_features == len(names)


def test_label_balance(ask, rows):
    counts = Counter(zip(rows.split, rows.label, strict=True))
    balance = ask(f"SELECT * FROM reports.label_balance {LATEST}")
    assert {(row.split, row.label): row.pairs for row in balance} == counts
    for row in balance:
        assert row.share == pytest.approx(row.pairs / (rows.split == row.split).sum())


def test_coverage(ask, rows):
    covered = f"SELECT feature_group, sum(covered)::int FROM reports.coverage {LATEST} GROUP BY 1"
    assert dict(ask(covered)) == {
        "lexical": len(rows),
        "wordnet": 0,
        "distributional": (rows.dist_intersection > 0).sum(),
        "pattern": (rows.pat_paths > 0).sum(),
        "paraphrase": rows.ppdb_found.sum(),
        "translation": (rows.trans_pooled_x > 0).sum(),
    }


def test_statistics_and_histograms(filled):
    assert_summarized(filled, "demo")


def test_reading_in_many_ranges_gives_the_same_summaries(changeable, monkeypatch):
    monkeypatch.setattr(summaries, "_PAGES_PER_READ", 2)
    changeable.materialize("pieces", labelled(300, 3), groups=["lexical", "distributional"])
    assert_summarized(changeable, "pieces")


def test_awkward_values_of_a_users_group(store):
    awkward = [-0.0, -3.5, 1e-300, 1e30, 1e9 + 0.5, math.inf, -math.inf, math.nan, 0.05, 20]

    @store.add_group
    @feature_group({"odd_value": (float, "Any."), "odd_flag": (bool, "Any.")})
    def odd(pairs):
        places = pairs["x"].astype(int)
        return {
            "odd_value": [awkward[place % 10] for place in places],
            "odd_flag": [(True, False, None)[place % 3] for place in places],
        }

    pairs = [(str(n), "y", "ab"[n % 7 % 2]) for n in range(60)]
    store.materialize("odd", pairs, groups=["odd"], split="random")
    assert_summarized(store, "odd")
    awkward[:] = [1e300, -1e300] * 5
    store.materialize("odd", pairs, groups=["odd"], split="random")
    for view in (
        "telling_features", "label_features", "split_drift", "version_drift", "feature_statistics"
    ):  # fmt: skip
        assert query(store, f"TABLE reports.{view}")


def test_many_labels_are_pooled(store):
    pairs = [("a", "b", f"{n / 7:.3f}") for n in range(500)]
    pairs += [("a", "b", None)] * 3 + [("a", "b", "long" * 60)] * 2
    store.materialize("scores", pairs, groups=["lexical"])
    balance = dict(query(store, "SELECT label, pairs FROM reports.label_balance"))
    assert len(balance) == summaries.MAX_LABELS + 1
    assert sum(balance.values()) == len(pairs)
    assert (balance["(no label)"], balance["long" * 60]) == (3, 2)
    counted = "SELECT label, nonzero FROM reports.feature_statistics WHERE feature = 'lex_len_x'"
    assert dict(query(store, counted)) == balance


def test_dropping_a_set_drops_its_summaries(changeable):
    changeable.drop_training_set("demo", all_versions=True)
    for table in ("label", "feature", "path"):
        assert query(changeable, f"TABLE store.{table}_summaries") == []


def test_telling_features_is_eta_squared_on_the_training_split(ask, rows):
    train = rows[rows.split == "train"]
    found = dict(ask(f"SELECT feature, explained FROM reports.telling_features {LATEST}"))
    for feature in ("lex_hamming", "dist_cosine", "ppdb_found"):
        values = train[feature].astype(float)
        between = values.groupby(train.label, observed=True).transform("mean").var()
        assert found[feature] == pytest.approx(between / values.var(), abs=1e-9)
    assert found["lex_len_x"] == found["wn_oov_n"] == 0


def test_a_labels_features_are_ranked_by_squared_correlation_with_it(ask, rows):
    train = rows[rows.split == "train"]
    found = ask(f"SELECT * FROM reports.label_features {LATEST}")
    assert len(found) == 3 * 149
    for row in found:
        if row.feature in ("lex_hamming", "dist_cosine", "ppdb_log_count"):
            values = train[row.feature].astype(float)
            has_label = train.label == row.label
            squared = np.nan_to_num(values.corr(has_label.astype(float)) ** 2)
            assert row.explained == pytest.approx(squared * values.notna().mean(), abs=1e-9)
            if squared:
                assert row.mean_of_others == pytest.approx(values[~has_label].mean())


def findings(store, name):
    found = f"SELECT topic, status, finding FROM reports.findings WHERE set_name = '{name}'"
    return {topic: rest for topic, *rest in query(store, f"{found} AND is_latest")}


def test_findings_tell_a_sound_set_from_a_poor_one(changeable):
    sound = [(f"a{n}", f"{'ab'[n % 2]}{n}", "ab"[n % 2]) for n in range(100)]
    changeable.materialize("sound", sound, groups=["lexical"], split="random")
    changeable.train("sound", kind="linear")
    found = findings(changeable, "sound")
    assert found.pop("paths")[0] == "note"
    assert [status for status, _ in found.values()] == ["good"] * 6

    changeable.materialize("poor", [*sound[:4], (*sound[0][:2], "b")], test=sound[:2])
    changeable.unload("german")
    found = findings(changeable, "poor")
    assert {topic for topic, (status, _) in found.items() if status == "check"} == {
        "freshness", "overlap", "conflicts", "labels", "coverage",
    }  # fmt: skip
    assert "No path joins" in found["paths"][1]


@pytest.mark.parametrize(
    ("choice", "reason"),
    [({"columns": ["pat_paths"]}, "only columns of"), ({"groups": ["pattern"]}, "no corpus")],
)
def test_a_set_without_paths_says_why(store, choice, reason):
    store.materialize("bare", [("a", "b", "c")], **choice)
    assert reason in findings(store, "bare")["paths"][1]


def test_telling_paths_come_from_the_training_split(ask, rows):
    train = ask(
        "SELECT t.label, p.path, t.x, t.y FROM training.demo AS t, features.paths(t.x, t.y) AS p "
        "WHERE t.split = 'train'"
    )
    joint, alone = Counter(row[:2] for row in train), Counter(row.path for row in train)
    prior = rows[rows.split == "train"].label.value_counts(normalize=True)
    scores = {
        (label, path): n * math.log2(n / alone[path] / prior[label])
        for (label, path), n in joint.items()
        if n > 1
    }
    found = ask(f"SELECT * FROM reports.telling_paths {LATEST} ORDER BY label, rank")
    for label in prior.index:
        best = sorted(
            (s for (own, _), s in scores.items() if own == label and s >= 0), reverse=True
        )
        assert [row.score for row in found if row.label == label] == pytest.approx(best[:25])
    for row in found:
        assert row.pairs == joint[row.label, row.path]
        assert (row.label, row.path, row.example_x, row.example_y) in train
    assert found


def assert_drift(found, before, after):
    """For features whose every value has a bin of its own."""
    by_feature = {row.feature: row for row in found}
    assert len(by_feature) == len(found) == 149
    for feature in ("lex_levenshtein", "ppdb_found", "ppdb_identity", "wn_oov_n"):
        a, b = (
            f[feature].astype(float).fillna(-1).value_counts(normalize=True)
            for f in (before, after)
        )
        row = by_feature[feature]
        assert row.distance == pytest.approx(a.sub(b, fill_value=0).abs().sum() / 2, abs=1e-9)
        assert row.missing_after == pytest.approx(after[feature].isna().mean())
    assert by_feature["dist_numx"].mean_before == pytest.approx(before.dist_numx.mean())
    assert by_feature["dist_numx"].mean_after == pytest.approx(after.dist_numx.mean())


def test_drift_between_splits_and_versions(filled, ask, rows):
    found = ask(f"SELECT * FROM reports.split_drift {LATEST} AND split = 'test'")
    assert_drift(found, rows[rows.split == "train"], rows[rows.split == "test"])
    found = ask("TABLE reports.version_drift")
    assert {(row.previous_version, row.version) for row in found} == {(1, 2)}
    assert_drift(found, filled.training_set("demo", 1).to_pandas(), rows)


def test_values_that_go_missing_are_the_greatest_drift(changeable):
    changeable.unload("german")
    changeable.materialize("demo", labelled(400, 2))
    drifted = "SELECT DISTINCT feature_group, distance FROM reports.version_drift"
    assert query(changeable, f"{drifted} {LATEST} AND distance > 0") == [("translation", 1)]


def test_models(changeable):
    def model(version, splits):
        empty = dict.fromkeys(("columns", "groups", "sources", "notes"), ())
        return ModelVersion(
            name="m", version=version, kind="linear", set_id=set_id, set_name="demo",
            set_version=2, seed=0, labels=["a", "b"], set_lineage={}, settings={}, parameters=b"",
            scores=[
                ClassScore(split=split, label=label, precision=0, recall=recall, f1=f1, support=n)
                for split in splits
                for label, recall, f1, n in (("a", 1, 0.8, 3), ("b", 0, 0.4, 1))
            ],
            confusions=[Confusion(split=s, label="b", predicted="a", pairs=1) for s in splits],
            ablations=[Ablation(split="val", group_name="lexical", weighted_f1=0.5, change=-0.2)],
            **{name: list(value) for name, value in empty.items()},
        )  # fmt: skip

    with changeable.session() as session, session.begin():
        set_id = session.query(SetVersion.id).filter_by(version=2).scalar()
        session.add_all([model(1, ["test"]), model(2, ["val", "test"])])

    def headline(columns, view):
        statement = f"SELECT model_version, split, {columns} FROM reports.model_{view}"
        return query(changeable, f"{statement} {LATEST} AND is_headline")

    [scores] = headline("pairs, accuracy, weighted_f1, macro_f1", "scores")
    assert scores == (2, "test", 4, 0.75, pytest.approx(0.7), pytest.approx(0.6))
    assert sorted(headline("label, f1", "label_scores")) == [
        (2, "test", "a", 0.8),
        (2, "test", "b", 0.4),
    ]
    assert headline("label, predicted, pairs", "confusions") == [(2, "test", "b", "a", 1)]
    assert headline("feature_group, change", "ablations") == [(2, "val", "lexical", -0.2)]
