"""What has been loaded."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import BigInteger, ColumnElement, ForeignKey, Identity, Index, false, func, select
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, QueryableAttribute, WriteOnlyMapped, mapped_column, relationship

from featurestore.models.base import Base

if TYPE_CHECKING:
    from featurestore.models import Frequency, Path, PpdbRule, SetVersion, Translation

__all__ = ["Source", "SourceFile", "in_force"]


def by_source_id(model: str) -> Any:
    """The link between a source and a bulk table, which has no foreign key to infer it from."""
    return relationship(primaryjoin=f"Source.id == foreign({model}.source_id)", viewonly=True)


def in_force(source_id: ColumnElement[int] | QueryableAttribute[int]) -> ColumnElement[bool]:
    """The condition that a row's source is in the chosen snapshot, or else is not retired."""
    ids = select(func.engine.source_ids()).scalar_subquery()
    return func.array_position(ids, source_id).is_not(None)


class Source(Base):
    """One load of data. It never changes, and unloading it removes every trace in the features."""

    __tablename__ = "sources"
    __table_args__ = (Index(None, "name", unique=True, postgresql_where="retired_at IS NULL"),)

    id: Mapped[int] = mapped_column(Identity(), primary_key=True, doc="Never used twice.")
    name: Mapped[str] = mapped_column(doc="Unique among the sources that are not retired.")
    kind: Mapped[str] = mapped_column(doc="What it holds, as in `featurestore load KIND`.")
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
    retired_at: Mapped[datetime | None] = mapped_column(
        doc="When another source replaced it. It is kept while a snapshot, model or set needs it."
    )

    files: Mapped[list[SourceFile]] = relationship(back_populates="source", passive_deletes=True)
    # These may hold millions of rows, so each gives a query, by its select(), and not a list.
    frequencies: WriteOnlyMapped[Frequency] = by_source_id("Frequency")
    paths: WriteOnlyMapped[Path] = by_source_id("Path")
    rules: WriteOnlyMapped[PpdbRule] = by_source_id("PpdbRule")
    translations: WriteOnlyMapped[Translation] = by_source_id("Translation")
    # A set's lineage knows a source by its content, as staleness does.
    sets: Mapped[list[SetVersion]] = relationship(
        secondary="store.training_set_sources",
        primaryjoin="and_(Source.checksum == foreign(SetSource.checksum), "
        "Source.kind == SetSource.kind, Source.settings == SetSource.settings, "
        "Source.language.is_not_distinct_from(SetSource.language))",
        secondaryjoin="SetVersion.id == foreign(SetSource.set_id)",
        order_by="SetVersion.id",
        viewonly=True,
    )

    @property
    def label(self) -> str:
        """What commands know it by. A retired source may share its name, so it is NAME@ID."""
        return f"{self.name}@{self.id}" if self.retired_at else self.name


class SourceFile(Base):
    """A file that a source was read from."""

    __tablename__ = "source_files"

    source_id: Mapped[int] = mapped_column(
        ForeignKey(Source.id, ondelete="CASCADE"), primary_key=True, doc="The source."
    )
    checksum: Mapped[str] = mapped_column(
        primary_key=True, doc="SHA-256 of the content, unpacked and with Unix line ends."
    )
    name: Mapped[str] = mapped_column(doc="The file's name, without its folder.")
    folder_hash: Mapped[str | None] = mapped_column(
        doc="SHA-256 of its folder's path, to tell an edited file from another of the same name."
    )
    line_hashes: Mapped[list[int] | None] = mapped_column(
        ARRAY(BigInteger), doc="CRC-32 of a sample of its lines, to recognise an edited copy."
    )

    source: Mapped[Source] = relationship(back_populates="files")
