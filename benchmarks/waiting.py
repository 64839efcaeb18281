"""The jobs that people wait for, each beside its baseline in the same run.

Run: python -m benchmarks.waiting [--db SERVER_URL] [--template DATABASE | --store URL] [--rows ...]
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

from benchmarks import discovery, load_text, load_wordnet, predictions, service, sql_speed, standard
from benchmarks.measuring import duration, print_row, print_setting, print_table, timed
from featurestore import FeatureStore
from featurestore.db.database import sibling_url

# The first release's time on two cores. It is the one baseline that is not run again.
_EARLIER_WORDNET_SECONDS = 18
_ARTICLES = 40


class Row(NamedTuple):
    """`ratio` is how many times as fast we are or, if `lower_is_better`, how many times as slow."""

    job: str
    baseline: str
    ours: str
    ratio: float
    required: float
    goal: float
    lower_is_better: bool = False

    def cells(self) -> tuple[str, ...]:
        sign, unit = (-1, " times as long") if self.lower_is_better else (1, "×")
        reached = [sign * self.ratio >= sign * target for target in (self.required, self.goal)]
        result = ("missed", "required", "goal")[sum(reached)]
        figures = f"{self.ratio:.1f}{unit}", f"{self.required:g}", f"{self.goal:g}"
        return self.job, self.baseline, self.ours, *figures, result


def faster(job: str, name: str, theirs: float, ours: float, required: float, goal: float) -> Row:
    return Row(job, f"{name}: {duration(theirs)}", duration(ours), theirs / ours, required, goal)


def slower(job: str, name: str, times: tuple[float, float], required: float, goal: float) -> Row:
    ours, theirs = times
    baseline = f"{name}: {duration(theirs)}"
    return Row(job, baseline, duration(ours), ours / theirs, required, goal, lower_is_better=True)


def one(store: FeatureStore, arguments: argparse.Namespace) -> Iterator[Row]:
    for model, (ours, theirs) in predictions.one_prediction(store, arguments.data).items():
        yield faster(f"one prediction, `{model}`", "the cross-encoder", theirs, ours, 4, 10)


def thousand(store: FeatureStore, arguments: argparse.Namespace) -> Iterator[Row]:
    for model, (ours, theirs) in predictions.many_predictions(store, arguments.data).items():
        yield faster(f"1,000 predictions, `{model}`", "the cross-encoder", theirs, ours, 25, 50)


def related(store: FeatureStore, arguments: argparse.Namespace) -> Iterator[Row]:
    *times, theirs = discovery.related_seconds(store)
    name = "the encoder's nearest 50, ranked by the cross-encoder"
    for job, ours in zip(("synonyms", "of all five relations"), times, strict=True):
        yield faster(f"`related`, the top 15 {job}", name, theirs, ours, 10, 25)


def http(store: FeatureStore, arguments: argparse.Namespace) -> Iterator[Row]:
    sample = standard.benchmark_pairs(arguments.data).sample(frac=1, random_state=1)
    pairs = list(zip(sample.x, sample.y, strict=True))
    speeds = service.features_over_http(store.database.url, pairs)
    ours = speeds.pop("ours")
    name, best = min(speeds.items(), key=lambda item: item[1].median_seconds)
    yield faster("features over HTTP, median", name, best.median_seconds, ours.median_seconds, 2, 4)
    name, best = max(speeds.items(), key=lambda item: item[1].rate)
    job = "features over HTTP, requests a second with 16 clients"
    yield Row(job, f"{name}: {best.rate:,.0f}", f"{ours.rate:,.0f}", ours.rate / best.rate, 2, 4)


def text(store: FeatureStore, arguments: argparse.Namespace) -> Iterator[Row]:
    files = load_text.articles(arguments.data, _ARTICLES)
    stored, ours = load_text.load(arguments.db, files)
    documents, theirs = timed(load_text.parse_with_spacy, files, [])
    job = (
        f"raw text to a loaded corpus: {len(stored):,} tokens, "
        f"{load_text.agreement(documents, stored):.2%} parsed the same"
    )
    yield faster(job, "spaCy on every core, parsing only", theirs, ours, 1.5, 3)


def phrases(store: FeatureStore, arguments: argparse.Namespace) -> Iterator[Row]:
    times = sql_speed.phrases_against_words(store, arguments.data)
    yield slower("features of 1,000 pairs of phrases", "of words", times, 4, 2)


def unprepared(store: FeatureStore, arguments: argparse.Namespace) -> Iterator[Row]:
    times = sql_speed.unprepared_against_prepared(store, arguments.data)
    yield slower("`features.pair`, as psql and BI tools send it", "prepared", times, 2, 1)


def group(store: FeatureStore, arguments: argparse.Namespace) -> Iterator[Row]:
    times = sql_speed.one_group_against_six(store, arguments.data)
    yield slower("the slowest group of one pair", "all six", times, 1, 1)


def wordnet(store: FeatureStore, arguments: argparse.Namespace) -> Iterator[Row]:
    ours = load_wordnet.load_seconds(arguments.db, arguments.data / "wordnet")
    name = "the first release, as recorded"
    yield faster("`load wordnet`", name, _EARLIER_WORDNET_SECONDS, ours, 3, 6)


JOBS: dict[str, Callable[[FeatureStore, argparse.Namespace], Iterator[Row]]] = {
    job.__name__: job
    for job in (one, thousand, related, http, text, phrases, unprepared, group, wordnet)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    standard.add_options(parser)
    parser.add_argument(
        "--store",
        metavar="URL",
        help="use this standard store, and keep in it the models and indexes that it lacks",
    )
    parser.add_argument("--rows", nargs="+", choices=JOBS, default=list(JOBS), help="only these")
    arguments = parser.parse_args()
    arguments.db = arguments.db or arguments.store
    with ExitStack() as stack:
        url = arguments.store or sibling_url(
            arguments.db, stack.enter_context(standard.standard_template(arguments))
        )
        store = stack.enter_context(FeatureStore(url))
        if {"one", "thousand"} & set(arguments.rows):
            predictions.add_models(store, arguments.data)
        print_setting(url)
        print_table(("job", "baseline", "featurestore", "ratio", "required", "goal", "reached"))
        for name in arguments.rows:
            for row in JOBS[name](store, arguments):
                print_row(*row.cells())


if __name__ == "__main__":
    main()
