"""Every feature through each interface that has it, on 1, 1,000 and 1,000,000 pairs.

The store is the standard one, with a treebank and a small linear model added. The inputs:

    ordinary   the benchmark pairs
    phrases    the PhrasIS pairs
    frequent   one of the ten commonest words, such as "the" or "of", and an ordinary word
    unseen     made-up words
    distinct   real words, none of them twice
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sqlalchemy import make_url, select, true
from sqlalchemy.exc import OperationalError

from benchmarks import standard
from benchmarks.measuring import command, duration, print_row, print_setting, print_table, timed
from benchmarks.servers import scratch_database
from featurestore import FeatureStore, FeatureStoreError
from featurestore.db.driver import driver
from featurestore.db.schema.catalog import builtin_groups
from featurestore.features import functions
from featurestore.models import Pair

Pairs = list[tuple[str, str]]

SIZES = (1, 1000, 1_000_000)
_SINGLES = 9
_WARM_UP = 12
_COMMONEST = 10
_PAIR_FUNCTIONS = ("sparse", "paths", "path_sentences", "shared_contexts")
_WORD_FUNCTIONS = ("senses", "relatives", "sentences", "neighbours")
_WORD_VIEWS = {
    "words": "word",
    "contexts": "word",
    "translations": "phrase",
    "paraphrases": "phrase",
}


class Job(NamedTuple):
    feature: str
    interface: str
    run: Callable[[Pairs], Any]
    # The numbers of pairs that it makes sense for.
    sizes: tuple[int, ...] = (1, 1000)


def inputs(data: Path, count: int) -> dict[str, Pairs]:
    random = np.random.default_rng(0)
    ordinary = standard.benchmark_pairs(data).sample(count, random_state=0)
    lines = (data / "frequencies" / "count_1w.txt").read_text(encoding="utf-8").splitlines()
    words = [line.partition("\t")[0] for line in lines]
    phrases = [
        tuple(side.strip() for side in line.split("\t")[2:4])
        for file in sorted((data / "pairs" / "phrasis").iterdir())
        for line in file.read_text(encoding="utf-8").splitlines()
    ]
    columns = {
        "ordinary": (ordinary.x, ordinary.y),
        "phrases": zip(*random.permutation(sorted(set(phrases)))[:count].tolist(), strict=True),
        "frequent": (random.choice(words[:_COMMONEST], count).tolist(), ordinary.y),
        "unseen": [[f"{side}zq{number}" for number in range(count)] for side in "xy"],
        "distinct": random.choice(words[100:30_000], (2, count), replace=False).tolist(),
    }
    return {name: list(zip(*sides, strict=True)) for name, sides in columns.items()}


class Interfaces:
    """Each way to ask, as a function of a list of pairs."""

    def __init__(self, store: FeatureStore, url: str, folder: Path) -> None:
        self.store, self.url, self.folder = store, url, folder
        self.ids: dict[tuple[str, str], int] = {}

    def query(self, statement: str, *parameters: Any) -> list[Any]:
        with self.store.engine.begin() as connection:
            return connection.exec_driver_sql(statement, parameters).all()

    def add_pairs(self, pairs: Pairs) -> None:
        """Put pairs in store.pairs, for the view and the ORM to find."""
        insert = (
            "INSERT INTO store.pairs (x, y) VALUES (%s, %s) ON CONFLICT DO NOTHING RETURNING id"
        )
        for pair in dict.fromkeys(pairs):
            find = "SELECT id FROM store.pairs WHERE (x, y) = (%s, %s)"
            self.ids[pair] = (self.query(insert, *pair) or self.query(find, *pair))[0].id

    def function(self, call: str, pairs: Pairs) -> list[Any]:
        if len(pairs) == 1:
            given, sides = "(SELECT %s::text, %s::text)", pairs[0]
        else:
            given, sides = "unnest(%s::text[], %s::text[])", map(list, zip(*pairs, strict=True))
        return self.query(f"SELECT f.* FROM {given} AS p (x, y), LATERAL {call} AS f", *sides)

    def unprepared(self, pairs: Pairs) -> list[Any]:
        """As psql or a dashboard asks."""
        with self.store.database.autocommit() as connection:
            query = "SELECT * FROM features.pair(%s, %s)"
            return driver(connection).execute(query, pairs[0], prepare=False).fetchall()

    def view(self, columns: str, pairs: Pairs) -> list[Any]:
        ids = [self.ids[pair] for pair in pairs]
        return self.query(f"SELECT {columns} FROM features.pairs WHERE id = ANY(%s)", ids)

    def orm(self, function: Callable[..., Any], pairs: Pairs) -> list[Any]:
        values, ids = function(Pair.x, Pair.y), [self.ids[pair] for pair in pairs]
        query = select(Pair.id, values).join(values, true()).where(Pair.id.in_(ids))
        with self.store.session() as session:
            return session.execute(query).all()

    def file_of(self, pairs: Pairs) -> Path:
        file = self.folder / "pairs.parquet"
        pd.DataFrame(pairs, columns=["x", "y"]).to_parquet(file)
        return file

    def jobs(self) -> Iterator[Job]:
        store, url, six = self.store, self.url, "six groups"
        yield Job(six, "SQL function", partial(self.function, "features.pair(p.x, p.y)"))
        yield Job(six, "SQL function, planned anew", self.unprepared, (1,))
        yield Job(six, "view", partial(self.view, "*"))
        yield Job("one column of them", "view", partial(self.view, "wn_forward_any"))
        yield Job(six, "ORM", partial(self.orm, functions.pair))
        yield Job(six, "`store.pair`", lambda pairs: [store.pair(*pair) for pair in pairs])
        yield Job(six, "`store.features`", store.features, SIZES)
        yield Job(six, "`show`", lambda pairs: command(url, "show", "--", *pairs[0]), (1,))
        yield Job(six, "`store.materialize`", partial(store.materialize, "wide"))
        for name, group in builtin_groups().items():
            sizes = SIZES if name == "wordnet" else (1, 1000)
            if group.function or name in ("inclusion", "hearst"):
                call = f"features.{name}(p.x, p.y)"
                yield Job(name, "SQL function", partial(self.function, call), sizes)
            if group.function:
                yield Job(name, "ORM", partial(self.orm, partial(functions.group, name)), (1000,))
            yield Job(name, "`store.features`", partial(store.features, groups=name))
        classify = partial(self.function, "features.classify('linear', p.x, p.y)")
        yield Job("a linear model", "SQL function", classify)
        yield Job("a linear model", "`store.predict`", partial(store.predict, "linear"))
        yield Job(
            "a linear model",
            "`predict`",
            lambda pairs: command(url, "predict", "--", "linear", *pairs[0]),
            (1,),
        )
        for name in _PAIR_FUNCTIONS:
            yield Job(name, "SQL function", partial(self.function, f"features.{name}(p.x, p.y)"))
        for name in ("sparse", "paths"):
            yield Job(name, "ORM", partial(self.orm, getattr(functions, name)))
            method = getattr(store, name)
            yield Job(name, f"`store.{name}`", lambda pairs, f=method: [f(*p) for p in pairs])
        for name in _WORD_FUNCTIONS:
            call = f"features.{name}(p.x)"
            yield Job(f"{name} of x", "SQL function", partial(self.function, call), (1,))
        for name, key in _WORD_VIEWS.items():
            call = f"(SELECT * FROM features.{name} AS v WHERE v.{key} = p.x)"
            yield Job(f"{name} of x", "view", partial(self.function, call), (1,))

    def set_jobs(self) -> Iterator[Job]:
        """The first makes the set that the others read."""

        def made() -> Any:
            return self.store.training_set("wide")

        def run(*words: object) -> Callable[[Pairs], str]:
            return lambda _: command(self.url, *words)

        def materialize(pairs: Pairs) -> str:
            return command(self.url, "materialize", "wide", self.file_of(pairs))

        def average(column: str, view: str) -> Callable[[Pairs], Any]:
            return lambda _: self.query(f"SELECT avg({column}) FROM training.{view}")

        yield Job("make a set", "`materialize`", materialize)
        yield Job("its dense rows", "`to_pandas`", lambda _: made().to_pandas())
        yield Job("its matrix", "`to_sparse`", lambda _: made().to_sparse())
        yield Job("a dense column's mean", "view", average("dist_cosine", "wide"))
        yield Job("the sparse values' mean", "view", average("value", "wide_sparse"))
        yield Job("its dense rows", "`export`", run("export", "wide", self.folder / "out.parquet"))
        yield Job("its report", "`report`", run("report", "wide", "-o", self.folder / "r.html"))


def cell(job: Job, batches: list[Pairs], limit: int) -> str:
    """The median time of the batches. A job that takes seconds gets only the first."""
    times = []
    try:
        for batch in batches:
            times.append(timed(job.run, batch)[1])
            if sum(times) > 1:
                break
    except (FeatureStoreError, OperationalError) as error:
        if "statement timeout" not in str(error):
            raise
        return f"over {limit} s"
    return duration(statistics.median(times))


def check_agreement(interfaces: Interfaces, pairs: Pairs) -> None:
    from_python = interfaces.store.features(pairs)
    from_function = pd.DataFrame(interfaces.function("features.pair(p.x, p.y)", pairs))
    from_view = pd.DataFrame(interfaces.view("*", pairs)).set_index("id")
    from_orm = pd.DataFrame(interfaces.orm(functions.pair, pairs)).set_index("id")
    ids, columns = [interfaces.ids[pair] for pair in pairs], list(from_function.columns)
    for other in (from_function, from_view.loc[ids], from_orm.loc[ids]):
        standard.check_equal("The interfaces", from_python, other, columns)


def time_features(interfaces: Interfaces, arguments: argparse.Namespace) -> None:
    given = inputs(arguments.data, 1000)
    interfaces.add_pairs([pair for pairs in given.values() for pair in pairs])
    check_agreement(interfaces, [pair for pairs in given.values() for pair in pairs[-20:]])
    jobs = [job for job in interfaces.jobs() if job.feature != "embedding" or arguments.embedding]
    jobs = [job for job in jobs if arguments.only in f"{job.feature} {job.interface}"]
    for size, title in ((1, "one pair, median"), (1000, "1,000 pairs")):
        if size not in arguments.sizes:
            continue
        print_table((title, "interface", *given))
        for job in (job for job in jobs if size in job.sizes):
            # Imports come before the clock, and so do the calls after which a plan is kept.
            started = time.perf_counter()
            for pair in given["ordinary"][-_WARM_UP:]:
                if time.perf_counter() < started + 1:
                    job.run([pair])
            batches = [
                [[pair] for pair in pairs[:_SINGLES]] if size == 1 else [pairs]
                for pairs in given.values()
            ]
            print_row(*job[:2], *(cell(job, each, arguments.limit) for each in batches))


def time_sets(interfaces: Interfaces, arguments: argparse.Namespace) -> None:
    given, jobs = inputs(arguments.data, 1000), list(interfaces.jobs())
    sets = {"1,000 pairs": given["ordinary"]} if 1000 in arguments.sizes else {}
    if 1_000_000 in arguments.sizes:
        ordinary = standard.benchmark_pairs(arguments.data)
        xs, ys = (
            ordinary[side].sample(1_000_000, replace=True, random_state=seed)
            for seed, side in enumerate("xy")
        )
        sets["1,000,000 pairs"] = list(zip(xs, ys, strict=True))
    for title, pairs in sets.items():
        print_table((f"{title} of ordinary words", "interface", "time"))
        large = [job for job in jobs if len(pairs) > 1000 and len(pairs) in job.sizes]
        for job in (*large, *interfaces.set_jobs()):
            print_row(*job[:2], duration(timed(job.run, pairs)[1]))


def main() -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    standard.add_options(parser)
    parser.add_argument(
        "--sizes", nargs="+", type=int, choices=SIZES, default=SIZES, help="numbers of pairs"
    )
    parser.add_argument("--embedding", action="store_true", help="add it: it downloads a model")
    parser.add_argument("--only", default="", help="only the rows whose names hold this text")
    parser.add_argument("--limit", type=int, default=10, help="seconds for a small job's statement")
    arguments = parser.parse_args()
    with (
        standard.standard_template(arguments) as template,
        scratch_database(arguments.db, template) as url,
        tempfile.TemporaryDirectory() as folder,
    ):
        print_setting(url)
        with FeatureStore(url) as store:
            store.load_treebank(sorted((arguments.data / "treebanks").glob("gum*")))
            store.materialize("linear", standard.benchmark_pairs(arguments.data)[:500])
            store.train("linear", kind="linear")
        limited = make_url(url).update_query_dict(
            {"options": f"-cstatement_timeout={arguments.limit}s"}
        )
        with FeatureStore(limited) as store:
            time_features(Interfaces(store, url, Path(folder)), arguments)
        if not arguments.only:
            with FeatureStore(url) as store:
                time_sets(Interfaces(store, url, Path(folder)), arguments)


if __name__ == "__main__":
    main()
