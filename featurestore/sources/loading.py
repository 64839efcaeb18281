"""What every load shares: checksums, the source's row, one transaction, and the report."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from sqlalchemy import Connection, select
from sqlalchemy.orm import Session

from featurestore.db.database import Database
from featurestore.db.locks import Lock, hold
from featurestore.errors import FeatureStoreError, InputError
from featurestore.models import Source, SourceFile
from featurestore.readers.files import Reading, open_bytes

# Called with the work done so far and the work in all.
Progress: TypeAlias = Callable[[int, int], None]


@dataclass(frozen=True)
class LoadOptions:
    """The options that every kind of load takes."""

    name: str | None = None
    licence: str | None = None
    encoding: str = "utf-8"
    skip_bad: bool = False
    progress: Progress | None = None


@dataclass(frozen=True)
class Load:
    """A load under way: what a loader needs to write its rows."""

    connection: Connection
    source_id: int
    files: list[Path]
    reading: Reading


@dataclass(frozen=True)
class LoadResult:
    """What a load did. If `loaded` is false, `source` already held the same content."""

    source: Source
    loaded: bool
    skipped: int = 0
    first_skipped: list[InputError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def load_source(
    database: Database,
    kind: str,
    files: Sequence[Path],
    options: LoadOptions,
    write: Callable[[Load], dict[str, int]],
    *,
    tables: Sequence[str],
    language: str | None = None,
    settings: dict[str, Any] | None = None,
) -> LoadResult:
    """Run `write`, which fills `tables` and returns its row counts, as one new source."""
    by_checksum = {_checksum(file): file for file in files}
    checksum = hashlib.sha256("".join(sorted(by_checksum)).encode()).hexdigest()
    reading = Reading(options.encoding, options.skip_bad)
    with database.begin() as connection, Session(connection, expire_on_commit=False) as session:
        hold(connection, Lock.SOURCES)
        same = select(Source).filter_by(kind=kind, language=language, checksum=checksum)
        if existing := session.scalar(same):
            return LoadResult(existing, loaded=False)
        name = options.name or files[0].name.partition(".")[0]
        if session.scalar(select(Source.id).filter_by(name=name)):
            raise FeatureStoreError(f"A source is already named {name!r}. Give another --name.")
        source = Source(
            name=name,
            kind=kind,
            language=language,
            checksum=checksum,
            licence=options.licence,
            settings=settings or {},
            row_counts={},
            files=[SourceFile(checksum=key, name=file.name) for key, file in by_checksum.items()],
        )
        session.add(source)
        session.flush()
        source.row_counts = write(Load(connection, source.id, list(by_checksum.values()), reading))
        session.flush()
    with database.autocommit() as connection:
        # Index-only scans need the visibility map, and the planner needs statistics.
        connection.exec_driver_sql(f"VACUUM (ANALYZE) store.sources, {', '.join(tables)}")
    return LoadResult(source, True, reading.skipped, reading.first_skipped)


def _checksum(file: Path) -> str:
    with open_bytes(file) as (stream, _):
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore
