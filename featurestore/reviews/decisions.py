"""Adding to store.reviews, and reading it. sql/api/reviews.sql checks each new row."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, insert, select, text
from sqlalchemy.orm import Session, aliased

from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.models import Review
from featurestore.readers.thesauri.concepts import RELATION_OF_LABEL
from featurestore.text import normalize

_LABELS_BY_NAME = {
    name: label for label, relation in RELATION_OF_LABEL.items() for name in (label, relation)
}


class Decision(NamedTuple):
    """A row of features.decisions. `relation` says what y is to x."""

    x: str
    y: str
    label: str
    relation: str
    reviewer: str
    decided_at: datetime
    review_id: int


def label_named(name: str) -> str:
    """One of the six labels, from itself or from its name in a thesaurus."""
    if label := _LABELS_BY_NAME.get(normalize(str(name))):
        return label
    raise FeatureStoreError(
        f"{excerpt(name)} is no relation. Choose from {', '.join(RELATION_OF_LABEL.values())}."
    )


def add(connection: Connection, rows: Sequence[dict[str, Any]], reviewer: str | None) -> list[int]:
    """Insert rows in order, and return their ids. The default reviewer is the database's user."""
    if not rows:
        return []
    signed = rows if reviewer is None else [row | {"reviewer": reviewer} for row in rows]
    return list(connection.scalars(insert(Review).returning(Review.id), signed))


def in_force(connection: Connection, x: str | None = None, y: str | None = None) -> list[Decision]:
    """Each decided pair once, oldest first. With `x`, only its pairs, and with it as their x."""
    conditions = ["as_given" if x is None else "x = engine.phrase(:x)"]
    if y is not None:
        conditions.append("y = engine.phrase(:y)")
    query = (
        f"SELECT {', '.join(Decision._fields)} FROM features.decisions "
        f"WHERE {' AND '.join(conditions)} ORDER BY review_id"
    )
    return [Decision._make(row) for row in connection.execute(text(query), {"x": x, "y": y})]


def history(database: Database, last: int | None) -> list[Review]:
    with database.session() as session:
        return list(session.scalars(select(Review).order_by(Review.id.desc()).limit(last)))


def latest_of(connection: Connection, reviewer: str | None) -> Review | None:
    """A reviewer's latest decision or skip that has not been undone."""
    undo = aliased(Review)
    name = func.current_user() if reviewer is None else func.engine.single_spaced(reviewer)
    query = select(Review).where(
        Review.reviewer == name,
        Review.action != "undo",
        ~select(undo.id).where(undo.undoes == Review.id).exists(),
    )
    with Session(connection) as session:
        return session.scalar(query.order_by(Review.id.desc()).limit(1))


def may_write(connection: Connection) -> bool:
    query = (
        "SELECT has_table_privilege('store.reviews', 'INSERT') "
        "AND NOT current_setting('transaction_read_only')::boolean"
    )
    return bool(connection.scalar(text(query)))
