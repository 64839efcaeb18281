"""The ids of words and edge labels, which all corpora share."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from psycopg import sql
from sqlalchemy import Connection

from featurestore.db.binary_copy import copy_binary
from featurestore.db.database import driver
from featurestore.readers.parses import Integers


def next_id(connection: Connection, table: str) -> int:
    """The id after a table's last. Loads take turns, so no other can claim it."""
    query = f"SELECT coalesce(max(id), 0) + 1 FROM {table}"
    return int(connection.exec_driver_sql(query).scalar_one())


def ids_for(connection: Connection, table: str, column: str, texts: Sequence[str]) -> Integers:
    """Each text's id in a table of `id` and `column`, to which the new ones are added."""
    encoded = pa.array(texts, pa.string()).dictionary_encode()
    distinct = encoded.dictionary
    first_new = next_id(connection, table)
    ids = np.zeros(len(distinct), np.int32)
    if first_new > 1 and texts:
        # As a subquery, this costs an index probe for each text, however large the table is.
        query = sql.SQL(
            "SELECT array_agg(coalesce((SELECT id FROM {} WHERE {} = wanted LIMIT 1), 0) "
            "ORDER BY place) FROM unnest(%b::text[]) WITH ORDINALITY AS given (wanted, place)"
        ).format(sql.Identifier(*table.split(".")), sql.Identifier(column))
        found = driver(connection).execute(
            query, [distinct.to_pylist()], prepare=False, binary=True
        )
        ids[:] = found.fetchall()[0][0]
    new = np.flatnonzero(ids == 0)
    ids[new] = first_new + np.arange(len(new))
    copy_binary(connection, table, pa.table({"id": ids[new], column: distinct.take(new)}))
    return ids[encoded.indices.to_numpy()]  # type: ignore[no-any-return]
