import pytest

from featurestore.db.connections.urls import url_text
from featurestore.db.server.embedded import EmbeddedServer
from tests.support.databases import fill, server_folder


@pytest.fixture(scope="package")
def own_server():
    """An embedded server to restart at will, in an awkward folder that only its owner may enter."""
    with server_folder(0o700) as closed:
        server = EmbeddedServer(closed / 'my "data", $HOME é' / ("long" * 60) / ("path" * 60))
        yield server
        server.stop()


@pytest.fixture
def embedded(own_server, monkeypatch):
    """That server, as the one used when no URL is given."""
    monkeypatch.setenv("FEATURESTORE_HOME", str(own_server.home))
    own_server.start()
    return own_server


@pytest.fixture
def superuser_url(embedded):
    return url_text(embedded.url())


@pytest.fixture(scope="package")
def filled_template(new_database, template_url, tmp_path_factory):
    with new_database(template_url) as url:
        fill(url, tmp_path_factory.mktemp("files"))
        yield url


@pytest.fixture
def filled(new_database, filled_template):
    """The URL of a small store with data in it."""
    with new_database(filled_template) as url:
        yield url
