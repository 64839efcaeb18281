"""Pairs of phrases, and the dependency paths that join them."""

from typing import Any, ClassVar

from sqlalchemy import (
    BigInteger,
    CheckConstraint,
    ColumnElement,
    Identity,
    Index,
    UniqueConstraint,
    and_,
)
from sqlalchemy.orm import Mapped, foreign, mapped_column, relationship

from featurestore.models.base import Base, Phrase, SourceId
from featurestore.models.data.lexicons import PpdbRule
from featurestore.models.sources import Source, by_source_id, in_force
from featurestore.text import MAX_PHRASE_LENGTH

__all__ = ["Pair", "Path"]


class Pair(Base):
    """A pair of interest. Materializing adds a set's pairs here, and you can add your own."""

    __tablename__ = "pairs"
    __table_args__ = (
        UniqueConstraint("x", "y", "tags_x", "tags_y", postgresql_nulls_not_distinct=True),
        Index(None, "y"),
        # One pair without features would make every read of features.pairs fail.
        CheckConstraint(
            f"length(x) BETWEEN 1 AND {MAX_PHRASE_LENGTH} "
            f"AND length(y) BETWEEN 1 AND {MAX_PHRASE_LENGTH}",
            name="length",
        ),
    )

    id: Mapped[int] = mapped_column(BigInteger, Identity(), primary_key=True, doc="The pair's id.")
    x: Mapped[Phrase] = mapped_column(doc="The first phrase.")
    y: Mapped[Phrase] = mapped_column(doc="The second phrase.")
    tags_x: Mapped[Phrase | None] = mapped_column(doc="Penn tags of x, one for each word.")
    tags_y: Mapped[Phrase | None] = mapped_column(doc="Penn tags of y, one for each word.")

    paths: Mapped[list[Path]] = relationship(
        primaryjoin=lambda: _of_pair(Path),
        order_by="[Path.sentences.desc(), Path.path]",
        viewonly=True,
    )
    rules: Mapped[list[PpdbRule]] = relationship(
        primaryjoin=lambda: _of_pair(PpdbRule),
        order_by="PpdbRule.ppdb2_score.desc().nulls_last()",
        viewonly=True,
    )


class Path(Base):
    """A dependency path that joins a training set's pair in one corpus."""

    __tablename__ = "paths"
    # No primary key: a path through a very long token would not fit in one.
    __table_args__ = (Index(None, "x", "y"),)

    x: Mapped[Phrase] = mapped_column(doc="The first phrase, in normal form.")
    y: Mapped[Phrase] = mapped_column(doc="The second phrase, in normal form.")
    source_id: Mapped[SourceId]
    path: Mapped[Phrase] = mapped_column(doc="From X to Y; arrows point to the dependent.")
    sentences: Mapped[int] = mapped_column(doc="Sentences of the source that have this path.")

    source: Mapped[Source] = by_source_id("Path")
    # One for each way in which the two phrases were tagged.
    pairs: Mapped[list[Pair]] = relationship(
        primaryjoin="and_(Path.x == foreign(Pair.x), Path.y == foreign(Pair.y))", viewonly=True
    )

    __mapper_args__: ClassVar[Any] = {"primary_key": ["x", "y", "source_id", "path"]}  # type: ignore[misc]


def _of_pair(table: type[Path | PpdbRule]) -> ColumnElement[bool]:
    return and_(Pair.x == foreign(table.x), Pair.y == foreign(table.y), in_force(table.source_id))
