"""The feature functions, for SQLAlchemy's select().

from featurestore.features import functions

f = functions.pair(Pair.x, Pair.y)
select(Pair.x, Pair.y, f.c.dist_cosine).join(f, true()).where(f.c.dist_cosine > 0.5)
"""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import REAL, BigInteger, Double, Integer, SmallInteger, Text, cast, column, func
from sqlalchemy.sql.selectable import LateralFromClause

from featurestore.db.schema.catalog import builtin_groups, thesis_groups
from featurestore.errors import FeatureStoreError, excerpt

_TYPES: dict[str, Any] = {
    "smallint": SmallInteger,
    "integer": Integer,
    "bigint": BigInteger,
    "real": REAL,
    "double precision": Double,
    "text": Text,
}


def pair(x: Any, y: Any, tags_x: Any = None, tags_y: Any = None) -> LateralFromClause:
    """features.pair: one row with the dense columns of the six groups."""
    columns = [column[:2] for group in thesis_groups() for column in group.columns]
    return _call("pair", columns, x, y, tags_x, tags_y)


def group(name: str, x: Any, y: Any, tags_x: Any = None, tags_y: Any = None) -> LateralFromClause:
    """One row with the columns of one built-in SQL group, such as `wordnet`."""
    in_sql = {name: group for name, group in builtin_groups().items() if group.function}
    if name not in in_sql:
        raise FeatureStoreError(f"{excerpt(name)} is not one of {', '.join(in_sql)}.")
    return _call(name, [column[:2] for column in in_sql[name].columns], x, y, tags_x, tags_y)


def sparse(x: Any, y: Any, tags_x: Any = None, tags_y: Any = None) -> LateralFromClause:
    """features.sparse: rows of name and value."""
    return _call("sparse", [("name", "text"), ("value", "double precision")], x, y, tags_x, tags_y)


def paths(x: Any, y: Any) -> LateralFromClause:
    """features.paths: rows of path and sentences."""
    return _call("paths", [("path", "text"), ("sentences", "integer")], x, y)


def _call(function: str, columns: Iterable[tuple[str, str]], *arguments: Any) -> LateralFromClause:
    call = getattr(func.features, function)(*(cast(argument, Text) for argument in arguments))
    typed = [column(name, _TYPES[sql_type]) for name, sql_type in columns]
    lateral: LateralFromClause = call.table_valued(*typed, joins_implicitly=True).lateral()
    return lateral
