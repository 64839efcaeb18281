"""The HTTP service: its speed, and sixteen clients across a load and a promotion.

Run: python -m benchmarks.service [--db SERVER_URL] [--template DATABASE] [--seconds 60]
"""

import argparse
import time

import numpy as np

from benchmarks import standard
from benchmarks.measuring import duration, print_row, print_setting, print_table
from benchmarks.servers import scratch_database
from featurestore import FeatureStore
from tests.support.service import Traffic, clients, serve_command

_CLIENTS = 16
_PATHS = ["/v1/features", "/v1/predict", "/v1/related"]


def print_traffic(job: str, traffic: Traffic, seconds: float) -> None:
    median, slowest = map(duration, np.percentile(traffic.seconds, [50, 99]))
    rate = f"{len(traffic.seconds) / seconds:,.0f}"
    print_row(job, f"{len(traffic.seconds):,}", len(traffic.failures), median, slowest, rate)


def measure_speed(address: str, pairs: list[tuple[str, str]], seconds: float) -> None:
    for path in _PATHS:
        for number in (1, _CLIENTS):
            # The first round opens the connections, and has each plan its queries.
            for length, some in ((1, pairs[::-1]), (seconds, pairs)):
                with clients(address, number, [path], some) as traffic:
                    time.sleep(length)
            print_traffic(f"GET {path}, clients: {number}", traffic, seconds)


def measure_endurance(
    store: FeatureStore, address: str, pairs: list[tuple[str, str]], arguments: argparse.Namespace
) -> Traffic:
    start = time.monotonic()

    def wait_until(share: float) -> None:
        time.sleep(max(start + share * arguments.seconds - time.monotonic(), 1))

    with clients(address, _CLIENTS, _PATHS, pairs) as traffic:
        wait_until(0.2)
        store.load_corpus(arguments.data / "corpora-xml" / "corenlp.xml", name="added")
        wait_until(0.6)
        store.promote("ready")
        wait_until(1)
    job = f"all three, clients: {_CLIENTS}, with a load and a promotion"
    print_traffic(job, traffic, time.monotonic() - start)
    return traffic


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    standard.add_options(parser)
    parser.add_argument("--seconds", type=float, default=60, help="across the load and promotion")
    arguments = parser.parse_args()
    sample = standard.benchmark_pairs(arguments.data).sample(frac=1, random_state=0)
    pairs = list(zip(sample.x, sample.y, strict=True))
    with (
        standard.standard_template(arguments) as template,
        scratch_database(arguments.db, template) as url,
        FeatureStore(url) as store,
    ):
        print_setting(url)
        # A model's size, and so its speed, hardly depends on the number of teaching pairs.
        store.promote(store.teach(pairs=2000).full_name)
        store.teach(pairs=2000, seed=1)
        with serve_command(url) as address:
            print_table(("job", "requests", "failed", "median", "99th percentile", "a second"))
            measure_speed(address, pairs, arguments.seconds / 12)
            traffic = measure_endurance(store, address, pairs, arguments)
    print(f"\nPredictions came from {dict(traffic.answers_by('model'))}.")
    if traffic.failures or len(traffic.answers_by("model")) != 2:
        raise SystemExit(f"Requests failed, or missed the promotion: {traffic.failures[:3]}")


if __name__ == "__main__":
    main()
