"""Databases for benchmarks to fill and throw away."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from psycopg import sql

from featurestore.db.database import sibling_url, unchecked
from featurestore.db.driver import driver
from tests.support.servers import drop_database


@contextmanager
def scratch_database(server_url: str | None, template: str | None = None) -> Iterator[str]:
    """The URL of a database on this server, or else on the usual one: empty, or a copy."""
    name = f"benchmark_{uuid.uuid4().hex}"
    with unchecked(server_url) as server:
        if template:
            copy = sql.SQL("CREATE DATABASE {} TEMPLATE {} STRATEGY file_copy")
            with server.autocommit() as connection:
                driver(connection).execute(copy.format(*map(sql.Identifier, (name, template))))
    url = sibling_url(server_url, name)
    try:
        yield url
    finally:
        drop_database(server.url, name)
