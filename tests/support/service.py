"""The service on a free port of loopback, and clients that keep it busy."""

import http.client
import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import urlencode, urlsplit

import httpx

from featurestore.web.app import create_app, listen, server_for
from tests.support.databases import command

MARKUP = '<script>alert(1)</script>"{{7*7}}&amp;'


@contextmanager
def serving(store, **options):
    """A client of the service, which runs in a thread of this process."""
    server = server_for(create_app(store, **options))
    with listen("127.0.0.1", 0, None) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serve_command(url, *options):
    """The address of `featurestore serve`, in a process of its own."""
    process = command("--db", url, "serve", "--port", 0, *options)
    try:
        line = process.stdout.readline()
        assert line.startswith("Serving at"), process.communicate()
        yield line.split()[2]
    finally:
        process.terminate()
        process.communicate(timeout=60)


@dataclass
class Traffic:
    """What clients saw: each request's seconds, the failures, and what the answers named."""

    seconds: list = field(default_factory=list)
    failures: list = field(default_factory=list)
    named: list = field(default_factory=list)

    def answers_by(self, key):
        return Counter(answer[key] for answer in self.named if answer[key])


@contextmanager
def clients(address, number, paths, pairs):
    """Clients that ask `paths` in turn about `pairs`, without a pause, until the block ends."""
    traffic, stop, turns = Traffic(), threading.Event(), count()

    def ask():
        connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
        while not stop.is_set():
            turn = next(turns)
            x, y = pairs[turn % len(pairs)]
            path = paths[turn % len(paths)]
            query = {"term": x} if path == "/v1/related" else {"x": x, "y": y}
            start = time.perf_counter()
            connection.request("GET", f"{path}?{urlencode(query)}")
            response = connection.getresponse()
            body = response.read()
            traffic.seconds.append(time.perf_counter() - start)
            if response.status == 200:
                answer = json.loads(body)
                traffic.named.append({"model": answer["model"], "snapshot": answer["snapshot"]})
            else:
                traffic.failures.append((path, response.status, body.decode()))
        connection.close()

    with ThreadPoolExecutor(number) as pool:
        running = [pool.submit(ask) for _ in range(number)]
        try:
            yield traffic
        finally:
            stop.set()
        for client in running:
            client.result()
