"""Databases for benchmarks to fill and throw away."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from featurestore.db.database import sibling_url, unchecked


@contextmanager
def scratch_database(server_url: str | None) -> Iterator[str]:
    """The URL of an empty database on this server, or else on the usual one."""
    name = f"benchmark_{uuid.uuid4().hex}"
    url = sibling_url(server_url, name)
    try:
        yield url
    finally:
        with unchecked(server_url) as database, database.autocommit() as connection:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
