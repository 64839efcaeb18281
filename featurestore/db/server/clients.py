"""Run PostgreSQL's client programs on a store, with the password out of their arguments."""

import os
from collections.abc import Sequence
from typing import NoReturn

from sqlalchemy import URL

from featurestore.db.server.binaries import OLDEST_MAJOR, client_program
from featurestore.db.urls import url_text


def client_environment(url: URL) -> dict[str, str]:
    environment = {"PGCONNECT_TIMEOUT": "10", **os.environ}
    if url.password:
        environment["PGPASSWORD"] = url.password
    return environment


def become_psql(url: URL, arguments: Sequence[str]) -> NoReturn:
    """Replace this process with psql, which then has the terminal and its signals to itself."""
    program = str(client_program("psql", OLDEST_MAJOR))
    environment = {**client_environment(url), "PGCLIENTENCODING": "UTF8"}
    os.execve(program, [program, "--dbname", url_text(url), *arguments], environment)
