import json

import psycopg
import pytest

from featurestore.db.doctor import examine
from featurestore.db.locks import Lock
from tests.db.helpers import changed, command, faults, finish, run


def test_a_sound_store(filled):
    assert faults(filled) == []


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        ("INSERT INTO store.frequencies (word, source_id, count) VALUES ('a', 99, 1)", "source 99"),
        ("INSERT INTO store.vocabulary VALUES (99, 0, 'a')", "rows of set 99"),
        ("CREATE TABLE engine.set_99 ()", "left from an interrupted build"),
        ("ALTER TABLE store.sources DROP licence CASCADE", "store.sources lacks licence"),
        ("DROP FUNCTION features.paths CASCADE", "is missing. Run `featurestore db upgrade`"),
    ],
)
def test_damage_is_found(filled, damage, expected):
    run(filled, damage)
    assert any(expected in fault for fault in faults(filled))


def test_a_build_under_way_is_no_leftover(url):
    with psycopg.connect(url, autocommit=True) as builder:
        builder.execute("SELECT pg_advisory_lock(%s, 99)", [int(Lock.BUILD)])
        builder.execute("CREATE TABLE engine.set_99 ()")
        assert faults(url) == []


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
