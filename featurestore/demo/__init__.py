"""A store to try things on: NLTK's samples of real data, and a small set of labelled pairs.

The pairs in pairs/ are model-written and model-labelled. They show the file format, and are no
benchmark.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from featurestore.api import FeatureStore
from featurestore.db.database import Target, sibling_url
from featurestore.downloads.nltk_data import corpus_folder
from featurestore.sources.loading import LoadResult
from featurestore.training.training_set import TrainingSet

DATABASE = "featurestore_demo"
PAIRS = Path(__file__).parent / "pairs"

_TREEBANK_LICENCE = "Penn Treebank sample, (C) LDC 1995; non-commercial use only"
_BITEXT_LICENCE = "COMTRANS sample by Reinhard Rapp; distributed by NLTK with permission"


class Step(NamedTuple):
    """One source to add. `run` takes the keyword `progress`."""

    title: str
    run: Callable[..., LoadResult]


def open_demo(beside: Target = None) -> FeatureStore:
    """The demo's own database, on the same server as the store that `beside` names."""
    return FeatureStore(sibling_url(beside, DATABASE))


def steps(store: FeatureStore) -> Iterator[Step]:
    """The sources that the demo's store still lacks. NLTK's data is downloaded once."""
    trees = corpus_folder("treebank") / "combined"
    bitext = corpus_folder("comtrans")
    load_trees: dict[str, Any] = {"paths": trees, "licence": _TREEBANK_LICENCE}
    load_bitext = partial(
        store.load_translations, licence=_BITEXT_LICENCE, encoding="latin-1", max_words=2
    )
    wanted: dict[str, tuple[str, Callable[..., LoadResult]]] = {
        "wordnet": ("WordNet", store.load_wordnet),
        "penn-trees": ("Trees and their grammar", partial(store.load_treebank, **load_trees)),
        "penn-corpus": ("Frequencies, contexts, paths", partial(store.load_corpus, **load_trees)),
        "comtrans-de": (
            "German bitext",
            partial(load_bitext, bitext / "alignment-de-en.txt", "de"),
        ),
        "comtrans-fr": (
            "French bitext",
            partial(load_bitext, bitext / "alignment-en-fr.txt", "fr"),
        ),
        "pivot": (
            "Paraphrases by pivoting",
            lambda name, progress: store.pivot(name, languages=("de", "fr"), min_count=2),
        ),
    }
    loaded = {source.name for source in store.sources()}
    for name, (title, run) in wanted.items():
        if name not in loaded:
            yield Step(title, partial(run, name=name))


def demo_set(store: FeatureStore) -> TrainingSet:
    """The set named demo, made from the bundled pairs unless it exists."""
    if any(listed.name == "demo" for listed in store.training_sets()):
        return store.training_set("demo")
    return store.materialize(
        "demo", PAIRS / "train.tsv", val=PAIRS / "val.tsv", test=PAIRS / "test.tsv"
    )
