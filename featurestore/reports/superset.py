"""Write the dashboards as an Apache Superset import bundle: a zip file of YAML."""

import zipfile
from io import BytesIO
from pathlib import Path

import yaml
from sqlalchemy import URL, Connection, text

from featurestore.db.admin.roles import tcp_address, uses_socket
from featurestore.db.database import Database
from featurestore.db.driver import driver
from featurestore.db.server.data_directory import LOOPBACK
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.outputs import replacing
from featurestore.reports.superset_bundle import Bundle

# Superset asks for the password when it imports a URL with this in its place.
_PASSWORD_MASK = "X" * 10


def write_bundle(
    database: Database, path: Path, reader: str, host: str | None, port: int | None, overwrite: bool
) -> None:
    if path.suffix.lower() != ".zip":
        raise FeatureStoreError(f"Superset imports .zip files, so give {path} that ending.")
    with database.begin(repeatable=True) as connection:
        _check_reader(connection, reader)
        files = dict(Bundle(connection, _reader_url(database, reader, host, port)).files())
    archive = BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as bundle:
        for name, content in files.items():
            document = yaml.safe_dump({**content, "version": "1.0.0"}, sort_keys=False)
            bundle.writestr(f"featurestore/{name}.yaml", document)
    with replacing(path, "export-dashboards", overwrite=overwrite) as file:
        file.write(archive.getvalue())


def _check_reader(connection: Connection, reader: str) -> None:
    query = """
        SELECT has_table_privilege(oid, 'reports.sets', 'SELECT') FROM pg_roles
        WHERE rolname::text = :reader
    """
    if not (reader.isprintable() and connection.scalar(text(query), {"reader": reader})):
        raise FeatureStoreError(
            f"No role named {excerpt(reader)} can read this store. "
            "To make one, run: featurestore db create-reader ROLE"
        )


def _reader_url(database: Database, reader: str, host: str | None, port: int | None) -> URL:
    """The URL at which Superset finds the store. It has none of our own credentials."""
    if host is not None and (not host or set(host) & set("/@?# ")):
        # The message leaves the value out, since it may be a whole URL with a password.
        raise FeatureStoreError("Give the host as a bare name or address, such as db.example.org.")
    with database.connect() as connection:
        info = driver(connection).info
        name = info.dbname
        sslmode = None if uses_socket(connection) else info.get_parameters().get("sslmode")
        own_host, own_port = tcp_address(connection) or (LOOPBACK, None)
    if (port := own_port if port is None else port) is None:
        raise FeatureStoreError(
            "Superset needs a port, and this store is reached through a socket. Give --port, or "
            "for the embedded server first run: featurestore db start --port 5433"
        )
    if not 0 < port < 65536:
        raise FeatureStoreError(f"{port} is not a port. Give a number from 1 to 65535.")
    options = {"sslmode": sslmode} if sslmode else {}
    return URL.create(
        "postgresql+psycopg2", reader, _PASSWORD_MASK, host or own_host, port, name, options
    )
