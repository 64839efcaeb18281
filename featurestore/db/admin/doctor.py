"""Examine the installation, the server and the store, and change none of them."""

import platform
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

from sqlalchemy import Connection, text

from featurestore.db.admin.integrity import CHECKS
from featurestore.db.connections.urls import given_url, url_text
from featurestore.db.database import Database, Target, unchecked
from featurestore.db.schema.state import (
    current_state,
    installed_state,
    require_usable_server,
    server_major,
)
from featurestore.db.server.binaries import NEWEST_MAJOR
from featurestore.db.server.embedded import EmbeddedServer
from featurestore.errors import FeatureStoreError
from featurestore.installation import SCHEMA_ROOT, known_revisions, package_version

_EXTRAS = {"dask": "distributed", "spacy": "spacy"}
_LOW_DISK_BYTES = 1 << 30


@dataclass(frozen=True)
class Finding:
    """The result of one check. A warning or a fault comes with the next step."""

    check: str
    status: Literal["ok", "warning", "fault"]
    detail: str


def examine(target: Target = None) -> list[Finding]:
    findings = list(_installation())
    try:
        if target is None and given_url(None) is None:
            server = EmbeddedServer()
            if not server.exists():
                unmade = f"None in {server.home} yet. The first command that needs it makes it."
                return [*findings, Finding("embedded server", "ok", unmade)]
            findings.append(_disk_space(server))
        with unchecked(target) as database:
            findings += _store(database)
    except FeatureStoreError as error:
        findings.append(Finding("store", "fault", str(error)))
    return findings


def _installation() -> Iterator[Finding]:
    if known_revisions() and any((SCHEMA_ROOT / "sql").rglob("*.sql")):
        versions = f"featurestore {package_version()} on Python {platform.python_version()}."
        yield Finding("package", "ok", versions)
    else:
        yield Finding("package", "fault", "Its SQL files are missing. Install it again.")
    extras = [extra for extra, module in _EXTRAS.items() if find_spec(module)]
    yield Finding("extras", "ok", f"Installed: {', '.join(extras) or 'none'}.")


def _disk_space(server: EmbeddedServer) -> Finding:
    free = shutil.disk_usage(server.home).free
    detail = f"{free / (1 << 30):,.1f} GB are free in {server.home}."
    if free < _LOW_DISK_BYTES:
        return Finding("disk", "warning", f"{detail} Free some more before the next load.")
    return Finding("disk", "ok", detail)


def _store(database: Database) -> Iterator[Finding]:
    with database.begin() as connection:
        require_usable_server(connection)
        yield from _server(connection)
        state = installed_state(connection)
    if state is None:
        yield Finding("store", "warning", "There is none here yet. The first command makes it.")
        return
    if state != current_state():
        older = "An older featurestore wrote it. Run `featurestore db upgrade` as its owner."
        yield Finding("store", "fault", older)
        return
    yield Finding("store", "ok", f"Format version {state[0]}.")
    for check in CHECKS:
        try:
            with database.begin(repeatable=True) as connection:
                faults = list(check.find(connection))
        except FeatureStoreError as error:
            faults = [str(error)]
        yield from (Finding(check.name, check.severity, fault) for fault in faults)
        if not faults:
            yield Finding(check.name, "ok", check.ok_message)


def _server(connection: Connection) -> Iterator[Finding]:
    major = server_major(connection)
    yield Finding("server", "ok", f"PostgreSQL {major} at {url_text(connection.engine.url)}")
    if major > NEWEST_MAJOR:
        yield Finding("server", "warning", f"Only versions up to {NEWEST_MAJOR} are tested.")
    for setting, harm in (
        ("fsync", "a power cut can ruin the store"),
        ("full_page_writes", "a power cut can ruin the store"),
        ("autovacuum", "the disk space of unloaded sources is not reused"),
    ):
        if connection.scalar(text(f"SHOW {setting}")) == "off":
            yield Finding("server", "warning", f"{setting} is off, so {harm}. Turn it on.")
