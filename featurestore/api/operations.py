"""The facade's methods for running a store."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from featurestore.api.base import Connected
from featurestore.db.connections.urls import url_text
from featurestore.db.database import Target, unchecked
from featurestore.db.server.embedded import EmbeddedServer

if TYPE_CHECKING:
    from featurestore.db.admin.doctor import Finding
    from featurestore.db.admin.roles import Reader


class OperationMethods(Connected):
    """Running a store. The static methods are for a store that cannot be opened yet."""

    @property
    def url(self) -> str:
        """The store's URL, for psql and other tools. It leaves the password out."""
        return url_text(self.engine.url)

    def create_reader(self, role: str, *, timeout: int = 60, reset: bool = False) -> Reader:
        """Make a login that can read everything, now and later, and change nothing.

        Its statements stop after `timeout` seconds. `reset` gives an earlier reader a new password.
        """
        from featurestore.db.admin.roles import create_reader

        return create_reader(self.database, role, timeout, reset)

    def backup(self, path: str | PathLike[str], *, overwrite: bool = False) -> int:
        """Write the whole database to one file, and return its size."""
        from featurestore.db.admin.backup import backup

        return backup(self.database, Path(path), overwrite=overwrite)

    def doctor(self) -> list[Finding]:
        """Check the installation, the server and the store's integrity."""
        from featurestore.db.admin.doctor import examine

        return examine(self.engine)

    @staticmethod
    def restore(path: str | PathLike[str], url: Target) -> None:
        """Restore a backup into an unused database. A `url` of None means the default store."""
        from featurestore.db.admin.backup import restore

        with unchecked(url) as database:
            restore(database, Path(path))

    @staticmethod
    def upgrade(url: Target) -> str | None:
        """Bring a store to this version, and return the format version that it had, if any."""
        from featurestore.db.schema.upgrade import upgrade

        with unchecked(url) as database, database.begin() as connection:
            return upgrade(connection)

    @staticmethod
    def start_server(port: int | None = None) -> bool:
        """Start the embedded server, also on a port of loopback if given. False if it was up."""
        return EmbeddedServer().start(port)

    @staticmethod
    def stop_server() -> bool:
        """Stop the embedded server. False if it was not running."""
        return EmbeddedServer().stop()
