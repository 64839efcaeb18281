"""The store's record of what each entry was made from."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Insert, delete, event, func, select
from sqlalchemy.dialects.postgresql import insert

from featurestore.db.database import Database
from featurestore.models import AppliedEntry, ModelVersion, SetVersion, Source
from featurestore.project.entries import Entry

_MADE: dict[str, Any] = {"sources": Source, "sets": SetVersion, "models": ModelVersion}


@dataclass(frozen=True)
class Record:
    project: str
    entry: Entry
    inputs: dict[str, Any]

    def write(self, connection: Connection, made_id: int | None) -> None:
        key = {"section": self.entry.section, "name": self.entry.name}
        values = {"project": self.project, "made_id": made_id, "inputs": self.inputs}
        statement = insert(AppliedEntry).values(key | values)
        connection.execute(statement.on_conflict_do_update(index_elements=key, set_=values))


_under_way: ContextVar[Record | None] = ContextVar("record_under_way", default=None)


@contextmanager
def written_with_result(database: Database, record: Record) -> Iterator[None]:
    """Write the record in the transaction that stores the entry's source, set or model.

    If it were written afterwards, an interruption between the two would make the next `apply`
    repeat the work, and add a version.
    """
    if not event.contains(database.engine, "after_execute", _after_execute):
        event.listen(database.engine, "after_execute", _after_execute)
    token = _under_way.set(record)
    try:
        yield
    finally:
        _under_way.reset(token)


def forget(database: Database, section: str, name: str) -> None:
    with database.begin() as connection:
        connection.execute(delete(AppliedEntry).filter_by(section=section, name=name))


def _after_execute(connection: Connection, statement: Any, *_: Any) -> None:
    if (record := _under_way.get()) and isinstance(statement, Insert):
        made = _MADE[record.entry.section]
        if statement.table.name == made.__tablename__:
            newest = select(func.max(made.id)).where(made.name == record.entry.name)
            record.write(connection, connection.scalar(newest))
