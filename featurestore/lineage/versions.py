"""The numbered versions of sets and models. `engine.version_id` says which one a name means."""

import re
from typing import Literal

from sqlalchemy import Connection, text

from featurestore.errors import FeatureStoreError

type Kind = Literal["set", "model"]


def split_name(name: str, version: int | None = None) -> tuple[str, int | None]:
    """`bless_v2` is version 2 of `bless`."""
    if version is None and (match := re.fullmatch(r"(.+)_v([0-9]{1,9})", str(name))):
        return match[1], int(match[2])
    return name, version


def next_version(connection: Connection, kind: Kind, name: str) -> int:
    """A number that the name has never had, so that bless_v2 always means one thing."""
    query = """
        INSERT INTO store.version_counters AS c (kind, name, last_version) VALUES (:kind, :name, 1)
        ON CONFLICT (kind, name) DO UPDATE SET last_version = c.last_version + 1
        RETURNING last_version
    """
    return int(connection.scalars(text(query), {"kind": kind, "name": name}).one())


def find(connection: Connection, kind: Kind, name: str, version: int | None = None) -> int:
    """The id of a version, by default the latest."""
    full_name = str(name) if version is None else f"{name}_v{version}"
    wanted = {"kind": kind, "name": full_name.replace("\0", "\\0")}  # PostgreSQL refuses NUL.
    return int(connection.scalars(text("SELECT engine.version_id(:kind, :name)"), wanted).one())


def to_drop(
    connection: Connection, kind: Kind, name: str, version: int | None, all_versions: bool
) -> tuple[str, dict[int, int], list[int]]:
    """The bare name, the ids of all its versions by number, and the numbers to drop."""
    found = find(connection, kind, name, version)
    if version is None and name.endswith("@production"):
        raise FeatureStoreError(f"Name the version to drop by its number, not as {name}.")
    name, version = split_name(name, version)
    query = text("SELECT version, id FROM engine.versions WHERE kind = :kind AND name = :name")
    ids = {row.version: row.id for row in connection.execute(query, {"kind": kind, "name": name})}
    if version is not None and all_versions:
        raise FeatureStoreError(f"Name either one version or all versions of {name}, not both.")
    if version is None and len(ids) > 1 and not all_versions:
        raise FeatureStoreError(
            f"{name} has {len(ids)} versions. Name one, as {name}_v{max(ids)}, or ask for all "
            "versions (--all)."
        )
    return name, ids, [number for number in sorted(ids) if all_versions or ids[number] == found]
