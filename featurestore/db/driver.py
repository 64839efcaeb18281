"""The psycopg connection underneath an SQLAlchemy one."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import psycopg
from sqlalchemy import Connection

type Driver = psycopg.Connection[tuple[Any, ...]]


class Fragment(NamedTuple):
    """A part of a query, with the values of its placeholders."""

    sql: str
    parameters: Sequence[Any]


def driver(connection: Connection) -> Driver:
    """The psycopg connection underneath, for COPY and composed SQL. It shares the transaction."""
    return cast(Driver, connection.connection.driver_connection)
