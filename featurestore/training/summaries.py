"""Summarize a set once, when it is made, so that no dashboard has to scan it.

The table is read a range of pages at a time, and every statistic can be added up range by range.
So the client's memory does not grow with the set. The ranges are of `ctid`, because a build has no
index on its rows yet.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
from psycopg import sql
from sqlalchemy import Connection

from featurestore.db.binary_copy import copy_binary, decode_arrays
from featurestore.db.driver import driver
from featurestore.db.schema.catalog import Column

MAX_LABELS = 24
NO_LABEL = "(no label)"
OTHER_LABELS = "(other labels)"
PATHS_PER_LABEL = 25
_PAGES_PER_READ = 8192

# The same bins for every feature of every set, so that any two histograms can be compared.
_POSITIVE_EDGES = np.array(
    [
        *(float(f"1e{power}") for power in range(-9, -1)),
        *(step / 20 for step in range(1, 20)),
        *(step / 2 for step in range(2, 10)),
        *range(5, 20),
        *(step * 10**power for power in range(16) for step in (20, 30, 50, 70, 100, 150)),
        np.inf,
    ],
    dtype=np.float64,
)
_EDGES = np.concatenate([-_POSITIVE_EDGES[::-1], [0.0, 0.0], _POSITIVE_EDGES])
_BINS = len(_EDGES) - 1
_ZERO_BIN = len(_POSITIVE_EDGES)

Floats = npt.NDArray[np.float64]
Places = npt.NDArray[np.intp]


@dataclass(frozen=True)
class Summaries:
    """Rows for the three tables of summaries, lacking only the set's id."""

    labels: pa.Table
    features: pa.Table
    paths: pa.Table


def summarize(
    connection: Connection, table: sql.Identifier, features: Sequence[Column]
) -> Summaries:
    """Read a finished build. This writes nothing."""
    counts, ranks, label = _count_labels(connection, table)
    cells = {(split, name): place for place, (split, name, _) in enumerate(counts)}
    tallies = {column.name: _Tally(len(cells)) for column in features}
    for pages in _page_ranges(connection, table):
        for read, columns in (
            (_read_indicators, [c.name for c in features if c.type == "smallint"]),
            (_read_measures, [c.name for c in features if c.type != "smallint"]),
        ):
            for name, places, values, rows in read(connection, pages, label, cells, columns):
                tallies[name].add(places, values, rows)
    keys: dict[str, list[Any]] = {
        "split": [split for split, _ in cells],
        "label_rank": [ranks[name] for _, name in cells],
    }
    return Summaries(
        pa.table({**keys, "label": [row[1] for row in counts], "pairs": [r[2] for r in counts]}),
        _feature_rows(tallies, keys),
        _distinctive_paths(connection, table, label, ranks, counts),
    )


def store_summaries(connection: Connection, set_id: int, summaries: Summaries) -> None:
    for table, rows in (
        ("store.label_summaries", summaries.labels),
        ("store.feature_summaries", summaries.features),
        ("store.path_summaries", summaries.paths),
    ):
        if rows.num_rows:
            ids = pa.repeat(set_id, rows.num_rows)
            copy_binary(connection, table, rows.append_column("set_id", ids))


class _Tally:
    """One feature's running statistics in each cell, which is a split and a label."""

    def __init__(self, cells: int) -> None:
        self.histogram = np.zeros((cells, _BINS), np.int64)
        self.present, self.mean, self.squares = np.zeros((3, cells))
        self.minimum, self.maximum = np.full(cells, np.inf), np.full(cells, -np.inf)

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, cells: Places, values: Floats, rows: Floats) -> None:
        """Count each value `rows` times, by the update of Chan, Golub and LeVeque (1979)."""
        if not (kept := np.isfinite(values) & (rows > 0)).all():
            cells, values, rows = cells[kept], values[kept], rows[kept]
        size = len(self.present)
        added = np.bincount(cells, rows, size)
        mean = np.bincount(cells, rows * values, size) / np.maximum(added, 1)
        shift, share = mean - self.mean, added / np.maximum(self.present + added, 1)
        self.squares += np.bincount(cells, rows * (values - mean[cells]) ** 2, size)
        self.squares += shift**2 * self.present * share
        self.mean += shift * share
        self.present += added
        np.minimum.at(self.minimum, cells, values)
        np.maximum.at(self.maximum, cells, values)
        bins = np.searchsorted(_EDGES, values, side="right") - 1 - (values == 0)
        counted = np.bincount(cells * _BINS + bins, rows, self.histogram.size)
        self.histogram += counted.reshape(size, _BINS).astype(np.int64)


def _fetch(connection: Connection, query: sql.Composed) -> list[Any]:
    return driver(connection).execute(query, prepare=False, binary=True).fetchall()


_LABEL_COUNTS = """
WITH counted AS (
    SELECT split, {label} AS label, count(*) AS pairs FROM {table} GROUP BY 1, 2
), ranked AS (
    SELECT label, row_number() OVER (ORDER BY sum(pairs) DESC, label) AS rank
    FROM counted GROUP BY label
)
SELECT split, CASE WHEN rank <= {most} THEN label ELSE {others} END, sum(pairs)::bigint
FROM counted JOIN ranked USING (label)
GROUP BY 1, 2 ORDER BY min(rank), 1
"""


def _count_labels(
    connection: Connection, table: sql.Identifier
) -> tuple[list[tuple[str, str, int]], dict[str, int], sql.Composable]:
    """Rows by split and reported label, the labels' ranks, and the SQL for a row's label."""
    label: sql.Composable = sql.SQL('coalesce(label, {}) COLLATE "C"').format(NO_LABEL)
    query = sql.SQL(_LABEL_COUNTS).format(
        label=label, table=table, most=MAX_LABELS, others=OTHER_LABELS
    )
    counts = _fetch(connection, query)
    names = list(dict.fromkeys(name for _, name, _ in counts))
    if OTHER_LABELS in names:
        label = sql.SQL("CASE WHEN {0} IN ({1}) THEN {0} ELSE {2} END").format(
            label, sql.SQL(", ").join(map(sql.Literal, names)), OTHER_LABELS
        )
    return counts, {name: rank for rank, name in enumerate(names, 1)}, label


def _page_ranges(connection: Connection, table: sql.Identifier) -> Iterator[sql.Composed]:
    size = sql.SQL("SELECT pg_relation_size({}) / current_setting('block_size')::integer")
    [(pages,)] = _fetch(connection, size.format(table.as_string()))
    for first in range(0, pages, _PAGES_PER_READ):
        yield sql.SQL("{} WHERE ctid >= {} AND ctid < {}").format(
            table, f"({first},0)", f"({first + _PAGES_PER_READ},0)"
        )


def _read_indicators(
    connection: Connection,
    pages: sql.Composed,
    label: sql.Composable,
    cells: dict[tuple[str, str], int],
    columns: list[str],
) -> Iterator[tuple[str, Places, Floats, Floats]]:
    """Indicators come in few combinations, so the server sends each combination once."""
    if not columns:
        return
    names = [sql.Identifier(name) for name in columns]
    missing = 1 << 16
    query = sql.SQL(
        "SELECT split, {}, count(*), array_send(array_replace(ARRAY[{}]::integer[], NULL, {})) "
        "FROM {} GROUP BY 1, 2, {}"
    ).format(label, sql.SQL(", ").join(names), missing, pages, sql.SQL(", ").join(names))
    found = _fetch(connection, query)
    places = np.array([cells[row[:2]] for row in found], np.intp)
    rows = np.array([row[2] for row in found], np.float64)
    sent = decode_arrays((row[3] for row in found), np.int32).reshape(-1, len(names))
    for name, values in zip(columns, sent.T, strict=True):
        yield name, places, np.where(values == missing, np.nan, values), rows


def _read_measures(
    connection: Connection,
    pages: sql.Composed,
    label: sql.Composable,
    cells: dict[tuple[str, str], int],
    columns: list[str],
) -> Iterator[tuple[str, Places, Floats, Floats]]:
    """A cell's values of a column come as one string of bytes. Most are 0, and only counted."""
    if not columns:
        return
    packed = sql.SQL(", ").join(
        sql.SQL("count({0}), string_agg(float8send({0}), NULL) FILTER (WHERE {0} <> '0')").format(
            sql.Identifier(name)
        )
        for name in columns
    )
    query = sql.SQL("SELECT split, {}, {} FROM {} GROUP BY 1, 2").format(label, packed, pages)
    found = _fetch(connection, query)
    places = np.array([cells[row[:2]] for row in found], np.intp)
    for position, name in enumerate(columns, 1):
        parts = [row[2 * position + 1] or b"" for row in found]
        sizes = np.array([len(part) // 8 for part in parts], np.intp)
        zeros = np.array([row[2 * position] for row in found]) - sizes
        values = np.frombuffer(b"".join(parts), ">f8")
        yield (
            name,
            np.append(places, np.repeat(places, sizes)),
            np.append(np.zeros(len(places)), values),
            np.append(zeros, np.ones(len(values))),
        )


def _feature_rows(tallies: dict[str, _Tally], keys: dict[str, list[Any]]) -> pa.Table:
    if not tallies:
        return pa.table({})

    def stacked(statistic: str) -> npt.NDArray[Any]:
        return np.concatenate([getattr(tally, statistic) for tally in tallies.values()])

    histogram, present = stacked("histogram"), stacked("present").astype(np.int64)
    row, column = np.nonzero(histogram)
    offsets = np.searchsorted(row, np.arange(len(histogram) + 1))
    statistics = {
        "mean": stacked("mean"),
        "variance": stacked("squares") / np.maximum(present, 1),
        "minimum": stacked("minimum"),
        "maximum": stacked("maximum"),
    }
    bins = {
        "bin_starts": _EDGES[column],
        "bin_ends": _EDGES[column + 1],
        "bin_counts": histogram[row, column],
    }
    return pa.table(
        {
            "feature": [name for name in tallies for _ in keys["split"]],
            **{name: values * len(tallies) for name, values in keys.items()},
            "present": present,
            "nonzero": present - histogram[:, _ZERO_BIN],
            **{
                name: pa.array(values, mask=(present == 0) | ~np.isfinite(values))
                for name, values in statistics.items()
            },
            **{name: pa.ListArray.from_arrays(offsets, values) for name, values in bins.items()},
        }
    )


# Only the training split is read, so that choosing features by this leaks nothing of the test.
_DISTINCTIVE_PATHS = """
WITH joined AS (
    SELECT label, path, count(*) AS pairs, min(pair) AS example
    FROM (
        SELECT DISTINCT row_id, {label} AS label, unnest(path_texts) COLLATE "C" AS path,
               ARRAY[phrase_x, phrase_y] COLLATE "C" AS pair
        FROM {table} WHERE split = 'train' AND path_texts IS NOT NULL
    ) AS occurrences
    GROUP BY label, path
), scored AS (
    SELECT *, pairs * ln(pairs / path_pairs::float8 / prior) / ln(2::float8) AS score
    FROM (SELECT *, (sum(pairs) OVER (PARTITION BY path))::bigint AS path_pairs FROM joined) AS j
    JOIN unnest({names}::text[], {ranks}::integer[], {priors}::float8[])
        AS labels (label, label_rank, prior) USING (label)
    WHERE pairs > 1
)
SELECT label_rank, rank, path, pairs, path_pairs, score, example[1], example[2]
FROM (
    SELECT *, row_number() OVER (PARTITION BY label ORDER BY score DESC, pairs DESC, path) AS rank
    FROM scored WHERE score >= 0
) AS ranked
WHERE rank <= {kept}
"""


def _distinctive_paths(
    connection: Connection,
    table: sql.Identifier,
    label: sql.Composable,
    ranks: dict[str, int],
    counts: list[tuple[str, str, int]],
) -> pa.Table:
    trained = {name: pairs for split, name, pairs in counts if split == "train"}
    query = sql.SQL(_DISTINCTIVE_PATHS).format(
        label=label,
        table=table,
        names=list(trained),
        ranks=[ranks[name] for name in trained],
        priors=[pairs / sum(trained.values()) for pairs in trained.values()],
        kept=PATHS_PER_LABEL,
    )
    names = ("label_rank", "rank", "path", "pairs", "path_pairs", "score", "example_x", "example_y")
    rows = _fetch(connection, query)
    return pa.Table.from_pylist([dict(zip(names, row, strict=True)) for row in rows])
