"""PostgreSQL's binary format: Arrow tables in through COPY, and arrays out to NumPy."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
from pgpq import ArrowToPostgresBinaryEncoder
from pgpq.encoders import StringEncoderBuilder
from pgpq.schema import Jsonb
from psycopg import postgres, sql
from sqlalchemy import Connection

from featurestore.db.driver import driver

# An array's header is five 32-bit words: dimensions, a flag for NULLs, item type, length and lower
# bound. An empty array stops after the third. Each item then follows its own size in bytes.
_ARRAY_HEADER_BYTES = 20
_BYTES_PER_WRITE = 1 << 19
_TYPES = {
    "bool": pa.bool_(),
    "int2": pa.int16(),
    "int4": pa.int32(),
    "int8": pa.int64(),
    "float4": pa.float32(),
    "float8": pa.float64(),
    "text": pa.string(),
    "jsonb": pa.string(),
}


def copy_binary(connection: Connection, table: str, rows: pa.Table) -> None:
    """Append rows to `schema.table`. Columns are matched by name, and lists become arrays."""
    if not rows.num_rows:
        return
    types = column_types(connection, table)
    rows_per_write = max(1, _BYTES_PER_WRITE * rows.num_rows // max(rows.nbytes, 1))
    stream = _encode(rows.column_names, rows.to_batches(rows_per_write), types)
    copy_encoded(connection, table, rows.column_names, stream)


def column_types(connection: Connection, table: str) -> dict[str, int]:
    """The OID of each column's type."""
    query = sql.SQL("SELECT * FROM {} LIMIT 0").format(sql.Identifier(*table.split(".")))
    cursor = driver(connection).execute(query, prepare=False)
    return {column.name: column.type_code for column in cursor.description or ()}


def encode_rows(rows: pa.RecordBatch, types: dict[str, int]) -> memoryview:
    """Rows as one whole COPY stream. This needs no connection, so another thread can do it."""
    return memoryview(b"".join(_encode(rows.column_names, [rows], types)))


def copy_encoded(
    connection: Connection, table: str, columns: Iterable[str], stream: Iterable[bytes | memoryview]
) -> None:
    """Send one COPY stream, which may come in parts."""
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT binary)").format(
        sql.Identifier(*table.split(".")), sql.SQL(", ").join(map(sql.Identifier, columns))
    )
    with driver(connection).cursor().copy(statement) as copy:
        for part in stream:
            copy.write(part)


def _encode(
    columns: list[str], batches: Iterable[pa.RecordBatch], types: dict[str, int]
) -> Iterator[bytes]:
    schema = pa.schema([(name, _arrow_type(types[name])) for name in columns])
    builders = {
        field.name: StringEncoderBuilder.new_with_output(field, Jsonb())
        if types[field.name] == postgres.types["jsonb"].oid
        else ArrowToPostgresBinaryEncoder.infer_encoder(field)
        for field in schema
    }
    encoder = ArrowToPostgresBinaryEncoder.new_with_encoders(schema, builders)
    yield encoder.write_header()
    for batch in batches:
        yield encoder.write_batch(batch.cast(schema))
    yield encoder.finish()


def _arrow_type(oid: int) -> pa.DataType:
    info = postgres.types[oid]
    return pa.list_(_TYPES[info.name]) if oid == info.array_oid else _TYPES[info.name]


def array_length(sent: bytes) -> int:
    """The number of items in one result of `array_send`."""
    return int.from_bytes(sent[12:16])


def decode_arrays(arrays: Iterable[bytes], dtype: npt.DTypeLike) -> npt.NDArray[Any]:
    """The items of results of `array_send`, end to end. Each has one dimension and no NULLs.

    `dtype` matches the SQL type, such as np.int64 for bigint[] or np.float32 for real[].
    """
    item = np.dtype([("size", ">i4"), ("value", np.dtype(dtype).newbyteorder(">"))])
    items = np.frombuffer(b"".join(sent[_ARRAY_HEADER_BYTES:] for sent in arrays), item)
    if (items["size"] != item["value"].itemsize).any():
        raise ValueError(f"An array holds a NULL, or items that are not {np.dtype(dtype)}.")
    return items["value"].astype(dtype)
