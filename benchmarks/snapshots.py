"""What snapshots cost: the disk for thirty nightly loads, and features under the oldest snapshot.

The timed queries take turns, so that a busy machine slows them alike.
"""

import argparse
import gzip
import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import psycopg

from benchmarks.measuring import duration, print_row, print_setting, print_table, timed
from benchmarks.servers import scratch_database
from benchmarks.standard import add_options, benchmark_pairs, standard_template
from featurestore import FeatureStore

NIGHTS, TOKENS = 30, 10_000
_TABLES = "words edge_labels analyses sentences postings contexts context_vectors"
_DISK = "SELECT sum(pg_total_relation_size('store.' || name)) FROM unnest(%s::text[]) AS name"
_ONE = "SELECT * FROM features.pair(%s, %s)"
_MANY = """
    SELECT count(f.*) FROM unnest(%s::text[], %s::text[]) AS p (x, y), features.pair(p.x, p.y) AS f
"""


def nightly_corpora(data: Path) -> Iterator[str]:
    """Real sentences, so that each load touches the vectors that new text would."""
    files = (data / "corpora" / f"{name}.conllu.gz" for name in ("gum", "ewt"))
    texts = (gzip.decompress(file.read_bytes()).decode().strip() for file in files)
    sentences = (sentence for text in texts for sentence in text.split("\n\n"))
    for _ in range(NIGHTS):
        night, tokens = [], 0
        while tokens < TOKENS:
            night.append(sentence := next(sentences))
            tokens += sum(line.partition("\t")[0].isdigit() for line in sentence.splitlines())
        yield "\n\n".join(night) + "\n\n"


def measure_disk(store: FeatureStore, data: Path) -> None:
    def disk() -> float:
        return float(store.database.fetch(_DISK, [_TABLES.split()])[0][0]) / 1e6

    before, times = disk(), []
    with tempfile.TemporaryDirectory() as folder:
        for night, text in enumerate(nightly_corpora(data)):
            (file := Path(folder) / f"night{night}.conllu").write_text(text, "utf-8")
            times.append(timed(store.load_corpus, file, name=file.stem)[1])
            store.create_snapshot(f"night{night}")
    added = disk() - before
    print_table(("the corpora", f"{NIGHTS} loads with snapshots add", "ratio", "a load"))
    median = duration(statistics.median(times))
    print_row(f"{before:.0f} MB", f"{added:.0f} MB", f"{added / before:.2f}", median)


def measure_speed(stores: dict[str, tuple[str, str]], data: Path) -> None:
    """`stores` gives each column a URL and a snapshot. Ratios are to the first."""
    pairs = benchmark_pairs(data).sample(1000, random_state=0)
    xs, ys = pairs.x.tolist(), pairs.y.tolist()
    jobs: dict[str, list[Callable[[psycopg.Connection], object]]] = {
        "one pair": [
            lambda c, pair=pair: c.execute(_ONE, pair, prepare=True).fetchall()
            for pair in zip(xs, ys, strict=True)
        ],
        "a join of 1,000 pairs": [lambda c: c.execute(_MANY, [xs, ys]).fetchall()] * 9,
    }
    print_table(("median time", *stores))
    with ExitStack() as stack:
        connections = []
        for url, snapshot in stores.values():
            connections.append(stack.enter_context(psycopg.connect(url, autocommit=True)))
            connections[-1].execute("SET jit = off")
            if snapshot:
                connections[-1].execute(f"SET featurestore.snapshot = {snapshot}")
        for name, runs in jobs.items():
            times = [[timed(run, connection)[1] for connection in connections] for run in runs]
            medians = [statistics.median(column) for column in zip(*times, strict=True)]
            print_row(name, *(f"{duration(t)} ({t / medians[0]:.2f})" for t in medians))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--before", metavar="URL", help="a standard store of an earlier version")
    arguments = parser.parse_args()
    with (
        standard_template(arguments) as template,
        scratch_database(arguments.db, template) as untouched,
        scratch_database(arguments.db, template) as url,
        FeatureStore(url) as store,
    ):
        print_setting(url)
        store.create_snapshot("standard")
        measure_disk(store, arguments.data)
        stores = {"current state": (untouched, ""), "a snapshot 30 loads old": (url, "standard")}
        before = {"earlier version": (arguments.before, "")} if arguments.before else {}
        measure_speed(before | stores, arguments.data)


if __name__ == "__main__":
    main()
