"""Loading PPDB."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from psycopg.errors import UniqueViolation

from featurestore.db.binary_copy import column_types, copy_encoded, encode_rows
from featurestore.db.database import Database
from featurestore.parallel.workers import prefetched
from featurestore.readers.files import Paths
from featurestore.readers.folders import find_files
from featurestore.readers.ppdb.rules import read_ppdb
from featurestore.sources.loading import Load, LoadOptions, LoadResult, load_source

RULES = "store.ppdb_rules"


class _Batch(NamedTuple):
    rules: int
    columns: list[str]
    data: memoryview


def load_ppdb(database: Database, paths: Paths, options: LoadOptions) -> LoadResult:
    # Sources may share rules. Each has its own copy, so that unloading one leaves the other whole.
    files = find_files(paths)
    return load_source(database, "ppdb", files, options, _write, whole=True)


def _write(load: Load) -> dict[str, int]:
    batches = _encoded_batches(load, column_types(load.connection, RULES))
    read = stored = 0
    # The next batches are parsed while the server stores this one.
    with prefetched(batches, 3) as parsed:
        for batch in parsed:
            read += batch.rules
            stored += _store(load, batch)
    if read > stored:
        load.notes.append(f"Repeated rules count once: {read - stored:,} were left out.")
    return load.counted("rules", stored)


def _encoded_batches(load: Load, types: dict[str, int]) -> Iterator[_Batch]:
    for file in load.files:
        load.reading.read_as[file] = "PPDB rules"
        for rules in read_ppdb(file, load.reading):
            source = np.full(rules.num_rows, load.source_id, np.int32)
            absent = [name for name in rules.column_names if rules[name].null_count == len(source)]
            # In order, neighbours go to the same page of the index.
            rows = rules.drop_columns(absent).sort_by("x")
            rows = rows.append_column("source_id", pa.array(source))
            yield _Batch(rows.num_rows, rows.column_names, encode_rows(rows, types))


def _store(load: Load, batch: _Batch) -> int:
    """Store the rules that the source lacks, and count them."""
    connection = load.connection
    try:
        with connection.begin_nested():
            copy_encoded(connection, RULES, batch.columns, [batch.data])
        return batch.rules
    except UniqueViolation:
        # PPDB's packs nest. COPY cannot skip a repeated rule, so this batch goes through a table.
        connection.exec_driver_sql(
            f"CREATE TEMP TABLE IF NOT EXISTS new_rules (LIKE {RULES} INCLUDING DEFAULTS) "
            "ON COMMIT DROP; TRUNCATE pg_temp.new_rules"
        )
        copy_encoded(connection, "pg_temp.new_rules", batch.columns, [batch.data])
        return connection.exec_driver_sql(
            f"INSERT INTO {RULES} TABLE pg_temp.new_rules ON CONFLICT DO NOTHING"
        ).rowcount
