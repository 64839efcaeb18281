"""Time each query of the cookbook in docs/sql.md as a reader, on the standard store."""

import argparse
import uuid

import psycopg

from benchmarks.measuring import duration, median_time, print_row, print_setting, print_table, timed
from benchmarks.servers import scratch_database
from benchmarks.standard import add_options, benchmark_pairs, standard_template
from featurestore import FeatureStore
from tests.support.cookbook import recipes

LIMIT_SECONDS = 1


def time_recipes(reader_url: str, password: str) -> float:
    """Print each query's times, and return the longest."""

    def fetch(connection: psycopg.Connection, query: str) -> list[object]:
        return connection.execute(query, prepare=False).fetchall()

    print_table(("question", "rows", "first run on a new connection", "median of 5 more"))
    slowest = 0.0
    for question, query in recipes().items():
        with psycopg.connect(reader_url, password=password) as connection:
            rows, first = timed(fetch, connection, query)
            _, later = median_time(5, fetch, connection, query)
        print_row(question, f"{len(rows):,}", duration(first), duration(later))
        slowest = max(slowest, first, later)
    return slowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    arguments = parser.parse_args()
    role = f"benchmark_{uuid.uuid4().hex}"
    with (
        standard_template(arguments) as template,
        scratch_database(arguments.db, template) as url,
        FeatureStore(url) as store,
    ):
        print_setting(url)
        store.materialize("demo", benchmark_pairs(arguments.data), split="random")
        reader = store.create_reader(role)
        try:
            slowest = time_recipes(reader.url, reader.password)
        finally:
            with store.engine.begin() as connection:
                connection.exec_driver_sql(
                    f"GRANT {role} TO CURRENT_USER; DROP OWNED BY {role}; DROP ROLE {role}"
                )
    print(
        f"\nThe slowest took {duration(slowest)}, against a limit of {LIMIT_SECONDS} s: "
        f"a ratio of {LIMIT_SECONDS / slowest:.1f}."
    )
    if slowest >= LIMIT_SECONDS:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
