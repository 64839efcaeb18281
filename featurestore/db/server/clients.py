"""Run PostgreSQL's client programs on a store, keeping the password out of their arguments."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import NoReturn

from sqlalchemy import URL

from featurestore.db.connections.urls import url_text
from featurestore.db.server.binaries import OLDEST_MAJOR, client_program
from featurestore.downloads.folders import is_windows


def client_environment(url: URL) -> dict[str, str]:
    environment = {"PGCONNECT_TIMEOUT": "10", "PGAPPNAME": "featurestore", **os.environ}
    if url.password:
        environment["PGPASSWORD"] = url.password
    return environment


def become_psql(url: URL, arguments: Sequence[str]) -> NoReturn:
    """Replace this process with psql, which then has the terminal and its signals to itself."""
    command = [str(client_program("psql", OLDEST_MAJOR)), "--dbname", url_text(url), *arguments]
    environment = {**client_environment(url), "PGCLIENTENCODING": "UTF8"}
    if not is_windows():
        os.execve(command[0], command, environment)
    # Windows cannot replace a process, so this one waits and leaves Ctrl-C to psql.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.run(command, env=environment).returncode)
