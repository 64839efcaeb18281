import psycopg
import pytest
from sqlalchemy import make_url

from featurestore import FeatureStore, FeatureStoreError
from featurestore.db.schema.state import SCHEMAS
from tests.support.databases import changed, contents, faults, role_name, run


@pytest.fixture
def reader_url(filled):
    with role_name(filled) as role, FeatureStore(filled) as store:
        reader = store.create_reader(role, timeout=7)
        assert reader.password not in repr(reader) + reader.url
        yield changed(reader.url, password=reader.password)


def test_a_reader_sees_all_that_is_there_now_and_later(filled, reader_url):
    run(filled, f"ALTER DATABASE {make_url(filled).database} SET search_path = ''")
    assert contents(reader_url) == contents(filled)
    assert faults(reader_url) == []
    assert run(reader_url, "SHOW statement_timeout") == [("7s",)]
    assert run(reader_url, "SHOW jit") == [("off",)]
    with FeatureStore(filled) as store:
        store.materialize("next", [("dogs", "cats")])
    with FeatureStore(reader_url) as store:
        assert store.training_set("next").to_pandas()["x"].tolist() == ["dogs"]
        assert len(store.features([("dogs", "cats"), ("a", "b")])) == 2
    for schema in SCHEMAS:
        run(filled, f"CREATE TABLE {schema}.later AS SELECT 7")
        assert run(reader_url, f"TABLE {schema}.later") == [(7,)]


def test_a_reader_changes_nothing_even_outside_read_only_mode(filled, reader_url):
    before = contents(filled)
    with psycopg.connect(reader_url, autocommit=True) as connection:
        connection.execute("SET default_transaction_read_only = off")
        for statement in [
            "INSERT INTO store.pairs (x, y) VALUES ('a', 'b')",
            "UPDATE store.sources SET name = 'other'",
            "DELETE FROM store.frequencies",
            "TRUNCATE store.sentences",
            "DROP VIEW features.pairs",
            "UPDATE training.pets SET label = 'other'",
            "SELECT setval(pg_get_serial_sequence('store.sources', 'id'), 1)",
            "CREATE OR REPLACE FUNCTION engine.package_version() RETURNS text RETURN '9'",
            "CREATE SCHEMA theirs",
            "CREATE ROLE theirs",
            *(f"CREATE TABLE {schema}.theirs ()" for schema in (*SCHEMAS, "public")),
        ]:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                connection.execute(statement)
    assert contents(filled) == before


def test_no_function_lends_the_owners_rights(url):
    lending = "SELECT proname FROM pg_proc WHERE prosecdef AND pronamespace::regnamespace::text"
    assert run(url, f"{lending} = ANY(%s)", [list(SCHEMAS)]) == []


def test_an_existing_role_is_never_taken_over(store, url):
    with role_name(url) as role:
        first = store.create_reader(role)
        with pytest.raises(FeatureStoreError, match="--reset"):
            store.create_reader(role)
        assert store.create_reader(role, reset=True).password != first.password
    with role_name(url) as role:
        run(url, f"CREATE ROLE {role}")
        with pytest.raises(FeatureStoreError, match="is no reader"):
            store.create_reader(role, reset=True)


@pytest.mark.parametrize("name", ["", "a\0b", "é" * 32])
def test_names_that_postgresql_would_alter_are_refused(store, name):
    with pytest.raises(FeatureStoreError, match="cannot name a role"):
        store.create_reader(name)


def test_a_name_is_only_a_name_and_the_password_stays_out_of_the_log(embedded):
    name = 'Zoë\'s "team"; 100% :x {y}'
    url = embedded.url().update_query_dict({"options": "-c log_statement=all"})
    with FeatureStore(url) as store:
        reader = store.create_reader(name)
    login = make_url(reader.url).difference_update_query(["options"])
    assert run(changed(login), "SELECT user, count(*) FROM store.sources") == [(name, 0)]
    assert "CREATE ROLE" in embedded.log.read_text()
    assert reader.password not in embedded.log.read_text()
