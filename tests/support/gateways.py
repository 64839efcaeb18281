"""A server that requires TLS, and a real PgBouncer in front of it. Both listen on loopback."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

from featurestore.db.connections.urls import url_text
from featurestore.db.server.embedded import LOOPBACK, EmbeddedServer
from tests.support.databases import run, server_folder

PASSWORD = "only-for-this-test"


def free_port():
    with socket.create_server((LOOPBACK, 0)) as held:
        return held.getsockname()[1]


def program(name):
    if not (found := shutil.which(name) or shutil.which(name, path="/usr/sbin")):
        pytest.skip(f"{name} is not installed")
    return found


@contextmanager
def tls_server():
    """A server whose port refuses unencrypted logins. Its role `owner` is no superuser."""
    openssl = program("openssl")
    with server_folder(0o700) as folder:
        server = EmbeddedServer(folder, {"fsync": "off"})
        try:
            admin = url_text(server.url())
            key, certificate = server.data / "server.key", server.data / "server.crt"
            request = f"req -x509 -nodes -newkey rsa:2048 -days 2 -subj /CN={LOOPBACK}".split()
            subprocess.run(
                [openssl, *request, "-keyout", key, "-out", certificate],
                check=True,
                capture_output=True,
            )
            for file in (key, certificate):
                shutil.chown(file, server.data.stat().st_uid)
            rules = server.data / "pg_hba.conf"
            rules.write_text(rules.read_text().replace("host ", "hostssl "))
            run(admin, "ALTER SYSTEM SET ssl = on")
            run(admin, f"CREATE ROLE owner LOGIN CREATEDB CREATEROLE PASSWORD '{PASSWORD}'")
            server.start(free_port())
            yield server
        finally:
            server.stop()


@contextmanager
def pgbouncer(server, **settings):
    """The port of a PgBouncer for all of the server's databases, in transaction mode by default."""
    command, port = [program("pgbouncer")], free_port()
    with server_folder(0o755) as folder:
        settings = {
            "listen_addr": LOOPBACK,
            "listen_port": port,
            "unix_socket_dir": "",
            "auth_type": "scram-sha-256",
            "auth_file": folder / "users",
            "server_tls_sslmode": "require",
            "pool_mode": "transaction",
            **settings,
        }
        lines = ["[databases]", f"* = host={LOOPBACK} port={server.port}", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in settings.items()]
        for name, content in (("ini", "\n".join(lines)), ("users", f'"owner" "{PASSWORD}"')):
            (folder / name).write_text(content + "\n")
            (folder / name).chmod(0o644)
        command += ["--user", "nobody"] if os.geteuid() == 0 else []
        with subprocess.Popen([*command, "--quiet", folder / "ini"]) as process:
            try:
                while not _listens(port):
                    assert process.poll() is None, "PgBouncer did not start"
                    time.sleep(0.02)
                yield port
            finally:
                process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
