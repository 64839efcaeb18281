"""The embedded server's files, and the PostgreSQL programs that create and start it.

    HOME/server/               only its owner may enter, which is what keeps the socket private
        cluster/               belongs to the account that runs the server
            data/  run/        PostgreSQL's files, and its socket
        server.log

PostgreSQL refuses to run as root, and root's home is usually closed to everyone else. So root's
server runs as `nobody`, and reaches cluster/ through an inherited descriptor and not by its path.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from featurestore.db.server.binaries import SETTING, major_version
from featurestore.db.server.tuning import ACCESS_RULES, configuration, machine_settings
from featurestore.downloads.folders import is_root
from featurestore.errors import FeatureStoreError

OWNER = "featurestore"
LOOPBACK = "127.0.0.1"
# With no port open, this number only names the socket.
SOCKET_PORT = 5432
SOCKET = f".s.PGSQL.{SOCKET_PORT}"
WAIT_SECONDS = 600
_MAX_DATA_PATH = 800
# A group that no account has, so that other programs of `nobody` cannot look into the server.
_SERVER_GROUP = 65533


class DataDirectory:
    """The files under HOME/server. The caller ensures that only one process changes them."""

    def __init__(self, folder: Path, settings: Mapping[str, str | int]) -> None:
        self._folder, self._settings = folder, settings
        self._cluster = folder / "cluster"
        self.data, self.sockets = self._cluster / "data", self._cluster / "run"
        self.log = folder / "server.log"

    def major_version(self) -> int | None:
        """The version of PostgreSQL that made the data, or None if there is none yet."""
        version = self.data / "PG_VERSION"
        return int(version.read_text()) if version.exists() else None

    def has_processes(self) -> bool:
        """Whether any process holds the lock that the server's inherit. A pid can be reused."""
        import fcntl

        with (self._folder / "alive.lock").open("a") as alive:
            try:
                fcntl.flock(alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def create(self, programs: Path) -> None:
        for folder in (self._cluster, self.sockets):
            folder.mkdir(0o700, exist_ok=True)
            _chown_to_server(folder)
        # Built aside and renamed, so that an interrupted start leaves no half-made cluster.
        for leftover in self._cluster.glob("new-*"):
            shutil.rmtree(leftover, ignore_errors=True)
        new = self._cluster / f"new-{os.getpid()}"
        if major_version(programs / "postgres") >= 17:
            locale = ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        else:
            locale = ["--lc-ctype=" + ("C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8")]
        initdb = ["-U", OWNER, "-E", "UTF8", "--locale=C", *locale, "-A", "reject"]
        self._run(programs / "initdb", *initdb, data=new)
        (new / "pg_hba.conf").write_text(ACCESS_RULES)
        with (new / "postgresql.conf").open("a") as main:
            main.write("include 'featurestore.conf'\n")
        self._configure(new, None)
        single = ["--single", "-c", "exit_on_error=on", "postgres"]
        self._run(programs / "postgres", *single, data=new, script=f"CREATE DATABASE {OWNER}\n")
        new.rename(self.data)

    def _configure(self, data: Path, port: int | None) -> None:
        access: dict[str, str | int] = {
            "listen_addresses": LOOPBACK if port else "",
            "port": port or SOCKET_PORT,
            "unix_socket_directories": "../run",
            "unix_socket_permissions": "0700",
        }
        file = data / "featurestore.conf"
        # Made anew, so that root never writes through a link that the server's account left.
        file.unlink(missing_ok=True)
        with file.open("x") as new:
            new.write(configuration({**machine_settings(), **self._settings, **access}))
        _chown_to_server(file)

    def launch(self, programs: Path, port: int | None) -> None:
        # No server is running, so these are stale, and their process id may have been reused.
        for stale in (self.data / "postmaster.pid", *self.sockets.iterdir()):
            stale.unlink(missing_ok=True)
        if port not in (None, SOCKET_PORT):
            # A socket is named after its port. This keeps the store's URL the same.
            (self.sockets / SOCKET).symlink_to(f".s.PGSQL.{port}")
        self._configure(self.data, port)
        if self.log.exists():
            self.log.replace(self.log.with_suffix(".log.old"))
        self._run(programs / "pg_ctl", "start", "-s", "-t", str(WAIT_SECONDS), data=self.data)

    def _run(self, program: Path, *arguments: str, data: Path, script: str = "") -> None:
        """Run one of PostgreSQL's programs as the server's account, writing to the log."""
        import fcntl

        with (
            self.log.open("ab") as log,
            (self._folder / "alive.lock").open("a") as alive,
            _opened(self._cluster) as cluster,
        ):
            fcntl.flock(alive, fcntl.LOCK_SH)
            if sys.platform == "linux" and (is_root() or len(bytes(data)) > _MAX_DATA_PATH):
                data = Path(f"/proc/self/fd/{cluster}", data.name)
            logged = log.tell()
            # Keep the caller's PG* variables and secrets from the server.
            kept = {k: v for k, v in os.environ.items() if k in ("PATH", "TZ", "LD_LIBRARY_PATH")}
            try:
                failed = subprocess.run(
                    [program, *arguments],
                    input=script.encode(),
                    stdout=log,
                    stderr=log,
                    cwd="/",
                    # As an argument, the folder's name would pass through pg_ctl's shell.
                    env={**kept, "PGDATA": str(data), "LC_ALL": "C"},
                    pass_fds=(cluster, alive.fileno()),
                    start_new_session=True,
                    **_account(),
                ).returncode
            except PermissionError as error:
                raise FeatureStoreError(
                    f"The server's account may not run {program}. Set FEATURESTORE_CACHE, or "
                    f"{SETTING}, to a folder that every user can read and run programs from."
                ) from error
        if failed:
            last = self.log.read_bytes()[logged:].decode(errors="replace").strip().split("\n")[-6:]
            raise FeatureStoreError(
                "\n".join(["The embedded server did not start:", *last, f"Its log is {self.log}"])
            )


def _account() -> dict[str, Any]:
    """The arguments that make root's subprocess unprivileged."""
    if not is_root():
        return {}
    import pwd

    return {"user": pwd.getpwnam("nobody").pw_uid, "group": _SERVER_GROUP, "extra_groups": []}


def _chown_to_server(path: Path) -> None:
    if account := _account():
        os.chown(path, account["user"], account["group"], follow_symlinks=False)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
