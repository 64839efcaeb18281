"""Whether a database holds the schema that this code expects."""

import re

from sqlalchemy import Connection, text

from featurestore.db.server.binaries import NEWEST_MAJOR, OLDEST_MAJOR
from featurestore.errors import FeatureStoreError
from featurestore.installation import definitions_checksum, known_revisions, package_version

SCHEMAS = ("store", "engine", "features", "training", "reports")
EXTENSIONS = ("fuzzystrmatch", "intarray")


# Unlike to_regclass, this sees what a concurrent first use has just committed.
_HAS_STORE = text(
    "SELECT 1 FROM pg_proc JOIN pg_namespace ON pg_namespace.oid = pronamespace "
    "WHERE nspname = 'engine' AND proname = 'definitions_checksum'"
)


def server_major(connection: Connection) -> int:
    return int((connection.dialect.server_version_info or (0,))[0])


def require_usable_server(connection: Connection) -> None:
    if (major := server_major(connection)) < OLDEST_MAJOR:
        raise FeatureStoreError(
            f"This server runs PostgreSQL {major}, and featurestore needs {OLDEST_MAJOR} to "
            f"{NEWEST_MAJOR}. Use a newer server, or give no URL to use the embedded one."
        )
    if (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
        raise FeatureStoreError(
            f"This database's encoding is {encoding}, which cannot hold every word. Create one "
            "for the store with: createdb -E UTF8 -T template0 NAME"
        )


def require_known(revision: str) -> None:
    if revision not in known_revisions():
        raise FeatureStoreError(
            f"This store has format version {revision}, and this featurestore knows versions up "
            f"to {known_revisions()[-1]}. Install a newer featurestore."
        )


def installed_state(connection: Connection) -> tuple[str, str] | None:
    """The store's format version and definitions checksum, or None in an empty database.

    A store that a newer featurestore has written is refused.
    """
    if not connection.scalar(_HAS_STORE):
        return None
    query = "SELECT version_num, engine.definitions_checksum() FROM store.alembic_version"
    revision, checksum = connection.execute(text(query)).one()
    require_known(revision)
    if checksum != definitions_checksum():
        _refuse_newer_definitions(connection)
    return revision, checksum


def current_state() -> tuple[str, str]:
    """What `installed_state` gives for a store that this code has upgraded."""
    return known_revisions()[-1], definitions_checksum()


def _refuse_newer_definitions(connection: Connection) -> None:
    theirs = connection.scalar(text("SELECT engine.package_version()"))
    if _release(theirs) > _release(package_version()):
        raise FeatureStoreError(
            f"featurestore {theirs} wrote this store's functions and views, and this is "
            f"{package_version()}. Install a newer featurestore."
        )


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
