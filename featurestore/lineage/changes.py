"""What a set, a model or a transformer was made from, and how the store has changed since.

sql/core/lineage.sql does the comparing. This adds what only Python knows: its groups' present
versions and values.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from sqlalchemy import Connection, text

from featurestore.db.driver import driver
from featurestore.errors import FeatureStoreError
from featurestore.lineage.evidence import ComputedInPython, python_values
from featurestore.lineage.versions import Kind

PythonGroups: TypeAlias = Mapping[str, ComputedInPython]

_SOURCE_KEYS = ("name", "kind", "language", "checksum", "licence", "settings")


def source_record(source: Any) -> dict[str, Any]:
    """What a lineage keeps of a row of store.sources."""
    return {key: getattr(source, key) for key in _SOURCE_KEYS}


def loaded_sources(connection: Connection, kinds: Iterable[str]) -> list[dict[str, Any]]:
    query = text("SELECT * FROM store.sources WHERE kind = ANY(:kinds) ORDER BY name")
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

    def stale_because(
        self, connection: Connection, python_groups: PythonGroups | None = None
    ) -> list[str]:
        """Every difference from the store as it is now. Empty if there is none."""
        arguments = self._arguments(connection, python_groups or {}, raising=False)
        query = "SELECT reason FROM engine.changes(%s, %s, %s) ORDER BY reason"
        return [reason for (reason,) in driver(connection).execute(query, arguments)]

    def check(
        self, connection: Connection, python_groups: PythonGroups, since: str, remedy: str
    ) -> None:
        """Refuse to compute if new values would not match the old.

        The error reads "Since <since>, <what changed>. ... <remedy>, or pass allow_stale".
        """
        arguments = [since, remedy, *self._arguments(connection, python_groups, raising=True)]
        driver(connection).execute("SELECT engine.check_lineage(%s, %s, %s, %s, %s)", arguments)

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
        return [json.dumps(part) for part in (self.groups, self.sources, python)]
