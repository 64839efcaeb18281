"""The store's record of what each entry was made from."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sqlalchemy import Connection, Insert, delete, event, func, select, update
from sqlalchemy.dialects.postgresql import insert

from featurestore.db.database import Database
from featurestore.models import AppliedEntry, ModelVersion, SetVersion, Source
from featurestore.project.entries import Entry, Project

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


def declared_in(inputs: dict[str, Any]) -> Path:
    """The project file that applied an entry with these recorded inputs."""
    return Path(url2pathname(urlsplit(inputs.get("declared_in", "")).path))


def follow_move(database: Database, project: Project) -> None:
    """Record this file for the entries that it declares, if the file that applied them is gone."""
    declared = {(entry.section, entry.name) for entry in project.entries}
    query = select(AppliedEntry.section, AppliedEntry.name, AppliedEntry.inputs)
    with database.begin() as connection:
        for section, name, inputs in connection.execute(
            query.filter_by(project=project.name)
        ).all():
            if (section, name) in declared and not os.path.isfile(declared_in(inputs)):
                moved = inputs | {"declared_in": project.uri}
                record = update(AppliedEntry).filter_by(section=section, name=name)
                connection.execute(record.values(inputs=moved))


def forget(database: Database, section: str, name: str) -> None:
    with database.begin() as connection:
        connection.execute(delete(AppliedEntry).filter_by(section=section, name=name))


def _after_execute(connection: Connection, statement: Any, *_: Any) -> None:
    if (record := _under_way.get()) and isinstance(statement, Insert):
        made = _MADE[record.entry.section]
        if statement.table.name == made.__tablename__:
            newest = select(func.max(made.id)).where(made.name == record.entry.name)
            record.write(connection, connection.scalar(newest))
