"""The connection that all parts of the facade share."""

from types import TracebackType
from typing import TYPE_CHECKING, Self

from featurestore.db.database import Database, Target

if TYPE_CHECKING:
    from sqlalchemy import Engine
    from sqlalchemy.orm import Session


class Connected:
    """Holds the database. Methods import what they need when called, to keep start-up quick."""

    def __init__(self, url: Target = None) -> None:
        self.database = Database(url)

    @property
    def engine(self) -> Engine:
        """The SQLAlchemy engine, for your own queries."""
        return self.database.engine

    def session(self) -> Session:
        """A new ORM session, for the classes in `featurestore.models`."""
        from sqlalchemy.orm import Session

        return Session(self.engine)

    def close(self) -> None:
        """Close the pooled connections. The server stays up."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()
