"""The service under generated requests, under many clients, and when PostgreSQL restarts."""

import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

from featurestore import FeatureStore
from featurestore.db.connections.urls import url_text
from featurestore.db.server.embedded import EmbeddedServer
from tests.support.corpora import write
from tests.support.service import clients, requests_for, serve_command, serving
from tests.support.stores import WORDS, corpus

pytestmark = pytest.mark.slow


def test_schemathesis_finds_no_server_error(client, tmp_path):
    client.get("/health")
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    options = ["--checks", checks, "--max-examples", "25", "--seed", "0"]
    program = Path(sys.executable).with_name("schemathesis")
    words = [program, "run", f"{client.base_url}/openapi.json", *options]
    run = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_sixteen_clients_across_a_load_and_a_promotion(served, served_url, tmp_path):
    def wait_for_more(traffic):
        goal, deadline = len(traffic.seconds) + 60, time.monotonic() + 60
        while len(traffic.seconds) < goal and time.monotonic() < deadline:
            time.sleep(0.05)

    served.promote("ready_v1")
    served.train("six", kind="linear", name="ready", without="lexical", ablation="none")
    paths = ["/v1/features", "/v1/predict", "/v1/related"]
    requests = requests_for(paths, zip(WORDS, WORDS[::-1], strict=True))
    served.related("box")
    with serve_command(served_url) as address, clients(address, 16, requests) as traffic:
        wait_for_more(traffic)
        served.load_corpus(write(tmp_path, "more.conllu", corpus(1)), replace="corpus")
        wait_for_more(traffic)
        served.promote("ready_v2")
        wait_for_more(traffic)
    assert traffic.failures == []
    assert set(traffic.answers_by("model")) == {"ready_v1", "ready_v2"}
    assert len(traffic.answers_by("snapshot")) > 1


def test_it_outlives_a_restart_of_postgresql(tmp_path_factory):
    server = EmbeddedServer(tmp_path_factory.mktemp("pg"), {"fsync": "off"})
    try:
        with FeatureStore(url_text(server.url())) as store, serving(store) as client:
            before = client.get("/v1/features?x=dog&y=cat").json()
            server.stop()
            for path in ("/health", "/v1/features?x=dog&y=cat", "/v1/predict?x=dog&y=cat", "/"):
                assert client.get(path).status_code == httpx.codes.SERVICE_UNAVAILABLE
            server.start()
            assert client.get("/v1/features?x=dog&y=cat").json() == before
            # With no request in between, the pool still holds a connection to the old server.
            server.stop()
            server.start()
            assert client.get("/v1/features?x=dog&y=cat").json() == before
    finally:
        server.stop()
