import pytest

from tests.stores import load_everything


@pytest.fixture(scope="package")
def loaded_template(new_database, template_url, tmp_path_factory):
    with new_database(template_url) as url:
        load_everything(url, tmp_path_factory.mktemp("sources"))
        yield url


@pytest.fixture
def url(new_database, loaded_template):
    """Here a store starts with a small source of each kind but WordNet."""
    with new_database(loaded_template) as url:
        yield url
