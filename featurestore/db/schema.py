"""Whether a database holds the schema that this code expects."""

import hashlib
import re
from functools import cache
from pathlib import Path

from sqlalchemy import Connection, text

from featurestore.db.binaries import NEWEST_MAJOR, OLDEST_MAJOR
from featurestore.errors import FeatureStoreError

SCHEMAS = ("store", "engine", "features", "training", "reports")
EXTENSIONS = ("fuzzystrmatch", "intarray")

_PACKAGE = Path(__file__).parent.parent
# A wheel carries sql/ and migrations/ inside the package; a checkout has them beside it.
SCHEMA_ROOT = _PACKAGE / "_schema" if (_PACKAGE / "_schema").is_dir() else _PACKAGE.parent

# Unlike to_regclass, this sees what a concurrent first use has just committed.
_HAS_STORE = text(
    "SELECT 1 FROM pg_proc JOIN pg_namespace ON pg_namespace.oid = pronamespace "
    "WHERE nspname = 'engine' AND proname = 'definitions_checksum'"
)


@cache
def known_revisions() -> list[str]:
    """The format versions that this code can open, oldest first. Alembic is slow to import."""
    files = (SCHEMA_ROOT / "migrations" / "versions").glob("[0-9]*.py")
    return sorted(file.name.partition("_")[0] for file in files)


@cache
def definitions_checksum() -> str:
    """Changes whenever a function, a view or the catalog does."""
    files = sorted(file for file in (SCHEMA_ROOT / "sql").rglob("*") if file.is_file())
    files.append(Path(__file__).with_name("templates.py"))  # It writes part of their text.
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def package_version() -> str:
    from importlib.metadata import version

    return version("featurestore")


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


def ensure_schema(connection: Connection) -> None:
    """Give an empty database its schema, and refuse one that is not at this code's version."""
    state = installed_state(connection)
    if state == current_state():
        return
    if state and state[0] != known_revisions()[-1]:
        raise FeatureStoreError(
            f"This store has format version {state[0]}, and this featurestore needs "
            f"{known_revisions()[-1]}. Run `featurestore db upgrade` as the store's owner."
        )
    from featurestore.db.upgrade import upgrade

    upgrade(connection, force=False)


def _refuse_newer_definitions(connection: Connection) -> None:
    if connection.scalar(text("SELECT to_regproc('engine.package_version')")) is None:
        return
    theirs = connection.scalar(text("SELECT engine.package_version()"))
    if _release(theirs) > _release(package_version()):
        raise FeatureStoreError(
            f"featurestore {theirs} wrote this store's functions and views, and this is "
            f"{package_version()}. Install a newer featurestore."
        )


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
