"""A real Dask cluster and a real streaming replica, all on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg

from featurestore.db.connections.urls import url_text
from featurestore.db.server.binaries import server_programs
from featurestore.db.server.embedded import LOOPBACK, EmbeddedServer

PASSWORD = "correct-horse-battery"
_SETTINGS = {"fsync": "off", "shared_buffers": "64MB"}


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return found


def execute(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


class Servers:
    """A primary and its standby. The role `owner` is no superuser, and has a password."""

    def __init__(self, folder):
        self.primary, self.standby = (EmbeddedServer(folder / name, _SETTINGS) for name in "ab")

    def start(self):
        self.primary.start(free_port())
        administrator = url_text(self.primary.url())
        execute(administrator, f"CREATE ROLE owner LOGIN CREATEDB PASSWORD '{PASSWORD}'")
        execute(administrator, f"CREATE ROLE copier LOGIN REPLICATION PASSWORD '{PASSWORD}'")
        # The standby gets its folders from a first start, and then the primary's data.
        self.standby.start()
        self.standby.stop()
        data, account = self.standby.data, self.standby.data.stat()
        shutil.rmtree(data)
        source = f"postgresql://copier:{PASSWORD}@{LOOPBACK}:{self.primary.port}"
        copy = ["-d", source, "-D", data, "--write-recovery-conf", "--checkpoint=fast", "--no-sync"]
        subprocess.run([server_programs(None) / "pg_basebackup", *copy], check=True)
        for path in (data, *data.rglob("*")):
            os.chown(path, account.st_uid, account.st_gid)
        self.standby.start(free_port())

    def stop(self):
        self.standby.stop()
        self.primary.stop()

    def urls(self, database):
        return [
            f"postgresql://owner:{PASSWORD}@{LOOPBACK}:{server.port}/{database}"
            for server in (self.primary, self.standby)
        ]

    def wait_for_standby(self):
        [(position,)] = execute(url_text(self.primary.url()), "SELECT pg_current_wal_flush_lsn()")
        replayed = f"SELECT pg_last_wal_replay_lsn() >= '{position}'"
        wait_until(lambda: execute(url_text(self.standby.url()), replayed)[0][0])

    def resume_replay(self):
        execute(url_text(self.standby.url()), "SELECT pg_wal_replay_resume()")

    @contextmanager
    def paused_replay(self):
        standby = url_text(self.standby.url())
        execute(standby, "SELECT pg_wal_replay_pause()")
        wait_until(
            lambda: execute(standby, "SELECT pg_get_wal_replay_pause_state()") == [("paused",)]
        )
        try:
            yield
        finally:
            self.resume_replay()


class Cluster:
    """A scheduler and its workers, each a process started by Dask's own command."""

    def __init__(self, folder):
        self.folder, self.log, self.workers = folder, folder / "dask.log", []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def keep_workers(self, count):
        from distributed import Client

        self.workers = [worker for worker in self.workers if worker.poll() is None]
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", self.folder]
        self.workers += [
            self._start("worker", self.address, *options) for _ in range(count - len(self.workers))
        ]
        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == count)

    def stop(self):
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()

    def _start(self, *words):
        private = ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [sys.executable, "-m", "dask", *words, *private],
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
            )
