import pytest


@pytest.fixture
def url(new_database, trained_url):
    with new_database(trained_url) as url:
        yield url
