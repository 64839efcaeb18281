import multiprocessing
import os
import pwd
import signal
import socket
import stat
import subprocess
import time

import psycopg
import pytest
from sqlalchemy import text

from featurestore import FeatureStore, FeatureStoreError
from featurestore.db.connections.urls import url_text
from featurestore.db.database import sibling_url
from featurestore.db.server.binaries import SETTING, client_program, server_programs
from featurestore.db.server.embedded import EmbeddedServer
from featurestore.db.server.tuning import analytic_settings
from featurestore.downloads.folders import cache_folder, is_root
from tests.support.databases import changed, command, finish, role_name, run, server_folder

as_root = pytest.mark.skipif(not is_root(), reason="only root can become another user")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def server_process(server):
    return int((server.data / "postmaster.pid").read_text().split()[0])


def as_nobody(function):
    """The exit status of a function, run as an ordinary user."""

    def run_it():
        account = pwd.getpwnam("nobody")
        os.setgroups([])
        os.setgid(account.pw_gid)
        os.setuid(account.pw_uid)
        function()

    process = multiprocessing.get_context("fork").Process(target=run_it)
    process.start()
    process.join()
    return process.exitcode


@pytest.fixture
def public_folder():
    with server_folder(0o777) as folder:
        yield folder


def test_defaults_are_private_and_durable(embedded, superuser_url):
    settings = dict(run(superuser_url, "SELECT name, setting FROM pg_settings"))
    assert settings["listen_addresses"] == ""
    assert settings["fsync"] == settings["full_page_writes"] == "on"
    assert settings["synchronous_commit"] == "on"
    assert settings["server_encoding"] == "UTF8"
    assert (settings["wal_level"], settings["jit"]) == ("replica", "off")
    assert stat.S_IMODE((embedded.home / "server").stat().st_mode) == 0o700
    assert stat.S_IMODE(embedded.home.parents[2].stat().st_mode) == 0o700
    assert embedded.data.stat().st_uid != 0
    assert run(superuser_url, "SET timezone = 'Europe/Berlin'") is None


@pytest.mark.slow
def test_two_commands_start_one_server(public_folder):
    home = public_folder / "a home"
    server = EmbeddedServer(home)
    environment = {"FEATURESTORE_HOME": home, "LC_ALL": "C", "PGPORT": 1, "PGDATA": "/nowhere"}
    try:
        results = [finish(p) for p in [command("db", "url", **environment) for _ in range(2)]]
        assert [status for status, _, _ in results] == [0, 0], results
        assert results[0][1] == results[1][1]
        assert sum("until `featurestore db stop`" in err for _, _, err in results) == 1
        assert run(results[0][1].strip(), "SELECT count(*) FROM store.sources") == [(0,)]
        assert "Stopped" in finish(command("db", "stop", **environment))[1]
        assert not server.is_running()
    finally:
        server.stop()


def test_an_open_store_outlives_a_stop_and_a_crash(embedded):
    with FeatureStore() as store:
        run(store.url, "CREATE TABLE kept AS SELECT 7 AS seven")
        assert embedded.stop()
        assert not embedded.stop()
        with store.database.begin() as connection:
            assert connection.scalar(text("SELECT seven FROM kept")) == 7

        crashed = server_process(embedded)
        os.kill(crashed, signal.SIGKILL)
        store.close()
        # As after a reboot: the file is still there, and its process id is now another's.
        pid_file = embedded.data / "postmaster.pid"
        pid_file.write_text(pid_file.read_text().replace(str(crashed), str(os.getpid()), 1))
        while embedded.is_running():
            time.sleep(0.01)
        with store.database.begin() as connection:
            assert connection.scalar(text("SELECT seven FROM kept")) == 7


def test_the_port_needs_a_password_and_closes_at_the_next_stop(embedded):
    port = free_port()
    with FeatureStore() as store, role_name(store.url) as role:
        with store.database.begin() as connection:
            connection.execute(text("SELECT 1"))
            with pytest.raises(FeatureStoreError, match="is busy"):
                embedded.start(port)
        assert embedded.start(port)
        assert not embedded.start(port)
        assert run(store.url, "SHOW listen_addresses") == [("127.0.0.1",)]

        reader = store.create_reader(role)
        assert reader.url == f"postgresql://{role}@127.0.0.1:{port}/featurestore"
        url = changed(reader.url, password=reader.password)
        status, out, _ = finish(command("db", "shell", "-Atc", "SELECT user", FEATURESTORE_URL=url))
        assert (status, out) == (0, f"{role}\n")
        for wrong in (changed(url, password="hunter2"), changed(url, username="featurestore")):
            with pytest.raises(
                FeatureStoreError, match="Check the user name and the pass"
            ) as error:
                FeatureStore(wrong)
            assert "hunter2" not in str(error.value)
            assert reader.password not in str(error.value) + embedded.log.read_text()
        embedded.stop()
        embedded.start()
        assert embedded.port is None


@pytest.mark.slow
def test_a_base_backup_for_a_replica_can_stream_from_it(superuser_url, public_folder):
    copy = [
        client_program("pg_basebackup"),
        "-d",
        superuser_url,
        "--wal-method=stream",
        "-c",
        "fast",
    ]
    subprocess.run([*copy, "--no-sync", "-D", public_folder / "replica"], check=True)
    assert (public_folder / "replica" / "backup_label").exists()


def test_a_taken_port_leaves_the_server_running(embedded):
    before = server_process(embedded)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(FeatureStoreError, match="Cannot open port"):
            embedded.start(port)
    assert server_process(embedded) == before


def test_a_cluster_is_never_started_by_another_major_version(tmp_path, monkeypatch):
    monkeypatch.setenv(SETTING, str(server_programs(None)))
    server = EmbeddedServer(tmp_path)
    server.data.mkdir(parents=True)
    (server.data / "PG_VERSION").write_text("14\n")
    with pytest.raises(FeatureStoreError, match="PostgreSQL 14 made"):
        server.start()


def test_bad_settings_are_explained(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(FeatureStoreError, match="Set FEATURESTORE_HOME"):
        EmbeddedServer(tmp_path / "file").start()
    monkeypatch.setenv(SETTING, str(tmp_path))
    with pytest.raises(FeatureStoreError, match="no program named postgres"):
        EmbeddedServer(tmp_path).start()


def test_a_failed_download_names_the_way_without_it(tmp_path, monkeypatch):
    monkeypatch.delenv(SETTING, raising=False)
    monkeypatch.setenv("FEATURESTORE_CACHE", str(tmp_path))
    # A proxy of our own that refuses every connection.
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        for name in ("https_proxy", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        with pytest.raises(FeatureStoreError, match=f"(?s)Could not download.*{SETTING}"):
            server_programs(None)
    assert not [path for path in cache_folder().iterdir() if path.is_dir()]


def test_a_sibling_database_is_made_once(embedded, url):
    first = sibling_url(None, "a sibling")
    run(first, "CREATE TABLE marker ()")
    assert run(sibling_url(None, "a sibling"), "SELECT count(*) FROM marker") == [(0,)]
    with role_name(url) as role:
        run(url, f"CREATE ROLE {role} LOGIN PASSWORD 'secret'")
        with pytest.raises(FeatureStoreError, match="may not create one"):
            sibling_url(changed(url, username=role, password="secret"), role)


@as_root
@pytest.mark.slow
def test_an_ordinary_user_runs_a_server_and_cannot_reach_roots(public_folder, monkeypatch):
    monkeypatch.setenv(SETTING, str(server_programs(None)))
    roots = EmbeddedServer(public_folder / "root")
    roots_url = url_text(roots.url())

    def work():
        server = EmbeddedServer(public_folder / "mine")
        try:
            assert run(url_text(server.url()), "SHOW data_directory") == [(str(server.data),)]
        finally:
            server.stop()
        with pytest.raises(psycopg.OperationalError, match="Permission denied"):
            run(roots_url, "SELECT 1")
        with pytest.raises(FeatureStoreError, match="belongs to another user"):
            EmbeddedServer(roots.home).start()

    try:
        assert as_nobody(work) == 0
    finally:
        roots.stop()


@pytest.mark.parametrize(("gigabytes", "cores"), [(1, 1), (24, 2), (1024, 128)])
def test_settings_fit_the_machine(gigabytes, cores):
    settings = analytic_settings(gigabytes << 30, cores)
    shared, work, maintenance = (
        int(settings[name].removesuffix("MB"))
        for name in ("shared_buffers", "work_mem", "maintenance_work_mem")
    )
    assert shared + 4 * cores * work + maintenance < gigabytes * 1024 / 2
