"""Every test database is real, and cloned from one template that already has the schema."""

import os
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import make_url

from featurestore import FeatureStore

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def server_url():
    """A database on the test server, as a role that may create databases."""
    return os.environ["FEATURESTORE_TEST_URL"]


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
            with psycopg.connect(server_url, autocommit=True) as connection:
                connection.execute(f"DROP DATABASE {name} WITH (FORCE)")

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
