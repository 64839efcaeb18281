"""The application, and the server that runs it."""

import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from starlette.staticfiles import StaticFiles

from featurestore.api import FeatureStore
from featurestore.errors import FeatureStoreError, TimeLimitError, excerpt, notices
from featurestore.installation import package_version
from featurestore.relations import DEFAULT_MODEL
from featurestore.web import refusals
from featurestore.web.guard import Guard, is_loopback
from featurestore.web.indexing import Indexer
from featurestore.web.pages import page_routes
from featurestore.web.routes import json_routes
from featurestore.web.service import Service

TIME_LIMIT = 5.0
# Indexing a large corpus takes minutes, so after these seconds the other routes open without it.
_WAIT_FOR_INDEX = 20
_SHORTEST_TOKEN = 16
_MAKE_A_TOKEN = (
    'Make one with: export FEATURESTORE_TOKEN=$(python -c "import secrets; '
    'print(secrets.token_urlsafe())")'
)


def create_app(
    store: FeatureStore,
    *,
    token: str | None = None,
    model: str = DEFAULT_MODEL,
    time_limit: float = TIME_LIMIT,
    reviewer: str | None = None,
) -> FastAPI:
    """The service as an ASGI application. Without a `token`, it answers only this machine.

    `model` is used when a request names none, and `reviewer` when a browser gives no name.
    """
    if token is not None and not (len(token) >= _SHORTEST_TOKEN and token.isprintable()):
        raise FeatureStoreError(
            f"A token needs at least {_SHORTEST_TOKEN} printable characters. {_MAKE_A_TOKEN}"
        )
    # FastAPI's own pages of documentation load scripts from another site.
    app = FastAPI(
        title="featurestore",
        summary="How are two phrases related?",
        description="If the service has a token, send the header `Authorization: Bearer TOKEN`.",
        version=package_version(),
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    service = app.state.service = Service(store, model, time_limit)
    app.include_router(json_routes(service))
    app.include_router(page_routes(service, reviewer), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in refusals.HANDLED:
        app.add_exception_handler(kind, refusals.handle)
    app.add_middleware(Guard, token=token)
    return app


def listen(host: str, port: int, token: str | None) -> socket.socket:
    """A listening socket. Port 0 means any free one."""
    if token is None and not is_loopback(host):
        raise FeatureStoreError(
            f"Other machines could reach {excerpt(host)}, so it needs a token. {_MAKE_A_TOKEN}"
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise FeatureStoreError(
            f"Cannot listen on that address: {error.strerror}. Choose another --port or --host."
        ) from None
    # Connections inherit this. Without it, each response's body would wait for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_for(app: FastAPI) -> uvicorn.Server:
    # Unlike httptools, h11 limits the size of a request's headers.
    config = uvicorn.Config(
        app,
        http="h11",
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=15,
    )
    return uvicorn.Server(config)


def run(
    app: FastAPI, store: FeatureStore, listener: socket.socket, on_ready: Callable[[str], None]
) -> None:
    """Prepare, tell `on_ready` the address, and serve until the process is stopped."""
    service: Service = app.state.service
    service.indexer = Indexer(store, service.store)
    service.indexer.wait(_WAIT_FOR_INDEX)
    try:
        service.hasty_store.answer_predictions([("dog", "animal")], service.model)
    except TimeLimitError:
        pass  # The first request loads the model instead.
    except FeatureStoreError as error:
        notices.warning("Requests that name no model will get no prediction yet. %s", error)
    host, port = listener.getsockname()[:2]
    on_ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
    with suppress(KeyboardInterrupt):  # Ctrl-C is how a server is meant to end.
        server_for(app).run([listener])
