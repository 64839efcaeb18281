"""Loading PPDB."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from psycopg.errors import UniqueViolation

from featurestore.db.binary_copy import EncodedRows, copy_encoded, encode_rows
from featurestore.db.database import Database
from featurestore.readers.files import Paths, find_files
from featurestore.readers.ppdb import read_ppdb
from featurestore.sources.loading import Load, LoadOptions, LoadResult, load_source

RULES = "store.ppdb_rules"


def load_ppdb(database: Database, paths: Paths, options: LoadOptions) -> LoadResult:
    return load_source(database, "ppdb", find_files(paths), options, _write, tables=[RULES])


def _write(load: Load) -> dict[str, int]:
    batches = _encoded_batches(load)
    read = stored = 0
    # The next batch is parsed while the server stores this one.
    with ThreadPoolExecutor(1) as parser:
        upcoming = parser.submit(next, batches, None)
        while batch := upcoming.result():
            upcoming = parser.submit(next, batches, None)
            read += batch.size
            stored += _store(load, batch)
    if read > stored:
        load.notes.append(f"Repeated rules count once: {read - stored:,} were left out.")
    return {"rules": stored}


def _encoded_batches(load: Load) -> Iterator[EncodedRows]:
    for file in load.files:
        for rules in read_ppdb(file, load.reading):
            source = np.full(rules.num_rows, load.source_id, np.int32)
            yield encode_rows(rules.append_column("source_id", [source]), jsonb=("other",))


def _store(load: Load, batch: EncodedRows) -> int:
    """Store the rules that the source lacks, and count them."""
    connection = load.connection
    try:
        with connection.begin_nested():
            copy_encoded(connection, RULES, batch)
        return batch.size
    except UniqueViolation:
        # PPDB's packs nest. COPY cannot pass over a repeated rule, so this batch takes a detour.
        connection.exec_driver_sql(
            f"CREATE TEMP TABLE IF NOT EXISTS new_rules (LIKE {RULES} INCLUDING DEFAULTS) "
            "ON COMMIT DROP; TRUNCATE pg_temp.new_rules"
        )
        copy_encoded(connection, "pg_temp.new_rules", batch)
        return connection.exec_driver_sql(
            f"INSERT INTO {RULES} TABLE pg_temp.new_rules ON CONFLICT DO NOTHING"
        ).rowcount
