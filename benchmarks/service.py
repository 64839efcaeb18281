"""The HTTP service: its speed, and sixteen clients across a load and a promotion.

Run: python -m benchmarks.service [--db SERVER_URL] [--template DATABASE] [--seconds 60] [--feast]
"""

import argparse
import time
from itertools import product
from typing import NamedTuple

import numpy as np

from benchmarks import standard
from benchmarks.feast_server import feast_request, feast_server, online_stores
from benchmarks.measuring import duration, print_row, print_setting, print_table
from benchmarks.servers import scratch_database
from featurestore import FeatureStore
from tests.support.service import Request, Traffic, clients, requests_for, serve_command

_CLIENTS = 16
_PATHS = ["/v1/features", "/v1/predict", "/v1/related"]
_STORED_ROWS = 500


class Speed(NamedTuple):
    """The median time with one client, and the requests a second with sixteen."""

    median_seconds: float
    rate: float


def print_traffic(job: str, traffic: Traffic, seconds: float) -> None:
    median, slowest = map(duration, np.percentile(traffic.seconds, [50, 99]))
    rate = f"{len(traffic.seconds) / seconds:,.0f}"
    print_row(job, f"{len(traffic.seconds):,}", len(traffic.failures), median, slowest, rate)


def measure(address: str, number: int, requests: list[Request], seconds: float) -> Traffic:
    """A warm-up on the last requests opens the connections, and has each plan its queries."""
    with clients(address, number, requests[::-1]):
        time.sleep(seconds / 2)
    with clients(address, number, requests) as traffic:
        time.sleep(seconds)
    if traffic.failures:
        raise SystemExit(f"Requests to {address} failed: {traffic.failures[0]}")
    return traffic


def features_over_http(
    url: str, pairs: list[tuple[str, str]], seconds: float = 4
) -> dict[str, Speed]:
    """The speed of our service, under "ours", and of Feast's server with each of its stores.

    Give enough pairs that ours sees none twice. Feast looks up 150 stored values of the first 500.
    """

    def speed(address: str, requests: list[Request]) -> Speed:
        alone = measure(address, 1, requests[::2], seconds)
        together = measure(address, _CLIENTS, requests[1::2], seconds)
        return Speed(float(np.median(alone.seconds)), len(together.seconds) / seconds)

    with FeatureStore(url) as store:
        store.related("dog")  # Otherwise the service would be indexing while it is timed.
        found = store.features(pairs[:_STORED_ROWS])
    with serve_command(url) as address:
        speeds = {"ours": speed(address, requests_for(["/v1/features"], pairs))}
    values = found.iloc[:, 4:].assign(length_x=found.x.str.len())
    for kind in online_stores():
        with feast_server(kind, url, values) as address:
            speeds[f"Feast, {kind}"] = speed(address, [*map(feast_request, range(len(values)))])
    return speeds


def measure_endurance(
    store: FeatureStore, address: str, pairs: list[tuple[str, str]], arguments: argparse.Namespace
) -> Traffic:
    start = time.monotonic()

    def wait_until(share: float) -> None:
        time.sleep(max(start + share * arguments.seconds - time.monotonic(), 1))

    with clients(address, _CLIENTS, requests_for(_PATHS, pairs)) as traffic:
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
    parser.add_argument("--feast", action="store_true", help="also time Feast's feature server")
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
        store.related("dog")
        if arguments.feast:
            print_table(("features over HTTP", "median", f"a second with {_CLIENTS} clients"))
            for name, speed in features_over_http(url, pairs).items():
                print_row(name, duration(speed.median_seconds), f"{speed.rate:,.0f}")
        with serve_command(url) as address:
            print_table(("job", "requests", "failed", "median", "99th percentile", "a second"))
            for path, number in product(_PATHS, (1, _CLIENTS)):
                seconds = arguments.seconds / 15
                traffic = measure(address, number, requests_for([path], pairs), seconds)
                print_traffic(f"GET {path}, clients: {number}", traffic, seconds)
            traffic = measure_endurance(store, address, pairs, arguments)
    print(f"\nPredictions came from {dict(traffic.answers_by('model'))}.")
    if traffic.failures or len(traffic.answers_by("model")) != 2:
        raise SystemExit(f"Requests failed, or missed the promotion: {traffic.failures[:3]}")


if __name__ == "__main__":
    main()
