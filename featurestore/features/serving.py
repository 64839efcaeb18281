"""Features for one pair. This imports nothing heavy, because people wait for it."""

from collections.abc import Sequence
from functools import cache
from typing import TypeAlias

from featurestore.db.database import Database
from featurestore.db.driver import driver
from featurestore.db.schema.catalog import thesis_groups
from featurestore.errors import FeatureStoreError, excerpt

Values: TypeAlias = dict[str, int | float | None]


def pair_values(
    database: Database, x: str, y: str, tags_x: str | None, tags_y: str | None
) -> Values:
    """The row of features.pair."""
    [values] = value_rows(database, [_checked(x, y, tags_x, tags_y)])
    return {
        name: int(value) if is_integer and value is not None else value
        for (name, is_integer), value in zip(_layout(), values, strict=True)
    }


def value_rows(
    database: Database, pairs: Sequence[Sequence[str | None]]
) -> list[list[float | None]]:
    """Each pair's dense values as floats. One statement sees one state of the store."""
    query = "SELECT " + ", ".join(["engine.pair_values(%s, %s, %s, %s)"] * len(pairs))
    with database.autocommit() as connection:
        cursor = driver(connection).cursor(binary=True)
        [rows] = cursor.execute(query, [text for pair in pairs for text in pair])
    return list(rows)


def sparse_values(
    database: Database, x: str, y: str, tags_x: str | None, tags_y: str | None
) -> dict[str, float]:
    query = 'SELECT * FROM features.sparse(%s, %s, %s, %s) ORDER BY name COLLATE "C"'
    with database.autocommit() as connection:
        return dict(driver(connection).execute(query, _checked(x, y, tags_x, tags_y)).fetchall())


def paths(database: Database, x: str, y: str) -> dict[str, int]:
    query = "SELECT * FROM features.paths(%s, %s)"
    with database.autocommit() as connection:
        return dict(driver(connection).execute(query, _checked(x, y)).fetchall())


@cache
def _layout() -> list[tuple[str, bool]]:
    columns = [column for group in thesis_groups() for column in group.columns]
    return [(column.name, column.type != "double precision") for column in columns]


def _checked(x: str, y: str, *tags: str | None) -> tuple[str | None, ...]:
    for value in (x, y, *(tag for tag in tags if tag is not None)):
        if not isinstance(value, str):
            raise FeatureStoreError(f"Phrases and tags are text, and {excerpt(value)} is not.")
        if "\0" in value or (not value.isascii() and any("\ud800" <= c <= "\udfff" for c in value)):
            raise FeatureStoreError(
                f"{excerpt(value)} has a NUL character or bytes that are not UTF-8 text."
            )
    return (x, y, *tags)
