"""The registry of feature groups, behind features.catalog."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from featurestore.models.base import Base

__all__ = ["FeatureColumn", "FeatureGroup"]


class FeatureGroup(Base):
    """A group of features that are computed together."""

    __tablename__ = "feature_groups"

    name: Mapped[str] = mapped_column(primary_key=True, doc="The name to choose it by.")
    position: Mapped[int] = mapped_column(doc="Its place among the groups.")
    origin: Mapped[str] = mapped_column(
        doc="thesis (the six groups of features.pair), builtin or user."
    )
    function: Mapped[str | None] = mapped_column(
        doc="The SQL function that computes it. NULL when Python does."
    )
    version: Mapped[str] = mapped_column(doc="Changes whenever its values could.")
    reads: Mapped[list[str]] = mapped_column(doc="The kinds of source that its values depend on.")
    description: Mapped[str] = mapped_column(doc="What it measures.")

    columns: Mapped[list[FeatureColumn]] = relationship(
        back_populates="group", order_by="FeatureColumn.position", cascade="all, delete-orphan"
    )


class FeatureColumn(Base):
    """One dense feature."""

    __tablename__ = "feature_columns"

    name: Mapped[str] = mapped_column(primary_key=True, doc="The column's name.")
    group_name: Mapped[str] = mapped_column(
        ForeignKey(FeatureGroup.name, ondelete="CASCADE"), doc="Its group."
    )
    position: Mapped[int] = mapped_column(doc="Its place in the group.")
    type: Mapped[str] = mapped_column(doc="Its SQL type.")
    description: Mapped[str] = mapped_column(doc="What it measures.")

    group: Mapped[FeatureGroup] = relationship(back_populates="columns")
