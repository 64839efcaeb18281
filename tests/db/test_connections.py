import multiprocessing
import socket
import subprocess
import sys
import traceback
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import create_engine, make_url, text

from featurestore import FeatureStore, FeatureStoreError
from featurestore.db.connections.urls import parse_url, url_text
from featurestore.db.database import Database, unchecked
from featurestore.db.driver import driver
from featurestore.db.schema.upgrade import upgrade
from tests.support.databases import changed, command, finish, role_name, run
from tests.support.servers import drop_database


def scalar(store, query, **parameters):
    with store.database.begin() as connection:
        return connection.scalar(text(query), parameters)


def refusal(target):
    with pytest.raises(FeatureStoreError) as error:
        FeatureStore(target)
    assert "hunter2" not in "".join(traceback.format_exception(error.value))
    assert "\n" not in str(error.value)
    return str(error.value)


def own_engine(url, **options):
    return create_engine(make_url(url).set(drivername="postgresql+psycopg"), **options)


@pytest.fixture
def port():
    """A socket of our own, which refuses connections until it is told to listen."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("", "is empty"),
        ("my_database", "cannot be read"),
        ("host=127.0.0.1 password=hunter2", "cannot be read"),
        ("postgresql://me:hunter2/db", "cannot be read"),
        ("postgresql://me:p@hunter2@127.0.0.1/db", "%40"),
        ("postgresql://me:p@x/hunter2@127.0.0.1/db", "%40"),
        ("mysql://me:hunter2@127.0.0.1/db", "for mysql, not PostgreSQL"),
        (5, "cannot be read"),
    ],
)
def test_bad_urls(url, expected):
    with pytest.raises(FeatureStoreError, match=expected) as error:
        parse_url(url) if url else FeatureStore(url)
    assert "hunter2" not in "".join(traceback.format_exception(error.value))


def test_urls_are_printed_as_libpq_reads_them():
    url = parse_url("postgres://me@%2Ftmp%2Fa%20b/db?password=hunter2")
    assert url_text(url) == "postgresql://me@/db?host=/tmp/a%20b"
    assert url_text(url, password=True) == "postgresql://me:hunter2@/db?host=/tmp/a%20b"


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg2"])
def test_other_spellings_of_the_scheme(url, scheme):
    with FeatureStore(url.replace("postgresql", scheme, 1)) as store:
        assert scalar(store, "SELECT count(*) FROM store.sources") == 0


def test_an_unreachable_server_is_one_message(port):
    url = f"postgresql://me:hunter2@127.0.0.1:{port.getsockname()[1]}/db"
    assert "Connection refused. Check the host and the port" in refusal(url)
    status, out, err = finish(command("db", "url", FEATURESTORE_URL=url))
    assert (status, out, err) == (1, "", f"Error: {refusal(url)}\n")


@pytest.mark.slow
def test_a_silent_server_is_given_up(port, monkeypatch):
    port.listen()
    monkeypatch.setenv("PGCONNECT_TIMEOUT", "1")
    assert "timeout" in refusal(f"postgresql://me:hunter2@127.0.0.1:{port.getsockname()[1]}/db")


def test_wrong_parts_of_a_url(url):
    assert "createdb" in refusal(changed(url, database="no_such_database"))
    assert "Check the user name" in refusal(changed(url, username="no_such_role"))
    for option in ({"colour": "red"}, {"sslmode": "perhaps"}, {"connect_timeout": "soon"}):
        bad = url_text(make_url(url).update_query_dict(option), password=True)
        assert "Correct that part" in refusal(bad)


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_that_is_not_utf8(server_url, encoding):
    name = f"test_{uuid.uuid4().hex}"
    provider = "LOCALE_PROVIDER libc LOCALE 'C'"
    run(server_url, f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}' {provider}")
    try:
        assert f"encoding is {encoding}" in refusal(changed(server_url, database=name))
    finally:
        drop_database(server_url, name)


def test_an_old_server(url):
    with unchecked(url) as database, database.begin() as connection:
        # No such server is at hand, so the driver's record of the version is changed instead.
        connection.dialect.server_version_info = (14, 9)
        with pytest.raises(FeatureStoreError, match="runs PostgreSQL 14"):
            upgrade(connection)


def test_missing_privileges(new_database, url):
    with new_database() as empty, role_name(url) as role:
        run(url, f"CREATE ROLE {role} LOGIN PASSWORD 'hunter2'")
        login = {"username": role, "password": "hunter2"}
        assert "no store yet, and this role lacks" in refusal(changed(empty, **login))
        assert "ask the owner for that privilege" in refusal(changed(url, **login))


def test_a_missing_extension(new_database, monkeypatch):
    monkeypatch.setattr("featurestore.db.schema.upgrade.EXTENSIONS", ("no_such_extension",))
    with new_database() as url:
        assert "lacks the no_such_extension extension. Install" in refusal(url)
        assert run(url, "SELECT to_regnamespace('store')") == [(None,)]


@pytest.mark.parametrize(
    ("raised", "expected"),
    [
        ("'Too long.' USING ERRCODE = '22001', HINT = 'Cut it.'", r"^Too long\. Cut it\.$"),
        ("'No such set.'", r"^No such set\.$"),
        ("disk_full USING MESSAGE = 'could not extend file'", "extend file. Free some disk"),
    ],
)
def test_errors_from_sql(store, raised, expected):
    statement = f"DO $$ BEGIN RAISE {raised}; END $$"
    with pytest.raises(FeatureStoreError, match=expected):
        scalar(store, statement)
    with pytest.raises(FeatureStoreError, match=expected), store.database.begin() as connection:
        driver(connection).execute(statement)


@pytest.mark.parametrize("through_driver", [False, True])
def test_a_lost_connection_is_explained_and_replaced(store, url, through_driver):
    def work():
        with store.database.begin() as connection:
            connection.execute(text("INSERT INTO store.pairs (x, y) VALUES ('a', 'b')"))
            run(url, "SELECT pg_terminate_backend(%s, 5000)", [driver(connection).info.backend_pid])
            execute = driver(connection).execute if through_driver else connection.exec_driver_sql
            execute("SELECT 1")

    with pytest.raises(FeatureStoreError, match="Check that the server is running"):
        work()
    assert scalar(store, "SELECT count(*) FROM store.pairs") == 0


def test_a_connection_lost_while_pooled_goes_unnoticed(store, url):
    run(url, "SELECT pg_terminate_backend(%s, 5000)", [scalar(store, "SELECT pg_backend_pid()")])
    assert scalar(store, "SELECT 1") == 1


def test_threads_share_a_store(store):
    def echo(number):
        return scalar(store, "SELECT CAST(:n AS integer) FROM pg_sleep(0.005)", n=number)

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(echo, range(64))) == list(range(64))


def test_a_fork_leaves_the_parents_connection_alone(store):
    parents = scalar(store, "SELECT pg_backend_pid()")
    engine = store.engine

    def child():
        with engine.connect() as connection:
            assert connection.scalar(text("SELECT pg_backend_pid()")) != parents
        store.close()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0
    assert scalar(store, "SELECT pg_backend_pid()") == parents


def test_the_client_encoding_is_utf8_whatever_the_environment(url, monkeypatch):
    monkeypatch.setenv("PGCLIENTENCODING", "LATIN1")
    engine = own_engine(url)
    for target in (url, engine):
        with FeatureStore(target) as store:
            assert scalar(store, "SELECT CAST(:word AS text) || chr(955)", word="犬") == "犬λ"
    engine.dispose()


def test_a_users_engine_is_borrowed(url):
    engine = own_engine(url, isolation_level="AUTOCOMMIT")
    with FeatureStore(engine) as store:
        with store.database.connect() as connection:
            connection.execute(text("INSERT INTO store.pairs (x, y) VALUES ('a', 'b')"))
        assert scalar(store, "SELECT count(*) FROM store.pairs") == 0
        backend = scalar(store, "SELECT pg_backend_pid()")
    with engine.connect() as connection:
        assert connection.scalar(text("SELECT pg_backend_pid()")) == backend
        assert driver(connection).autocommit
    engine.dispose()


def test_jit_is_off_without_a_change_to_the_database(new_database, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c jit=on")
    with new_database() as url, FeatureStore(url) as store:
        assert scalar(store, "SHOW jit") == "off"
        altered = "SELECT 1 FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase"
        assert run(url, f"{altered} WHERE datname = current_database()") == []


def test_an_engine_of_another_driver():
    with pytest.raises(FeatureStoreError, match="needs psycopg 3"):
        Database(create_engine("sqlite://"))


def test_opening_a_running_store_imports_nothing_heavy(embedded):
    FeatureStore().close()
    heavy = "alembic filelock jinja2 nltk numpy pandas pyarrow rattler sqlalchemy.orm"
    program = (
        "import sys, featurestore; featurestore.FeatureStore();"
        f"print(sorted(set({heavy.split()}) & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
