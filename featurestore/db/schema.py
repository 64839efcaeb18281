"""Whether a database holds the schema that this code expects."""

import hashlib
from functools import cache
from pathlib import Path

from sqlalchemy import Connection, text

from featurestore.errors import FeatureStoreError

_PACKAGE = Path(__file__).parent.parent
# A wheel carries sql/ and migrations/ inside the package; a checkout has them beside it.
SCHEMA_ROOT = _PACKAGE / "_schema" if (_PACKAGE / "_schema").is_dir() else _PACKAGE.parent


@cache
def known_revisions() -> list[str]:
    """The format versions that this code can open, oldest first. Alembic is slow to import."""
    files = (SCHEMA_ROOT / "migrations" / "versions").glob("[0-9]*.py")
    return sorted(file.name.partition("_")[0] for file in files)


@cache
def definitions_checksum() -> str:
    """Changes whenever a function, a view or the catalog does."""
    files = sorted(file for file in (SCHEMA_ROOT / "sql").rglob("*") if file.is_file())
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def installed_state(connection: Connection) -> tuple[str, str] | None:
    """The store's format version and definitions checksum, or None in an empty database."""
    # Unlike to_regclass, this sees what a concurrent first use has just committed.
    exists = "SELECT 1 FROM pg_tables WHERE schemaname = 'store' AND tablename = 'alembic_version'"
    if not connection.scalar(text(exists)):
        return None
    query = "SELECT version_num, engine.definitions_checksum() FROM store.alembic_version"
    revision, checksum = connection.execute(text(query)).one()
    if revision not in known_revisions():
        raise FeatureStoreError(
            f"This store has format version {revision}, and this featurestore knows versions up "
            f"to {known_revisions()[-1]}. Install a newer featurestore."
        )
    return revision, checksum


def ensure_schema(connection: Connection) -> None:
    """Give an empty database its schema, and refuse one that is not at this code's version."""
    state = installed_state(connection)
    if state == (known_revisions()[-1], definitions_checksum()):
        return
    if state and state[0] != known_revisions()[-1]:
        raise FeatureStoreError(
            f"This store has format version {state[0]}, and this featurestore needs "
            f"{known_revisions()[-1]}. Run `featurestore db upgrade` as the store's owner."
        )
    from featurestore.db.upgrade import upgrade

    upgrade(connection)
