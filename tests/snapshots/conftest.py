import pytest

from featurestore import FeatureStore
from tests.support.stores import rhymes


@pytest.fixture(scope="package")
def modelled_template(new_database, loaded_template):
    with new_database(loaded_template) as url:
        with FeatureStore(url) as store:
            store.materialize("rhymes", rhymes()[0][:120], min_path_pairs=2)
            store.train("rhymes", kind="linear", ablation="none")
        yield url


@pytest.fixture
def modelled(new_database, modelled_template):
    """Sources named corpus, counts, rules and german, with the set and the model rhymes."""
    with new_database(modelled_template) as url, FeatureStore(url) as store:
        yield store


@pytest.fixture
def loaded(new_database, loaded_template):
    with new_database(loaded_template) as url, FeatureStore(url) as store:
        yield store
