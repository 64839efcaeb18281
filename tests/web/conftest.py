import random

import pytest

from featurestore import FeatureStore
from featurestore.relations import LABELS
from tests.support.corpora import conll, write
from tests.support.service import MARKUP, serving
from tests.support.stores import WORDS, load_everything
from tests.support.wordnets import write_listed_wordnet

SYNSETS = {
    "box.n": ("box case", "@ container.n", "a rigid container"),
    "crate.n": ("crate", "@ box.n", "a wooden box"),
    "container.n": ("container", "", "something that holds things"),
}


@pytest.fixture(scope="session")
def served_template(new_database, template_url, tmp_path_factory):
    """A tiny store. Its model ready is linear, and its batch asked is the review queue."""
    folder, rng = tmp_path_factory.mktemp("sources"), random.Random(0)
    pairs = [(x, y) for x in WORDS for y in WORDS if x < y]
    rng.shuffle(pairs)
    text = conll(*[f"the/2/det {MARKUP}/3/nsubj chased/0/root big/5/amod bat/3/obj"] * 3)
    with new_database(template_url) as url:
        load_everything(url, folder)
        with FeatureStore(url) as store:
            store.load_wordnet(write_listed_wordnet(folder / "wordnet", SYNSETS))
            store.load_corpus(write(folder, "markup.conllu", text))
            labelled = [(x, y, LABELS["bcdfgh".index(rng.choice((x, y))[0])]) for x, y in pairs]
            store.materialize("six", labelled[:90], min_path_pairs=2)
            model = store.train("six", kind="linear", name="ready", ablation="none")
            model.predict_into("asked", [*pairs[90:100], pairs[90][::-1], (MARKUP, "Bat")])
        yield url


@pytest.fixture
def served_url(new_database, served_template):
    with new_database(served_template) as url:
        yield url


@pytest.fixture
def served(served_url):
    with FeatureStore(served_url) as store:
        yield store


@pytest.fixture
def client(served):
    with serving(served, reviewer="ann") as client:
        yield client


@pytest.fixture(scope="module")
def unchanged(new_database, served_template):
    """A store and a client that several tests share, since none of them writes."""
    with new_database(served_template) as url, FeatureStore(url) as store, serving(store) as client:
        yield store, client
