"""Predictions as rows of store.predictions and as DataFrames, and pairs that cannot get one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from featurestore.classifier.estimators.examples import Array
from featurestore.db.binary_copy import copy_binary
from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError
from featurestore.features.pair_input import as_pair_table, pair_columns
from featurestore.features.query import PAIR
from featurestore.features.retrieval import to_frame
from featurestore.readers.pairs.columns import PAIR_SCHEMA, PairProblem, pair_table
from featurestore.training.inputs import FileFormat, GivenPairs, gather

if TYPE_CHECKING:
    import pandas as pd

Progress = Callable[[int, int], None] | None


def read_pairs(
    database: Database, pairs: Any, file_columns: str | None = None, **options: Any
) -> GivenPairs:
    """A file's, a query's or an object's pairs. `options` are fields of `FileFormat`."""
    return gather(database, {"train": pairs}, FileFormat(file_columns, **options))


def as_rows(
    pairs: pa.Table,
    labels: Sequence[str],
    outputs: Array,
    authors: Sequence[str | None] | None = None,
) -> pa.Table:
    """The pairs, with an estimator's outputs in the columns of store.predictions."""
    columns = {name: pairs[name] for name in (*PAIR, "label")}
    if not labels:
        return pa.table(columns | {"score": outputs[:, 0]})
    if authors is not None:
        columns["stated_by"] = pa.array(authors, pa.string())
    columns["predicted"] = pa.array([labels[best] for best in outputs.argmax(axis=1)], pa.string())
    return pa.table(columns | {"probability": outputs.max(axis=1), "probabilities": lists(outputs)})


def with_bad_rows(predicted: pa.Table, pairs: pa.Table) -> pa.Table:
    """All of `pairs`, with their `error` column. `predicted` has the rows that have no error."""
    is_bad = np.asarray(pairs["error"].is_valid())
    spread = predicted.take(pa.array(np.cumsum(~is_bad) - 1, mask=is_bad))
    own = {name: pairs[name] for name in (*PAIR, "label", "error")}
    return pa.table(dict(zip(spread.column_names, spread.columns, strict=True)) | own)


def as_frame(rows: pa.Table, labels: Sequence[str], like: Any) -> pd.DataFrame:
    names = ("x", "y", "predicted", "probability") if labels else ("x", "y", "score")
    columns = {name: rows[name] for name in names}
    for place, label in enumerate(labels):
        columns[f"p({label})"] = pc.list_element(rows["probabilities"], place)
    columns |= {name: rows[name] for name in ("stated_by", "error") if name in rows.column_names}
    frame: pd.DataFrame = to_frame(pa.table(columns), like)
    return frame


def with_errors(pairs: Any, check: Callable[[pa.Table], None]) -> pa.Table:
    """As `as_pair_table`, with an `error` column in place of an exception for a bad row.

    `check` raises for a table that has a row which the model cannot take.
    """
    if isinstance(pairs, Iterable) and not isinstance(pairs, str | bytes | Mapping | np.ndarray):
        pairs = pairs if hasattr(pairs, "shape") else list(pairs)
    try:
        size = len(pair_columns(pairs)["x"])
    except PairProblem as problem:
        if problem.row is None:  # The whole input is wrong, and this says how.
            return as_pair_table(pairs)
        size = len(pairs)
    return pa.concat_tables(_bisect(pairs, 0, size, check))


def _bisect(
    pairs: Any, start: int, stop: int, check: Callable[[pa.Table], None]
) -> Iterator[pa.Table]:
    """Halve a range of rows that fails its checks, until each bad row stands alone."""
    if isinstance(pairs, Mapping):
        part = {name: column[start:stop] for name, column in pairs.items()}
    else:
        part = getattr(pairs, "iloc", pairs)[start:stop]
    columns: Mapping[str, Any] = {}
    try:
        columns = pair_columns(part)
        table = pair_table(columns)
        check(table)
        errors = pa.nulls(len(table), pa.string())
    except (PairProblem, FeatureStoreError) as error:
        if stop - start > 1:
            yield from _bisect(pairs, start, (start + stop) // 2, check)
            yield from _bisect(pairs, (start + stop) // 2, stop, check)
            return
        sides = {side: _storable(columns[side][0]) if columns else "" for side in "xy"}
        table = pa.Table.from_pylist([sides], PAIR_SCHEMA)
        cause = error.problem if isinstance(error, PairProblem) else str(error).lstrip(": ")
        errors = pa.array([_storable(cause)])
    yield table.append_column("error", errors)


def _storable(value: Any) -> str:
    value = value.as_py() if isinstance(value, pa.Scalar) else value
    if not isinstance(value, str):
        return ""
    return value.encode(errors="replace").decode().replace("\0", "?")


def add(connection: Connection, model_id: int, batch: str, rows: pa.Table) -> None:
    for name, value in (("model_id", model_id), ("batch", batch)):
        rows = rows.append_column(name, pa.repeat(value, len(rows)))
    copy_binary(connection, "store.predictions", rows)


def lists(matrix: Array) -> pa.Array:
    offsets = np.arange(0, matrix.size + 1, matrix.shape[1])
    return pa.ListArray.from_arrays(offsets, matrix.ravel())
