"""What has been loaded."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Identity, false, func
from sqlalchemy.orm import Mapped, mapped_column, relationship

from featurestore.models.base import Base

__all__ = ["Source", "SourceFile"]


class Source(Base):
    """One load of data. It never changes, and unloading it removes every trace in the features."""

    __tablename__ = "sources"

    id: Mapped[int] = mapped_column(Identity(), primary_key=True, doc="Never used twice.")
    name: Mapped[str] = mapped_column(unique=True, doc="The name that commands know it by.")
    kind: Mapped[str] = mapped_column(
        doc="wordnet, corpus, frequencies, ppdb, translations or treebank."
    )
    language: Mapped[str | None] = mapped_column(doc="The foreign language of translations.")
    derived: Mapped[bool] = mapped_column(
        server_default=false(), doc="Computed from other sources, not read from files."
    )
    checksum: Mapped[str] = mapped_column(
        doc="Its one file's, or the SHA-256 of its files' checksums."
    )
    licence: Mapped[str | None] = mapped_column(doc="The data's licence, where one was given.")
    settings: Mapped[dict[str, Any]] = mapped_column(doc="The options that shaped its rows.")
    row_counts: Mapped[dict[str, Any]] = mapped_column(doc="How much it holds, by unit.")
    loaded_at: Mapped[datetime] = mapped_column(server_default=func.now(), doc="When it loaded.")

    files: Mapped[list["SourceFile"]] = relationship(back_populates="source", passive_deletes=True)


class SourceFile(Base):
    """A file that a source was read from."""

    __tablename__ = "source_files"

    source_id: Mapped[int] = mapped_column(
        ForeignKey(Source.id, ondelete="CASCADE"), primary_key=True, doc="The source."
    )
    checksum: Mapped[str] = mapped_column(
        primary_key=True, doc="SHA-256 of the content, gunzipped and with Unix line ends."
    )
    name: Mapped[str] = mapped_column(doc="The file's name, without its folder.")

    source: Mapped[Source] = relationship(back_populates="files")
