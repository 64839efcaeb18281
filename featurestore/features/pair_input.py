"""Pairs as users hold them in memory, turned into one checked Arrow table."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from featurestore.errors import FeatureStoreError, excerpt
from featurestore.readers.pairs.columns import Column, PairProblem, find_roles, pair_table
from featurestore.readers.pairs.roles import SAMPLE_ROWS, Table, with_label, with_split

_BY_POSITION = {2: ("x", "y"), 3: ("x", "y", "label"), 4: ("x", "y", "tags_x", "tags_y")}
_SHAPES = "(x, y), (x, y, label) or (x, y, tags_x, tags_y)"


def as_pair_table(pairs: Any, *, labelled: bool = False) -> pa.Table:
    """The string columns x, y, tags_x, tags_y, label and split, one row for each row given.

    `pairs` is a DataFrame, an Arrow table, a NumPy array, a dict of columns, or an iterable of
    tuples or dicts. An error names the row by its position, from 0. With `labelled`, the split
    and the label are also looked for under unusual names, as in a file.
    """
    try:
        return pair_table(pair_columns(pairs, labelled))
    except PairProblem as error:
        place = "The pairs" if error.row is None else f"Row {error.row} of the pairs (from 0)"
        advice = ""
        if error.problem in ("x is missing", "y is missing") and hasattr(pairs, "iloc"):
            advice = (
                " pandas reads the words null, nan and NA as missing, unless you pass "
                "keep_default_na=False."
            )
        raise FeatureStoreError(f"{place}: {error.problem}.{advice}") from None


def pair_columns(pairs: Any, labelled: bool = False) -> dict[str, Column]:
    """The unchecked columns of pairs, by role. Raises PairProblem."""
    if isinstance(pairs, list | tuple):
        if labelled and pairs and all(isinstance(row, Mapping) for row in pairs):
            keys = pairs[0].keys()
            if all(row.keys() == keys for row in pairs):
                return _from_named({key: [row[key] for row in pairs] for key in keys}, labelled)
        return _from_rows(pairs)
    if isinstance(pairs, pa.Table | pa.RecordBatch):
        return _chosen(pairs.column_names, pairs.column, labelled)
    if hasattr(pairs, "iloc") and pairs.ndim == 2:
        return _chosen(list(pairs.columns), lambda at: _from_series(pairs.iloc[:, at]), labelled)
    if isinstance(pairs, np.ndarray):
        if pairs.dtype.names:
            return _from_named({name: pairs[name].tolist() for name in pairs.dtype.names}, labelled)
        return _from_rows(pairs.tolist() if pairs.ndim else [pairs.item()])
    if isinstance(pairs, Mapping):
        return _from_named(pairs, labelled)
    if hasattr(pairs, "__arrow_c_stream__") and hasattr(pairs, "schema"):
        return pair_columns(pa.table(pairs), labelled)
    if isinstance(pairs, str | bytes | os.PathLike) or not isinstance(pairs, Iterable):
        raise PairProblem(f"expected a DataFrame or a list of pairs, found {excerpt(pairs)}")
    return _from_rows(list(pairs))


def _chosen(
    names: Sequence[object], column: Callable[[int], Column], labelled: bool
) -> dict[str, Column]:
    def sample(at: int) -> list[Any]:
        values = column(at)[:SAMPLE_ROWS]
        return list(values.to_pylist() if hasattr(values, "to_pylist") else values)

    roles = _roles(names)
    if labelled:
        table = Table(list(map(str, names)), column, sample)
        roles = with_label(table, with_split(table, roles))
    return {role: column(at) for role, at in roles.items()}


def _roles(names: Sequence[object]) -> dict[str, int]:
    roles = find_roles(names)
    if "x" in roles and "y" in roles:
        return roles
    unnamed = list(names) == list(range(len(names)))
    if not roles and len(names) in _BY_POSITION and (unnamed or len(names) == 2):
        return {role: at for at, role in enumerate(_BY_POSITION[len(names)])}
    raise PairProblem(f"expected columns named x and y, found {excerpt(list(names), 200)}")


def _from_series(series: Any) -> Column:
    if hasattr(series.array, "__arrow_array__"):
        try:
            return pa.array(series.array)
        except UnicodeError:
            pass  # As Python values, the row can be named.
    return series.tolist()


def _from_named(columns: Mapping[Any, Any], labelled: bool) -> dict[str, Column]:
    given = list(columns.values())

    def column(at: int) -> Column:
        if isinstance(given[at], str) or not hasattr(given[at], "__len__"):
            raise PairProblem("a dict must hold whole columns. Put a single pair in a list")
        return given[at] if isinstance(given[at], pa.Array | pa.ChunkedArray) else list(given[at])

    chosen = _chosen(list(columns), column, labelled)
    if len(set(map(len, chosen.values()))) > 1:
        raise PairProblem("the columns differ in length")
    return chosen


def _from_rows(rows: Sequence[Any]) -> dict[str, Column]:
    if not rows:
        return {"x": [], "y": []}
    if set(map(type, rows)) <= {tuple, list} and len(set(map(len, rows))) == 1:
        roles = _BY_POSITION.get(len(rows[0]))
        if roles:
            return {role: [row[at] for row in rows] for at, role in enumerate(roles)}
    records = []
    known: dict[tuple[object, ...], dict[str, int]] = {}
    for number, row in enumerate(rows):
        try:
            names, cells = _names_and_cells(row)
            if names not in known:
                known[names] = _roles(names)
        except PairProblem as error:
            raise PairProblem(error.problem, number) from None
        records.append({role: cells[at] for role, at in known[names].items()})
    present = {role for found in known.values() for role in found}
    return {role: [record.get(role) for record in records] for role in present}


def _names_and_cells(row: Any) -> tuple[tuple[object, ...], Sequence[Any]]:
    if isinstance(row, Mapping):
        return tuple(row), list(row.values())
    if hasattr(row, "_fields"):  # a named tuple, or a row from SQLAlchemy
        return tuple(row._fields), row
    if isinstance(row, np.ndarray):
        row = row.tolist()
    if isinstance(row, Sequence) and not isinstance(row, str | bytes) and len(row) in _BY_POSITION:
        return _BY_POSITION[len(row)], row
    advice = ". Put a single pair in a list" if isinstance(row, str) else ""
    raise PairProblem(f"expected {_SHAPES}, found {excerpt(row)}{advice}")
