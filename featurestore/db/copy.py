"""Query results as Arrow tables, and Arrow columns as a query's arrays."""

import pyarrow as pa
import pyarrow.compute as pc
from psycopg import sql
from pyarrow import csv
from sqlalchemy import Connection

from featurestore.db.driver import driver

ARROW_TYPES = {
    "boolean": pa.bool_(),
    "smallint": pa.int16(),
    "integer": pa.int32(),
    "bigint": pa.int64(),
    "real": pa.float32(),
    "double precision": pa.float64(),
    "text": pa.string(),
}


def copy_out(connection: Connection, query: sql.Composable, schema: pa.Schema) -> pa.Table:
    """Run a query whose columns are those of `schema`."""
    statement = sql.SQL("COPY ({}) TO STDOUT (FORMAT csv, ENCODING 'UTF8')").format(query)
    data = bytearray()
    with driver(connection).cursor().copy(statement) as copy:
        for row in copy:
            data += row
    if not data:
        return schema.empty_table()
    return csv.read_csv(
        pa.py_buffer(data),
        csv.ReadOptions(column_names=schema.names, block_size=1 << 23),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=schema,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            true_values=["t"],
            false_values=["f"],
        ),
    )


def array_literal(values: pa.Array | pa.ChunkedArray, sql_type: str) -> sql.Composable:
    """A column as one SQL array, quoted. COPY statements take no parameters."""
    items = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    if pa.types.is_string(items.type):
        escaped = pc.replace_substring(pc.replace_substring(items, "\\", "\\\\"), '"', '\\"')
        items = pc.binary_join_element_wise('"', escaped, '"', "")
    one_list = pa.ListArray.from_arrays([0, len(items)], items.cast(pa.string()).fill_null("NULL"))
    literal = "{" + pc.binary_join(one_list, ",")[0].as_py() + "}"
    return sql.SQL("{}::{}[]").format(literal, sql.SQL(sql_type))
