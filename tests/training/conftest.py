import pytest


@pytest.fixture
def url(new_database, loaded_template):
    """Here a store starts with a small source of each kind but WordNet."""
    with new_database(loaded_template) as url:
        yield url
