"""What every load shares: checksums, the source's row, one transaction, and the report."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote
from typing import Any

from sqlalchemy import Connection, func, select
from sqlalchemy.orm import Session, selectinload

from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError, InputError, excerpt
from featurestore.models import Source, in_force
from featurestore.readers.files import Reading, disk_size
from featurestore.readers.folders import Found, listed
from featurestore.sources import repeats, retiring, sharing
from featurestore.sources.derived import remove_source
from featurestore.sources.kinds import KINDS
from featurestore.sources.listing import source_named
from featurestore.sources.names import check_name, name_after, unused_name
from featurestore.sources.retiring import named
from featurestore.sources.upkeep import changing_sources, stamp

# Called with the work done so far and the work in all.
type Progress = Callable[[int, int], None]

_INDEX_IS_BEHIND = (
    "The index of terms lacks this text. `related` and `terms` add it when they next run. "
    "To add it now, for SQL, run: featurestore related --index"
)


@dataclass(frozen=True)
class LoadOptions:
    """The options that every kind of load takes."""

    name: str | None = None
    licence: str | None = None
    encoding: str = "utf-8"
    skip_bad: bool = False
    progress: Progress | None = None
    # The source whose place the new one takes.
    replace: str | None = None
    # Whether it may do so with only some of that source's files.
    drop_missing: bool = False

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
    # How the files were read: a sentence for each layout.
    read_as: list[str] = field(default_factory=list)
    # The source that this one took the place of.
    replaced: Source | None = None


def load_source(
    database: Database,
    kind: str,
    files: Found | Sequence[Path],
    options: LoadOptions,
    write: Callable[[Load], dict[str, int]],
    *,
    language: str | None = None,
    settings: dict[str, Any] | None = None,
    default_name: str | None = None,
    whole: bool = False,
    unused_settings: Callable[[Path], Collection[str]] = lambda _file: (),
) -> LoadResult:
    """Run `write`, which fills the kind's tables and returns its row counts, as one new source.

    A file whose content the store already holds is left out, so that it never counts twice.
    With `whole`, the files are loaded all together unless one source holds exactly these.
    A file that is held under other `settings` is refused, unless they are `unused_settings` for it.
    """
    found = files if isinstance(files, Found) else Found(list(files))
    reading = Reading(options.encoding, options.skip_bad)
    settings = dict(settings or {})
    if reading.encoding not in ("utf-8", "utf-8-sig"):
        settings["encoding"] = reading.encoding
    given, notes = repeats.distinct_files(found.files)
    notes += found.notes()
    whole = whole or KINDS[kind].single
    with (
        changing_sources(database) as connection,
        Session(connection, expire_on_commit=False) as session,
    ):
        old = source_to_replace(session, kind, options.replace)
        query = select(Source).filter_by(kind=kind, language=language).where(in_force(Source.id))
        loaded = session.scalars(query.order_by(Source.id).options(selectinload(Source.files)))
        others = [source for source in loaded if source is not old]
        holders = repeats.find_holders(others, given, whole)
        for checksum, holder in holders.items():
            file = given[checksum]
            repeats.check_settings(file, holder, settings, unused_settings(file))
        new = {checksum: file for checksum, file in given.items() if checksum not in holders}
        if new or len(set(holders.values())) > 1:
            notes += _held_notes(given, holders)
        if not new:
            holder = next(iter(holders.values()))
            if old:
                raise FeatureStoreError(
                    f"This content is already loaded, as {holder.name}, so {old.name} was not "
                    f"replaced. To remove it, run: featurestore unload {quote(old.name)}"
                )
            return LoadResult(holder, loaded=False, notes=notes)

        if KINDS[kind].single and others:
            raise FeatureStoreError(
                f"A store holds one {kind} source, and {others[0].name!r} is loaded. "
                f"To put this one in its place, give --replace {quote(others[0].name)}"
            )
        if old and not (options.drop_missing or KINDS[kind].single):
            repeats.refuse_partial(given, old)
        if old:
            sharing.refuse_taking(session, old, others, given)
        if not options.name:
            repeats.refuse_edited(given, others, old, reading.encoding)
            if not whole:
                repeats.refuse_renamed(new.values(), others, old, reading.encoding)
        if holders:
            settings[repeats.SHARED] = sharing.marks(holders)
        to_read = found.files if whole else list(new.values())
        default_name = default_name or name_after(to_read, language) or kind
        source = Source(
            name=_choose_name(session, options.name, old, default_name),
            kind=kind,
            language=language,
            checksum=repeats.joint_checksum(new),
            licence=options.licence or (old.licence if old else None),
            settings=settings,
            row_counts={},
            files=[repeats.file_record(*item, reading.encoding) for item in new.items()],
        )
        if old:
            if _is_unchanged(old, source):
                return LoadResult(old, loaded=False, notes=notes)
            notes += _replacement_notes(old, given, options) + remove_source(session, old)
        session.add(source)
        session.flush()
        if options.progress:
            reading.advance = _advancing(options.progress, sum(map(disk_size, to_read)))
        source.row_counts = write(Load(connection, source.id, to_read, reading, notes))
        session.flush()
        notes += finish_change(connection, old)
        if kind == "corpus" and connection.scalar(select(func.engine.term_index())):
            notes.append(_INDEX_IS_BEHIND)
        # The caller reads all of it after the session has closed.
        session.refresh(source)
        session.refresh(source, ["files"])
    first_skipped = sorted(reading.first_skipped, key=lambda bad: (str(bad.path), bad.line or 0))
    return LoadResult(source, True, reading.skipped, first_skipped, notes, _read_as(reading), old)


def finish_change(connection: Connection, old: Source | None) -> list[str]:
    """End a load whose rows are written. The notes say if the source that it replaced is kept."""
    retiring.tidy(connection)
    stamp(connection)
    if old and (needs := retiring.needs(connection)[old.id]):
        return [f"The earlier {old.name} is kept as {old.name}@{old.id}, for {named(needs)}."]
    return []


def source_to_replace(session: Session, kind: str, name: str | None) -> Source | None:
    old = None if name is None else source_named(session, name)
    if old and old.kind != kind:
        raise FeatureStoreError(
            f"{old.name} is a {old.kind} source, so a {kind} source cannot take its place."
        )
    return old


def _choose_name(session: Session, asked: str | None, old: Source | None, default: str) -> str:
    if old and asked in (None, old.name):
        return old.name
    taken = set(session.scalars(select(Source.name).where(in_force(Source.id))))
    if asked and asked in taken:
        raise FeatureStoreError(
            f"A source is already named {asked!r}, and its content is different. "
            f"Give another --name, or --replace {quote(asked)} to take its place."
        )
    return asked or unused_name(default, taken)


def _is_unchanged(old: Source, new: Source) -> bool:
    fields = ("name", "language", "checksum", "licence", "settings")
    return all(getattr(old, name) == getattr(new, name) for name in fields)


def _held_notes(given: dict[str, Path], holders: dict[str, Source]) -> list[str]:
    held = defaultdict(list)
    for checksum, holder in holders.items():
        held[holder.name].append(str(given[checksum]))
    return [
        f"Left out {listed(files)}: the source {name} already holds "
        f"{'it' if len(files) == 1 else 'them'}."
        for name, files in held.items()
    ]


def _replacement_notes(old: Source, given: dict[str, Path], options: LoadOptions) -> list[str]:
    names = {repeats.file_key(file.name) for file in given.values()}
    dropped = sorted(
        file.name
        for file in old.files
        if file.checksum not in given and repeats.file_key(file.name) not in names
    )
    notes = (
        [f"No longer loaded: {listed(dropped)}."] if dropped and not KINDS[old.kind].single else []
    )
    if old.licence and not options.licence:
        notes.append(f"Kept the licence of the source that was replaced: {old.licence}.")
    return notes


def _read_as(reading: Reading) -> list[str]:
    files = defaultdict(list)
    for file, layout in reading.read_as.items():
        files[layout].append(file.name)
    return [f"Read {listed(names)} as {layout}." for layout, names in files.items()]


def _advancing(progress: Progress, total: int) -> Callable[[int], None]:
    done = 0

    def advance(size: int) -> None:
        nonlocal done
        done += size
        progress(min(done, total), total)

    return advance
