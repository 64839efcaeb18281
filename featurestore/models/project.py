"""What a project file has applied."""

from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from featurestore.models.base import Base

__all__ = ["AppliedEntry"]


class AppliedEntry(Base):
    """An entry of a project file, as it was when `featurestore apply` last carried it out."""

    __tablename__ = "applied_entries"

    section: Mapped[str] = mapped_column(primary_key=True, doc="sources, groups, sets or models.")
    name: Mapped[str] = mapped_column(primary_key=True, doc="The name of what it declares.")
    project: Mapped[str] = mapped_column(doc="The project whose file declared it.")
    made_id: Mapped[int | None] = mapped_column(
        doc="The id of the source, set or model that it made. NULL for a group."
    )
    inputs: Mapped[dict[str, Any]] = mapped_column(doc="Its options, and its files' checksums.")
