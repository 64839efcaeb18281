"""Loading a corpus, indexes and contexts included, beside the conllu package only reading it.

With --scale, it instead loads generated corpora of those sizes, each into an empty store, and
then adds and unloads a small one.
"""

import argparse
import gzip
import resource
import tempfile
from collections.abc import Sequence
from pathlib import Path

import conllu
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.measuring import timed
from benchmarks.servers import scratch_database
from featurestore import FeatureStore

CORPORA = Path(__file__).parents[2] / "shared" / "data" / "corpora"
SMALL_TOKENS = 10_000
RELATIONS = "punct case det nsubj nmod obl amod advmod obj compound conj cc mark aux advcl xcomp"
TAGS = "NOUN VERB ADJ PROPN ADV"


def write_corpus(path: Path, tokens: int, seed: int = 0, words: Sequence[str] = ()) -> None:
    """Random trees over an open Zipfian vocabulary, which keeps growing as a language's does.

    The commonest words are `words`, and the others are made up.
    """
    known = pa.array([None, *words, None], pa.string())
    random = np.random.default_rng(seed)
    relations, tags = pa.array(RELATIONS.split()), pa.array(TAGS.split())
    with path.open("wb") as file:
        while tokens > 0:
            lengths = random.integers(3, 38, max(1, min(tokens // 20, 10_000)))
            ids = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths) + 1
            heads = np.maximum(ids - random.geometric(0.4, len(ids)), ids > 1)
            # As in English, the commonest words have the 1/rank law, and the rest fall off faster.
            is_common = random.random(len(ids)) < 0.88
            common = 8_000 ** random.random(len(ids))
            rare = 8_000 * (1 + random.pareto(0.85, len(ids)))
            ranks = np.where(is_common, common, rare).astype(np.int64)
            made_up = pc.binary_join_element_wise("w", pa.array(ranks).cast(pa.string()), "")
            forms = pc.coalesce(known.take(np.minimum(ranks, len(known) - 1)), made_up)
            tag = tags.take((ranks + (random.random(len(ids)) < 0.1)) % len(tags))
            # Function words keep to one relation, which makes their labels as varied as real ones.
            relation = np.where(ranks < 60, ranks, random.choice([3, 4, 5, 6, 8, 9, 10], len(ids)))
            ends = pc.if_else(np.append(ids[1:] == 1, True), "_\n\n", "_\n")
            numbers = [pa.array(column).cast(pa.string()) for column in (ids, heads)]
            lines = pc.binary_join_element_wise(
                *(numbers[0], forms, forms, tag, tag, "_", numbers[1]),
                *(relations.take(relation % len(relations)), "_", ends, "\t"),
            )
            file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])
            tokens -= len(ids)


def read_with_conllu(files: list[Path]) -> dict[str, int]:
    sentences = tokens = 0
    for path in files:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            for sentence in conllu.parse_incr(file):
                sentences += 1
                tokens += sum(isinstance(token["id"], int) for token in sentence)
    return {"sentences": sentences, "tokens": tokens}


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def compare(server: str | None, files: list[Path]) -> None:
    expected, baseline = timed(read_with_conllu, files)
    with scratch_database(server) as url, FeatureStore(url) as store:
        result, ours = timed(store.load_corpus, files)
    if result.source.row_counts != expected:
        raise SystemExit(f"The results differ: {expected} and {result.source.row_counts}")
    tokens = expected["tokens"]
    print(f"{tokens:,} tokens in {expected['sentences']:,} sentences")
    for name, seconds in (("conllu", baseline), ("load", ours)):
        print(f"{name:7}{seconds:7.2f} s {tokens / seconds:9,.0f} tokens/s")
    print(
        f"ratio  {baseline / ours:7.2f}x; the client's peak memory was {peak_megabytes():,.0f} MB"
    )


def scale(server: str | None, millions: list[float], small: Path) -> None:
    print(f"The last two columns add and unload {SMALL_TOKENS:,} tokens.")
    print("      tokens      words   load s   tokens/s  peak MB  disk MB    add s  unload s")
    large = small.with_name("large.conllu")
    for size in sorted(millions):
        write_corpus(large, int(size * 1e6), seed=1)
        with scratch_database(server) as url, FeatureStore(url) as store:
            result, loading = timed(store.load_corpus, large)
            with store.engine.connect() as connection:
                words, disk = connection.exec_driver_sql(
                    "SELECT count(*), pg_database_size(current_database()) FROM store.words"
                ).one()
            _, adding = timed(store.load_corpus, small, name="small")
            _, unloading = timed(store.unload, "small")
        tokens = result.source.row_counts["tokens"]
        print(
            f"{tokens:12,} {words:10,} {loading:8.1f} {tokens / loading:10,.0f} "
            f"{peak_megabytes():8,.0f} {disk / 1e6:8,.0f} {adding:8.2f} {unloading:9.2f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="by default, the standard corpora")
    parser.add_argument("--db", help="a server on which a database may be created")
    parser.add_argument("--scale", nargs="+", type=float, metavar="MILLIONS_OF_TOKENS")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        small = Path(folder, "small.conllu")
        write_corpus(small, SMALL_TOKENS)
        # Neither side's imports are timed.
        with scratch_database(arguments.db) as url, FeatureStore(url) as store:
            store.load_corpus(small)
        if arguments.scale:
            scale(arguments.db, arguments.scale, small)
        elif files := arguments.files or sorted(CORPORA.glob("*")):
            compare(arguments.db, files)
        else:
            parser.error(f"name some CoNLL files, since {CORPORA} is absent")


if __name__ == "__main__":
    main()
