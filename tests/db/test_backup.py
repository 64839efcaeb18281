import stat
import subprocess

import pytest

from featurestore import FeatureStore, FeatureStoreError, InputError
from featurestore.db.database import sibling_url
from featurestore.db.server.binaries import client_program
from tests.support import formats
from tests.support.databases import changed, command, contents, faults, fill, finish, role_name, run


@pytest.fixture(scope="module")
def archive(filled_template, tmp_path_factory):
    path = tmp_path_factory.mktemp("backup") / "my store.dump"
    with FeatureStore(filled_template) as store:
        assert store.backup(path) == path.stat().st_size
    return path


def test_from_the_embedded_server_to_another_owner(embedded, new_database, tmp_path):
    source = sibling_url(None, "to_back_up")
    fill(source, tmp_path)
    file = tmp_path / "store.dump"
    with role_name(source) as role, FeatureStore(source) as store:
        store.create_reader(role)
        assert finish(command("--db", source, "db", "backup", file))[0] == 0
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with new_database() as url:
        status, _, err = finish(command("db", "restore", file, FEATURESTORE_URL=url))
        assert status == 0, err
        assert contents(url) == contents(source)
        assert faults(url) == []
        # The sequences came too.
        run(url, "INSERT INTO store.pairs (x, y) VALUES ('new', 'pair')")
    with new_database() as url:
        formats.load(url, formats.dump(source))
        assert contents(url) == contents(source)


def test_an_unused_store_gives_way_and_a_used_one_never(archive, url, filled):
    FeatureStore.restore(archive, url)
    assert contents(url) == contents(filled)
    with pytest.raises(FeatureStoreError, match="never overwrites"):
        FeatureStore.restore(archive, url)
    assert contents(url) == contents(filled)


@pytest.mark.parametrize(
    "work",
    [
        "INSERT INTO store.pairs (x, y) VALUES ('a', 'b')",
        "CREATE TABLE reports.notes ()",
        "CREATE VIEW public.on_top AS SELECT name FROM store.sources",
        "CREATE FUNCTION features.own() RETURNS integer RETURN 1",
    ],
)
def test_any_work_of_the_users_stops_a_restore(archive, url, work):
    run(url, work)
    with pytest.raises(FeatureStoreError, match="never overwrites"):
        FeatureStore.restore(archive, url)


def test_a_failed_restore_changes_nothing(archive, new_database, tmp_path):
    cut = tmp_path / "cut.dump"
    cut.write_bytes(archive.read_bytes()[:-40])
    with new_database() as url:
        with pytest.raises(FeatureStoreError, match=r"nothing was changed|is damaged"):
            FeatureStore.restore(cut, url)
        run(url, "CREATE TABLE public.mine AS SELECT 7")
        with pytest.raises(FeatureStoreError, match=r'(?s)nothing was changed.*"mine" already'):
            FeatureStore.restore(archive, url)
        assert run(url, "SELECT *, to_regnamespace('store') FROM mine") == [(7, None)]


def test_an_extension_in_another_schema_is_explained(archive, new_database):
    with new_database() as url:
        run(url, "CREATE EXTENSION intarray")
        with pytest.raises(FeatureStoreError, match="public, and the backup needs it in engine"):
            FeatureStore.restore(archive, url)


def test_files_of_the_wrong_kind(new_database, tmp_path):
    (tmp_path / "plain.sql").write_text("SELECT 1;")
    with new_database() as url:
        subprocess.run(
            [client_program("pg_dump"), "-Fc", "-f", tmp_path / "other", url], check=True
        )
        for name, expected in [
            ("absent", "cannot be read"),
            ("plain.sql", "not a file from `db backup`"),
            ("other", "not of a store"),
        ]:
            with pytest.raises(InputError, match=expected):
                FeatureStore.restore(tmp_path / name, url)


def test_a_newer_backup_is_refused(store, url, new_database, tmp_path):
    run(url, "UPDATE store.alembic_version SET version_num = '9999'")
    store.backup(tmp_path / "newer")
    with new_database() as empty:
        with pytest.raises(FeatureStoreError, match="Install a newer"):
            FeatureStore.restore(tmp_path / "newer", empty)
        assert run(empty, "SELECT to_regnamespace('store')") == [(None,)]


def test_an_earlier_backup_is_not_lost(store, url, tmp_path):
    file = tmp_path / "store.dump"
    file.write_text("earlier")
    with pytest.raises(FeatureStoreError, match="--overwrite"):
        store.backup(file)
    with role_name(url) as role:
        login = changed(url, username=role, password=store.create_reader(role).password)
        run(url, "CREATE TABLE public.private ()")
        with FeatureStore(login) as reader, pytest.raises(FeatureStoreError, match="backup failed"):
            reader.backup(file, overwrite=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("store.dump", "earlier")
    ]


def test_no_password_is_among_a_programs_arguments(url, tmp_path, monkeypatch):
    started = []
    popen = subprocess.Popen

    def record(arguments, **options):
        started.append(" ".join(map(str, arguments)))
        return popen(arguments, **options)

    monkeypatch.setattr(subprocess, "Popen", record)
    with FeatureStore(url) as store:
        password = store.engine.url.password or "hunter2"
    with FeatureStore(changed(url, password=password)) as store:
        store.backup(tmp_path / "file")
        FeatureStore.restore(tmp_path / "file", store.engine)
        assert f":{password}@" not in store.url + repr(store)
    assert sum("postgresql://" in arguments for arguments in started) == 2
    assert not any(f":{password}@" in arguments for arguments in started)
