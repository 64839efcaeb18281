"""PostgreSQL's binary format: Arrow tables in through COPY, and arrays out to NumPy."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc
from psycopg import postgres, sql
from sqlalchemy import Connection

from featurestore.db.driver import driver

_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_TRAILER = b"\xff\xff"
_NULL = b"\xff\xff\xff\xff"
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
}


def copy_binary(connection: Connection, table: str, rows: pa.Table) -> None:
    """Append rows to `schema.table`. Columns are matched by name, and lists become arrays."""
    if not rows.num_rows:
        return
    types = column_types(connection, table)
    rows_per_write = max(1, _BYTES_PER_WRITE * rows.num_rows // max(rows.nbytes, 1))
    encoded = (encode_rows(batch, types) for batch in rows.to_batches(rows_per_write))
    copy_encoded(connection, table, rows.column_names, encoded)


def column_types(connection: Connection, table: str) -> dict[str, int]:
    """The OID of each column's type."""
    query = sql.SQL("SELECT * FROM {} LIMIT 0").format(sql.Identifier(*table.split(".")))
    cursor = driver(connection).execute(query, prepare=False)
    return {column.name: column.type_code for column in cursor.description or ()}


def encode_rows(rows: pa.RecordBatch, types: dict[str, int]) -> memoryview:
    """Rows as COPY takes them. This needs no connection, so another thread can do it."""
    fields: list[pa.Array] = []
    columns = [(rows[name], types[name]) for name in rows.column_names]
    # Joining costs by the part, so neighbouring doubles without NULLs go as one.
    for plain, group in groupby(columns, lambda pair: _plain_doubles(*pair)):
        if plain:
            size = np.asarray(8, np.int32)
            fields.append(
                _pack(*(part for column, _ in group for part in (size, column.to_numpy())))
            )
        else:
            fields += [part for pair in group for part in _field(*pair)]
    encoded = _join([rows.num_columns.to_bytes(2), *fields])
    return memoryview(encoded.buffers()[2]).cast("B")[: _offsets(encoded)[-1]]


def copy_encoded(
    connection: Connection, table: str, columns: Iterable[str], encoded: Iterable[memoryview]
) -> None:
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT binary)").format(
        sql.Identifier(*table.split(".")), sql.SQL(", ").join(map(sql.Identifier, columns))
    )
    with driver(connection).cursor().copy(statement) as copy:
        copy.write(_HEADER)
        for data in encoded:
            copy.write(data)
        copy.write(_TRAILER)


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


def _plain_doubles(column: pa.Array, oid: int) -> bool:
    both = column.type == pa.float64() and postgres.types["float8"].oid == oid
    return bool(both and not column.null_count)


def _field(column: pa.Array, oid: int) -> list[pa.Array]:
    """Binary arrays which, joined row by row, give each value after its length."""
    info = postgres.types[oid]
    if oid == info.array_oid:
        items = _join(_field(column.flatten(), info.oid))
        counts = pc.list_value_length(column).fill_null(0).to_numpy()
        offsets = _offsets(items)[np.append(0, np.cumsum(counts))]
        # The length; one dimension, no flags and the items' type; the size and the lower bound.
        header = _pack(
            *(
                np.asarray(part, np.int32)
                for part in (np.diff(offsets) + 20, 1, 0, info.oid, counts, 1)
            )
        )
        parts = [header, _binary(offsets, items.buffers()[2])]
    elif info.name in ("text", "jsonb"):
        values = column.cast(pa.string()).cast(pa.binary()).fill_null(b"")
        if info.name == "jsonb":
            values = _join([b"\x01", values])  # The format's version, and then JSON as text.
        parts = [_pack(pc.binary_length(values).to_numpy()), values]
    else:
        values = column.cast(_TYPES[info.name])
        if values.null_count:
            values = values.fill_null(pa.scalar(0).cast(values.type))
        numbers = values.to_numpy(zero_copy_only=False)
        parts = [_pack(np.asarray(numbers.itemsize, np.int32), numbers)]
    return [pc.if_else(column.is_valid(), _join(parts), _NULL)] if column.null_count else parts


def _pack(*numbers: npt.NDArray[Any]) -> pa.Array:
    """For each row, its numbers in network byte order."""
    layout = np.dtype([("", part.dtype.newbyteorder(">")) for part in numbers])
    records = np.empty(np.broadcast_shapes(*(part.shape for part in numbers)), layout)
    for name, part in zip(layout.names or (), numbers, strict=True):
        records[name] = part
    offsets = np.arange(0, records.nbytes + 1, layout.itemsize, dtype=np.int32)
    return _binary(offsets, pa.py_buffer(records.view(np.uint8)))


def _binary(offsets: npt.NDArray[np.int32], data: pa.Buffer) -> pa.Array:
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), data])


def _offsets(values: pa.Array) -> npt.NDArray[np.int32]:
    return np.frombuffer(values.buffers()[1], np.int32, len(values) + 1)


def _join(parts: Iterable[pa.Array | bytes]) -> pa.Array:
    first, *others = parts
    return pc.binary_join_element_wise(first, *others, b"") if others else first
