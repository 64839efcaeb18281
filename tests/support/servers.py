"""Servers for the tests. Run with a folder, this module starts one of the oldest version."""

import os
import sys
from pathlib import Path

import psycopg

from featurestore.db.connections.urls import url_text
from featurestore.db.server.binaries import OLDEST_MAJOR, SETTING, server_programs
from featurestore.db.server.embedded import EmbeddedServer


def start_for_tests(home):
    """Start a server, and give the URL of a role that is no superuser, as on a managed service."""
    url = EmbeddedServer(home, {"fsync": "off", "shared_buffers": "256MB"}).url()
    with psycopg.connect(url_text(url), autocommit=True) as connection:
        connection.execute("CREATE ROLE tester LOGIN CREATEDB CREATEROLE")
    return url_text(url.set(username="tester", database="postgres"))


def drop_database(server_url, name):
    """WITH (FORCE) fails on an autovacuum worker, which a plain drop stops by itself."""
    with psycopg.connect(server_url, autocommit=True) as connection:
        try:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
        except psycopg.errors.InsufficientPrivilege:
            connection.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE datname = %s AND usename = current_user",
                [name],
            )
            connection.execute(f"DROP DATABASE {name}")


if __name__ == "__main__":
    os.environ[SETTING] = str(server_programs(OLDEST_MAJOR))
    print(start_for_tests(Path(sys.argv[1])))
