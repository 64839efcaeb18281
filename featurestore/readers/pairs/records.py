"""The formats whose columns always have names: JSON and Parquet."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.errors import InputError, excerpt
from featurestore.readers.files import Block, open_bytes
from featurestore.readers.pairs.columns import PairProblem, name_key, scalar_text
from featurestore.readers.pairs.grids import Grid, Integers, check_size, grid_of
from featurestore.readers.pairs.roles import SAMPLE_ROWS, Table

MAX_KEYS = 10_000
# Numbers stay as they are written, since 1984 is a word.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
_ARRAY_OF_ROWS = re.compile(r"\s*\[\s*(?=[\[{])")
_BETWEEN_VALUES = re.compile(r"\s*,?\s*")


def read_json(path: Path, blocks: list[Block]) -> tuple[Table, Integers] | Grid:
    """Objects as a table with their lines, or arrays as a grid."""
    values = list(_json_values(path, "".join(block.text for block in blocks)))
    kind = list if values and isinstance(values[0][1], list) else dict
    for line, value in values:
        if not isinstance(value, kind) or (kind is list and not all(map(_is_scalar, value))):
            problem = 'expected one pair on each line, such as {"x": "dog", "y": "animal"}'
            raise InputError(path, line, f"{problem}, found {excerpt(value)}")
    if kind is list:
        rows = ((line, [_cell(cell) or "" for cell in row]) for line, row in values)
        try:
            return grid_of(path, rows)
        except UnicodeError:
            raise PairProblem("a string has a lone surrogate, which is not text") from None
    records = [record for _, record in values]
    spellings = _spellings(records)

    def column(at: int, most: int | None = None) -> list[Any]:
        first, *others = spellings[at]
        cells = [record.get(first) for record in records[:most]]
        for key in others:
            cells = [record.get(key, cell) for record, cell in zip(records, cells, strict=False)]
        return list(map(_cell, cells))

    names = [keys[0] for keys in spellings]
    table = Table(names, column, lambda at: column(at, SAMPLE_ROWS), keyed=True)
    return table, np.array([line for line, _ in values], np.int64)


def _json_values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """The values of JSON Lines, or of one JSON array, each with the line that it starts on."""
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    if (array := _ARRAY_OF_ROWS.match(text)) and text[end - 1] == "]":
        start, end = array.end(), end - 1
    line, counted = 1, 0
    while start < end:
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, start = _DECODER.raw_decode(text, start)
        except ValueError, RecursionError:
            found = excerpt(text[start : start + 100].partition("\n")[0])
            problem = f"expected one JSON value on each line, found {found}"
            raise InputError(path, line, problem) from None
        yield line, value
        start = gap.end() if (gap := _BETWEEN_VALUES.match(text, start)) else start


def _spellings(records: list[dict[str, Any]]) -> list[list[str]]:
    """The keys of each column. "Label" and "label" are one, unless a record has both."""
    columns: dict[str, dict[str, None]] = {}
    key_sets = dict.fromkeys(map(tuple, records))
    clash = any(len(set(map(name_key, keys))) < len(keys) for keys in key_sets)
    for keys in key_sets:
        for key in keys:
            columns.setdefault(key if clash else name_key(key), {})[key] = None
    if sum(map(len, columns.values())) > MAX_KEYS:
        raise PairProblem(f"a pair file may have {MAX_KEYS:,} different keys; this one has more")
    return [list(keys) for keys in columns.values()]


def _is_scalar(value: object) -> bool:
    return not isinstance(value, list | dict)


def _cell(value: Any) -> Any:
    if isinstance(value, float):  # Python writes NaN for a missing value.
        return None
    return scalar_text(value) if isinstance(value, bool) else value


class ParquetReader:
    """Reads the files of one input, and refuses them once they are too large together."""

    def __init__(self) -> None:
        self._rows = self._stored = self._decoded = 0

    def table(self, path: Path, constants: dict[str, str]) -> tuple[Table, Integers]:
        """A file and its row numbers. `constants` are further columns, from folders' names."""
        import pyarrow.parquet as pq

        with open_bytes(path) as (stream, _):
            try:
                layout = pq.read_metadata(stream)
                schema = layout.schema.to_arrow_schema()
                own = [name for name in schema.names if not name.startswith("__index_level_")]
                groups = map(layout.row_group, range(layout.num_row_groups))
                self._stored += sum(group.total_byte_size for group in groups)
            except (pa.ArrowException, UnicodeError) as error:
                raise PairProblem(f"not a readable Parquet file: {error}") from error
        self._rows += layout.num_rows
        check_size(path, self._rows, self._stored)
        names = own + [name for name in constants if name not in own]

        def column(at: int) -> Any:
            if at >= len(own):
                return [constants[names[at]]] * layout.num_rows
            values = self._column(path, names[at])
            self._decoded += sum(map(_decoded_size, values.chunks))
            check_size(path, 0, self._decoded)
            if len(values) != layout.num_rows:
                raise PairProblem("not a readable Parquet file: its columns differ in length")
            return values

        def sample(at: int) -> list[Any]:
            if at >= len(own):
                return [constants[names[at]]]
            values = self._column(path, names[at])[:SAMPLE_ROWS].combine_chunks()
            if not pa.types.is_dictionary(values.type):
                return []  # Text is read as a dictionary, and only text says what a column is.
            words = values.dictionary.to_pylist()
            return [None if n is None else words[n] for n in values.indices.to_pylist()]

        return Table(names, column, sample, keyed=True), np.arange(1, layout.num_rows + 1)

    @staticmethod
    def _column(path: Path, name: str) -> pa.ChunkedArray:
        import pyarrow.parquet as pq

        with open_bytes(path) as (stream, _):
            try:
                # As a dictionary, a long value in every row takes no room before it is weighed.
                leaves = [column.path for column in pq.read_metadata(stream).schema]
                table = pq.ParquetFile(stream, read_dictionary=leaves).read([name])
                table.validate(full=True)
                return table[name]
            except (pa.ArrowException, KeyError, UnicodeError) as error:
                raise PairProblem(f"not a readable Parquet file: {error}") from error


def _decoded_size(values: pa.Array) -> int:
    if hasattr(values, "values"):  # Lists, such as of tags.
        return _decoded_size(values.values)
    if pa.types.is_dictionary(values.type):
        return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)
    return int(values.nbytes)
