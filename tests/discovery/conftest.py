import pytest

from featurestore import FeatureStore
from featurestore.discovery import vector_index
from tests.support.relatives import LetterEncoder, load_wordnet


@pytest.fixture
def encoder(monkeypatch):
    letters = LetterEncoder()
    monkeypatch.setattr(vector_index, "open_encoder", lambda _name: letters)
    vector_index.default_encoder.cache_clear()
    yield letters
    vector_index.default_encoder.cache_clear()


@pytest.fixture(scope="package")
def wordnet_url(new_database, template_url, tmp_path_factory):
    with new_database(template_url) as url:
        with FeatureStore(url) as store:
            load_wordnet(store, tmp_path_factory.mktemp("sources"))
        yield url


@pytest.fixture
def lexicon(new_database, wordnet_url, encoder):
    """A store with the small WordNet."""
    with new_database(wordnet_url) as url, FeatureStore(url) as store:
        yield store
