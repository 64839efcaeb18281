"""Every test database is real, and cloned from one template that already has the schema."""

import os
import shutil
import signal
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import make_url

from featurestore import FeatureStore
from featurestore.db.server.embedded import EmbeddedServer
from featurestore.downloads.spacy_model import default_model
from featurestore.parallel.workers import core_count
from tests.support.servers import drop_database, start_for_tests
from tests.support.stores import build_quick_demo, load_everything, rhymes
from tests.support.wordnets import write_wordnet

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_xdist_auto_num_workers(config):
    """The slow tests use every core themselves. Each process of the others starts a server."""
    return min(core_count(), 4) if config.option.markexpr == "not slow" else 0


@pytest.fixture(scope="session")
def shared():
    """The folder of real data."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def server_url(tmp_path_factory):
    """A database on the test server, as a role that may create databases and roles.

    The server is the one in FEATURESTORE_TEST_URL, or else an embedded one for this run alone.
    """
    if given := os.environ.get("FEATURESTORE_TEST_URL"):
        yield given
        return
    home = tmp_path_factory.mktemp("server")
    try:
        yield start_for_tests(home)
    finally:
        EmbeddedServer(home).stop()
        shutil.rmtree(home)


@pytest.fixture(scope="session", autouse=True)
def away_from_the_users_store(tmp_path_factory):
    """A test that gives no URL gets a server of its own, never the one with someone's data."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("FEATURESTORE_URL", raising=False)
        patch.setenv("FEATURESTORE_HOME", str(home))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield
    EmbeddedServer(home).stop()


@pytest.fixture(scope="session")
def new_database(server_url):
    """A context manager for the URL of a new database: empty, or a clone of another URL's."""

    @contextmanager
    def create(template_url=None):
        name = f"test_{uuid.uuid4().hex}"
        template = make_url(template_url).database if template_url else "template0"
        with psycopg.connect(server_url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield make_url(server_url).set(database=name).render_as_string(hide_password=False)
        finally:
            drop_database(server_url, name)

    return create


@pytest.fixture(scope="session")
def template_url(new_database):
    with new_database() as url:
        FeatureStore(url).close()
        yield url


@pytest.fixture
def url(new_database, template_url):
    """A store with the schema and no data."""
    with new_database(template_url) as url:
        yield url


@pytest.fixture
def store(url):
    with FeatureStore(url) as store:
        yield store


@pytest.fixture(scope="session")
def demo_url(new_database, template_url):
    with new_database(template_url) as url:
        with FeatureStore(url) as store:
            build_quick_demo(store)
            assert store.training_set("demo").notes == []
        yield url


@pytest.fixture(scope="session")
def spacy_model():
    """Downloaded once."""
    return str(default_model())


@pytest.fixture(scope="session")
def loaded_template(new_database, template_url, tmp_path_factory):
    with new_database(template_url) as url:
        load_everything(url, tmp_path_factory.mktemp("sources"))
        yield url


@pytest.fixture(scope="session")
def trained_url(new_database, template_url, tmp_path_factory):
    """A store with the set rhymes, the ensemble rhymes and the linear model plain."""
    folder = tmp_path_factory.mktemp("sources")
    with new_database(template_url) as url:
        load_everything(url, folder)
        with FeatureStore(url) as store:
            store.load_wordnet(write_wordnet(folder / "wordnet", 0))
            train, val, test = rhymes()
            store.materialize("rhymes", train, val=val, test=test, min_path_pairs=2)
            store.train("rhymes", without="embedding")
            store.train("rhymes", kind="linear", name="plain")
        yield url
