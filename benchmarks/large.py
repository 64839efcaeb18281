"""Time, memory and disk as a generated store grows to 50 million tokens and 10 million rules.

The store's commonest words are English ones, in their real order of frequency, and WordNet is the
real one. So the benchmark pairs are as ordinary here as in real text. The full size needs about
25 GB of disk, half of it for temporary files.
"""

import argparse
import statistics
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import standard
from benchmarks.load_corpus import SMALL_TOKENS, write_corpus
from benchmarks.load_ppdb import write_ppdb
from benchmarks.measuring import duration, print_row, print_setting, print_table, timed
from benchmarks.servers import scratch_database
from benchmarks.usage import measure
from featurestore import FeatureStore
from featurestore.db.database import sibling_url

# 1x has as many tokens as the standard store. Rules and translations grow in step with tokens.
TOKENS = {"1x": 1_600_000, "10x": 16_000_000, "full": 50_000_000}
TOKENS_PER_RULE = 5
TOKENS_PER_TRANSLATION = 20
LANGUAGES = "ar bg cs da de el es et fi fr hu it ja lt lv nl pl pt ro ru sk sl sv zh"
FREQUENT_PAIRS = [("the", "dog"), ("of the", "in the"), ("the", "of")]
_SINGLE_PAIRS = 1000


def english_words(data: Path) -> list[str]:
    lines = (data / "frequencies" / "count_1w.txt").read_text(encoding="utf-8").splitlines()
    return [line.partition("\t")[0] for line in lines]


def write_translations(folder: Path, rows: int, words: list[str]) -> None:
    """A dictionary for each language, in which words of like frequency share translations."""
    folder.mkdir()
    random, languages = np.random.default_rng(0), LANGUAGES.split()
    for language in languages:
        count = rows // len(languages) + 1
        ranks = np.arange(count) * 2 // 3
        foreign = 3 * random.integers(0, 4, count) + np.arange(count) % 3 + 12 * (ranks // 8)
        lines = (f"{words[r]}\t{language}{f}\n" for r, f in zip(ranks, foreign, strict=True))
        (folder / f"en-{language}.txt").write_text("".join(lines), encoding="utf-8")


def materialize(store: FeatureStore, file: Path) -> None:
    store.materialize("benchmark", file)


def step(url: str, name: str, count: int, unit: str, job: Callable[..., Any], *given: Any) -> None:
    used = measure(url, job, *given)
    print_row(
        name,
        f"{count:,} {unit}s",
        *(f"{seconds:,.1f} s" for seconds in used[:3]),
        duration((used.client_cpu + used.server_cpu) / count),
        *(f"{size / 1e6:,.0f} MB" for size in used[3:]),
    )


def load(url: str, tokens: int, data: Path, folder: Path) -> None:
    words, file = english_words(data), folder / "generated.txt"
    step(url, "load WordNet", 117_659, "synset", FeatureStore.load_wordnet, data / "wordnet")
    write_corpus(corpus := folder / "large.conllu", tokens, seed=1, words=words)
    step(url, "load a corpus", tokens, "token", FeatureStore.load_corpus, corpus)
    corpus.unlink()
    rules = tokens // TOKENS_PER_RULE
    vocabulary = int(200 * rules**0.5)
    write_ppdb(file, rules, words + [f"w{rank}" for rank in range(len(words), vocabulary)])
    step(url, "load PPDB", rules, "rule", FeatureStore.load_ppdb, file)
    file.unlink()
    rows = tokens // TOKENS_PER_TRANSLATION
    write_translations(dictionaries := folder / "dictionaries", rows, words)
    name = f"load {len(LANGUAGES.split())} languages"
    step(url, name, rows, "translation", FeatureStore.load_translations, dictionaries)
    write_corpus(small := folder / "small.conllu", SMALL_TOKENS, words=words)
    add = partial(FeatureStore.load_corpus, name="small")
    step(url, "add a small corpus", SMALL_TOKENS, "token", add, small)
    step(url, "unload it", SMALL_TOKENS, "token", FeatureStore.unload, "small")


def materialize_pairs(url: str, pairs: pd.DataFrame, times: list[int], folder: Path) -> None:
    random, file = np.random.default_rng(0), folder / "pairs.tsv"
    for factor in times:
        # Further copies pair the same words anew.
        others = (pairs.assign(y=random.permutation(pairs.y)) for _ in range(factor - 1))
        pd.concat([pairs, *others]).to_csv(file, sep="\t", index=False)
        step(url, "materialize", factor * len(pairs), "pair", materialize, file)


def single_pairs(store: FeatureStore, pairs: pd.DataFrame) -> None:
    sample = pairs.sample(_SINGLE_PAIRS + 1, random_state=0)
    times = [(timed(store.pair, x, y)[1], x, y) for x, y in zip(sample.x, sample.y, strict=True)]
    del times[0]  # The session plans its query once.
    print_table(("one pair through `store.pair`", "time", "sentences with both"))
    median = statistics.median(seconds for seconds, _, _ in times)
    print_row(f"median of {len(times):,} benchmark pairs", duration(median), "")
    print_row("99th percentile", duration(sorted(times)[len(times) * 99 // 100][0]), "")
    worst, x, y = max(times)
    print_row(f"the slowest: {x}, {y}", duration(worst), f"{store.pair(x, y)['pat_sentences']:,}")
    for x, y in FREQUENT_PAIRS:
        values, seconds = timed(store.pair, x, y)
        print_row(f"{x}, {y}", duration(seconds), f"{values['pat_sentences']:,}")


def run(url: str, size: str, arguments: argparse.Namespace) -> None:
    pairs = standard.benchmark_pairs(arguments.data)
    print(f"\n### {size}\n")
    print_setting(url)
    costs = ("time", "client CPU", "server CPU", "CPU for each", "peak memory", "added disk")
    print_table(("step", "size", *costs))
    with tempfile.TemporaryDirectory() as folder, FeatureStore(url) as store:
        if not store.sources():
            load(url, TOKENS[size], arguments.data, Path(folder))
        materialize_pairs(url, pairs, arguments.pairs_times, Path(folder))
        single_pairs(store, pairs)
        with store.engine.connect() as connection:
            query = "SELECT count(*), pg_database_size(current_database()) FROM store.words"
            words, disk = connection.exec_driver_sql(query).one()
    print(f"\nThe corpus has {words:,} distinct words. The store takes {disk / 1e6:,.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", metavar="SIZE", help=f"some of: {', '.join(TOKENS)}")
    parser.add_argument("--db", help="a server on which databases may be created")
    parser.add_argument("--data", type=Path, default=standard.DATA, help="the folder of real data")
    parser.add_argument(
        "--keep",
        metavar="DATABASE",
        help="keep the last size's store under this name; if it is already there, load nothing",
    )
    parser.add_argument(
        "--pairs-times",
        nargs="*",
        type=int,
        default=[1, 10],
        metavar="N",
        help="materialize these multiples of the benchmark pairs",
    )
    arguments = parser.parse_args()
    sizes = arguments.sizes or list(TOKENS)
    if unknown := set(sizes) - set(TOKENS):
        parser.error(f"{min(unknown)} is none of {', '.join(TOKENS)}")
    if not arguments.data.is_dir():
        parser.error(f"this needs the real data, and {arguments.data} is absent")
    for size in sizes:
        kept = arguments.keep and size == sizes[-1] and sibling_url(arguments.db, arguments.keep)
        with nullcontext(kept) if kept else scratch_database(arguments.db) as url:
            run(url, size, arguments)


if __name__ == "__main__":
    main()
