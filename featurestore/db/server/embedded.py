"""The PostgreSQL server that featurestore runs when it is given no URL."""

import hashlib
import os
import re
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL

from featurestore.db.server.binaries import server_programs
from featurestore.db.server.data_directory import (
    LOOPBACK,
    OWNER,
    SOCKET,
    SOCKET_PORT,
    WAIT_SECONDS,
    DataDirectory,
)
from featurestore.downloads.fetching import file_lock
from featurestore.downloads.folders import home_folder, is_windows, own_folder
from featurestore.errors import FeatureStoreError, notices

# A socket's whole path has 103 bytes at most, and clients disagree on how to quote it in a URL.
_PLAIN_SHORT_PATH = re.compile(r"[\w./-]{1,85}", re.ASCII)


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
        self._folder = self.home / "server"
        self._files = DataDirectory(self._folder, settings or {})
        self.data, self.log = self._files.data, self._files.log

    def url(self) -> URL:
        """The store's URL, through the private socket. The server is started if need be."""
        self.start()
        place = {"host": str(self._socket_folder()), "port": str(SOCKET_PORT)}
        return URL.create("postgresql", OWNER, database=OWNER, query=place)

    def exists(self) -> bool:
        return os.path.exists(self._folder)

    def is_running(self) -> bool:
        return self._pid_file()[7:8] == ["ready"] and self._accepts_connections()

    @property
    def port(self) -> int | None:
        """The port that is open on loopback, if any."""
        state = self._pid_file()
        return int(state[3]) if state[5:6] == [LOOPBACK] and self._accepts_connections() else None

    def start(self, port: int | None = None) -> bool:
        """Start the server, or reopen it on `port`. False if nothing needed to change."""

        def is_as_requested() -> bool:
            return self.is_running() and port in (None, self.port)

        if is_as_requested():
            return False
        with self._exclusive():
            self._wait_until_settled()
            if is_as_requested():
                return False
            programs = server_programs(self._files.major_version())
            if port is not None:
                _require_free(port)
            if self.is_running():
                self._require_idle()
                self._shut_down()
            if self._files.major_version() is None:
                self._files.create(programs)
            self._files.launch(programs, port)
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
            if not self._accepts_connections():
                return False
            self._shut_down()
            if (folder := self._socket_folder()).is_symlink():
                folder.unlink()
        return True

    def _pid_file(self) -> list[str]:
        """postmaster.pid: process, data, time, port, socket folder, address, memory, status."""
        try:
            lines = (self.data / "postmaster.pid").read_text(errors="replace").split("\n")
        except OSError:
            return []
        # The data folder's name may itself hold a line break.
        del lines[1 : max(1, len(lines) - 8)]
        return [line.strip() for line in lines]

    def _socket_folder(self) -> Path:
        folder = self._files.sockets
        if _PLAIN_SHORT_PATH.fullmatch(str(folder)):
            return folder
        # Only a link goes in /tmp, since a cleaner of /tmp could remove the socket itself.
        link = own_folder("/tmp") / hashlib.sha256(bytes(folder)).hexdigest()[:16]
        with suppress(FileExistsError):
            link.symlink_to(folder)
        return link

    def _accepts_connections(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.settimeout(5)
            return probe.connect_ex(str(self._socket_folder() / SOCKET)) == 0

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

    def _wait_until_settled(self) -> None:
        """Wait while the server is starting, recovering or shutting down."""
        deadline = time.monotonic() + WAIT_SECONDS
        while not self.is_running() and (
            self._files.has_processes() or self._accepts_connections()
        ):
            if time.monotonic() > deadline:
                raise FeatureStoreError(
                    f"The embedded server is running but does not answer. See {self.log}"
                )
            time.sleep(0.05)

    def _require_idle(self) -> None:
        import psycopg

        place = str(self._socket_folder())
        with psycopg.connect(host=place, port=SOCKET_PORT, user=OWNER, dbname="postgres") as own:
            busy = own.execute(
                "SELECT FROM pg_stat_activity WHERE backend_type = 'client backend' "
                "AND state <> 'idle' AND pid <> pg_backend_pid()"
            ).rowcount
        if busy:
            raise FeatureStoreError(
                "Opening a port restarts the server, and it is busy. Try again when that is "
                "done, or run `featurestore db stop` first."
            )

    def _shut_down(self) -> None:
        import signal

        # The socket answers, so this process id is current. SIGINT is PostgreSQL's fast mode.
        os.kill(int(self._pid_file()[0]), signal.SIGINT)
        deadline = time.monotonic() + WAIT_SECONDS
        while self._pid_file() and (self._files.has_processes() or self._accepts_connections()):
            if time.monotonic() > deadline:
                raise FeatureStoreError(f"The embedded server does not stop. See {self.log}")
            time.sleep(0.02)
        self._wait_until_settled()


def _require_free(port: int) -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except (OSError, OverflowError) as error:
        raise FeatureStoreError(f"Cannot open port {port}: {error}. Give another.") from error
