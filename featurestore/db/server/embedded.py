"""The PostgreSQL server that featurestore runs when it is given no URL.

    HOME/server/               only its owner may enter, which is what keeps the socket private
        cluster/               belongs to the account that runs the server
            data/  run/        PostgreSQL's files, and its socket
        server.log

PostgreSQL refuses to run as root, and root's home is usually closed to everyone else. So root's
server runs as `nobody`, and reaches cluster/ through an inherited descriptor and not by its path.
"""

import hashlib
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL

from featurestore.db.server.binaries import SETTING, major_version, server_programs
from featurestore.db.server.tuning import ACCESS_RULES, configuration, machine_settings
from featurestore.downloads.fetching import file_lock
from featurestore.downloads.folders import home_folder, is_root, is_windows, own_folder
from featurestore.errors import FeatureStoreError, notices

OWNER = "featurestore"
LOOPBACK = "127.0.0.1"
# With no port open, this number only names the socket.
_SOCKET_PORT = 5432
_SOCKET = f".s.PGSQL.{_SOCKET_PORT}"
# A socket's whole path has 103 bytes at most, and clients disagree on how to quote it in a URL.
_PLAIN_SHORT_PATH = re.compile(r"[\w./-]{1,85}", re.ASCII)
_MAX_DATA_PATH = 800
# A group that no account has, so that other programs of `nobody` cannot look into the server.
_SERVER_GROUP = 65533
_PATIENCE = 600


class EmbeddedServer:
    """The server whose data is under `home`. It outlives the process that starts it."""

    def __init__(
        self, home: Path | None = None, settings: Mapping[str, str | int] | None = None
    ) -> None:
        if is_windows():
            raise FeatureStoreError(
                "The embedded server runs on Linux and macOS. Install PostgreSQL, and give its "
                "URL with --db or FEATURESTORE_URL."
            )
        self.home = home.resolve() if home else home_folder()
        self._settings = settings or {}
        self._folder = self.home / "server"
        self._cluster = self._folder / "cluster"
        self.data = self._cluster / "data"
        self.log = self._folder / "server.log"

    def url(self) -> URL:
        """The store's URL, through the private socket. The server is started if need be."""
        self.start()
        place = {"host": str(self._socket_folder()), "port": str(_SOCKET_PORT)}
        return URL.create("postgresql", OWNER, database=OWNER, query=place)

    def exists(self) -> bool:
        return os.path.exists(self._folder)

    def is_running(self) -> bool:
        return self._state()[7:8] == ["ready"] and self._answers()

    @property
    def port(self) -> int | None:
        """The port that is open on loopback, if any."""
        state = self._state()
        return int(state[3]) if state[5:6] == [LOOPBACK] and self._answers() else None

    def start(self, port: int | None = None) -> bool:
        """Start the server, or reopen it on `port`. False if it was already running so."""

        def is_as_asked() -> bool:
            return self.is_running() and port in (None, self.port)

        if is_as_asked():
            return False
        with self._exclusive():
            self._wait_until_settled()
            if is_as_asked():
                return False
            programs = server_programs(self._major())
            if port is not None:
                _require_free(port)
            if self.is_running():
                self._require_idle()
                self._shut_down()
            if self._major() is None:
                self._create(programs)
            self._launch(programs, port)
        notices.warning(
            "Started PostgreSQL, with its data in %s. It stays up until `featurestore db stop`.",
            self.home,
        )
        return True

    def stop(self) -> bool:
        """Stop the server, rolling back what is under way. False if it was not running."""
        if not self.exists():
            return False
        with self._exclusive():
            if not self._answers():
                return False
            self._shut_down()
            if (folder := self._socket_folder()).is_symlink():
                folder.unlink()
        return True

    def _state(self) -> list[str]:
        """postmaster.pid: process, data, time, port, socket folder, address, memory, status."""
        try:
            lines = (self.data / "postmaster.pid").read_text(errors="replace").split("\n")
        except OSError:
            return []
        # The data folder's name may itself hold a line break.
        del lines[1 : max(1, len(lines) - 8)]
        return [line.strip() for line in lines]

    def _major(self) -> int | None:
        version = self.data / "PG_VERSION"
        return int(version.read_text()) if version.exists() else None

    def _socket_folder(self) -> Path:
        folder = self._cluster / "run"
        if _PLAIN_SHORT_PATH.fullmatch(str(folder)):
            return folder
        # The socket itself stays at home, where no cleaner of /tmp can remove it.
        link = own_folder("/tmp") / hashlib.sha256(bytes(folder)).hexdigest()[:16]
        with suppress(FileExistsError):
            link.symlink_to(folder)
        return link

    def _answers(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.settimeout(5)
            return probe.connect_ex(str(self._socket_folder() / _SOCKET)) == 0

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            if self._folder.stat().st_uid != os.geteuid():
                raise FeatureStoreError(
                    f"The server in {self.home} belongs to another user. Run the command as "
                    "that user, or set FEATURESTORE_HOME to a folder of your own."
                )
            self._folder.chmod(0o700)
            with file_lock(self._folder / "start.lock", "starting or stopping the server"):
                yield
        except OSError as error:
            raise FeatureStoreError(
                f"Cannot run the embedded server in {self.home}: {error}. "
                "Set FEATURESTORE_HOME to a folder with room that you can write to."
            ) from error

    def _has_processes(self) -> bool:
        """Every process of the server inherits this lock. Unlike a process id, it cannot lie."""
        import fcntl

        with (self._folder / "alive.lock").open("a") as alive:
            try:
                fcntl.flock(alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def _wait_until_settled(self) -> None:
        """Wait out a server that is starting, recovering or dying."""
        deadline = time.monotonic() + _PATIENCE
        while not self.is_running() and (self._has_processes() or self._answers()):
            if time.monotonic() > deadline:
                raise FeatureStoreError(
                    f"The embedded server is running but does not answer. See {self.log}"
                )
            time.sleep(0.05)

    def _require_idle(self) -> None:
        import psycopg

        place = str(self._socket_folder())
        with psycopg.connect(host=place, port=_SOCKET_PORT, user=OWNER, dbname="postgres") as own:
            busy = own.execute(
                "SELECT FROM pg_stat_activity WHERE backend_type = 'client backend' "
                "AND state <> 'idle' AND pid <> pg_backend_pid()"
            ).rowcount
        if busy:
            raise FeatureStoreError(
                "Opening a port restarts the server, and it is at work. Try again when that is "
                "done, or run `featurestore db stop` first."
            )

    def _create(self, programs: Path) -> None:
        for folder in (self._cluster, self._cluster / "run"):
            folder.mkdir(0o700, exist_ok=True)
            _hand_over(folder)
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
            "port": port or _SOCKET_PORT,
            "unix_socket_directories": "../run",
            "unix_socket_permissions": "0700",
        }
        file = data / "featurestore.conf"
        # Made anew, so that root never writes through a link that the server's account left.
        file.unlink(missing_ok=True)
        with file.open("x") as new:
            new.write(configuration({**machine_settings(), **self._settings, **access}))
        _hand_over(file)

    def _launch(self, programs: Path, port: int | None) -> None:
        # Nothing is alive, so these are stale, and their process id may be another's by now.
        run = self._cluster / "run"
        for stale in (self.data / "postmaster.pid", *run.iterdir()):
            stale.unlink(missing_ok=True)
        if port not in (None, _SOCKET_PORT):
            # A socket is named after its port. This keeps the store's URL the same.
            (run / _SOCKET).symlink_to(f".s.PGSQL.{port}")
        self._configure(self.data, port)
        if self.log.exists():
            self.log.replace(self.log.with_suffix(".log.old"))
        self._run(programs / "pg_ctl", "start", "-s", "-t", str(_PATIENCE), data=self.data)

    def _shut_down(self) -> None:
        import signal

        # The socket answers, so this process id is current. SIGINT is PostgreSQL's fast mode.
        os.kill(int(self._state()[0]), signal.SIGINT)
        deadline = time.monotonic() + _PATIENCE
        while self._state() and (self._has_processes() or self._answers()):
            if time.monotonic() > deadline:
                raise FeatureStoreError(f"The embedded server does not stop. See {self.log}")
            time.sleep(0.02)
        self._wait_until_settled()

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
            # Only this much of the environment: no PG* setting or secret of the caller's.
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


def _hand_over(path: Path) -> None:
    if account := _account():
        os.chown(path, account["user"], account["group"], follow_symlinks=False)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _require_free(port: int) -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except (OSError, OverflowError) as error:
        raise FeatureStoreError(f"Cannot open port {port}: {error}. Give another.") from error
