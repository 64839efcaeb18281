"""What a set, a model or a transformer was made from, and how the store has changed since.

sql/core/lineage.sql does the comparing. This adds what only Python knows: its groups' present
versions and values.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from sqlalchemy import Connection, text

from featurestore.db import snapshots
from featurestore.db.consistent_reads import ConsistentRead, consistent_read
from featurestore.db.database import Database
from featurestore.db.driver import Fragment, driver
from featurestore.errors import FeatureStoreError
from featurestore.lineage.evidence import ComputedInPython, python_values
from featurestore.lineage.versions import Kind

type PythonGroups = Mapping[str, ComputedInPython]

_OR_ALLOW_STALE = ", or pass allow_stale (--allow-stale)."
_SOURCE_KEYS = ("name", "kind", "language", "checksum", "licence", "settings")


def source_record(source: Any) -> dict[str, Any]:
    """What a lineage keeps of a row of store.sources."""
    return {key: getattr(source, key) for key in _SOURCE_KEYS}


def loaded_sources(connection: Connection, kinds: Iterable[str]) -> list[dict[str, Any]]:
    query = text("SELECT * FROM engine.sources() WHERE kind = ANY(:kinds) ORDER BY name")
    return [source_record(row) for row in connection.execute(query, {"kinds": sorted(kinds)})]


@dataclass(frozen=True)
class Lineage:
    """Groups, each with its name, version, reads and any evidence, and the sources they read."""

    groups: list[dict[str, Any]]
    sources: list[dict[str, Any]]

    @classmethod
    def of(cls, connection: Connection, kind: Kind, version_id: int) -> Self:
        query = text("SELECT groups, sources FROM engine.lineages WHERE kind = :kind AND id = :id")
        found = connection.execute(query, {"kind": kind, "id": version_id}).first()
        if found is None:
            raise FeatureStoreError(f"This {kind} has been dropped.")
        return cls(found.groups, found.sources)

    def only(self, group: dict[str, Any]) -> Self:
        """The lineage of one of its groups."""
        sources = [source for source in self.sources if source["kind"] in group["reads"]]
        return replace(self, groups=[group], sources=sources)

    def stale_because(
        self, connection: Connection, python_groups: PythonGroups | None = None
    ) -> list[str]:
        """Every difference from the sources in force and the present groups."""
        arguments = self._arguments(connection, python_groups or {}, raising=False)
        query = "SELECT reason FROM engine.changes(%s, %s, %s) ORDER BY reason"
        return [reason for (reason,) in driver(connection).execute(query, arguments)]

    @contextmanager
    def reading(
        self,
        database: Database,
        python_groups: PythonGroups,
        since: str,
        remedy: str,
        allow_stale: bool,
        executor: Executor | None = None,
    ) -> Iterator[ConsistentRead]:
        """A read under the lineage's own sources or, with `allow_stale`, under those in force."""
        with consistent_read(database, executor) as read:
            if not allow_stale:
                pin = self.enter(read.connection, python_groups, since, remedy + _OR_ALLOW_STALE)
                read.settings = {snapshots.SETTING: pin}
            yield read

    def entering(self, since: str, remedy: str) -> Fragment:
        """The call with which one statement does what `reading` does, given no Python groups."""
        arguments = [since, remedy + _OR_ALLOW_STALE, *self._as_json]
        return Fragment("engine.enter_lineage(%s, %s, %s, %s)", arguments)

    def enter(
        self, connection: Connection, python_groups: PythonGroups, since: str, remedy: str
    ) -> str:
        """Put the lineage's own sources in force for the rest of the transaction.

        If one is gone or a group has changed, the error is "Since <since>, <what changed>. ...
        <remedy>". Returns the new value of the snapshot setting.
        """
        if any(group["name"] in python_groups for group in self.groups):
            # Python groups' samples are computed here, and may read the store.
            parts = [since, remedy, *self._as_json]
            driver(connection).execute("SELECT engine.pin_lineage(%s, %s, %s, %s)", parts)
        arguments = [since, remedy, *self._arguments(connection, python_groups, raising=True)]
        query = "SELECT engine.enter_lineage(%s, %s, %s, %s, %s)"
        [(pin,)] = driver(connection).execute(query, arguments)
        return str(pin)

    def pinned(self, database: Database) -> Database:
        """The database under the lineage's own sources, and those in force of other kinds.

        If one of its own is gone, the database is returned as it is.
        """
        query = """
            SELECT source_id FROM engine.lineage_sources(%s)
            UNION ALL SELECT id FROM engine.sources() WHERE kind <> ALL(%s)
        """
        kinds = [kind for group in self.groups for kind in group["reads"]]
        ids = [found for (found,) in database.fetch(query, [json.dumps(self.sources), kinds])]
        return database if None in ids else snapshots.pinned(database, ids)

    def _arguments(
        self, connection: Connection, python_groups: PythonGroups, *, raising: bool
    ) -> list[str]:
        python: dict[str, dict[str, Any]] = {}
        for used in self.groups:
            if used["name"] not in python_groups:
                continue
            group, evidence = python_groups[used["name"]].as_it_is_now(), used.get("evidence")
            present = python[used["name"]] = {"version": group.group.version}
            if evidence and (evidence["replaces_version"] or used["version"] == present["version"]):
                try:
                    present["values"] = python_values(connection, group, evidence["pairs"])
                except FeatureStoreError:
                    if raising:
                        raise
                    present["values"] = []
        return [*self._as_json, json.dumps(python)]

    @cached_property
    def _as_json(self) -> tuple[str, str]:
        """The groups and the sources. Columns are most of the text, and are not compared."""
        groups = [{key: group[key] for key in group if key != "columns"} for group in self.groups]
        return json.dumps(groups), json.dumps(self.sources)
