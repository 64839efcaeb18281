"""Decisions are rows that are only added, by Python, a file, a command or SQL."""

import pytest

from featurestore import FeatureStore
from featurestore.errors import FeatureStoreError
from featurestore.readers.thesauri.concepts import RELATION_OF_LABEL
from featurestore.relations import CONVERSE
from tests.support.stores import output, run


def in_force(store, *pair):
    return [(d.x, d.y, d.relation) for d in store.decisions(*pair)]


def test_the_latest_decision_in_either_order_wins_until_it_is_undone(store):
    store.decide(" Poodle", "DOG", "synonym", reviewer="ann")
    store.decide("dog", "poodle", "narrower", reviewer="bo")
    store.skip_review("poodle", "dog", reviewer="bo")
    assert in_force(store, "Poodle") == [("poodle", "dog", "broader")]
    assert in_force(store) == [("dog", "poodle", "narrower")]
    store.undo_review(reviewer="bo")
    undone = store.undo_review(reviewer="bo")
    assert in_force(store) == [("poodle", "dog", "synonym")]
    history = [(row.action, row.reviewer) for row in store.review_history()]
    assert history == [("undo", "bo")] * 2 + [("skip", "bo"), ("decide", "bo"), ("decide", "ann")]
    with pytest.raises(FeatureStoreError, match="nothing to undo"):
        store.undo_review(reviewer="bo")
    with pytest.raises(FeatureStoreError, match="already undone"):
        store.undo_review(undone)


def test_sql_adds_checked_rows_and_can_change_none(store):
    run(store, "INSERT INTO store.reviews (x, y, label) VALUES ('Hot ', 'Cold', 'Opposite')")
    [(user,)] = run(store, "SELECT current_user")
    assert run(store, "SELECT x, y, label, reviewer FROM features.decisions") == [
        ("cold", "hot", "exclusion", user),
        ("hot", "cold", "exclusion", user),
    ]
    for statement, cause in {
        "UPDATE store.reviews SET label = 'forward'": "never changed",
        "DELETE FROM store.reviews": "never changed",
        "TRUNCATE store.reviews": "never changed",
        "INSERT INTO store.reviews (x, y, label) VALUES ('a', 'b', 'isa')": "'isa' is no relation",
        "INSERT INTO store.reviews (x, y, label) VALUES ('a', 'A', 'synonym')": "Both sides",
    }.items():
        with pytest.raises(FeatureStoreError, match=cause):
            run(store, statement)
    assert set(run(store, "SELECT * FROM engine.review_labels()")) == {
        (label, CONVERSE[label], name) for label, name in RELATION_OF_LABEL.items()
    }


@pytest.mark.slow
def test_decisions_survive_a_file_and_a_backup(store, url, new_database, tmp_path):
    given = tmp_path / "given.csv"
    given.write_text(
        'x;y;relation\n=1+1;two;Synonym\n"a;b";null;broader\nnull;"a;b";reverse\nc;d;\n'
    )
    assert "Recorded 2 decisions" in output(url, "reviews", "import", given, "--reviewer", "@ann")
    expected = [("=1+1", "two", "synonym"), ("a;b", "null", "broader")]
    assert in_force(store) == expected
    output(url, "reviews", "export", tmp_path / "out.csv")
    assert '"\'=1+1","two","synonym","\'@ann"' in (tmp_path / "out.csv").read_text()
    assert store.import_decisions(tmp_path / "out.csv")[:3] == (0, 2, 0)
    store.backup(tmp_path / "backup")
    with new_database() as other:
        FeatureStore.restore(tmp_path / "backup", other)
        with FeatureStore(other) as restored:
            assert restored.decisions() == store.decisions()
            assert restored.decide("e", "f", "related") == 3


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("dog,poodle,broader", r"line 3: this contradicts .*line 2"),
        ("cat,pet,isa", "line 3: 'isa' is no relation"),
        ("cat,Cat,synonym", "line 3: x and y are the same"),
    ],
)
def test_a_wrong_row_is_named_and_nothing_is_recorded(store, tmp_path, row, cause):
    (tmp_path / "given.csv").write_text(f"x,y,relation\npoodle,dog,broader\n{row}\n")
    with pytest.raises(FeatureStoreError, match=cause):
        store.import_decisions(tmp_path / "given.csv")
    assert store.review_history() == []
