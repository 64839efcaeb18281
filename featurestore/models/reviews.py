"""People's decisions about pairs."""

from datetime import datetime

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Identity, Index, func, text
from sqlalchemy.orm import Mapped, mapped_column

from featurestore.models.base import Base, Phrase

__all__ = ["Review"]


class Review(Base):
    """One answer about a pair. Rows are only added: features.decisions has those in force."""

    __tablename__ = "reviews"
    __table_args__ = (
        Index(None, "x", "y"),
        Index(None, "y"),
        CheckConstraint(
            "action IN ('decide', 'skip', 'undo') AND (action = 'decide') = (label IS NOT NULL) "
            "AND (action = 'undo') = (undoes IS NOT NULL)",
            name="action",
        ),
    )

    id: Mapped[int] = mapped_column(
        BigInteger, Identity(always=True), primary_key=True, doc="Later answers have higher ids."
    )
    action: Mapped[str] = mapped_column(server_default="decide", doc="decide, skip or undo.")
    x: Mapped[Phrase] = mapped_column(doc="The first phrase, in normal form.")
    y: Mapped[Phrase] = mapped_column(doc="The second phrase, in normal form.")
    label: Mapped[str | None] = mapped_column(doc="A decision's label, one of the six.")
    proposed: Mapped[str | None] = mapped_column(doc="The label that the reviewer was shown.")
    proposed_score: Mapped[float | None] = mapped_column(doc="That label's score, from 0 to 1.")
    undoes: Mapped[int | None] = mapped_column(
        BigInteger, ForeignKey("reviews.id"), unique=True, doc="The row that an undo takes back."
    )
    reviewer: Mapped[str] = mapped_column(server_default=text("CURRENT_USER"), doc="Who answered.")
    created_at: Mapped[datetime] = mapped_column(server_default=func.now(), doc="When.")
