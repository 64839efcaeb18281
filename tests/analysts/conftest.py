import psycopg
import pytest
from psycopg.rows import namedtuple_row

from featurestore import FeatureStore
from tests.analysts.examples import fill
from tests.support.databases import role_name


@pytest.fixture(scope="package")
def filled_template(new_database, template_url, tmp_path_factory):
    with new_database(template_url) as url:
        fill(url, tmp_path_factory.mktemp("files"))
        yield url


@pytest.fixture
def changeable(new_database, filled_template):
    with new_database(filled_template) as url, FeatureStore(url) as store:
        yield store


@pytest.fixture(scope="package")
def filled(new_database, filled_template):
    """A filled store that tests share, and must not change."""
    with new_database(filled_template) as url, FeatureStore(url) as store:
        yield store


@pytest.fixture(scope="package")
def reader(filled):
    with role_name(filled.database.url) as role:
        yield filled.create_reader(role)


@pytest.fixture(scope="package")
def ask(reader):
    """Runs a query as the reader, with nothing on the search path."""
    with psycopg.connect(
        reader.url, password=reader.password, autocommit=True, row_factory=namedtuple_row
    ) as connection:
        connection.execute("SET search_path = ''")
        yield lambda query, *parameters: connection.execute(query, parameters or None).fetchall()
