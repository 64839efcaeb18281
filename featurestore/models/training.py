"""Training sets and their lineage. Their rows are in the training schema."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Identity, UniqueConstraint, func
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Mapped, mapped_column, relationship

from featurestore.models.base import Base, Count, Phrase

__all__ = ["SetGroup", "SetSource", "SetVersion", "VersionCounter", "VocabularyEntry"]


class SetVersion(Base):
    """One immutable version of a training set."""

    __tablename__ = "training_sets"
    __table_args__ = (UniqueConstraint("name", "version"),)

    id: Mapped[int] = mapped_column(Identity(), primary_key=True, doc="Never used twice.")
    name: Mapped[str] = mapped_column(doc="The set's name.")
    version: Mapped[int] = mapped_column(doc="From 1. The highest is training.<name>.")
    created_at: Mapped[datetime] = mapped_column(server_default=func.now(), doc="When it was made.")
    row_count: Mapped[Count] = mapped_column(doc="Its rows, in all splits.")
    columns: Mapped[list[str]] = mapped_column(doc="Its dense feature columns, in order.")
    settings: Mapped[dict[str, Any]] = mapped_column(doc="The settings that it was made with.")
    summary: Mapped[dict[str, Any]] = mapped_column(
        doc="Its rows by split, what its splits share, and its pairs with conflicting labels."
    )
    notes: Mapped[list[str]] = mapped_column(
        doc="Notes shown when it was made, such as NULL groups."
    )

    sources: Mapped[list[SetSource]] = relationship(order_by="SetSource.name", passive_deletes=True)
    groups: Mapped[list[SetGroup]] = relationship(
        order_by="SetGroup.position", passive_deletes=True
    )
    vocabulary: Mapped[list[VocabularyEntry]] = relationship(
        primaryjoin="SetVersion.id == foreign(VocabularyEntry.set_id)",
        order_by="VocabularyEntry.position",
        viewonly=True,
    )


class VersionCounter(Base):
    """The highest version of each name. It is kept after a drop, so no number is used twice."""

    __tablename__ = "version_counters"

    kind: Mapped[str] = mapped_column(primary_key=True, doc="set or model.")
    name: Mapped[str] = mapped_column(primary_key=True, doc="The set's or the model's name.")
    last_version: Mapped[int] = mapped_column(doc="The highest version that it has ever had.")


def set_key() -> Mapped[int]:
    """A key column for rows that belong to one version of a set, and go when it does."""
    return mapped_column(
        ForeignKey(SetVersion.id, ondelete="CASCADE"),
        primary_key=True,
        doc="The row of store.training_sets.",
    )


class SetSource(Base):
    """A source that a set's values came from. The record outlives the source."""

    __tablename__ = "training_set_sources"

    set_id: Mapped[int] = set_key()
    name: Mapped[str] = mapped_column(primary_key=True, doc="The source's name.")
    kind: Mapped[str] = mapped_column(doc="The source's kind.")
    language: Mapped[str | None] = mapped_column(doc="The foreign language of translations.")
    checksum: Mapped[str] = mapped_column(doc="The source's checksum.")
    licence: Mapped[str | None] = mapped_column(doc="The source's licence.")
    settings: Mapped[dict[str, Any]] = mapped_column(doc="The options that it was loaded with.")


class SetGroup(Base):
    """A feature group of a set, as it was defined then."""

    __tablename__ = "training_set_groups"

    set_id: Mapped[int] = set_key()
    name: Mapped[str] = mapped_column(primary_key=True, doc="The group's name.")
    position: Mapped[int] = mapped_column(doc="Its place in the set.")
    version: Mapped[str] = mapped_column(doc="The version of its definition.")
    reads: Mapped[list[str]] = mapped_column(doc="The kinds of source that it depends on.")
    columns: Mapped[list[str]] = mapped_column(doc="Those of its columns that the set has.")
    evidence: Mapped[dict[str, Any] | None] = mapped_column(
        JSONB(none_as_null=True),
        doc="For a user's group, what shows whether it has changed: a sample of pairs and values.",
    )


class VocabularyEntry(Base):
    """A sparse feature that a set keeps. The training split alone decides these."""

    __tablename__ = "vocabulary"

    set_id: Mapped[int] = mapped_column(primary_key=True, doc="The row of store.training_sets.")
    position: Mapped[int] = mapped_column(primary_key=True, doc="Its place, from 0, by name.")
    name: Mapped[Phrase] = mapped_column(doc="Such as words_x=dog or path=X >conj_and> Y.")
