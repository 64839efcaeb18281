import psycopg
import pytest

from featurestore import FeatureStoreError
from featurestore.db.driver import driver
from tests.support.databases import run

PROCESS = "SELECT pg_backend_pid()"


@pytest.mark.parametrize("settings", [{}, {"featurestore.example": "1"}])
def test_a_fetch_replaces_every_connection_that_was_lost_while_pooled(store, url, settings):
    database = store.database.with_settings(settings)
    with database.connect() as one, database.connect() as other:
        lost = [driver(connection).info.backend_pid for connection in (one, other)]
    for process in lost:
        run(url, "SELECT pg_terminate_backend(%s, 5000)", [process])
    [(process,)] = database.fetch(PROCESS)
    assert process not in lost


def test_a_fetch_that_loses_its_connection_twice_is_explained(store):
    with pytest.raises(FeatureStoreError, match="Check that the server is running"):
        store.database.fetch("SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(5)")
    assert store.database.fetch("SELECT 1") == [(1,)]


@pytest.mark.parametrize("settings", [{}, {"featurestore.example": "1"}])
def test_a_failed_fetch_leaves_its_connection_fit_for_transactions(store, settings):
    database = store.database.with_settings(settings)
    [(process,)] = database.fetch(PROCESS)
    with pytest.raises(FeatureStoreError, match="division by zero"):
        database.fetch("SELECT 1 / 0")
    with store.engine.connect() as connection:
        assert driver(connection).info.backend_pid == process
        assert not driver(connection).autocommit


def test_an_interrupted_fetch_does_not_return_its_connection_to_the_pool(store, monkeypatch):
    [(process,)] = store.database.fetch(PROCESS)

    def interrupted(session, query, *_parameters, **_options):
        session.pgconn.send_query(query.encode())
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(psycopg.Connection, "execute", interrupted)
        with pytest.raises(KeyboardInterrupt):
            store.database.fetch("SELECT 1")
    assert store.database.fetch(PROCESS) != [(process,)]
