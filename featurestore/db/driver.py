"""The psycopg connection underneath an SQLAlchemy one."""

from typing import Any, TypeAlias, cast

import psycopg
from sqlalchemy import Connection

Driver: TypeAlias = psycopg.Connection[tuple[Any, ...]]


def driver(connection: Connection) -> Driver:
    """The psycopg connection underneath, for COPY and composed SQL. It shares the transaction."""
    return cast(Driver, connection.connection.driver_connection)
