import pytest

from featurestore import FeatureStore
from tests.reference import standard_files
from tests.support.comparing import load


@pytest.fixture(scope="session")
def standard_store(new_database, template_url, shared):
    """The standard store. It takes most of a minute to load, so only slow tests use it."""
    with new_database(template_url) as url, FeatureStore(url) as store:
        load(store, **standard_files(shared))
        yield store
