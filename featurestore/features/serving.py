"""Features for one pair, or a few, under plans that the server keeps.

This imports nothing heavy, because people wait for it.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Connection

from featurestore.db.database import Database, fetch_from
from featurestore.db.driver import Fragment
from featurestore.db.schema.catalog import Column
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.features.selection import MIN_CONTEXT_COUNT, Selection, choose_builtin_sql

type Values = dict[str, int | float | None]
type Pairs = Sequence[Sequence[str | None]]

# Up to this many pairs, computing them one by one is quicker than planning a batch.
FEW = 24
INTEGER_TYPES = ("smallint", "integer", "bigint")


def pair_values(
    database: Database, x: str, y: str, tags_x: str | None, tags_y: str | None
) -> Values:
    """The row of features.pair."""
    query, names, columns = _thesis()
    [(row,)] = database.fetch(query, _checked(x, y, tags_x, tags_y), binary=True)
    return dict(zip(names, typed(row, columns), strict=True))


def pair_values_and_sources(
    database: Database, x: str, y: str, tags_x: str | None, tags_y: str | None
) -> tuple[Values, list[int]]:
    """As `pair_values`, with the ids of the sources that the same statement saw."""
    query, names, columns = _thesis()
    query += ", engine.source_ids()"
    [(row, sources)] = database.fetch(query, _checked(x, y, tags_x, tags_y), binary=True)
    return dict(zip(names, typed(row, columns), strict=True)), sources


@cache
def _thesis() -> tuple[str, list[str], tuple[Column, ...]]:
    """The query for the six groups of one pair, and the names and columns of its values."""
    selection = choose_builtin_sql(None, None, MIN_CONTEXT_COUNT)
    assert selection is not None
    return f"SELECT {_dense_call(selection)}", selection.column_names, selection.columns


def _dense_call(selection: Selection) -> str:
    chosen = ",".join(group.name for group in selection.groups)
    return f"engine.dense_values(%s, %s, %s, %s, '{{{chosen}}}', {selection.min_context_count:d})"


def _sparse_call(selection: Selection) -> str:
    return (
        "(SELECT ROW(coalesce(array_agg(name), '{}'), coalesce(array_agg(value), '{}')) "
        f"FROM engine.sparse_values(%s, %s, %s, %s, '{{{','.join(selection.sparse)}}}'))"
    )


class FewValues(NamedTuple):
    """For each pair, its dense values as floats, and its sparse names and values if it has any."""

    dense: list[list[float | None]]
    sparse: Sequence[tuple[list[str], list[float]]]
    extra: Any


def few_values(
    store: Database | Connection,
    selection: Selection,
    pairs: Pairs,
    *,
    with_sparse: bool = True,
    extra: Fragment | None = None,
    after: Fragment | None = None,
) -> FewValues:
    """The features of pairs of (x, y, tags_x, tags_y), in built-in SQL groups.

    It sends one statement, which sees one state of the store. That statement first calls the
    function `after`, and also computes the expression `extra`.
    """
    parts = [Fragment(_dense_call(selection), pair) for pair in pairs]
    if with_sparse and selection.sparse:
        parts += [Fragment(_sparse_call(selection), pair) for pair in pairs]
    parts.append(extra or Fragment("NULL", ()))
    query = "SELECT " + ", ".join(part.sql for part in parts)
    if after:
        query += f" FROM {after.sql}"
        parts.append(after)
    [row] = fetch_from(store, query, [value for part in parts for value in part.parameters])
    places = selection.places
    dense = [[values[place] for place in places] for values in row[: len(pairs)]]
    return FewValues(dense, row[len(pairs) : -1], row[-1])


def typed(row: Sequence[float | None], columns: tuple[Column, ...]) -> list[int | float | None]:
    """A dense row of `few_values`, with ints in its integer columns."""
    values = list(row)
    for place in _integer_places(columns):
        if (value := values[place]) is not None:
            values[place] = int(value)
    return values


@lru_cache(maxsize=64)
def _integer_places(columns: tuple[Column, ...]) -> list[int]:
    return [place for place, column in enumerate(columns) if column.type in INTEGER_TYPES]


def sparse_values(
    database: Database, x: str, y: str, tags_x: str | None, tags_y: str | None
) -> dict[str, float]:
    query = 'SELECT * FROM features.sparse(%s, %s, %s, %s) ORDER BY name COLLATE "C"'
    return dict(database.fetch(query, _checked(x, y, tags_x, tags_y)))


def paths(database: Database, x: str, y: str) -> dict[str, int]:
    query = "SELECT * FROM features.paths(%s, %s)"
    return dict(database.fetch(query, _checked(x, y)))


def _checked(x: str, y: str, *tags: str | None) -> tuple[str | None, ...]:
    for value in (x, y, *(tag for tag in tags if tag is not None)):
        if not isinstance(value, str):
            raise FeatureStoreError(f"Phrases and tags are text, and {excerpt(value)} is not.")
        if "\0" in value or (not value.isascii() and any("\ud800" <= c <= "\udfff" for c in value)):
            raise FeatureStoreError(
                f"{excerpt(value)} has a NUL character or bytes that are not UTF-8 text."
            )
    return (x, y, *tags)
