"""This installation: its version, and where its SQL files and migrations are."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent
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
    files.append(_PACKAGE / "db" / "schema" / "templates.py")  # It writes part of their text.
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def package_version() -> str:
    from importlib.metadata import version

    return version("featurestore")
