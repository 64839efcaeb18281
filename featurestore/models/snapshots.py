"""Named snapshots, and what a snapshot of a past time must know about deleted sources."""

from datetime import datetime

from sqlalchemy import func
from sqlalchemy.orm import Mapped, mapped_column

from featurestore.models.base import Base

__all__ = ["DeletedSource", "Snapshot"]


class Snapshot(Base):
    """A fixed set of sources. `SET featurestore.snapshot = 'NAME'` makes features use only them."""

    __tablename__ = "snapshots"

    name: Mapped[str] = mapped_column(primary_key=True, doc="The name that commands know it by.")
    source_ids: Mapped[list[int]] = mapped_column(doc="Its rows of store.sources, ascending.")
    as_of: Mapped[datetime | None] = mapped_column(doc="The past time that it was made from.")
    created_at: Mapped[datetime] = mapped_column(server_default=func.now(), doc="When it was made.")


class DeletedSource(Base):
    """A source that is gone. Snapshots that had it refuse to answer, and name it."""

    __tablename__ = "deleted_sources"

    id: Mapped[int] = mapped_column(
        primary_key=True, autoincrement=False, doc="Its former id in store.sources."
    )
    name: Mapped[str] = mapped_column(doc="Its name.")
    loaded_at: Mapped[datetime] = mapped_column(doc="When it loaded.")
    retired_at: Mapped[datetime] = mapped_column(doc="When it was replaced or unloaded.")
