"""What every load shares: checksums, the source's row, one transaction, and the report."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from sqlalchemy import Connection, select
from sqlalchemy.orm import Session, selectinload

from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError, InputError, excerpt
from featurestore.models import Source, SourceFile
from featurestore.parallel.workers import core_count, in_order
from featurestore.readers.files import Reading, content_checksum, disk_size
from featurestore.sources.names import check_name, name_after, storable, unused_name
from featurestore.sources.upkeep import changing_sources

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

    def __post_init__(self) -> None:
        if self.name is not None:
            check_name(self.name)
        if self.licence and not "".join(self.licence.split()).isprintable():
            raise FeatureStoreError(f"The licence {excerpt(self.licence)} is not printable text.")


@dataclass(frozen=True)
class Load:
    """A load under way: what a loader needs to write its rows."""

    connection: Connection
    source_id: int
    files: list[Path]
    reading: Reading
    # Anything that the user should hear when the load is done.
    notes: list[str] = field(default_factory=list)

    def counted(self, unit: str, rows: int) -> dict[str, int]:
        """The source's row counts. An empty one is refused: it would turn NULL features into 0."""
        if not rows:
            causes = [*map(str, self.reading.first_skipped[:1]), *self.notes]
            problem = ". ".join([f"found no {unit}, so nothing was loaded", *causes])
            raise InputError(self.files[0], None, problem)
        return {unit: rows}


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
    default_name: str | None = None,
    whole: bool = False,
    idle_settings: Callable[[Path], Collection[str]] = lambda _file: (),
) -> LoadResult:
    """Run `write`, which fills `tables` and returns its row counts, as one new source.

    A file whose content the store already holds is left out, so that it never counts twice.
    With `whole`, the files are loaded all together unless one source holds exactly these.
    Held under other settings, a file is refused, unless `idle_settings` says that they are of no
    account for it.
    """
    reading = Reading(options.encoding, options.skip_bad)
    settings = dict(settings or {})
    if reading.encoding not in ("utf-8", "utf-8-sig"):
        settings["encoding"] = reading.encoding
    by_checksum, notes = _distinct(files)
    with (
        changing_sources(database, tables) as connection,
        Session(connection, expire_on_commit=False) as session,
    ):
        holders = _holders(session, kind, language, by_checksum, whole)
        for checksum, holder in holders.items():
            file = by_checksum[checksum]
            _check_settings(file, holder, settings, idle_settings(file))
        new = {checksum: file for checksum, file in by_checksum.items() if checksum not in holders}
        if not new and len(set(holders.values())) == 1:
            return LoadResult(next(iter(holders.values())), loaded=False)
        notes += [
            f"Left out {by_checksum[checksum]}: the source {holder.name} already holds it."
            for checksum, holder in holders.items()
        ]
        if not new:
            return LoadResult(next(iter(holders.values())), loaded=False, notes=notes)

        to_read = list(files if whole else new.values())
        taken = set(session.scalars(select(Source.name)))
        if options.name in taken:
            raise FeatureStoreError(
                f"A source is already named {options.name!r}, and its content is different. "
                "Give another --name, or unload that source first."
            )
        source = Source(
            name=options.name
            or unused_name(default_name or name_after(to_read, language) or kind, taken),
            kind=kind,
            language=language,
            checksum=_joint_checksum(list(new)),
            licence=options.licence,
            settings=settings,
            row_counts={},
            files=[SourceFile(checksum=key, name=storable(file.name)) for key, file in new.items()],
        )
        session.add(source)
        session.flush()
        if options.progress:
            reading.advance = _advancing(options.progress, sum(map(disk_size, to_read)))
        source.row_counts = write(Load(connection, source.id, to_read, reading, notes))
        session.flush()
        # The caller reads all of it after the session has closed.
        session.refresh(source)
        session.refresh(source, ["files"])
    first_skipped = sorted(reading.first_skipped, key=lambda bad: (str(bad.path), bad.line or 0))
    return LoadResult(source, True, reading.skipped, first_skipped, notes)


def _distinct(files: Sequence[Path]) -> tuple[dict[str, Path], list[str]]:
    """The files by checksum, and a note on each that repeats another."""
    by_checksum: dict[str, Path] = {}
    notes = []
    with ThreadPoolExecutor(min(core_count(), 8)) as threads:
        checksums = in_order(threads, content_checksum, files)
        for checksum, file in zip(checksums, files, strict=True):
            if (first := by_checksum.setdefault(checksum, file)) != file:
                notes.append(f"{file} has the same content as {first}, and counts once.")
    return by_checksum, notes


def _joint_checksum(checksums: Sequence[str]) -> str:
    """For a single file, its own, which `sha256sum` confirms."""
    if len(checksums) == 1:
        return checksums[0]
    return hashlib.sha256("".join(sorted(checksums)).encode()).hexdigest()


def _holders(
    session: Session, kind: str, language: str | None, files: dict[str, Path], whole: bool
) -> dict[str, Source]:
    """The source that already holds a file, by the file's checksum."""
    query = select(Source).filter_by(kind=kind, language=language)
    if whole:
        query = query.filter_by(checksum=_joint_checksum(list(files)))
    sources = session.scalars(query.options(selectinload(Source.files)))
    held = {file.checksum: source for source in sources for file in source.files}
    return {checksum: held[checksum] for checksum in files if checksum in held}


def _check_settings(
    file: Path, holder: Source, settings: dict[str, Any], ignored: Collection[str]
) -> None:
    for key in sorted(settings.keys() | holder.settings.keys()):
        if (earlier := holder.settings.get(key)) != settings.get(key) and key not in ignored:
            raise FeatureStoreError(
                f"{file} is already loaded, as {holder.name}, with another {key}: "
                f"{'the default' if earlier is None else earlier}. "
                "To load it with these settings instead, unload that source first."
            )


def _advancing(progress: Progress, total: int) -> Callable[[int], None]:
    done = 0

    def advance(size: int) -> None:
        nonlocal done
        done += size
        progress(min(done, total), total)

    return advance
