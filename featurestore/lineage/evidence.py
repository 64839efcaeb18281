"""Evidence of what a user's group computes, kept so that a later change can be noticed.

A version cannot follow everything that a group depends on, so evidence adds:

- `pairs` and `values`: a sample, which every check computes again;
- `definition`: a hash of the SQL that the group runs, and of the user's tables that it reads;
- `queries`: the SQL in a Python group's code, from which that hash is taken;
- `replaces_version`: whether the evidence alone decides, and the version is not compared.
"""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any, Protocol

from sqlalchemy import Connection, text

from featurestore.db.schema.catalog import Group
from featurestore.errors import FeatureStoreError
from featurestore.lineage.code_version import queries_in

if TYPE_CHECKING:
    import pyarrow as pa

type Evidence = dict[str, Any]
type Pairs = list[list[str | None]]

SAMPLE_SIZE = 64
# A sample is chosen from at most this many of a set's rows.
CANDIDATES = 20_000
_PAIR = ("x", "y", "tags_x", "tags_y")
_DEFINITION = text("""
    SELECT engine.definition_hash(:function, :queries), engine.unfiltered_table(:function, :queries)
""")


class ComputedInPython(Protocol):
    """What lineage needs of a Python group."""

    @property
    def group(self) -> Group: ...
    @property
    def function(self) -> Callable[..., Any]: ...
    def as_it_is_now(self) -> ComputedInPython: ...
    def compute(self, pairs: pa.Table, connection: Connection) -> dict[str, pa.Array]: ...


def gather_evidence(
    connection: Connection,
    groups: Iterable[Group],
    python_groups: Mapping[str, ComputedInPython],
    rows: pa.Table,
) -> dict[str, Evidence]:
    """Each group's evidence, by name. `rows` has pairs, and the groups' columns that are in use."""
    return {g.name: _evidence(connection, g, python_groups.get(g.name), rows) for g in groups}


def python_values(
    connection: Connection, group: ComputedInPython, pairs: Pairs
) -> list[dict[str, Any]]:
    """As `engine.sample_values`, for a Python group."""
    import pyarrow as pa

    if not pairs:
        return []
    sides = [pa.array(side, pa.string()) for side in zip(*pairs, strict=True)]
    rows = pa.table(group.compute(pa.table(sides, _PAIR), connection)).to_pylist()
    # JSON has no infinity.
    return [
        {name: v if v is None or math.isfinite(v) else str(v) for name, v in row.items()}
        for row in rows
    ]


def _evidence(
    connection: Connection, group: Group, python: ComputedInPython | None, rows: pa.Table
) -> Evidence:
    columns = [column.name for column in group.columns if column.name in rows.column_names]
    sample = rows.select(_PAIR).take(_varied_rows(rows, columns))
    pairs = [list(row.values()) for row in sample.to_pylist()]

    def compute() -> list[dict[str, Any]]:
        if python:
            return python_values(connection, python, pairs)
        query = text("SELECT engine.sample_values(:function, :pairs)")
        given = {"function": group.function, "pairs": json.dumps(pairs)}
        return [row or {} for row in connection.scalars(query, given).one()]

    # The sample is computed as a check will compute it, since a value may depend on its batch.
    # Doing so twice shows which columns are random, and so prove nothing.
    try:
        first, second = compute(), compute()
    except FeatureStoreError:  # The function works only on whole batches.
        pairs, first, second = [], [], []
    steady = [
        name
        for name in columns
        if all(a.get(name) == b.get(name) for a, b in zip(first, second, strict=True))
    ]
    queries = queries_in(python.function) if python else None
    definition = None
    if group.function or queries:
        definition, table = connection.execute(
            _DEFINITION, {"function": group.function, "queries": queries}
        ).one()
        if table:
            raise FeatureStoreError(
                f"The group {group.name!r} reads all of {table}, which also holds a source that "
                "was replaced or is outside this snapshot. Add this condition to its query: "
                "source_id IN (SELECT id FROM engine.sources())"
            )
    return {
        "pairs": pairs,
        "values": [{name: row.get(name) for name in steady} for row in first],
        "definition": definition,
        "queries": queries,
        "replaces_version": group.function is not None,
    }


def _varied_rows(rows: pa.Table, columns: list[str]) -> list[int]:
    """Row numbers: half show the columns' different values, and the rest are evenly spread.

    Rare values matter most: a look-up that finds few pairs gives 0 for the rest, even when empty.
    """
    import numpy as np

    if len(rows) <= SAMPLE_SIZE:
        return list(range(len(rows)))
    by_column = []
    for name in columns:
        _, firsts, counts = np.unique(rows[name].to_numpy(), return_index=True, return_counts=True)
        by_column.append(firsts[np.argsort(counts, kind="stable")][:SAMPLE_SIZE].tolist())
    in_turn = (row for row in chain(*zip_longest(*by_column)) if row is not None)
    varied = list(dict.fromkeys(in_turn))[: SAMPLE_SIZE // 2]
    spread = np.linspace(0, len(rows) - 1, SAMPLE_SIZE - len(varied)).astype(int).tolist()
    return sorted({*varied, *spread})
