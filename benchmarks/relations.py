"""How well the taught model, graded training and lexical splits agree with people's labels.

Run: python -m benchmarks.relations [--db SERVER_URL | --store URL] [--parts ready rules ...]
"""

import argparse
import csv
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold

from benchmarks import accuracy, cross_encoder
from benchmarks.measuring import duration, print_row, print_table, timed
from featurestore import FeatureStore
from featurestore.text import normalize

PARTS = ("ready", "cross-encoder", "rules", "graded", "lexical")
_AS_TEXT = {"sep": "\t", "dtype": str, "na_filter": False, "quoting": csv.QUOTE_NONE}
_BINS = 10


def read_six_labels(data: Path) -> pd.DataFrame:
    return pd.read_csv(data / "pairs" / "six-labels.tsv", **_AS_TEXT).set_axis(
        ["x", "y", "label", "origin"], axis=1
    )


def read_ratings(data: Path) -> pd.DataFrame:
    path = data / "pairs" / "ppdb-ratings" / "ppdb-sample.tsv.gz"
    names = ["rating", "category", "x", "y"]
    rated = pd.read_csv(path, names=names, usecols=range(4), **_AS_TEXT).astype({"rating": float})
    # The teaching recipes and the model's shifts were chosen on a sample of the other half.
    rated["untouched"] = [zlib.crc32(normalize(x).encode()) % 2 == 1 for x in rated.x]
    return rated


def six_label_score(six: pd.DataFrame, predicted: np.ndarray) -> str:
    """Each origin's macro F1 over the labels that it has, and their mean."""
    scores = {
        origin: f1_score(
            own.label, predicted[own.index], labels=own.label.unique(), average="macro"
        )
        for origin, own in six.groupby("origin")
    }
    each = ", ".join(f"{origin} {score:.3f}" for origin, score in scores.items())
    return f"{np.mean(list(scores.values())):.3f} ({each})"


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The expected calibration error over ten bins of confidence (Guo et al. 2017)."""
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def correlation(rated: pd.DataFrame, scores: pd.Series) -> str:
    whole, half = (
        spearmanr(scores[rows], rated.rating[rows]).statistic
        for rows in (rated.index, rated.untouched)
    )
    return f"{whole:.3f} ({half:.3f} on the untouched half)"


def called_equivalent(rated: pd.DataFrame, found: pd.DataFrame) -> str:
    called = found.predicted == "equivalent"
    whole, half = (
        f"{called[rows & (rated.rating >= 4.5)].mean():.1%}; "
        f"{called[rows & (rated.rating <= 2)].mean():.1%}"
        for rows in (True, rated.untouched)
    )
    return f"{whole} ({half} on the untouched half)"


def measure_ready(store: FeatureStore, six: pd.DataFrame, rated: pd.DataFrame) -> None:
    model, seconds = timed(store.teach, exclude=pd.concat([six, rated])[["x", "y"]])
    print_row("teach", duration(seconds))
    found = model.predict(six[["x", "y"]])
    print_row("ready on the six labels", six_label_score(six, found.predicted.to_numpy()))
    error = calibration_error(
        found.probability.to_numpy(), (found.predicted == six.label).to_numpy()
    )
    print_row("its expected calibration error", f"{error:.3f}")
    found = model.predict(rated[["x", "y"]])
    print_row("p(equivalent) against the ratings", correlation(rated, found["p(equivalent)"]))
    print_row("called equivalent: rated 4.5 or more; 2 or less", called_equivalent(rated, found))


def measure_alternatives(store: FeatureStore, six: pd.DataFrame, rated: pd.DataFrame) -> None:
    def cosines(pairs: pd.DataFrame) -> pd.Series:
        return store.features(pairs[["x", "y"]], columns="emb_cosine").emb_cosine

    [answers] = cross_encoder.ask([list(zip(six.x, six.y, strict=True))])
    labels = cross_encoder.six_labels(answers.probabilities, cosines(six).to_numpy())
    print_row("an NLI cross-encoder on the six labels", six_label_score(six, labels))
    print_row("the encoder's cosine against the ratings", correlation(rated, cosines(rated)))


def measure_with_rules(store: FeatureStore, six: pd.DataFrame, rated: pd.DataFrame) -> None:
    rules = (
        f"{row.category} ||| {row.x} ||| {row.y} ||| Lexical=1 ||| 0-0\n"
        for row in rated.itertuples()
    )
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "rated.txt")).write_text("".join(rules), "utf-8")
        store.load_ppdb(path, name="rated", skip_bad=True)
    model = store.teach("with_rules", exclude=pd.concat([six, rated])[["x", "y"]])
    found = model.predict(rated[["x", "y"]])
    print_row("the same, with the rated pairs loaded as rules", called_equivalent(rated, found))
    store.unload("rated")


def measure_graded(store: FeatureStore, rated: pd.DataFrame) -> None:
    pairs, scores = rated[["x", "y"]].assign(label=rated.rating), []
    for _, held_out in GroupKFold(5).split(rated, groups=rated.x.map(normalize)):
        split = np.where(rated.index.isin(held_out), "test", "train")
        made = store.materialize("ratings", pairs.assign(split=split))
        scores.append(store.train(made, graded=True, ablation="none").spearman())
    each = " ".join(f"{score:.3f}" for score in scores)
    print_row("graded, five folds grouped by x", f"{np.mean(scores):.3f} ({each})")


def measure_lexical_splits(store: FeatureStore, data: Path) -> None:
    for name in accuracy.SETS:
        made = accuracy.materialize(store, data, name, lexical=True)
        score = store.train(made, ablation="none").weighted_f1()
        print_row(f"supervised, on a lexical split of {name}", f"{score:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    accuracy.add_store_options(parser)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    six, rated = read_six_labels(arguments.data), read_ratings(arguments.data)
    print_table(("measure", "result"))
    with accuracy.standard_store(arguments) as store:
        parts = {
            "ready": lambda: measure_ready(store, six, rated),
            "rules": lambda: measure_with_rules(store, six, rated),
            "cross-encoder": lambda: measure_alternatives(store, six, rated),
            "graded": lambda: measure_graded(store, rated),
            "lexical": lambda: measure_lexical_splits(store, arguments.data),
        }
        for name, measure in parts.items():
            if name in arguments.parts:
                measure()


if __name__ == "__main__":
    main()
