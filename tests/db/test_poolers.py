"""A store behind PgBouncer, on a server that requires TLS."""

import pickle
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest
from sqlalchemy import create_engine, make_url, text

from featurestore import FeatureStore, FeatureStoreError
from featurestore.db.connections.urls import url_text
from featurestore.db.consistent_reads import consistent_read
from featurestore.db.database import Database
from tests.cluster.machines import wait_until
from tests.support.databases import changed, contents, faults, fill, run
from tests.support.gateways import PASSWORD, pgbouncer, tls_server

SETTING = "SELECT current_setting('featurestore.example', true)"
SESSION_STATE = """
SELECT name FROM pg_prepared_statements
UNION ALL SELECT name FROM pg_settings WHERE source = 'session' AND name <> ALL(
    '{application_name,client_encoding,DateStyle,TimeZone,standard_conforming_strings}'
) -- PgBouncer keeps these apart for each client.
UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory'
UNION ALL SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()
UNION ALL SELECT 'the setting' WHERE current_setting('featurestore.example', true) <> ''
"""
POOL_SIZE = 3


@pytest.fixture(scope="module")
def server():
    with tls_server() as server:
        yield server


def empty_database(server, port):
    name = f"test_{uuid.uuid4().hex}"
    run(url_text(server.url()), f"CREATE DATABASE {name} OWNER owner")
    return f"postgresql://owner:{PASSWORD}@127.0.0.1:{port}/{name}"


@pytest.fixture(scope="module")
def pooled(server, tmp_path_factory):
    """A store that was created and filled through the smallest pool that is allowed."""
    with pgbouncer(server, default_pool_size=POOL_SIZE, server_round_robin=1) as port:
        url = empty_database(server, port)
        fill(url, tmp_path_factory.mktemp("files"))
        yield url


@pytest.fixture
def direct(server, pooled):
    return changed(pooled, port=server.port)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("featurestore.db.connections.waits.SILENT_SECONDS", 0.2)


def left_in_the_pool(url):
    """What later clients would inherit, from every one of the pool's sessions."""
    with ExitStack() as stack:
        clients = [stack.enter_context(psycopg.connect(url)) for _ in range(POOL_SIZE)]
        return [row for client in clients for row in client.execute(SESSION_STATE)]


@pytest.mark.parametrize("own_engine", [False, True])
def test_work_leaves_nothing_to_other_clients(pooled, direct, own_engine):
    engine = create_engine(make_url(pooled).set(drivername="postgresql+psycopg"))
    with FeatureStore(engine if own_engine else pooled) as store, FeatureStore(direct) as plain:
        for _ in range(8):  # psycopg prepares a statement after five uses.
            assert store.pair("dogs", "cats") == plain.pair("dogs", "cats")
        pairs = [("dogs", "cats"), ("cats", "dogs")] * 300
        assert store.features(pairs).equals(plain.features(pairs))
        assert len(store.materialize("more", pairs).to_pandas()) == 600
        store.drop_training_set("more")
    engine.dispose()
    assert left_in_the_pool(pooled) == []


def test_an_upgrade_waits_for_a_build_without_deadlock(pooled, direct, caplog, impatient):
    with ThreadPoolExecutor(1) as thread, FeatureStore(pooled) as store:
        upgrades = []

        def upgrade_meanwhile(done, total):
            if not upgrades:
                upgrades.append(thread.submit(FeatureStore.upgrade, direct))
                wait_until(lambda: "Waiting for a lock" in caplog.text)

        store.materialize("during", [("dogs", "cats")], progress=upgrade_meanwhile)
        assert upgrades[0].result(60)
    assert faults(pooled) == []


@pytest.mark.parametrize("route", ["pooled", "direct"])
def test_a_wait_for_any_lock_names_its_holder(request, direct, route, caplog, impatient):
    with FeatureStore(request.getfixturevalue(route)) as store, ThreadPoolExecutor(1) as thread:
        with psycopg.connect(direct) as holder:
            holder.execute("LOCK store.sources")
            waiting = thread.submit(store.sources)
            wait_until(lambda: f"processes: {holder.info.backend_pid})" in caplog.text)
        assert len(waiting.result()) == 2


def test_settings_reach_every_connection_and_no_other_client(pooled):
    plain = Database(pooled)
    database = plain.with_settings({"featurestore.example": "it's 100%"})
    assert database.fetch(SETTING) == [("it's 100%",)]
    assert not plain.fetch(SETTING)[0][0]
    for opening in (database.begin, database.autocommit, database.session, database.engine.connect):
        with opening() as connection:
            assert connection.scalar(text(SETTING)) == "it's 100%"
    with consistent_read(database) as read:
        for ticket in (read.ticket, pickle.loads(pickle.dumps(read.ticket))):
            with ticket.join() as connection:
                assert connection.scalar(text(SETTING)) == "it's 100%"
    with pytest.raises(FeatureStoreError, match="division by zero"):
        database.fetch("SELECT 1 / 0")
    plain.close()
    assert left_in_the_pool(pooled) == []


def test_backup_needs_a_session_and_restore_does_not(server, pooled, tmp_path):
    file = tmp_path / "store.dump"
    with FeatureStore(pooled) as store, pytest.raises(FeatureStoreError, match="transaction mode"):
        store.backup(file)
    with (
        pgbouncer(server, pool_mode="session") as port,
        FeatureStore(changed(pooled, port=port)) as store,
    ):
        store.backup(file)
    restored = empty_database(server, make_url(pooled).port)
    FeatureStore.restore(file, restored)
    assert left_in_the_pool(restored) == []
    assert contents(restored) == contents(pooled)


def test_pools_that_cannot_serve_are_explained(server, pooled, caplog, impatient):
    with (
        pgbouncer(server, pool_mode="statement") as port,
        pytest.raises(FeatureStoreError, match="Use transaction or session mode"),
    ):
        FeatureStore(changed(pooled, port=port))
    with (
        pgbouncer(server, default_pool_size=1, query_wait_timeout=2) as port,
        FeatureStore(changed(pooled, port=port)) as store,
        pytest.raises(FeatureStoreError, match="Give its pool at least 3"),
    ):
        store.materialize("never", [("dogs", "cats")])
    assert "Waiting for a connection" in caplog.text


def test_tls_is_used_and_verified(server, direct, tmp_path):
    with pytest.raises(FeatureStoreError, match="sslmode=require"):
        FeatureStore(f"{direct}?sslmode=disable")
    with pytest.raises(FeatureStoreError, match="sslrootcert"):
        FeatureStore(f"{direct}?sslmode=verify-full&sslrootcert={tmp_path}/none")
    verified = f"{direct}?sslmode=verify-full&sslrootcert={server.data}/server.crt"
    with FeatureStore(verified) as store:
        assert len(store.materialize("secure", [("dogs", "cats")], scheduler="processes")) == 1
        assert store.backup(tmp_path / "store.dump") > 0
        assert "sslmode=verify-full" in store.create_reader("secure_reader").url


def test_a_sockets_url_gives_other_tools_the_open_port(server, pooled, tmp_path):
    name = make_url(pooled).database
    with FeatureStore(server.url().set(database=name)) as store:
        reader = store.create_reader("analyst")
        store.export_dashboards(tmp_path / "boards.zip", "analyst")
    assert reader.url == f"postgresql://analyst@127.0.0.1:{server.port}/{name}"
    assert run(changed(reader.url, password=reader.password), "SELECT user") == [("analyst",)]
    with zipfile.ZipFile(tmp_path / "boards.zip") as bundle:
        settings = bundle.read("featurestore/databases/store.yaml").decode()
    assert f"@127.0.0.1:{server.port}/{name}" in settings
