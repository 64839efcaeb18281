import json

import pytest

from featurestore.db.admin.doctor import examine
from featurestore.db.driver import driver
from featurestore.training.build import builder, building, lock_holder
from tests.support.databases import changed, command, faults, finish, run


def test_a_sound_store(filled):
    assert faults(filled) == []


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        ("INSERT INTO store.frequencies (word, source_id, count) VALUES ('a', 99, 1)", "source 99"),
        ("INSERT INTO store.vocabulary VALUES (99, 0, 'a')", "rows of set 99"),
        ("DROP TABLE engine.set_1 CASCADE", "'pets' has no table"),
        ("DROP VIEW training.pets", "'pets' has no view"),
        ("ALTER TABLE engine.set_1 DISABLE TRIGGER USER; TRUNCATE engine.set_1", "has 0 rows"),
        ("ALTER TABLE store.sources DROP licence CASCADE", "store.sources lacks licence"),
        ("DROP FUNCTION features.paths CASCADE", "is missing. Run `featurestore db upgrade`"),
    ],
)
def test_damage_is_found(filled, damage, expected):
    run(filled, damage)
    assert any(expected in fault for fault in faults(filled))


def test_a_build_is_a_leftover_only_once_its_session_has_ended(store, url):
    def leftovers():
        return [warning for warning in faults(url, "warning") if "interrupted build" in warning]

    layout = [("row_id", "bigint")]
    with (
        builder(store.database) as owner,
        building(store.database, owner, "pets", layout, 100, "a"),
    ):
        assert leftovers() == []
        holder = driver(lock_holder(owner)).info.backend_pid
        run(url, "SELECT pg_terminate_backend(%s, 5000)", [holder])
    assert len(leftovers()) == 1


def test_it_creates_nothing(new_database, tmp_path, monkeypatch):
    monkeypatch.setenv("FEATURESTORE_HOME", str(tmp_path))
    assert examine()[-1].detail.startswith("None in")
    assert not any(tmp_path.iterdir())
    with new_database() as url:
        assert examine(url)[-1].status == "warning"
        assert run(url, "SELECT to_regnamespace('store')") == [(None,)]


def test_a_fault_gives_a_failing_exit_status(url):
    missing = changed(url, database="no_such_database")
    status, out, _ = finish(command("doctor", "--json", FEATURESTORE_URL=missing))
    assert status == 1
    assert "does not exist" in json.loads(out)[-1]["detail"]
