"""Loading WordNet into an empty store, beside NLTK only reading its synsets."""

import argparse
import statistics
from pathlib import Path

from benchmarks.measuring import duration, print_table, timed
from benchmarks.servers import scratch_database
from featurestore import FeatureStore
from tests.reference.files import read_wordnet

WORDNET = Path(__file__).parents[2] / "shared" / "data" / "wordnet"


def load_seconds(server_url: str | None, folder: Path) -> float:
    with scratch_database(server_url) as url, FeatureStore(url) as store:
        return timed(store.load_wordnet, folder)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=WORDNET)
    parser.add_argument("--db", help="a server on which a database may be created")
    parser.add_argument("--repeats", type=int, default=3, help="loads to take the median of")
    arguments = parser.parse_args()
    loads = [load_seconds(arguments.db, arguments.folder) for _ in range(arguments.repeats)]
    ours = statistics.median(loads)
    reader, opening = timed(read_wordnet, arguments.folder)
    nltk = opening + timed(list, reader.all_synsets())[1]
    print_table(
        ["job", "NLTK, reading only", "featurestore", "ratio"],
        [["load wordnet", duration(nltk), duration(ours), f"{nltk / ours:.1f}x"]],
    )


if __name__ == "__main__":
    main()
