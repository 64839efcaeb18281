"""Three comparisons of the feature SQL with itself, on the standard store.

Each function returns the seconds of a job and of its baseline. The two take turns, so that a busy
machine slows both alike, and no timed pair is asked twice in the same way.
"""

import argparse
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from benchmarks import standard
from benchmarks.measuring import duration, print_row, print_setting, print_table, timed
from benchmarks.servers import scratch_database
from benchmarks.wide import inputs
from featurestore import FeatureStore
from featurestore.db.driver import driver
from featurestore.db.schema.catalog import thesis_groups

_BATCH = 1000
_BATCHES = 5
_SINGLE_PAIRS = 100
_WARM_UP = 10


def phrases_against_words(store: FeatureStore, data: Path) -> tuple[float, float]:
    """`store.features` for 1,000 pairs of PhrasIS's phrases, and for 1,000 pairs of words."""
    pairs = inputs(data, _BATCH * (_BATCHES + 1))
    rounds = [slice(start, start + _BATCH) for start in range(0, len(pairs["phrases"]), _BATCH)]
    phrases, words = _medians(
        [
            lambda rows: store.features(pairs["phrases"][rows]),
            lambda rows: store.features(pairs["ordinary"][rows]),
        ],
        rounds,
        warm_up=1,
    )
    return phrases, words


def unprepared_against_prepared(store: FeatureStore, data: Path) -> tuple[float, float]:
    """`features.pair` planned at each call, as psql and BI tools send it, and prepared."""
    query = "SELECT * FROM features.pair(%s, %s)"
    with store.database.autocommit() as connection:
        session = driver(connection)
        unprepared, prepared = _medians(
            [
                lambda pair: session.execute(query, pair, prepare=False).fetchall(),
                lambda pair: session.execute(query, pair, prepare=True).fetchall(),
            ],
            _single_pairs(data),
        )
    return unprepared, prepared


def one_group_against_six(store: FeatureStore, data: Path) -> tuple[float, float]:
    """`store.features` for one pair, with the slowest of the thesis's groups and with all six."""
    choices = [None, *(group.name for group in thesis_groups())]
    jobs = [lambda pair, chosen=chosen: store.features([pair], groups=chosen) for chosen in choices]
    six, *singles = _medians(jobs, _single_pairs(data))
    return max(singles), six


def _single_pairs(data: Path) -> list[tuple[str, str]]:
    sample = standard.benchmark_pairs(data).sample(_WARM_UP + _SINGLE_PAIRS, random_state=1)
    return list(zip(sample.x, sample.y, strict=True))


def _medians(
    jobs: Sequence[Callable[[Any], object]], rounds: Sequence[Any], warm_up: int = _WARM_UP
) -> list[float]:
    """Each job's median time. They take turns to go first, which reads the pages for the rest."""
    times: list[list[float]] = [[] for _ in jobs]
    for number, given in enumerate(rounds):
        for turn in range(number, number + len(jobs)):
            times[turn % len(jobs)].append(timed(jobs[turn % len(jobs)], given)[1])
    return [statistics.median(own[warm_up:]) for own in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    standard.add_options(parser)
    arguments = parser.parse_args()
    rows = [
        ("1,000 pairs of phrases", "words", phrases_against_words, 4),
        ("`features.pair`, unprepared", "prepared", unprepared_against_prepared, 2),
        ("one group of one pair", "all six", one_group_against_six, 1),
    ]
    with (
        standard.standard_template(arguments) as template,
        scratch_database(arguments.db, template) as url,
        FeatureStore(url) as store,
    ):
        print_setting(url)
        print_table(("job", "baseline", "its time", "ours", "ratio", "limit", ""))
        for job, baseline, measure, limit in rows:
            ours, theirs = measure(store, arguments.data)
            figures = (duration(theirs), duration(ours), f"{ours / theirs:.1f}×", f"{limit}×")
            print_row(job, baseline, *figures, "met" if ours <= limit * theirs else "MISSED")


if __name__ == "__main__":
    main()
