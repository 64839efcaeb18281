"""Features for one pair. This imports nothing heavy, because people wait for it."""

from functools import cache
from typing import TypeAlias

from featurestore.db.catalog import thesis_groups
from featurestore.db.database import Database, driver
from featurestore.errors import FeatureStoreError, excerpt

Values: TypeAlias = dict[str, int | float | None]


def pair_values(
    database: Database, x: str, y: str, tags_x: str | None, tags_y: str | None
) -> Values:
    """The row of features.pair."""
    arguments = _checked(x, y, tags_x, tags_y)
    with database.autocommit() as connection:
        cursor = driver(connection).cursor(binary=True)
        [(values,)] = cursor.execute("SELECT engine.pair_values(%s, %s, %s, %s)", arguments)
    return {
        name: int(value) if is_integer and value is not None else value
        for (name, is_integer), value in zip(_layout(), values, strict=True)
    }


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
