"""Each speed target as a ratio to its baseline, in one run, with equal results checked.

Neither side's imports are timed. Each of our jobs runs on a fresh copy of the standard store, in
which nothing has been materialized.
"""

import argparse
import gc
import math
import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import load_corpus, load_ppdb, standard
from benchmarks.feast_baseline import VERSION, FeastRun, run_feast
from benchmarks.measuring import (
    command,
    duration,
    median_time,
    print_row,
    print_setting,
    print_table,
    timed,
)
from benchmarks.servers import scratch_database
from benchmarks.standard import check_equal
from featurestore import FeatureStore
from tests.reference import standard_reference

JOBS = ("materialize", "frame", "set", "pair", "corpus", "ppdb", "commands")
_SINGLE_PAIRS = 500
_WARM_UP = 50


def report(
    job: str, baseline: str, theirs: float, ours: float, required: float, goal: float
) -> None:
    ratio = theirs / ours
    verdict = "goal met" if ratio >= goal else "met" if ratio >= required else "MISSED"
    figures = (duration(theirs), duration(ours), f"{ratio:.1f}×", f"{required}×", f"{goal}×")
    print_row(job, baseline, *figures, verdict)


class Targets:
    """One method for each of JOBS. What several need is measured once."""

    def __init__(self, arguments: argparse.Namespace, template: str, stack: ExitStack) -> None:
        self.arguments, self.template = arguments, template
        self.repeats = arguments.repeats
        self.pairs = standard.benchmark_pairs(arguments.data)
        self.tuples = list(zip(self.pairs.x, self.pairs.y, strict=True))
        self.shuffled = np.random.default_rng(0).permutation(len(self.pairs)).tolist()
        # A store of its own gives the values that all other results are checked against.
        self.url = stack.enter_context(scratch_database(arguments.db, template))
        self.store = stack.enter_context(FeatureStore(self.url))
        self.stored = self.store.materialize("benchmark", self.pairs)
        self.values, self.columns = self.stored.to_pandas(), self.stored.columns

    @contextmanager
    def fresh_store(self) -> Iterator[FeatureStore]:
        with scratch_database(self.arguments.db, self.template) as url, FeatureStore(url) as store:
            yield store

    def on_fresh_stores(self, job: Callable[[FeatureStore], object]) -> tuple[object, float]:
        times = []
        for _ in range(self.repeats):
            with self.fresh_store() as store:
                result, seconds = timed(job, store)
            times.append(seconds)
        return result, statistics.median(times)

    @cached_property
    def feast(self) -> FeastRun:
        jobs = set(self.arguments.jobs)
        rows = self.shuffled[:_SINGLE_PAIRS] if "pair" in jobs else []
        run = run_feast(self.url, "benchmark", self.repeats * bool(jobs & {"frame", "set"}), rows)
        if run.offline is not None:
            check_equal("Feast's retrieval", self.values, run.offline, self.columns)
        if run.online is not None:
            check_equal("Feast's look-up", self.values.iloc[rows], run.online, self.columns)
        return run

    def materialize(self) -> None:
        _, ours = self.on_fresh_stores(lambda store: store.materialize("benchmark", self.pairs))
        reference = standard_reference(self.arguments.data)
        reference.remember(self.tuples)
        gc.collect()
        gc.freeze()

        def compute(pairs: list[tuple[str, str]]) -> None:
            for pair in pairs:
                reference.features(*pair)

        _, remembered = median_time(self.repeats, compute, self.tuples)
        matrix, _, names = self.stored.to_sparse()
        if abs(matrix - reference.matrix(self.tuples, names)).max() > 1e-6:
            raise SystemExit("The reference's dense and sparse values differ from the set's.")
        reference.forget()
        # NLTK has read these synsets by now, so that the sample is not charged for it.
        sample = [self.tuples[row] for row in self.shuffled[: self.arguments.sample]]
        scratch = timed(compute, sample)[1] * len(self.tuples) / len(sample)
        gc.unfreeze()
        job = f"materialize {len(self.tuples):,} pairs"
        scaled = f" (scaled up from {len(sample):,} random pairs)" * (len(sample) < len(self.pairs))
        report(job, f"the reference, each pair from scratch{scaled}", scratch, ours, 50, 100)
        report(job, "the reference, per-phrase results in memory", remembered, ours, 2.5, 4)

    def frame(self) -> None:
        frame, ours = self.on_fresh_stores(lambda store: store.features(self.pairs))
        check_equal("store.features", frame, self.values, self.columns)
        baseline = f"Feast {VERSION} fetching 150 stored columns"
        report("pairs to DataFrame", baseline, self.feast.offline_seconds, ours, 2, 4)

    def set(self) -> None:
        _, ours = median_time(
            self.repeats, lambda: self.store.training_set("benchmark").to_pandas()
        )
        baseline = f"Feast {VERSION} fetching 150 stored columns"
        report("a set to DataFrame", baseline, self.feast.offline_seconds, ours, 10, 20)

    def pair(self) -> None:
        rows, others = self.shuffled[:_SINGLE_PAIRS], self.shuffled[-_WARM_UP:]
        ways = {
            "store.pair": (lambda store, pair: store.pair(*pair), pd.DataFrame),
            "store.features": (lambda store, pair: store.features([pair]), pd.concat),
        }
        for name, (call, gather) in ways.items():
            with self.fresh_store() as store:
                runs = [timed(call, store, self.tuples[row]) for row in others + rows]
            results, times = zip(*runs[_WARM_UP:], strict=True)
            check_equal(name, gather(list(results)), self.values.iloc[rows], self.columns)
            job = f"one new pair through `{name}`, median of {len(rows)}"
            theirs = self.feast.online_seconds
            report(job, "Feast's online look-up", theirs, statistics.median(times), 2, 4)

    def corpus(self) -> None:
        files = sorted((self.arguments.data / "corpora").iterdir())
        with tempfile.TemporaryDirectory() as folder:
            load_corpus.write_corpus(small := Path(folder, "small.conllu"), 1000)
            self.store.load_corpus(small)
        with scratch_database(self.arguments.db) as url, FeatureStore(url) as store:
            result, ours = timed(store.load_corpus, files)
        counts, theirs = timed(load_corpus.read_with_conllu, files)
        if result.source.row_counts != counts:
            raise SystemExit(f"The counts differ: {counts} and {result.source.row_counts}")
        job = f"load a corpus of {counts['tokens']:,} tokens"
        report(job, "`conllu` only reading it", theirs, ours, 4, 8)

    def ppdb(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            load_ppdb.write_ppdb(path := Path(folder, "rules.txt"), 10)
            self.store.load_ppdb(path)
            load_ppdb.write_ppdb(path, self.arguments.rules)
            (lines, total), theirs = timed(load_ppdb.split_in_python, path)
            with scratch_database(self.arguments.db) as url, FeatureStore(url) as store:
                _, ours = timed(store.load_ppdb, path)
                with store.engine.connect() as connection:
                    query = "SELECT count(*), sum(neglogp_y_given_x) FROM store.ppdb_rules"
                    stored = connection.exec_driver_sql(query).one()
        if stored[0] != lines or not math.isclose(stored[1], total):
            raise SystemExit(f"The rules differ: {lines, total} and {stored}")
        report(f"load {lines:,} PPDB rules", "a loop that only splits lines", theirs, ours, 2, 4)

    def commands(self) -> None:
        print_table(("command", "median of 7", "limit", ""))
        with scratch_database(self.arguments.db, self.template) as url:
            for words, limit in ((["--help"], 0.3), (["show", "dog", "animal"], 0.7)):
                command(url, *words)
                _, seconds = median_time(7, command, url, *words)
                verdict = "met" if seconds < limit else "MISSED"
                name = f"`featurestore {' '.join(words)}`"
                print_row(name, duration(seconds), duration(limit), verdict)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"some of: {', '.join(JOBS)}")
    standard.add_options(parser)
    parser.add_argument(
        "--repeats", type=int, default=3, help="runs for each median; loads are timed once"
    )
    parser.add_argument("--sample", type=int, default=8000, help="pairs to time from scratch")
    parser.add_argument("--rules", type=int, default=1_000_000, help="PPDB rules to generate")
    arguments = parser.parse_args()
    arguments.jobs = arguments.jobs or JOBS
    if unknown := set(arguments.jobs) - set(JOBS):
        parser.error(f"{min(unknown)} is none of {', '.join(JOBS)}")
    with standard.standard_template(arguments) as template, ExitStack() as stack:
        targets = Targets(arguments, template, stack)
        print_setting(targets.url)
        print_table(("job", "baseline", "its time", "ours", "ratio", "required", "goal", ""))
        for job in JOBS:
            if job in arguments.jobs:
                getattr(targets, job)()


if __name__ == "__main__":
    main()
