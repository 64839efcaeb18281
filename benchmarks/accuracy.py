"""Test weighted F1 of the classifiers on BLESS, EVALution and PhrasIS, in the standard store.

Run: python -m benchmarks.accuracy [--db SERVER_URL | --store URL]
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

import pyarrow as pa

from benchmarks.servers import scratch_database
from featurestore import FeatureStore, TrainingSet
from featurestore.readers.pairs.files import read_pairs
from tests.reference import standard_files
from tests.support.comparing import load

DATA = Path(__file__).parents[2] / "shared" / "data"
SETS = ("evalution", "phrasis", "bless")
# Each row's options for `train`. The lexical split's are the defaults.
VARIANTS = {
    "default": {},
    "linear": {"kind": "linear"},
    "no-wordnet": {"without": "wordnet,taxonomy,alignment"},
    "no-embeddings": {"without": "embedding"},
    "lexical-split": {},
}


def materialize(store: FeatureStore, data: Path, name: str, lexical: bool) -> TrainingSet:
    """The published splits or, if `lexical`, all their pairs split anew with no word shared."""
    stored = f"{name}_lexical" if lexical else name
    if any(listed.name == stored for listed in store.training_sets()):
        return store.training_set(stored)
    folder, columns = data / "pairs" / name, None
    files = {split: [folder / f"{split}.tsv"] for split in ("train", "val", "test")}
    if name == "phrasis":
        files = {split: sorted(folder.glob(f"*.{split}.*")) for split in ("train", "test")}
        columns = ["_", "label", "x", "y"]
    parts = {
        split: pa.concat_tables(read_pairs(path, columns=columns) for path in paths).select(
            ["x", "y", "label"]
        )
        for split, paths in files.items()
    }
    if lexical:
        return store.materialize(stored, pa.concat_tables(parts.values()), split="lexical")
    return store.materialize(stored, parts.pop("train"), **parts)


def add_store_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--db", help="a server on which to load the standard store")
    parser.add_argument("--store", help="a standard store to use, and to leave sets and models in")
    parser.add_argument("--data", type=Path, default=DATA)


@contextmanager
def standard_store(arguments: argparse.Namespace) -> Iterator[FeatureStore]:
    if arguments.store:
        with FeatureStore(arguments.store) as store:
            yield store
    else:
        with scratch_database(arguments.db) as url, FeatureStore(url) as store:
            load(store, **standard_files(arguments.data))
            yield store


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_store_options(parser)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    arguments = parser.parse_args()
    with standard_store(arguments) as store:
        for name in arguments.sets:
            means = {}
            for variant in arguments.variants:
                pairs = materialize(store, arguments.data, name, variant == "lexical-split")
                started, cpu = time.perf_counter(), time.process_time()
                models = [
                    store.train(pairs, seed=seed, ablation="none", **VARIANTS[variant])
                    for seed in arguments.seeds
                ]
                tests = [model.report()["splits"]["test"] for model in models]
                scores = [test["weighted_f1"] for test in tests]
                on_new_pairs = mean(test["new_pairs"]["weighted_f1"] for test in tests)
                means[variant] = mean(scores)
                wall, cpu = time.perf_counter() - started, time.process_time() - cpu
                print(
                    f"{name:10} {variant:14} {means[variant]:.4f}  "
                    f"new pairs: {on_new_pairs:.4f}  "
                    f"seeds: {' '.join(f'{score:.4f}' for score in scores)}  "
                    f"({pairs.split_sizes()}; {wall / len(scores):.0f} s a model, "
                    f"{cpu / len(scores):.0f} s of client CPU)",
                    flush=True,
                )
            if {"default", "linear"} <= means.keys():
                print(f"{name:10} default / linear: {means['default'] / means['linear']:.3f}")


if __name__ == "__main__":
    main()
