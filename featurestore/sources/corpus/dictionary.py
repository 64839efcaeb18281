"""The ids of words and edge labels, which all corpora share."""

import numpy as np
import pyarrow as pa
from psycopg import sql
from sqlalchemy import Connection

from featurestore.db.binary_copy import copy_binary
from featurestore.db.driver import driver
from featurestore.readers.corpus.parses import Integers

# As a subquery, this costs an index probe for each text, however large the table is.
_LOOK_UP = sql.SQL("""
    SELECT array_agg((SELECT id FROM {table} WHERE {column} = wanted) ORDER BY place)
    FROM unnest(%b::text[]) WITH ORDINALITY AS given (wanted, place)
""")


def next_id(connection: Connection, table: str) -> int:
    """The id after a table's last. Loads take turns, so no other can claim it."""
    query = f"SELECT coalesce(max(id), 0) + 1 FROM {table}"
    return int(connection.exec_driver_sql(query).scalar_one())


class Dictionary:
    """A table of `id` and a text column, of which only the entries asked for are in memory."""

    def __init__(self, connection: Connection, table: str, column: str) -> None:
        self._connection, self._table, self._column = connection, table, column
        self._next_id = next_id(connection, table)
        self._was_empty = self._next_id == 1
        self._ids: dict[str, int] = {}
        self.characters = 0

    def ids(self, texts: pa.DictionaryArray) -> Integers:
        """Each text's id. Those that the table lacks are added to it."""
        distinct = texts.dictionary.to_pylist()
        new = [text for text in dict.fromkeys(distinct) if text not in self._ids]
        self.characters += sum(map(len, new))
        if new and not self._was_empty:
            self._ids.update(self._look_up(new))
            new = [text for text in new if text not in self._ids]
        new_ids = range(self._next_id, self._next_id + len(new))
        self._next_id = new_ids.stop
        self._ids.update(zip(new, new_ids, strict=True))
        rows = pa.table({"id": np.array(new_ids), self._column: pa.array(new, pa.string())})
        copy_binary(self._connection, self._table, rows)
        ids: Integers = np.fromiter(map(self._ids.__getitem__, distinct), np.int32, len(distinct))
        return np.take(ids, np.asarray(texts.indices, np.int32))

    def _look_up(self, texts: list[str]) -> dict[str, int]:
        table, column = sql.Identifier(*self._table.split(".")), sql.Identifier(self._column)
        query = _LOOK_UP.format(table=table, column=column)
        cursor = driver(self._connection).execute(query, [texts], prepare=False, binary=True)
        [[ids]] = cursor.fetchall()
        return {text: found for text, found in zip(texts, ids, strict=True) if found}
