"""Compute a training set's rows in the database, on all cores, from one state of the store."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import pyarrow as pa
from psycopg import sql
from pyarrow import csv
from sqlalchemy import Connection, select

from featurestore.db.database import Database, driver
from featurestore.db.schema import definitions_checksum
from featurestore.db.snapshot import Snapshot, take_snapshot
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.features.groups import PythonGroup
from featurestore.features.query import (
    check_lengths,
    check_row_count,
    feature_query,
    with_python_values,
)
from featurestore.features.retrieval import MAX_CHUNK_ROWS, chunk_size
from featurestore.features.selection import (
    MIN_CONTEXT_COUNT,
    MIN_PATH_PAIRS,
    Selection,
    choose,
    groups_without_data,
)
from featurestore.models import Source
from featurestore.training import relations
from featurestore.training.build import Build, builder, building
from featurestore.training.inputs import GivenPairs
from featurestore.training.publish import Draft, publish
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


class Chunk(NamedTuple):
    first_row: int
    pairs: pa.Table


def materialize(
    database: Database,
    python_groups: Mapping[str, PythonGroup],
    name: str,
    given: GivenPairs,
    recipe: Recipe,
    progress: Callable[[int, int], None] | None = None,
) -> int:
    """Make the next version of a set, and return its id. It appears whole or not at all."""
    relations.check_set_name(name)
    pairs = given.table
    with builder(database) as owner, ExitStack() as until_published:
        with take_snapshot(database) as snapshot:
            selection = recipe.selection(snapshot.connection, python_groups)
            check_lengths(pairs, selection, given.place)
            with owner.begin():  # Refuse now what publishing would refuse after all the work.
                relations.check_free(owner, name)
                relations.plan_latest(owner, name, selection.columns)
            used = select(Source.__table__).where(Source.kind.in_(selection.reads))
            sources = snapshot.connection.execute(used.order_by(Source.id)).all()
            lacking = groups_without_data(snapshot.connection, selection.groups)
            fingerprint = _fingerprint(pairs, selection, [source.id for source in sources])
            build = until_published.enter_context(
                building(database, owner, name, selection.columns, fingerprint)
            )
            size = MAX_CHUNK_ROWS if fingerprint else chunk_size(len(pairs))
            with owner.begin():
                finished = build.finished_chunks(owner, size)
            done = sum(min(size, len(pairs) - start) for start in finished)
            notes = [f"Resumed after {done:,} rows of an interrupted run."] if done else []
            starts = [start for start in range(0, len(pairs), size) if start not in finished]
            for rows in _fill(snapshot, build, selection, pairs, starts, size):
                done += rows
                if progress:
                    progress(done, len(pairs))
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
            settings={"recipe": asdict(recipe), "input": given.description},
            summary=check_splits(pairs).to_dict(),
            notes=notes,
            min_path_pairs=recipe.min_path_pairs,
        )
        return publish(database, owner, draft)


def _fill(
    snapshot: Snapshot,
    build: Build,
    selection: Selection,
    pairs: pa.Table,
    starts: list[int],
    size: int,
) -> Iterator[int]:
    """Compute the chunks at `starts` into the build, yielding each one's number of rows."""
    stored = [name for name, _ in relations.table_layout(selection.columns)[1:]]

    def insert(connection: Connection, chunk: Chunk) -> int:
        statement = sql.SQL("INSERT INTO {} SELECT place - 1 + {}, {} FROM ({}) AS f").format(
            build.table,
            chunk.first_row,
            sql.SQL(", ").join(map(sql.Identifier, stored)),
            feature_query(selection, chunk.pairs, {"split": "text", "label": "text"}),
        )
        rows = driver(connection).execute(statement, prepare=False).rowcount
        check_row_count(selection, len(chunk.pairs), rows)
        return rows

    chunks = (
        Chunk(start, with_python_values(snapshot.connection, selection, pairs.slice(start, size)))
        for start in starts
    )
    return snapshot.map(insert, chunks)


def _fingerprint(pairs: pa.Table, selection: Selection, source_ids: list[int]) -> str | None:
    """All that a long build's rows depend on. What users' groups read cannot be known."""
    if len(pairs) <= RESUMABLE_ROWS or any(group.origin == "user" for group in selection.groups):
        return None
    recipe = (selection.columns, selection.sparse, selection.min_context_count, MAX_CHUNK_ROWS)
    digest = hashlib.sha256(repr((recipe, source_ids, definitions_checksum())).encode())
    for start in range(0, len(pairs), MAX_CHUNK_ROWS):
        text = pa.BufferOutputStream()
        csv.write_csv(pairs.slice(start, MAX_CHUNK_ROWS), text)
        digest.update(text.getvalue())
    return digest.hexdigest()
