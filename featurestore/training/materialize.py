"""Compute a training set's rows on all cores, or on a cluster, from one state of the store."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import partial
from numbers import Integral
from typing import Any

import pyarrow as pa
from psycopg import sql
from pyarrow import csv
from sqlalchemy import Connection, select

from featurestore.db.consistent_reads import Ticket, consistent_read
from featurestore.db.database import Database
from featurestore.db.driver import driver
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.features.groups.registry import PythonGroup
from featurestore.features.query import (
    check_lengths,
    check_one_row_each,
    check_row_count,
    feature_query,
)
from featurestore.features.retrieval import MAX_CHUNK_ROWS, Chunk, chunk_size, map_chunks
from featurestore.features.selection import (
    MIN_CONTEXT_COUNT,
    MIN_PATH_PAIRS,
    Selection,
    choose,
    groups_without_data,
)
from featurestore.installation import definitions_checksum
from featurestore.models import SetVersion, Source, in_force
from featurestore.parallel.cluster import Scheduler, executor_for
from featurestore.sources.loading import Progress
from featurestore.training import relations
from featurestore.training.build import Build, builder, building
from featurestore.training.inputs import GivenPairs
from featurestore.training.publish import Draft, build_evidence, publish
from featurestore.training.reuse import Reuse, plan_reuse
from featurestore.training.splits import check_splits

# A build of more rows than this is worth keeping after an interruption.
RESUMABLE_ROWS = 8 * MAX_CHUNK_ROWS


@dataclass(frozen=True)
class Recipe:
    """How to compute a set from its pairs. Refreshing a set follows its recipe again."""

    groups: Any = None
    columns: Any = None
    min_context_count: int = MIN_CONTEXT_COUNT
    min_path_pairs: int = MIN_PATH_PAIRS

    def __post_init__(self) -> None:
        for field in ("min_context_count", "min_path_pairs"):
            if isinstance(count := getattr(self, field), Integral):
                object.__setattr__(self, field, int(count))  # JSON takes no NumPy integer.
        if not (isinstance(self.min_path_pairs, int) and self.min_path_pairs > 0):
            raise FeatureStoreError(
                f"A path needs a whole number of pairs, from 1, not {excerpt(self.min_path_pairs)}."
            )
        for field in ("groups", "columns"):
            if not isinstance(names := getattr(self, field), str | None):
                object.__setattr__(self, field, [str(name) for name in names])

    def selection(
        self, connection: Connection, python_groups: Mapping[str, PythonGroup]
    ) -> Selection:
        return choose(connection, python_groups, self.groups, self.columns, self.min_context_count)


@dataclass(frozen=True)
class Running:
    """Where to compute a set, and what earlier work to use. No value depends on it."""

    scheduler: Scheduler = None
    replicas: str | Sequence[str] = ()
    resume: bool | None = None
    # A version with the same rows, from which the groups that have not changed are copied.
    earlier: SetVersion | None = None


def materialize(
    database: Database,
    python_groups: Mapping[str, PythonGroup],
    name: str,
    given: GivenPairs,
    recipe: Recipe,
    progress: Progress | None = None,
    running: Running | None = None,
) -> int:
    """Make the next version of a set, and return its id. It appears whole or not at all."""
    relations.check_set_name(name)
    pairs, running = given.table, running or Running()
    with builder(database) as owner, ExitStack() as until_published:
        with (
            executor_for(running.scheduler) as executor,
            consistent_read(database, executor, running.replicas) as read,
        ):
            selection = recipe.selection(read.connection, python_groups)
            check_lengths(pairs, selection, given.place)
            with owner.begin():  # Check the name now, and not only after all the work.
                relations.check_free(owner, name)
                relations.plan_latest(owner, name, selection.columns)
            used = select(Source.__table__).where(
                Source.kind.in_(selection.reads), in_force(Source.id)
            )
            sources = read.connection.execute(used.order_by(Source.id)).all()
            lacking = groups_without_data(read.connection, selection.groups)
            reuse = plan_reuse(read.connection, running.earlier, selection)
            computed = reuse.computed(selection)
            size, fingerprint = chunk_size(len(pairs), read.width), None
            if _is_resumable(len(pairs), selection, running.resume):
                # The next run may have other workers, and must cut the same chunks.
                size = chunk_size(len(pairs), 64 if selection.python else 8)
                fingerprint = _fingerprint(pairs, selection, [s.id for s in sources], size)
            layout = relations.table_layout(selection.columns)
            build = until_published.enter_context(
                building(database, owner, name, layout, size, fingerprint)
            )
            with owner.begin():
                finished = build.finished_chunks(owner, size)
            done = sum(min(size, len(pairs) - start) for start in finished)
            notes = [f"Resumed after {done:,} rows of an interrupted run."] if done else []
            starts = [start for start in range(0, len(pairs), size) if start not in finished]
            store = partial(_store_chunk, selection, reuse, build, read.ticket, bool(read.replicas))
            with closing(map_chunks(read, computed, store, pairs, starts, size)) as stored:
                for rows in stored:
                    done += rows
                    if progress:
                        progress(done, len(pairs))
            with owner.begin():
                if len(build.finished_chunks(owner, size)) != len(finished) + len(starts):
                    check_one_row_each(selection)  # A duplicate row makes its chunk look stored.
                    raise FeatureStoreError("The server lost rows that it had stored. Try again.")
            evidence = build_evidence(read.connection, owner, build, selection, len(pairs))
        notes += [
            f"The {group} group is NULL, because no {kind} source is loaded."
            for group, kind in lacking.items()
        ]
        draft = Draft(
            name=name,
            build=build,
            selection=selection,
            sources=sources,
            row_count=len(pairs),
            settings={"recipe": asdict(recipe), "input": given.description}
            | ({"copied_groups": list(reuse.groups)} if reuse.groups else {}),
            summary=check_splits(pairs).to_dict(),
            notes=notes,
            evidence=evidence,
            min_path_pairs=recipe.min_path_pairs,
        )
        return publish(database, owner, draft)


def _store_chunk(
    selection: Selection,
    reuse: Reuse,
    build: Build,
    primary: Ticket,
    on_replica: bool,
    connection: Connection,
    chunk: Chunk,
) -> int:
    """Compute a chunk into the build, and return its number of rows."""
    values = reuse.values(selection)
    columns = sql.SQL(", ").join(
        sql.SQL("({})::{}").format(values[name], sql.SQL(sql_type))
        for name, sql_type in relations.table_layout(selection.columns)[1:]
    )
    rows = sql.SQL("SELECT f.place - 1 + {}, {} FROM ({}) AS f {}").format(
        chunk.first_row,
        columns,
        feature_query(reuse.computed(selection), chunk.pairs, labelled=True),
        reuse.join(chunk.first_row, len(chunk.pairs)),
    )
    if not on_replica:
        with build.unless_stored(connection):
            insert = sql.SQL("INSERT INTO {} {}").format(build.table, rows)
            count = driver(connection).execute(insert, prepare=False).rowcount
            check_row_count(selection, len(chunk.pairs), count)
        return len(chunk.pairs)

    reader, data = driver(connection).cursor(), bytearray()
    with reader.copy(sql.SQL("COPY ({}) TO STDOUT (FORMAT binary)").format(rows)) as copy:
        for row in copy:
            data += row
    check_row_count(selection, len(chunk.pairs), reader.rowcount)
    insert = sql.SQL("COPY {} FROM STDIN (FORMAT binary)").format(build.table)
    with (
        primary.join() as writer,
        build.unless_stored(writer),
        driver(writer).cursor().copy(insert) as copy,
    ):
        copy.write(data)
    return len(chunk.pairs)


def _is_resumable(row_count: int, selection: Selection, resume: bool | None) -> bool:
    """Users' groups resume only on request: their data may have changed since the interruption."""
    if resume is not None:
        return resume
    return row_count > RESUMABLE_ROWS and all(g.origin != "user" for g in selection.groups)


def _fingerprint(pairs: pa.Table, selection: Selection, source_ids: list[int], size: int) -> str:
    """A hash of everything that a build's rows are known to depend on."""
    groups = [(group.name, group.version) for group in selection.groups]
    recipe = (groups, selection.columns, selection.sparse, selection.min_context_count, size)
    digest = hashlib.sha256(repr((recipe, source_ids, definitions_checksum())).encode())
    for start in range(0, len(pairs), MAX_CHUNK_ROWS):
        text = pa.BufferOutputStream()
        csv.write_csv(pairs.slice(start, MAX_CHUNK_ROWS), text)
        digest.update(text.getvalue())
    return digest.hexdigest()
