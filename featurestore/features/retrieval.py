"""Features for many pairs, as Arrow tables."""

import json
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from psycopg import sql
from sqlalchemy import Connection

from featurestore.db.consistent_reads import ConsistentRead, worker_count
from featurestore.db.copy import ARROW_TYPES, copy_out
from featurestore.db.schema.catalog import Column
from featurestore.features import serving
from featurestore.features.query import (
    PAIR,
    check_lengths,
    check_row_count,
    feature_query,
    with_python_values,
)
from featurestore.features.selection import Selection

SPARSE_FIELDS = (
    pa.field("sparse_names", pa.list_(pa.string())),
    pa.field("sparse_values", pa.list_(pa.float64())),
)
# Each chunk computes its phrases' sides again, so chunks are as large as keeps all workers busy.
MAX_CHUNK_ROWS = 16_384
_MIN_CHUNK_ROWS = 256
_one_python_group_at_a_time = threading.Lock()


class Chunk(NamedTuple):
    first_row: int
    pairs: pa.Table


def chunk_size(row_count: int, workers: int | None = None) -> int:
    workers = workers or worker_count()
    rounds = -(-row_count // (workers * MAX_CHUNK_ROWS)) or 1
    return max(_MIN_CHUNK_ROWS, -(-row_count // (workers * rounds)))


def row_place(row: int) -> str:
    return f"Row {row} of the pairs (from 0)"


def compute(read: ConsistentRead, selection: Selection, pairs: pa.Table) -> pa.Table:
    """One row for each pair, in order: the dense columns, then any sparse names and values."""
    check_lengths(pairs, selection, row_place)
    if not len(pairs):
        sparse = SPARSE_FIELDS if selection.sparse else ()
        return pa.schema([*fields(selection.columns), *sparse]).empty_table()
    pairs, size = pairs.select(PAIR), chunk_size(len(pairs), read.width)
    if len(pairs) <= size and not (read.executor or read.replicas):
        chunk = with_python_values(read.connection, selection, pairs)
        how = _compute_few if len(pairs) <= serving.FEW else compute_chunk
        return how(read.connection, selection, chunk)

    def work(connection: Connection, chunk: Chunk) -> pa.Table:
        return compute_chunk(connection, selection, chunk.pairs)

    starts = range(0, len(pairs), size)
    return pa.concat_tables(map_chunks(read, selection, work, pairs, starts, size))


def as_matrix(rows: pa.Table, columns: Sequence[str]) -> NDArray[np.float64]:
    """Some of a table's columns. NULL becomes NaN."""
    matrix = np.empty((len(rows), len(columns)))
    for place, column in enumerate(columns):
        matrix[:, place] = np.asarray(rows[column])
    return matrix


def map_chunks[Result](
    read: ConsistentRead,
    selection: Selection,
    work: Callable[[Connection, Chunk], Result],
    pairs: pa.Table,
    starts: Iterable[int],
    size: int,
) -> Generator[Result]:
    """What `work` makes of the chunks at `starts`, once they have their Python groups' values."""
    if any(g.origin == "user" and (g.function or g.reads) for g in selection.groups):
        read = read.with_one_reader()

    def completed(connection: Connection, chunk: Chunk) -> Chunk:
        return chunk._replace(pairs=with_python_values(connection, selection, chunk.pairs))

    chunks = (Chunk(start, _copy(pairs.slice(start, size))) for start in starts)
    if read.executor:
        return read.map(partial(_in_worker, completed, work), chunks)
    # Users' functions need not be thread-safe, so this thread runs them while others run the SQL.
    return read.map(work, (completed(read.readers[0].connection, c) for c in chunks))


def _copy(rows: pa.Table) -> pa.Table:
    """A slice without the rest of its table, all of which pickling would send along."""
    return rows.take(np.arange(len(rows)))


def _in_worker[Result](
    completed: Callable[[Connection, Chunk], Chunk],
    work: Callable[[Connection, Chunk], Result],
    connection: Connection,
    chunk: Chunk,
) -> Result:
    with _one_python_group_at_a_time:
        chunk = completed(connection, chunk)
    return work(connection, chunk)


def compute_chunk(connection: Connection, selection: Selection, chunk: pa.Table) -> pa.Table:
    """As `compute`, in one statement, for pairs that already have their Python groups' values."""
    relation = sql.SQL("({}) AS computed").format(feature_query(selection, chunk))
    wanted = [pa.field("place", pa.int64()), *fields(selection.columns)]
    rows = fetch(connection, relation, wanted, sparse=bool(selection.sparse))
    check_row_count(selection, len(chunk), len(rows))
    return in_order(rows, "place").drop_columns("place")


def _compute_few(connection: Connection, selection: Selection, chunk: pa.Table) -> pa.Table:
    """As `compute_chunk`, but the built-in SQL groups go pair by pair, with no planning."""
    builtin = selection.only(group for group in selection.groups if group.is_builtin_sql)
    dense, sparse, _ = serving.few_values(connection, builtin, pair_tuples(chunk))
    rows: list[tuple[Any, ...]] = [tuple(serving.typed(row, builtin.columns)) for row in dense]
    layout = fields(builtin.columns)
    lists = SPARSE_FIELDS if selection.sparse else ()
    if lists:
        rows = [row + more for row, more in zip(rows, sparse, strict=True)]
    values = pa.Table.from_struct_array(pa.array(rows, pa.struct([*layout, *lists])))
    if others := [group for group in selection.groups if not group.is_builtin_sql]:
        values = beside(values, compute_chunk(connection, selection.only(others), chunk))
    return values.select([*selection.column_names, *(field.name for field in lists)])


def pair_tuples(pairs: pa.Table) -> list[tuple[str | None, ...]]:
    return list(zip(*(pairs[name].to_pylist() for name in PAIR), strict=True))


def fields(columns: Iterable[Column]) -> list[pa.Field]:
    return [pa.field(column.name, ARROW_TYPES[column.type]) for column in columns]


def fetch(
    connection: Connection, relation: sql.Composable, wanted: Sequence[pa.Field], *, sparse: bool
) -> pa.Table:
    """Columns of the rows that `relation` gives after FROM, and perhaps their sparse features."""
    lists = SPARSE_FIELDS if sparse else ()
    outputs: list[sql.Composable] = [sql.Identifier(field.name) for field in wanted]
    outputs += [sql.SQL(f"coalesce(to_json({field.name}), '[]')") for field in lists]
    query = sql.SQL("SELECT {} FROM {}").format(sql.SQL(", ").join(outputs), relation)
    as_text = [field.with_type(pa.string()) for field in lists]
    rows = copy_out(connection, query, pa.schema([*wanted, *as_text]))
    for index, field in enumerate(lists, len(wanted)):
        parsed = json.loads(f"[{','.join(rows[field.name].to_pylist())}]")
        rows = rows.set_column(index, field, pa.array(parsed, field.type))
    return rows


def in_order(rows: pa.Table, key: str) -> pa.Table:
    """Sort by `key`, if needed. Sorting wide rows is cheaper here than on the server."""
    keys = rows[key].to_numpy()
    return rows if np.all(keys[:-1] < keys[1:]) else rows.take(np.argsort(keys, kind="stable"))


def beside(left: pa.Table, right: pa.Table) -> pa.Table:
    return pa.table([*left.columns, *right.columns], [*left.column_names, *right.column_names])


def to_frame(rows: pa.Table, like: Any = None) -> Any:
    """A DataFrame, with the index of `like` if that is one. NULL becomes NaN."""
    frame = rows.to_pandas(use_threads=len(rows) > serving.FEW)
    if hasattr(like, "iloc"):
        frame.index = like.index
    return frame
