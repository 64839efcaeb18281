"""Turn a finished build into a version of a training set, in one transaction."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from psycopg import sql
from psycopg.errors import UniqueViolation
from sqlalchemy import Connection, Row, insert, update

from featurestore.db.binary_copy import copy_binary
from featurestore.db.consistent_reads import tune_for_batches
from featurestore.db.database import Database
from featurestore.db.driver import driver
from featurestore.db.locks import Lock, hold
from featurestore.features import retrieval
from featurestore.features.selection import Selection
from featurestore.features.vocabulary import vocabulary_of
from featurestore.lineage.changes import source_record
from featurestore.lineage.evidence import CANDIDATES, Evidence, gather_evidence
from featurestore.lineage.versions import next_version
from featurestore.models import SetGroup, SetSource, SetVersion
from featurestore.training import relations
from featurestore.training.build import Build
from featurestore.training.summaries import Summaries, store_summaries, summarize


@dataclass(frozen=True)
class Draft:
    """A set whose rows are all in its build."""

    name: str
    build: Build
    selection: Selection
    # Rows of store.sources, as they were when the features were computed.
    sources: Sequence[Row[Any]]
    row_count: int
    settings: dict[str, Any]
    summary: dict[str, Any]
    notes: list[str]
    min_path_pairs: int
    evidence: Mapping[str, Evidence]


def build_evidence(
    reader: Connection, owner: Connection, build: Build, selection: Selection, row_count: int
) -> dict[str, Evidence]:
    """Evidence for users' groups. `reader` sees the state that the build was computed from."""
    groups = [group for group in selection.groups if group.origin == "user"]
    if not groups:
        return {}
    columns = [column for group in groups for column in selection.columns_of(group)]
    spread = sql.SQL("{} WHERE mod(row_id, {}) = 0").format(
        build.table, -(-row_count // CANDIDATES)
    )
    with owner.begin():
        tune_for_batches(owner)
        wanted = retrieval.fields([*relations.LEADING, *columns])
        rows = retrieval.in_order(retrieval.fetch(owner, spread, wanted, sparse=False), "row_id")
    return gather_evidence(reader, groups, selection.python, rows)


def publish(database: Database, connection: Connection, draft: Draft) -> int:
    with ThreadPoolExecutor(2) as pool, connection.begin():
        summaries = pool.submit(_summarize, database, draft)
        vocabulary = pool.submit(_choose_vocabulary, database, draft)
        hold(connection, Lock.SETS)
        tune_for_batches(connection)
        relations.check_free(connection, draft.name)
        set_id, version = _record(connection, draft)
        _keep_pairs(connection, draft.build)
        driver(connection).execute(sql.SQL(_KEEP_PATHS).format(draft.build.table))
        _freeze_vocabulary(connection, set_id, vocabulary.result())
        store_summaries(connection, set_id, summaries.result())
        seal = sql.SQL(_SEAL).format(
            build=draft.build.table,
            guard=sql.Identifier("engine", draft.build.guard),
            name=sql.Identifier(f"set_{set_id}"),
            table=relations.rows_table(set_id),
        )
        driver(connection).execute(seal)
        columns = draft.selection.columns
        relations.create_version_views(connection, set_id, draft.name, version, columns)
        if padding := relations.point_at(connection, set_id, draft.name, version):
            note = (
                f"Other objects depend on training.{draft.name}, so it keeps {len(padding)} "
                f"earlier columns as NULL. training.{draft.name}_v{version} has only this "
                "version's."
            )
            change = update(SetVersion).filter_by(id=set_id).values(notes=[*draft.notes, note])
            connection.execute(change)
    return set_id


_SEAL = """
DROP INDEX {guard};
ALTER TABLE {build} RENAME TO {name};
ALTER TABLE {table} ADD PRIMARY KEY (row_id), RESET (autovacuum_enabled);
COMMENT ON TABLE {table} IS 'The rows of one version of a training set.';
CREATE TRIGGER immutable BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON {table}
    EXECUTE FUNCTION engine.refuse_change()
"""

# The lock on sets makes this the only writer of paths, so ON CONFLICT and its cost are not needed.
# Locking the sources waits for any unload to finish, so that its paths stay deleted.
_KEEP_PATHS = """
WITH missing AS MATERIALIZED (
    SELECT DISTINCT ON (phrase_x, phrase_y)
           phrase_x AS x, phrase_y AS y, path_sources, path_texts, path_sentences,
           ARRAY(
               SELECT DISTINCT p.source_id FROM store.paths AS p
               WHERE p.x = phrase_x AND p.y = phrase_y
           ) AS kept
    FROM {} WHERE path_texts IS NOT NULL
)
INSERT INTO store.paths (x, y, source_id, path, sentences)
SELECT x, y, source_id, path, sentences
FROM missing, unnest(path_sources, path_texts, path_sentences) AS p (source_id, path, sentences)
WHERE source_id <> ALL(kept)
  AND source_id = ANY(ARRAY(SELECT id FROM store.sources WHERE kind = 'corpus' FOR KEY SHARE))
"""

# Inserting in key order is fastest. An index key holds at most 2,600 bytes.
_KEEP_PAIRS = """
INSERT INTO store.pairs (x, y, tags_x, tags_y)
SELECT phrase_x COLLATE "C", phrase_y COLLATE "C",
       normal_tags_x COLLATE "C", normal_tags_y COLLATE "C"
FROM {0}
WHERE octet_length(phrase_x) + octet_length(concat(phrase_y, normal_tags_x, normal_tags_y)) <= 2600
EXCEPT
SELECT x, y, tags_x, tags_y FROM store.pairs
WHERE (x, y) IN (SELECT phrase_x, phrase_y FROM {0})
ORDER BY 1, 2
"""


def _summarize(database: Database, draft: Draft) -> Summaries:
    with database.begin() as connection:
        tune_for_batches(connection)
        return summarize(connection, draft.build.table, draft.selection.columns)


def _record(connection: Connection, draft: Draft) -> tuple[int, int]:
    version = next_version(connection, "set", draft.name)
    set_id = connection.execute(
        insert(SetVersion).returning(SetVersion.id),
        {
            "name": draft.name,
            "version": version,
            "row_count": draft.row_count,
            "columns": draft.selection.column_names,
            "settings": draft.settings,
            "summary": draft.summary,
            "notes": draft.notes,
        },
    ).scalar_one()
    groups = [
        {
            "position": position,
            "name": group.name,
            "version": group.version,
            "reads": list(group.reads),
            "columns": [column.name for column in draft.selection.columns_of(group)],
            "evidence": draft.evidence.get(group.name),
        }
        for position, group in enumerate(draft.selection.groups)
    ]
    connection.execute(insert(SetGroup).values(set_id=set_id), groups)
    if draft.sources:
        sources = [source_record(source) for source in draft.sources]
        connection.execute(insert(SetSource).values(set_id=set_id), sources)
    return set_id, version


def _choose_vocabulary(database: Database, draft: Draft) -> list[str]:
    rows = sql.SQL("SELECT * FROM {} WHERE split = 'train'").format(draft.build.table)
    with database.begin() as connection:
        tune_for_batches(connection)
        return vocabulary_of(connection, rows, draft.selection, draft.sources, draft.min_path_pairs)


def _freeze_vocabulary(connection: Connection, set_id: int, names: list[str]) -> None:
    rows = {"set_id": pa.repeat(set_id, len(names)), "position": range(len(names)), "name": names}
    copy_binary(connection, "store.vocabulary", pa.table(rows))


def _keep_pairs(connection: Connection, build: Build) -> None:
    insert = sql.SQL(_KEEP_PAIRS).format(build.table)
    try:
        with connection.begin_nested():
            driver(connection).execute(insert)
    except UniqueViolation:
        # Somebody added one of the pairs meanwhile. That is rare, and this way is slower.
        driver(connection).execute(insert + sql.SQL("ON CONFLICT DO NOTHING"))
