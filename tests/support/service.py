"""The service on a free port of loopback, and clients that keep it busy."""

import http.client
import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import cycle
from typing import NamedTuple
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


class Request(NamedTuple):
    """A GET or, with a JSON body, a POST."""

    target: str
    body: bytes | None = None


def requests_for(paths, pairs):
    """A request about each pair, to each of the paths in turn."""
    return [
        Request(f"{path}?{urlencode({'term': x} if 'related' in path else {'x': x, 'y': y})}")
        for path, (x, y) in zip(cycle(paths), pairs)
    ]


@dataclass
class Traffic:
    """What clients saw: each request's seconds, the failures, and the bodies of the answers."""

    seconds: list = field(default_factory=list)
    failures: list = field(default_factory=list)
    bodies: list = field(default_factory=list)

    def answers_by(self, key):
        return Counter(filter(None, (json.loads(body)[key] for body in self.bodies)))


@contextmanager
def clients(address, number, requests):
    """Clients that send the requests in turn, without a pause, until the block ends."""
    traffic, stop, turns = Traffic(), threading.Event(), cycle(requests)

    def ask():
        connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
        while not stop.is_set():
            target, body = next(turns)
            headers = {"Content-Type": "application/json"} if body else {}
            start = time.perf_counter()
            connection.request("POST" if body else "GET", target, body, headers)
            response = connection.getresponse()
            answer = response.read()
            traffic.seconds.append(time.perf_counter() - start)
            if response.status == 200:
                traffic.bodies.append(answer)
            else:
                traffic.failures.append((target, response.status, answer))
        connection.close()

    with ThreadPoolExecutor(number) as pool:
        running = [pool.submit(ask) for _ in range(number)]
        try:
            yield traffic
        finally:
            stop.set()
        for client in running:
            client.result()
