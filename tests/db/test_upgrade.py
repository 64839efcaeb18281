import gzip
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command as alembic

from featurestore import FeatureStore, FeatureStoreError, installation
from featurestore.db.schema.upgrade import alembic_config
from tests.support import formats
from tests.support.databases import changed, contents, faults, role_name, run

GRANTS = """
    SELECT has_table_privilege('public', 'public.mine', 'SELECT'),
        has_table_privilege('public', 'features.pairs', 'SELECT')
"""
PREDICTIONS = "SELECT probability FROM store.predictions WHERE model_id = %s ORDER BY row_id"
TAUGHT = "SELECT x, y, probability FROM store.predictions WHERE model_id = %s ORDER BY row_id"
NEXT_MIGRATION = """
from alembic import op
revision, down_revision = "9000", {previous!r}
def upgrade():
    op.execute("CREATE TABLE store.added ()")
    op.execute({then!r})
"""


def pretend(url, function, value):
    run(url, f"CREATE OR REPLACE FUNCTION engine.{function}() RETURNS text RETURN '{value}'")


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    """Makes this code one format version newer."""

    def add(then="SELECT 1"):
        shutil.copytree(installation.SCHEMA_ROOT / "migrations", tmp_path / "migrations")
        revisions = installation.known_revisions()
        script = NEXT_MIGRATION.format(previous=revisions[-1], then=then)
        (tmp_path / "migrations" / "versions" / "9000_next.py").write_text(script)
        monkeypatch.setattr("featurestore.db.schema.upgrade.SCHEMA_ROOT", tmp_path)
        for module in ("db.schema.state", "db.database"):
            monkeypatch.setattr(
                f"featurestore.{module}.known_revisions", lambda: [*revisions, "9000"]
            )

    return add


def test_migrations_and_models_agree(store):
    with store.database.begin() as connection:
        alembic.check(alembic_config(connection))


def test_an_upgrade_keeps_data_views_and_grants(filled, add_migration):
    before, revision = contents(filled), installation.known_revisions()[-1]
    add_migration()
    with pytest.raises(FeatureStoreError, match="Run `featurestore db upgrade`"):
        FeatureStore(filled)
    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(FeatureStore.upgrade, [filled] * 2)) == [revision, "9000"]
    assert contents(filled) == before
    assert run(filled, GRANTS) == [(True, True)]
    assert run(filled, "SELECT count(*) FROM store.added") == [(0,)]


def test_a_failed_upgrade_changes_nothing(url, add_migration):
    add_migration(then="SELECT 1 / 0")
    with pytest.raises(FeatureStoreError, match="division by zero"):
        FeatureStore.upgrade(url)
    assert run(url, "SELECT to_regclass('store.added')") == [(None,)]


def test_first_uses_at_once(new_database):
    with new_database() as url, ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: FeatureStore(url).close(), range(3)))
        assert faults(url) == []


def test_older_definitions_are_renewed_by_the_owner_alone(store, url):
    with role_name(url) as role:
        reader = store.create_reader(role)
        pretend(url, "definitions_checksum", "other")
        pretend(url, "package_version", "0.0.9")
        with pytest.raises(FeatureStoreError, match="as the database's owner"):
            FeatureStore(changed(url, username=role, password=reader.password))
    FeatureStore(url).close()
    assert run(url, "SELECT engine.definitions_checksum()") == [
        (installation.definitions_checksum(),)
    ]


@pytest.mark.parametrize("open_it", [FeatureStore, FeatureStore.upgrade])
def test_newer_stores_are_refused(url, open_it):
    pretend(url, "definitions_checksum", "other")
    pretend(url, "package_version", "100.0.0")
    with pytest.raises(FeatureStoreError, match=r"100\.0\.0 wrote .* Install a newer"):
        open_it(url)
    run(url, "UPDATE store.alembic_version SET version_num = '9999'")
    with pytest.raises(FeatureStoreError, match=r"format version 9999.* Install a newer"):
        open_it(url)


def test_a_database_that_is_already_in_use(new_database, filled):
    with new_database() as url:
        run(url, 'CREATE EXTENSION intarray; CREATE SCHEMA "My tools"')
        run(url, 'CREATE EXTENSION fuzzystrmatch SCHEMA "My tools"')
        for name in ("store", "features", "training", "reports"):
            run(url, f"CREATE SCHEMA {name}; CREATE TABLE {name}.mine AS SELECT 7 AS seven")
        FeatureStore(url).close()
        FeatureStore.upgrade(url)
        query = "SELECT * FROM features.lexical('kitten', 'sitting')"
        assert run(url, query) == run(filled, query)
        assert faults(url) == []
        for name in ("store", "features", "training", "reports"):
            assert run(url, f"TABLE {name}.mine") == [(7,)]


@pytest.mark.parametrize(
    ("mine", "query"),
    [
        ("TABLE store.sources AS SELECT 'mine'", "TABLE store.sources"),
        ("TABLE store.alembic_version AS SELECT 'mine'", "TABLE store.alembic_version"),
        ("VIEW features.pairs AS SELECT 'mine'", "TABLE features.pairs"),
        (
            "FUNCTION features.normal_form(phrase text) RETURNS text RETURN 'mine'",
            "SELECT features.normal_form('')",
        ),
    ],
)
def test_a_users_object_with_one_of_our_names_is_kept(new_database, mine, query):
    with new_database() as url:
        run(url, f"CREATE SCHEMA store; CREATE SCHEMA features; CREATE {mine}")
        with pytest.raises(FeatureStoreError, match="has a name that the store needs"):
            FeatureStore(url)
        assert run(url, query) == [("mine",)]


@pytest.mark.parametrize("revision", formats.kept_revisions())
def test_a_store_of_each_format_opens_whole(revision, new_database, url, tmp_path):
    formats.fill_with_every_kind(url, tmp_path)
    if has_later_kinds := revision > "0001":
        formats.add_later_kinds(url, tmp_path)
    with new_database() as kept:
        formats.load(kept, gzip.decompress(formats.kept_file(revision).read_bytes()))
        assert FeatureStore.upgrade(kept) == revision
        assert formats.contents_of_every_kind(kept) == formats.contents_of_every_kind(url)
        assert run(kept, GRANTS) == [(True, True)]
        assert faults(kept) == []
        with FeatureStore(kept) as store:
            for name in formats.MODELS:
                stored = [row[0] for row in run(kept, PREDICTIONS, [store.model(name).id])]
                again = store.predict(name, formats.TEST, allow_stale=True).probability
                assert list(again) == pytest.approx(stored, abs=1e-5)
            if has_later_kinds:
                assert formats.later_contents(kept, tmp_path) == formats.later_contents(
                    url, tmp_path
                )
                assert store.model("linear@production").version == 1
                assert run(kept, "SELECT count(*) > 0 FROM features.relatives_found") == [(True,)]
                taught = run(kept, TAUGHT, [store.model("ready").id])
                again = store.predict("ready", [row[:2] for row in taught], allow_stale=True)
                assert list(again.probability) == pytest.approx(
                    [row[2] for row in taught], abs=1e-3
                )


def test_a_store_of_the_latest_format_is_kept():
    assert formats.kept_revisions()[-1] == installation.known_revisions()[-1]
