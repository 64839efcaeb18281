"""Work that `related` stores: the sources' vector indexes, and the relatives of every corpus term.

A run is computed in chunks of terms, each committed by itself, so that workers can share it and an
interrupted one can carry on. No view shows it until all its chunks are there.
"""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from psycopg.errors import UniqueViolation
from sqlalchemy import Connection, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from featurestore.db.consistent_reads import consistent_read
from featurestore.db.database import Database
from featurestore.db.driver import driver
from featurestore.db.locks import Lock, hold
from featurestore.discovery.lookups import Lookups
from featurestore.discovery.lookups import Source as IndexedSource
from featurestore.discovery.relatives import find_relatives
from featurestore.discovery.request import Request
from featurestore.discovery.term import Indexes
from featurestore.discovery.vector_index import (
    INDEXED_KINDS,
    build_index,
    default_encoder,
    store_index,
    stored_index,
)
from featurestore.errors import FeatureStoreError, notices
from featurestore.installation import definitions_checksum, package_version
from featurestore.models import Relative, RelativeChunk, RelativeRun, Snapshot, Source
from featurestore.parallel.cluster import Scheduler, executor_for
from featurestore.sources.terms.index import may_write, refresh_index

Progress = Callable[[int, int], None] | None

CHUNK_TERMS = 250
LEAST_STORED_SCORE = 0.2
_CHANGED = "The sources changed while the terms were related. Try again."
_NOT_INDEXED = "SELECT engine.term_index() IS NULL AND engine.source_ids('corpus') <> '{}'"


@dataclass(frozen=True)
class RunResult:
    """How many terms a run covers, how many of them this call computed, and the rows stored."""

    terms: int
    computed: int
    relatives: int


def index_corpora(database: Database, indexes: Indexes) -> None:
    """Index the corpora's terms if they have changed, and if this connection may write."""
    [(source_ids,)] = database.fetch("SELECT engine.source_ids()")
    if source_ids != indexes.checked_sources:
        if may_write(database):
            update_indexes(database, kinds=("terms",))
        elif database.fetch(_NOT_INDEXED) == [(True,)]:
            notices.warning(
                "The corpora's terms are not indexed here, so they give no relatives. The store's "
                "owner can run `featurestore related --index`, and should before taking a snapshot."
            )
        indexes.checked_sources = source_ids


def update_indexes(
    database: Database, progress: Progress = None, kinds: Sequence[str] = INDEXED_KINDS
) -> list[str]:
    """Refresh the index of terms, store any missing vectors, and name the sources that got some."""
    indexed = []

    # Readers keep the old index of terms until the new one has its vectors.
    def encode_terms(connection: Connection, source: Source) -> None:
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        if encoder := default_encoder():
            own = IndexedSource(source.id, source.kind, source.name)
            store_index(connection, build_index(connection, own, encoder, progress), encoder)
            indexed.append(source.name)

    refresh_index(database, encode_terms)
    return index_vectors(database, progress, kinds) + indexed


def index_vectors(
    database: Database, progress: Progress = None, kinds: Sequence[str] = INDEXED_KINDS
) -> list[str]:
    """Store the vector index of each source that lacks one, and return those sources' names."""
    with database.begin() as connection:
        sources = [own for own in Lookups(connection).sources if own.kind in kinds]
    if not sources or not (encoder := default_encoder()):
        return []
    indexed = []
    for source in sources:
        with database.begin() as connection:
            if stored_index(Lookups(connection), source, encoder):
                continue
        with database.begin() as connection:
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            index = build_index(connection, source, encoder, progress)
        with database.begin() as connection:
            hold(connection, Lock.SOURCES)
            if connection.scalar(select(Source.id).filter_by(id=source.id)):  # It may be gone.
                store_index(connection, index, encoder)
                indexed.append(source.name)
    return indexed


def relate_all(
    database: Database,
    request: Request,
    limit: int | None,
    scheduler: Scheduler = None,
    resume: bool = True,
    progress: Progress = None,
) -> RunResult:
    """Store the relatives of the corpora's terms, or of the `limit` most typical ones."""
    # Decisions are applied when the rows are read, so that a later one counts at once.
    request = replace(request, least_score=LEAST_STORED_SCORE, decisions=False)
    with database.begin() as connection:
        hold(connection, Lock.SOURCES)
        lookups = Lookups(connection)
        if not lookups.has("terms"):
            raise FeatureStoreError(
                "No corpus is loaded, so there are no terms to relate. Load one with "
                "`featurestore load corpus FOLDER`."
            )
        [(count,)] = lookups.rows("SELECT count(*) FROM features.terms")
        count = min(count, limit or count)
        run_id = _open_run(connection, lookups, request, count, resume)
        query = select(RelativeChunk.first_rank).filter_by(run_id=run_id)
        finished = set(connection.scalars(query))
    with executor_for(scheduler) as executor, consistent_read(database, executor) as read:
        if Lookups(read.connection).sources != lookups.sources:
            raise FeatureStoreError(_CHANGED)
        chunks = [
            range(first, min(first + CHUNK_TERMS, count + 1))
            for first in range(1, count + 1, CHUNK_TERMS)
            if first not in finished
        ]
        done = count - (computed := sum(map(len, chunks)))
        work = partial(_store_chunk, run_id, request, None if executor else Indexes())
        with closing(read.map(work, chunks)) as stored:
            for terms in stored:
                done += terms
                if progress:
                    progress(done, count)
    with database.begin() as connection:
        return RunResult(count, computed, _publish(connection, run_id))


def _open_run(
    connection: Connection, lookups: Lookups, request: Request, count: int, resume: bool
) -> int:
    """The id of the run with the same sources, settings and code, which is new if none has them."""
    source_ids, encoder = [source.id for source in lookups.sources], default_encoder()
    code = package_version(), definitions_checksum(), encoder and encoder.key
    recipe = repr((source_ids, request, count, CHUNK_TERMS, code))
    fingerprint = hashlib.sha256(recipe.encode()).hexdigest()
    same = select(func.max(RelativeRun.id)).filter_by(fingerprint=fingerprint)
    if resume and (run_id := connection.scalar(same)):
        return int(run_id)
    run = insert(RelativeRun).values(
        source_ids=source_ids,
        fingerprint=fingerprint,
        terms=count,
    )
    return connection.execute(run.returning(RelativeRun.id)).scalar_one()


def _store_chunk(
    run_id: int, request: Request, indexes: Indexes | None, connection: Connection, ranks: range
) -> int:
    lookups = Lookups(connection)
    query = "SELECT term, term FROM features.terms WHERE rank >= %s AND rank < %s ORDER BY rank"
    terms = lookups.rows(query, ranks.start, ranks.stop)
    rows = list(find_relatives(lookups, indexes or Indexes(), terms, request))
    session = driver(connection)
    try:
        with session.transaction():
            claim = "INSERT INTO store.relative_chunks (run_id, first_rank) VALUES (%s, %s)"
            session.execute(claim, (run_id, ranks.start))
    except UniqueViolation:  # Dask ran the task twice, or another command has the same run.
        return len(ranks)
    columns = "run_id, term, related, relation, rank, score, evidence"
    with session.cursor().copy(f"COPY store.relatives ({columns}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row((run_id, *row))
    return len(ranks)


def _publish(connection: Connection, run_id: int) -> int:
    """Show the run, drop those that it replaces, and return its number of rows."""
    hold(connection, Lock.SOURCES)
    finish = update(RelativeRun).filter_by(id=run_id).values(finished_at=func.now())
    if not connection.execute(finish).rowcount:
        raise FeatureStoreError(_CHANGED)
    ours = connection.execute(select(RelativeRun.__table__).filter_by(id=run_id)).one()
    snapshots = connection.scalars(select(Snapshot.source_ids)).all()
    # A run of other sources is kept while a snapshot has them all.
    kept = [
        run.id
        for run in connection.execute(select(RelativeRun.id, RelativeRun.source_ids))
        if run.source_ids != ours.source_ids
        and any(set(run.source_ids) <= set(sources) for sources in snapshots)
    ]
    older = RelativeRun.finished_at.is_not(None) | (RelativeRun.id < run_id)
    connection.execute(delete(RelativeRun).where(older, RelativeRun.id.not_in([run_id, *kept])))
    connection.exec_driver_sql("ANALYZE store.relatives")
    count = select(func.count()).select_from(Relative).filter_by(run_id=run_id)
    return connection.execute(count).scalar_one()
