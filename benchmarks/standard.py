"""The standard store and the benchmark pairs, from the folder of real data."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from sqlalchemy import make_url

from benchmarks.measuring import duration, print_row, print_table, timed
from benchmarks.servers import scratch_database
from featurestore import FeatureStore

DATA = Path(__file__).parents[2] / "shared" / "data"
_PATHS = {
    "wordnet": "wordnet",
    "corpus": "corpora",
    "frequencies": "frequencies/count_1w.txt",
    "ppdb": "ppdb",
    "translations": "translations",
}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--db", help="a server on which databases may be created")
    parser.add_argument(
        "--template", metavar="DATABASE", help="copy the standard store from this, to save loading"
    )
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of real data")


def benchmark_pairs(data: Path) -> pd.DataFrame:
    read = {"sep": "\t", "names": ["x", "y", "label"], "dtype": str, "na_filter": False}
    files = [data / "pairs" / name / "train.tsv" for name in ("bless", "evalution", "khn")]
    return pd.concat([pd.read_csv(file, quoting=3, **read) for file in files], ignore_index=True)


def check_equal(what: str, ours: pd.DataFrame, theirs: pd.DataFrame, columns: list[str]) -> None:
    if len(ours) != len(theirs):
        raise SystemExit(f"{what}: {len(ours):,} rows against {len(theirs):,}.")
    left, right = (frame[columns].astype(float).to_numpy() for frame in (ours, theirs))
    for row, column in np.argwhere(~np.isclose(left, right, 0, 1e-6, equal_nan=True))[:1]:
        raise SystemExit(
            f"{what}: row {row} has {columns[column]} = {left[row, column]} against "
            f"{right[row, column]}."
        )


@contextmanager
def standard_template(arguments: argparse.Namespace) -> Iterator[str]:
    """The name of a database that holds the standard store and has had no materialization."""
    if not arguments.data.is_dir():
        raise SystemExit(f"This needs the real data, and {arguments.data} is absent. Give --data.")
    if arguments.template:
        with scratch_database(arguments.db, arguments.template) as url:
            # Opening it brings its functions up to date, once for all later copies.
            with FeatureStore(url) as store, store.engine.connect() as connection:
                if connection.exec_driver_sql("SELECT EXISTS (SELECT FROM store.pairs)").scalar():
                    raise SystemExit(f"{arguments.template} has had a materialization.")
            yield make_url(url).database
        return
    with scratch_database(arguments.db) as url:
        with FeatureStore(url) as store:
            _load(store, arguments.data)
        yield make_url(url).database


def _load(store: FeatureStore, data: Path) -> None:
    print_table(("the standard store", "size", "load time, imports included"))
    total = 0.0
    for kind, path in _PATHS.items():
        loaded, seconds = timed(getattr(store, f"load_{kind}"), data / path)
        results = loaded if isinstance(loaded, list) else [loaded]
        counts = pd.DataFrame(result.source.row_counts for result in results).sum()
        print_row(kind, ", ".join(f"{n:,} {unit}" for unit, n in counts.items()), duration(seconds))
        total += seconds
    with store.engine.connect() as connection:
        disk = connection.exec_driver_sql("SELECT pg_database_size(current_database())").scalar()
    print_row("all", f"{disk / 1e6:,.0f} MB on disk", duration(total))
    print()
