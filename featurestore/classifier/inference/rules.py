"""Labelling every paraphrase rule, as the model's batch ppdb.

As for a training set, workers commit chunks to a build table, from which an interrupted run carries
on. The chunks hold the model's own answers. The last transaction copies them to store.predictions
and applies what reviewers and thesauri state by then.
"""

import threading
from collections.abc import Generator, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
from psycopg import sql
from sqlalchemy import Connection, TextClause, delete, text

from featurestore.classifier import predictions
from featurestore.classifier.inference import batches
from featurestore.classifier.inference.predictor import Predictor
from featurestore.db.binary_copy import copy_binary
from featurestore.db.consistent_reads import ConsistentRead
from featurestore.db.database import Database
from featurestore.db.driver import driver
from featurestore.errors import FeatureStoreError, notices
from featurestore.features.pair_input import as_pair_table
from featurestore.features.retrieval import Chunk
from featurestore.installation import definitions_checksum, package_version
from featurestore.models import ModelVersion, Prediction
from featurestore.text import MAX_PHRASE_LENGTH
from featurestore.training.build import Build, building
from featurestore.training.inputs import GivenPairs, rules_query

Rows = Sequence[Sequence[Any]]

BATCH = "ppdb"
CHUNK_RULES = 4096
_LAYOUT = (
    ("row_id", "bigint"),
    *((name, "text") for name in ("x", "y", "tags_x", "predicted")),
    *((name, "double precision") for name in ("probability", "score")),
    ("probabilities", "double precision[]"),
)
# The batch's rows whose statement is new, changed or withdrawn. Rules are in normal form.
_MISSTATED = text("""
    SELECT p.row_id, p.x, p.y, p.tags_x
    FROM (SELECT max(row_id) FROM store.predictions WHERE model_id = :id AND batch = :batch) AS m
    CROSS JOIN generate_series(0, m.max, :size) AS chunk (first)
    CROSS JOIN LATERAL (
        WITH own AS MATERIALIZED (
            SELECT row_id, x, y, tags_x, predicted, stated_by,
                row_number() OVER (ORDER BY row_id) AS place
            FROM store.predictions
            WHERE model_id = :id AND batch = :batch
                AND row_id >= chunk.first AND row_id < chunk.first + :size
        )
        SELECT own.* FROM own
        FULL JOIN engine.statements(
            ARRAY(SELECT x FROM own ORDER BY place), ARRAY(SELECT y FROM own ORDER BY place)
        ) AS stated ON stated.place = own.place
        WHERE own.stated_by IS DISTINCT FROM stated.author OR own.predicted <> stated.label
    ) AS p
""")
# Users' functions need not be thread-safe, and a Dask worker may have several threads.
_one_task_at_a_time = threading.Lock()


def label_rules(
    read: ConsistentRead,
    owner: Connection,
    model: ModelVersion,
    predictor: Predictor,
    replacing: bool,
    resume: bool | None,
    progress: predictions.Progress,
) -> int:
    """Returns the number of rules. `owner` is a connection that `builder` gave."""
    with owner.begin():
        if not replacing:
            batches.check_absent(owner, model, BATCH)
        # The rules are the store's, and may be newer than the model's own.
        rule_sources = _source_ids(owner, "ppdb")
    short = f"greatest(length(x), length(y)) <= {MAX_PHRASE_LENGTH}"
    query = rules_query(short, f"ARRAY{rule_sources}::integer[]").text.replace(":", "\\:")
    total: int = read.connection.scalar(text(f"SELECT count(*) FROM ({query}) AS rules"))
    if not total:
        raise FeatureStoreError("The store has no PPDB rule without nonterminals.")

    selection = predictor.selection(read)
    users_groups = {group.name for group in selection.groups if group.origin == "user"}
    fingerprint = None
    # Users' groups resume only on request: their data may have changed since the interruption.
    if not users_groups if resume is None else resume:
        sources = _source_ids(read.connection, None)
        versions = [(group.name, group.version) for group in selection.groups]
        code = package_version(), definitions_checksum()
        fingerprint = repr((model.id, rule_sources, sources, versions, code, CHUNK_RULES))
    used = {name: group for name, group in selection.python.items() if name in users_groups}
    work_on = replace(read, workers=1) if used else read

    name = f"rules of model {model.id}"
    with building(read.database, owner, name, _LAYOUT, CHUNK_RULES, fingerprint) as build:
        with owner.begin():
            finished = build.finished_chunks(owner, CHUNK_RULES)
        if done := sum(min(CHUNK_RULES, total - first) for first in finished):
            notices.warning(f"Resuming after {done:,} rules of an interrupted run.")
        work = partial(_store_chunk, replace(predictor, python_groups=used), build)
        with (
            closing(_chunks(read.connection, query, finished)) as chunks,
            closing(work_on.map(work, chunks)) as stored,
        ):
            for count in stored:
                done += count
                if progress:
                    progress(done, total)
        with owner.begin():
            batches.make_room(owner, model, BATCH, replacing)
            if _publish(owner, build, model) != total:
                raise FeatureStoreError("The server lost rows that it had stored. Try again.")
            restate(read, owner, model, predictor)
            build.drop(owner)
    return total


def is_misstated(database: Database, model: ModelVersion) -> bool:
    """Whether the batch disagrees with what reviewers and thesauri state now."""
    with database.begin() as connection, closing(_misstated(connection, model)) as parts:
        return any(parts)


def restate(
    read: ConsistentRead, writer: Connection, model: ModelVersion, predictor: Predictor
) -> None:
    """Label again just the rules whose statement has changed. The model must be locked."""
    if not predictor.obeys_statements:
        return
    with closing(_misstated(writer, model)) as parts:
        for part in parts:
            row_ids = [row_id for row_id, *_ in part]
            rows = _labelled(read, predictor, _as_pairs([row[1:] for row in part]), read.database)
            own = delete(Prediction).filter_by(model_id=model.id, batch=BATCH)
            writer.execute(own.where(Prediction.row_id.in_(row_ids)))
            predictions.add(writer, model.id, BATCH, rows.append_column("row_id", [row_ids]))


def _source_ids(connection: Connection, kind: str | None) -> list[int]:
    return sorted(connection.scalars(text("SELECT engine.source_ids(:kind)"), {"kind": kind}).one())


def _misstated(connection: Connection, model: ModelVersion) -> Generator[Rows]:
    return _stream(connection, _MISSTATED.bindparams(id=model.id, batch=BATCH, size=CHUNK_RULES))


def _chunks(connection: Connection, query: str, finished: set[int]) -> Generator[Chunk]:
    with closing(_stream(connection, text(query))) as parts:
        for number, rules in enumerate(parts):
            if (first := number * CHUNK_RULES) not in finished:
                yield Chunk(first, _as_pairs(rules))


def _stream(connection: Connection, query: TextClause) -> Generator[Rows]:
    """Chunks of rows through a cursor on the server, so that memory does not grow with them."""
    with closing(connection.execute(query, execution_options={"stream_results": True})) as found:
        yield from found.partitions(CHUNK_RULES)


def _as_pairs(rules: Rows) -> pa.Table:
    return as_pair_table([(x, y, lhs, None) for x, y, lhs in rules])


def _labelled(
    read: ConsistentRead, predictor: Predictor, pairs: pa.Table, stating: Database | None
) -> pa.Table:
    return pa.concat_tables(predictor.rows(read, GivenPairs(pairs, "Rule {}".format, {}), stating))


def _store_chunk(predictor: Predictor, build: Build, connection: Connection, chunk: Chunk) -> int:
    with _one_task_at_a_time if predictor.python_groups else nullcontext():
        rows = _labelled(ConsistentRead.of_task(connection), predictor, chunk.pairs, None)
    rows = batches.numbered(rows.drop_columns(["tags_y", "label"]), chunk.first_row)
    with build.unless_stored(connection):
        copy_binary(connection, f"engine.{build.name}", rows)
    return len(rows)


def _publish(connection: Connection, build: Build, model: ModelVersion) -> int:
    insert = sql.SQL(
        "INSERT INTO store.predictions (model_id, batch, {0}) SELECT {1}, {2}, {0} FROM {3}"
    )
    columns = sql.SQL(", ").join(sql.Identifier(name) for name, _ in _LAYOUT)
    statement = insert.format(columns, model.id, BATCH, build.table)
    return driver(connection).execute(statement, prepare=False).rowcount
