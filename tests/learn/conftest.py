import random

import pytest

from featurestore import FeatureStore
from tests.features.wordnets import write_wordnet
from tests.stores import WORDS, load_everything


def rhyme(x, y):
    """A label that a classifier can learn."""
    return "rhyme" if x[1:] == y[1:] else "alliteration" if x[0] == y[0] else "it's neither"


def rhymes():
    pairs = [(x, y, rhyme(x, y)) for x in WORDS for y in WORDS if x != y]
    random.Random(0).shuffle(pairs)
    return pairs[:240], pairs[240:280], pairs[280:400]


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


@pytest.fixture
def url(new_database, trained_url):
    with new_database(trained_url) as url:
        yield url
