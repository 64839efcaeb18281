"""With your own server, the commands need nothing that only POSIX has.

This hides those modules and functions from a process on Linux. It is no test on Windows itself.
"""

import subprocess
import sys

import pytest

from featurestore.db.server.binaries import SETTING, client_program
from tests.support.databases import CORPUS, contents

SCRIPT = """
import os, signal, sys
# These libraries have branches of their own for Windows, which cannot run here.
import asyncio, filelock, multiprocessing.connection, platformdirs, shutil, subprocess, tempfile
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "grp", "resource", "termios"]))
for name in (
    "geteuid fork register_at_fork fchmod chown setpgid killpg sysconf sched_getaffinity"
).split():
    delattr(os, name)
os.process_cpu_count = os.cpu_count  # As the module itself does where it has no affinity.
for name in ("SIGKILL", "SIGHUP", "SIGPIPE", "SIGALRM", "SIGUSR1"):
    delattr(signal, name)

import pkgutil, importlib, featurestore
from featurestore.cli import main
for module in pkgutil.walk_packages(featurestore.__path__, "featurestore."):
    if not module.name.endswith(".conda"):
        importlib.import_module(module.name)

def run(*words):
    sys.argv = ["featurestore", *words]
    try:
        main()
    except SystemExit as end:
        return end.code

store, empty = sys.argv[1:]
for command in (
    "load corpus more.conllu",
    "materialize mine pairs.tsv",
    "export mine mine.csv",
    "report mine",
    "doctor",
    "db backup store.dump",
    "db shell -c SELECT",
):
    assert not run("--db", store, *command.split()), command
assert not run("--db", empty, "db", "restore", "store.dump")
assert run("db", "start") == 1
"""


@pytest.mark.slow
def test_commands_run_without_posix(filled, new_database, tmp_path, monkeypatch):
    monkeypatch.setenv(SETTING, str(client_program("pg_dump").parent))
    (tmp_path / "more.conllu").write_text(CORPUS.replace("cat", "rat"))
    (tmp_path / "pairs.tsv").write_text("dogs\trats\tchase\nrats\tdogs\tflee\n")
    with new_database() as empty:
        command = [sys.executable, "-c", SCRIPT, filled, empty]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        assert contents(empty) == contents(filled)
    assert "The embedded server runs on Linux and macOS" in result.stderr
    assert "rats" in (tmp_path / "mine.csv").read_text()
