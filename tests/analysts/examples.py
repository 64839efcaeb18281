"""A small store with sets whose labels and paths are awkward to show."""

import random

import pandas as pd

from featurestore import FeatureStore
from tests.support import stores
from tests.support.corpora import conll, write

# A label that is markup, a formula, a placeholder and another script, all at once.
ODD_LABEL = "<b>$x^$ & 50%s {y} 犬\x07"


TEXTBOOK = conll(
    *["Pets/0/root such/4/case as/2/fixed Dogs/1/nmod"] * 2,
    "pets/0/root such/4/case as/2/fixed cats/1/nmod",
    "hot/2/amod dogs/3/nsubj chase/0/root pets/3/obj",
)


def tangled_corpus(seed, size=120):
    """Deep trees over few words, so that paths of every shape occur."""
    rng = random.Random(seed)

    def token(place):
        head = rng.randint(max(1, place - 2), place - 1) if place > 1 else 0
        return f"{rng.choice(stores.WORDS[:6])}/{head}/{rng.choice(['obj', 'amod'])}"

    return conll(*(" ".join(map(token, range(1, 8))) for _ in range(size)))


def labelled(size, seed):
    """Pairs whose labels follow their first letters, so that a model can learn something."""
    rng = random.Random(seed)
    pairs = [(x, y) for x, y, _ in stores.labelled_pairs(size, seed)]
    frame = pd.DataFrame(pairs, columns=["x", "y"])
    frame["label"] = [ODD_LABEL if x[0] == y[0] else "up" if x < y else "down" for x, y in pairs]
    frame["split"] = rng.choices(["train", "val", "test"], [6, 1, 3], k=size)
    return frame


def fill(url, folder):
    """Every kind of source but WordNet, and two versions of a set named demo."""
    stores.load_everything(url, folder)
    with FeatureStore(url) as store:
        store.load_corpus(write(folder, "textbook.conllu", TEXTBOOK))
        store.materialize("demo", labelled(300, 1))
        store.load_corpus(write(folder, "tangled.conllu", tangled_corpus(0)))
        store.materialize("demo", labelled(400, 2))
