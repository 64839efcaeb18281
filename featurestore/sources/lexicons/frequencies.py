"""Loading frequency lists."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import islice

import pyarrow as pa
from sqlalchemy import text

from featurestore.db.binary_copy import copy_binary
from featurestore.db.database import Database
from featurestore.errors import InputError
from featurestore.readers.files import Paths, unpacked_name
from featurestore.readers.folders import Found, find_files
from featurestore.readers.frequencies import column_names, read_frequencies
from featurestore.sources.loading import Load, LoadOptions, LoadResult, load_source

_BATCH_LINES = 200_000
_MAX_TOTAL = 10**18


def load_frequencies(
    database: Database, paths: Paths, options: LoadOptions, columns: str | Sequence[str] | None
) -> LoadResult:
    names = column_names(columns) if columns else []
    return load_source(
        database,
        "frequencies",
        _without_web_1t_repeats(find_files(paths)),
        options,
        partial(_write, columns=names),
        settings={"columns": ",".join(names)} if names else None,
    )


def _without_web_1t_repeats(found: Found) -> Found:
    """Beside `vocab`, Web 1T has the same counts in another order, and their sum."""
    folders = {file.parent for file in found.files if unpacked_name(file.name) == "vocab"}
    names = {file: unpacked_name(file.name) for file in found.files if file.parent in folders}
    if "vocab_cs" in names.values():
        repeats = [file for file, name in names.items() if name in ("vocab_cs", "total")]
        found.leave_out(dict.fromkeys(repeats, "Web 1T's vocab has the same counts"))
    return found


def _write(load: Load, columns: list[str]) -> dict[str, int]:
    # A word's variants can lie far apart, so the server adds up the batches.
    load.connection.exec_driver_sql(
        'CREATE TEMP TABLE new_counts (word text COLLATE "C", count bigint) ON COMMIT DROP'
    )
    total = 0
    for file in load.files:
        entries = read_frequencies(file, load.reading, columns)
        while True:
            counts: Counter[str] = Counter()
            for word, count in islice(entries, _BATCH_LINES):
                counts[word] = counts.get(word, 0) + count
            if not counts:
                break
            total += counts.total()
            if total > _MAX_TOTAL:
                raise InputError(file, None, f"a list's counts may add up to {_MAX_TOTAL:,}")
            rows = pa.table({"word": list(counts), "count": list(counts.values())})
            copy_binary(load.connection, "pg_temp.new_counts", rows)
    words = load.connection.execute(
        text("""
            INSERT INTO store.frequencies (word, source_id, count)
            SELECT word, :source, sum(count) FROM pg_temp.new_counts GROUP BY word ORDER BY word
        """),
        {"source": load.source_id},
    ).rowcount
    return load.counted("words", words) | {"occurrences": total}
