"""Feast's feature server on loopback, serving stored values from each store that runs here."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.feast_baseline import feast_python, server_options
from featurestore.parallel.workers import core_count
from tests.support.service import Request

_LOOPBACK = "127.0.0.1"


def online_stores() -> list[str]:
    return ["sqlite", "postgres", *(["redis"] if shutil.which("redis-server") else [])]


def feast_request(row_id: int) -> Request:
    body = {"feature_service": "all_values", "entities": {"row_id": [row_id]}}
    return Request("/get-online-features", json.dumps(body).encode())


@contextmanager
def feast_server(kind: str, url: str, values: pd.DataFrame) -> Iterator[str]:
    """The address of a server that has each row of `values`, under its position as row_id."""
    python = feast_python()
    environment = os.environ | {"FEAST_USAGE": "False", "DO_NOT_TRACK": "1"}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        options = {"cwd": folder, "env": environment, "stdout": subprocess.DEVNULL}
        online = server_options(url) if kind == "postgres" else {"path": "online.db"}
        if kind == "redis":
            redis = ["redis-server", "--bind", _LOOPBACK, "--save", ""]
            online = {"connection_string": stack.enter_context(_listening(redis, options))}
        config = {
            "project": "served",
            "provider": "local",
            # Without expiry, no request reads the registry again.
            "registry": {"path": "registry.db", "cache_ttl_seconds": 0},
            "online_store": {"type": kind, **online},
            "entity_key_serialization_version": 3,
        }
        (folder / "feature_store.yaml").write_text(yaml.safe_dump(config))
        values.to_parquet(folder / "values.parquet", index=False)
        job = Path(__file__).with_name("feast_server_job.py")
        subprocess.run([python, "-I", job], check=True, **options)
        serve = [python, "-I", python.with_name("feast"), "serve", "--host", _LOOPBACK]
        serve += ["--no-access-log", "--workers", str(core_count()), "--max-requests", "0"]
        yield f"http://{stack.enter_context(_listening(serve, options))}"


@contextmanager
def _listening(words: list, options: dict) -> Iterator[str]:
    """Run a server on a free port, and give its host and port once it accepts connections."""
    with socket.create_server((_LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([*words, "--port", str(port)], **options) as process:
        try:
            while process.poll() is None:
                with suppress(ConnectionError), socket.create_connection((_LOOPBACK, port)):
                    break
                time.sleep(0.2)
            else:
                raise SystemExit(f"This server did not start: {words}")
            yield f"{_LOOPBACK}:{port}"
        finally:
            process.terminate()
