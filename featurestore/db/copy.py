"""Arrow tables into and out of PostgreSQL, through COPY."""

import pyarrow as pa
import pyarrow.compute as pc
from psycopg import sql
from pyarrow import csv
from sqlalchemy import Connection

from featurestore.db.database import driver

ARROW_TYPES = {
    "boolean": pa.bool_(),
    "smallint": pa.int16(),
    "integer": pa.int32(),
    "bigint": pa.int64(),
    "real": pa.float32(),
    "double precision": pa.float64(),
    "text": pa.string(),
}
_ROWS_PER_WRITE = 20_000


def copy_in(connection: Connection, table: str, rows: pa.Table) -> None:
    """Append rows to `schema.table`. Columns are matched by name, and lists become arrays."""
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT csv, ENCODING 'UTF8')").format(
        sql.Identifier(*table.split(".")),
        sql.SQL(", ").join(map(sql.Identifier, rows.column_names)),
    )
    with driver(connection).cursor().copy(statement) as copy:
        for batch in rows.to_batches(_ROWS_PER_WRITE):
            flat = pa.table([_as_csv_field(column) for column in batch], batch.schema.names)
            buffer = pa.BufferOutputStream()
            csv.write_csv(flat, buffer, csv.WriteOptions(include_header=False))
            copy.write(memoryview(buffer.getvalue()).cast("B"))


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


def _as_csv_field(column: pa.Array) -> pa.Array:
    if not pa.types.is_list(column.type):
        return column
    items = column.values.cast(pa.string())
    if pa.types.is_string(column.type.value_type):
        escaped = pc.replace_substring_regex(items, r'["\\]', r"\\\0")
        items = pc.binary_join_element_wise('"', escaped, '"', "")
    lists = pa.ListArray.from_arrays(column.offsets, items.fill_null("NULL"))
    literals = pc.binary_join_element_wise("{", pc.binary_join(lists, ","), "}", "")
    return pc.if_else(column.is_valid(), literals, None)
