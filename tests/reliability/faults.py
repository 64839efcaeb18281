"""Run a command in a forked process, and strike it with a fault at a chosen step. Linux only."""

import itertools
import mmap
import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import weakref
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psycopg

from featurestore.__main__ import main
from featurestore.db.connections.urls import url_text
from featurestore.db.server.embedded import EmbeddedServer
from tests.support.databases import server_folder

FAULTS = ("kill the client", "kill the server", "drop the connection", "Ctrl-C", "fill the disk")
PATIENCE = 120
_SETTINGS = {
    "fsync": "off",
    "shared_buffers": "32MB",
    "min_wal_size": "32MB",
    "max_wal_size": "64MB",
    "autovacuum": "off",
}


class Strike(NamedTuple):
    """A fault, before one exchange with the server or a `delay` in seconds into it."""

    fault: str
    step: int
    delay: float


class Ending(NamedTuple):
    status: int | None  # None if the command hung.
    errors: str
    steps: int
    struck: bool
    survivors: list[int]


class Rig:
    """A server of its own and a folder for files, on a small disk of their own if `mounted`."""

    def __init__(self, folder, mounted):
        self.folder, self.mounted = folder, mounted
        self.server = EmbeddedServer(folder / "home", _SETTINGS)
        self._address = self.server.url()
        self._ballast = folder / "ballast"

    def url(self, database):
        return url_text(self._address.set(database=database))

    def kill_server(self):
        for process in self._server_processes():
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)

    def fill_disk(self):
        if self.mounted:
            with self._ballast.open("wb") as file, suppress(OSError):
                while free := shutil.disk_usage(self.folder).free:
                    os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, free)
            return
        # Root's server runs under another account, which is the one that may set its limits.
        owner = self.server.data.stat()
        account = (
            {} if owner.st_uid == os.getuid() else {"user": owner.st_uid, "group": owner.st_gid}
        )
        for process in self._server_processes()[1:]:
            limit = ["prlimit", f"--pid={process}", "--fsize=4096"]
            result = subprocess.run(limit, capture_output=True, **account)
            assert not result.returncode or not Path(f"/proc/{process}").exists(), result.stderr
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    def recover(self, fault):
        """What an operator would do: free the disk, and start the server if it is down."""
        self._ballast.unlink(missing_ok=True)
        if fault == "fill the disk" and not self.mounted:
            self.kill_server()  # A limit ends only with its process.
        deadline = time.monotonic() + PATIENCE
        while True:
            self.server.start()
            try:
                return psycopg.connect(self.url("postgres")).close()
            except psycopg.OperationalError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    def _server_processes(self):
        postmaster = int((self.server.data / "postmaster.pid").read_text().split()[0])
        return [postmaster, *(pid for pid, parent, _ in _processes() if parent == postmaster)]


@contextmanager
def own_rig(mount=True):
    with server_folder(0o700) as folder:
        options = ["-t", "tmpfs", "-o", "size=256m,mode=700", "tmpfs", folder]
        mounted = mount and not subprocess.run(["mount", *options], capture_output=True).returncode
        try:
            yield Rig(folder, mounted)
        finally:
            EmbeddedServer(folder / "home").stop()
            if mounted:
                subprocess.run(["umount", "--lazy", folder], check=True)


def run_command(rig, arguments, strike=None):
    """The real command line, in a child of this process, which has its imports done."""
    # The steps taken and whether the fault struck, where they outlast a killed child.
    shared = memoryview(mmap.mmap(-1, 16)).cast("q")
    sys.stdout.flush()
    with tempfile.TemporaryFile() as errors:
        if not (child := os.fork()):
            _be_the_command(rig, arguments, strike, shared, errors)
        if hung := not _ends_in_time(child):
            os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        errors.seek(0)
        printed = errors.read().decode()
    return Ending(None if hung else status, printed, shared[0], bool(shared[1]), survivors(child))


def _ends_in_time(child):
    """It polls, because some builds of Python lack os.pidfd_open."""
    deadline = time.monotonic() + PATIENCE
    while not os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def survivors(session):
    """The processes of a session that do not end by themselves."""
    deadline = time.monotonic() + 20
    while alive := [pid for pid, _, its_session in _processes() if its_session == session]:
        if time.monotonic() > deadline:
            break
        time.sleep(0.1)
    return alive


def _processes():
    """Each live process, with its parent and its session."""
    for file in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, parent, _, session = (file / "stat").read_text().rpartition(")")[2].split()[:4]
            if state != "Z":
                yield int(file.name), int(parent), int(session)


def _be_the_command(rig, arguments, strike, shared, errors):
    status = 99
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.dup2(errors.fileno(), 2)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.argv = ["featurestore", *map(str, arguments)]
        _count_steps(rig, strike, shared)
        main()
    except SystemExit as ending:
        status = ending.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            # As the interpreter would, so that a thread that never ends shows as a hang.
            threading._shutdown()
        finally:
            os._exit(status)


def _count_steps(rig, strike, shared):
    connections, numbers = weakref.WeakSet(), itertools.count(1)
    wait, fsync = psycopg.Connection.wait, os.fsync

    def drop_connections():
        for connection in list(connections):
            with suppress(OSError, psycopg.Error):
                socket.socket(fileno=os.dup(connection.fileno())).shutdown(socket.SHUT_RDWR)

    def hit():
        shared[1] = 1
        inject = {
            "kill the client": lambda: os.kill(os.getpid(), signal.SIGKILL),
            "kill the server": rig.kill_server,
            "drop the connection": drop_connections,
            "Ctrl-C": lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT),
            "fill the disk": rig.fill_disk,
        }[strike.fault]
        try:
            inject()
        except Exception:
            # The command would report the rig's failure as a tidy error, and pass.
            traceback.print_exc()
            os._exit(99)

    def step():
        shared[0] = number = next(numbers)
        if strike and number == strike.step:
            threading.Timer(strike.delay, hit).start() if strike.delay else hit()

    def waiting(connection, exchange, *arguments, **keywords):
        connections.add(connection)
        # The rows of a COPY would outnumber all other steps.
        if getattr(exchange, "__name__", "") != "_read_gen":
            step()
        return wait(connection, exchange, *arguments, **keywords)

    def syncing(descriptor):
        step()
        fsync(descriptor)

    psycopg.Connection.wait, os.fsync = waiting, syncing
