"""A simulated review: the answers that the queue's order and a random order need to reach an F1.

The model ready proposes a label for each pair of a train file, and the file gives the answers.

Run: python -m benchmarks.review [--db SERVER_URL | --store URL] [--pairs 3000]
"""

import argparse
import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.metrics import f1_score

from benchmarks import accuracy
from benchmarks.measuring import print_row, print_table
from featurestore import FeatureStore
from featurestore.relations import LABELS
from featurestore.reviews.queue import Outcome, Proposal, most_useful_first

_OTHER = "other_related"
SIX_LABELS = {
    "bless": {"hyper": "forward", "coord": "exclusion", "random": "independent"},
    "evalution": {"Synonym": "equivalent", "IsA": "forward", "Antonym": "exclusion"},
}
_ROUND = 20
_PENALTY = 10.0


@dataclass(frozen=True)
class Pool:
    """Pairs with the model's log probabilities, their scaled features, and the true labels."""

    pairs: list[tuple[str, str]]
    prior: np.ndarray
    features: np.ndarray
    truth: np.ndarray


def read_pool(store: FeatureStore, data: Path, name: str, size: int) -> Pool:
    rows = pd.read_csv(
        data / "pairs" / name / "train.tsv",
        sep="\t",
        names=["x", "y", "label"],
        dtype=str,
        na_filter=False,
        quoting=csv.QUOTE_NONE,
    )
    rows = rows.sample(frac=1, random_state=1)
    # The queue asks about a pair once, whatever its order.
    rows = rows[~pd.Series(map(frozenset, zip(rows.x, rows.y, strict=True))).duplicated().values]
    rows = rows[rows.x != rows.y].head(size)
    predicted = store.predict("ready", rows[["x", "y"]])
    prior = np.log(predicted[[f"p({label})" for label in LABELS]].to_numpy() + 1e-4)
    dense = store.features(rows[["x", "y"]]).iloc[:, 4:].fillna(0).to_numpy(float)
    dense = np.hstack([np.sign(dense) * np.log1p(np.abs(dense)), prior])
    dense = dense[:, dense.std(axis=0) > 0]
    scaled = np.clip((dense - dense.mean(axis=0)) / dense.std(axis=0), -3, 3)
    truth = np.array([LABELS.index(SIX_LABELS[name].get(own, _OTHER)) for own in rows.label])
    pairs = list(zip(rows.x, rows.y, strict=True))
    return Pool(pairs, prior, np.hstack([scaled, np.full((len(rows), 1), 3)]), truth)


def refit(pool: Pool, answered: list[int], weights: np.ndarray) -> np.ndarray:
    """A logistic regression that corrects the model's scores. It stands in for teaching again."""
    inputs, prior = pool.features[answered], pool.prior[answered]
    truth = np.eye(len(LABELS))[pool.truth[answered]]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(prior + inputs @ flat.reshape(weights.shape), axis=1)
        slope = (inputs.T @ (np.exp(logs) - truth)).ravel() + 2 * _PENALTY * flat
        return _PENALTY * flat @ flat - (truth * logs).sum(), slope

    found = minimize(loss, weights.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 25})
    return found.x.reshape(weights.shape)


def review(pool: Pool, seed: int, *, by_queue: bool, learns: bool) -> pd.DataFrame:
    """Macro F1 after each round: on the pairs under review, and on a third that is held out."""
    shuffled = np.random.default_rng(seed).permutation(len(pool.pairs))
    held_out, reviewed = np.split(shuffled, [len(shuffled) // 3])
    place_of = {pool.pairs[place]: place for place in reviewed}
    waiting, answered, outcomes, curve = list(reviewed), [], [], {}
    weights = np.zeros((pool.features.shape[1], len(LABELS)))
    while len(answered) <= len(reviewed) // 2:
        probabilities = softmax(pool.prior + pool.features @ weights, axis=1)
        labels, sure = probabilities.argmax(axis=1), probabilities.max(axis=1)
        labels[answered] = pool.truth[answered]
        curve[len(answered)] = [
            f1_score(pool.truth[own], labels[own], labels=np.unique(pool.truth), average="macro")
            for own in (reviewed, held_out)
        ]
        if by_queue:
            proposals = (
                Proposal(*pool.pairs[own], LABELS[labels[own]], sure[own], "") for own in waiting
            )
            waiting = [place_of[own[:2]] for own in most_useful_first(proposals, outcomes)]
        outcomes += [
            Outcome(LABELS[labels[own]], sure[own], labels[own] == pool.truth[own])
            for own in waiting[:_ROUND]
        ]
        answered, waiting = answered + waiting[:_ROUND], waiting[_ROUND:]
        if learns:
            weights = refit(pool, answered, weights)
    return pd.DataFrame.from_dict(curve, "index", columns=["reviewed", "held out"])


def compare(name: str, pool: Pool, seeds: int) -> None:
    """The F1 to reach is the one that random order has after a quarter, and half, of the pairs."""
    for learns in (False, True):
        queue, random = (
            sum(review(pool, seed, by_queue=by_queue, learns=learns) for seed in range(seeds))
            / seeds
            for by_queue in (True, False)
        )
        for scored in ("reviewed", "held out") if learns else ("reviewed",):
            for share in (2, 1):
                goal = random[scored].iloc[(len(random) - 1) // share]
                ours, theirs = (curve.index[curve[scored] >= goal] for curve in (queue, random))
                ratio = f"{ours[0] / theirs[0]:.2f}" if len(ours) and theirs[0] else "-"
                print_row(
                    name,
                    "yes" if learns else "no",
                    scored,
                    f"{random[scored].iloc[0]:.3f} to {goal:.3f}",
                    ours[0] if len(ours) else "never",
                    theirs[0],
                    ratio,
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    accuracy.add_store_options(parser)
    parser.add_argument("--pairs", type=int, default=3000, help="from each train file")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    with accuracy.standard_store(arguments) as store:
        if not any(model.name == "ready" for model in store.models()):
            store.teach()
        print_table(("file", "refits", "pairs scored", "macro F1", "queue", "random", "ratio"))
        for name in SIX_LABELS:
            compare(name, read_pool(store, arguments.data, name, arguments.pairs), arguments.seeds)


if __name__ == "__main__":
    main()
