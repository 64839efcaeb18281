"""The time of predictions by a model's name, beside the cross-encoder on the same pairs."""

import statistics
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks import cross_encoder
from benchmarks.measuring import timed
from featurestore import FeatureStore
from featurestore.features.groups.embeddings import recent_vectors
from featurestore.relations import DEFAULT_MODEL

ENSEMBLE = "evalution"
MODELS = (DEFAULT_MODEL, ENSEMBLE)
BATCH = 1000
_SINGLES, _BATCHES = 100, 3
# A session keeps a query's plan only after several calls.
_WARM_UP_CALLS = 15

Pairs = list[tuple[str, str]]


class Times(NamedTuple):
    """Median seconds for a call."""

    ours: float
    cross_encoder: float


def add_models(store: FeatureStore, data: Path) -> None:
    """Make those of the two models that the store lacks, with their default settings."""
    present = {model.name for model in store.models()}
    if DEFAULT_MODEL not in present:
        store.teach()
    if ENSEMBLE not in present:
        folder = data / "pairs" / "evalution"
        made = store.materialize(ENSEMBLE, folder / "train.tsv", test=folder / "test.tsv")
        store.train(made, ablation="none")


def one_prediction(store: FeatureStore, data: Path) -> dict[str, Times]:
    """By model, for K&H+N's pairs. No word comes twice or has a stored vector."""
    stored = [phrase for (phrase,) in store.database.fetch("SELECT phrase FROM store.embeddings")]
    seen, calls = set(stored), []
    for x, y in _shuffled(data / "pairs" / "khn" / "train.tsv"):
        if seen.isdisjoint((x, y)):
            seen |= {x, y}
            calls.append([(x, y)])
    return _times(store, calls, _WARM_UP_CALLS, _SINGLES)


def many_predictions(store: FeatureStore, data: Path) -> dict[str, Times]:
    """By model, for BLESS's pairs. Their words recur, and training has stored some vectors."""
    pairs = _shuffled(data / "pairs" / "bless" / "train.tsv")
    calls = [pairs[start : start + BATCH] for start in range(0, len(pairs), BATCH)]
    return _times(store, calls, 1, _BATCHES)


def _times(store: FeatureStore, calls: list[Pairs], warm_up: int, count: int) -> dict[str, Times]:
    """Each model gets pairs of its own, so that none finds another's pages in memory."""
    ours, asked = {}, []
    for number, model in enumerate(MODELS):
        own = calls[number :: len(MODELS)][: warm_up + count]
        if len(own) < warm_up + count:
            raise SystemExit("There are too few pairs that the store has not seen.")
        seconds = [_seconds(store, model, pairs) for pairs in own]
        ours[model] = statistics.median(seconds[warm_up:])
        asked.append(own[warm_up:])
    # The cross-encoder gets a third of the calls, since it takes ten seconds for a batch.
    share = max(1, count // 3)
    answers = cross_encoder.ask([pairs for own in asked for pairs in own[:share]])
    theirs = statistics.median(answer.seconds for answer in answers)
    return {model: Times(seconds, theirs) for model, seconds in ours.items()}


def _seconds(store: FeatureStore, model: str, pairs: Pairs) -> float:
    recent_vectors.clear()  # No call gains from the words that an earlier one encoded.
    return timed(store.predict, model, pairs)[1]


def _shuffled(file: Path) -> Pairs:
    read = pd.read_csv(file, sep="\t", names=["x", "y", "label"], dtype=str, na_filter=False)
    read = read.drop_duplicates(["x", "y"]).sample(frac=1, random_state=0)
    return list(zip(read.x, read.y, strict=True))
