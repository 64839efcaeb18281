"""The sparse features that a training split keeps."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from psycopg import sql
from sqlalchemy import Connection, Row

from featurestore.db.consistent_reads import ConsistentRead
from featurestore.db.copy import copy_out
from featurestore.features.query import check_lengths, feature_query
from featurestore.features.retrieval import row_place
from featurestore.features.selection import Selection

_NAMES = """
WITH training AS MATERIALIZED (
    SELECT sparse_names, phrase_x, phrase_y, path_texts FROM ({rows}) AS r
)
SELECT name FROM (SELECT DISTINCT unnest(sparse_names) AS name FROM training) AS seen
WHERE NOT starts_with(name, 'path=')
UNION ALL
SELECT 'path=' || path
FROM (
    SELECT DISTINCT unnest(path_texts) AS path, phrase_x, phrase_y
    FROM training WHERE path_texts IS NOT NULL
) AS joined
GROUP BY path HAVING count(*) >= {min_path_pairs}
"""


def vocabulary_of(
    connection: Connection,
    rows: sql.Composable,
    selection: Selection,
    sources: Sequence[Row[Any]],
    min_path_pairs: int,
) -> list[str]:
    """The sorted names for training `rows`, a query with the by-products of a batch."""
    if not selection.sparse:
        return []
    query = sql.SQL(_NAMES).format(rows=rows, min_path_pairs=min_path_pairs)
    seen = copy_out(connection, query, pa.schema([("name", pa.string())]))["name"].to_pylist()
    # Every language keeps its columns, whichever the training pairs happen to share.
    shares = [
        f"trans_{side}={source.language}"
        for source in sources
        for side in "xy"
        if source.kind == "translations" and "translation" in selection.sparse
    ]
    return sorted({*seen, *shares})


def fit_vocabulary(
    read: ConsistentRead, selection: Selection, pairs: pa.Table, min_path_pairs: int
) -> list[str]:
    """The sparse names that a set would keep if `pairs` were its training split, in its order."""
    check_lengths(pairs, selection, row_place)
    sources = read.connection.exec_driver_sql("SELECT kind, language FROM engine.sources()").all()
    rows = feature_query(selection.only_sparse(), pairs)
    return vocabulary_of(read.connection, rows, selection, sources, min_path_pairs)
