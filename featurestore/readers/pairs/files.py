"""Pair files as people save them: TSV, CSV, JSON Lines, Parquet and Excel workbooks."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.errors import InputError, excerpt
from featurestore.readers.files import Block, PathLike, open_bytes
from featurestore.readers.pairs import grids
from featurestore.readers.pairs.columns import (
    Column,
    PairProblem,
    map_distinct,
    pair_table,
    scalar_text,
)
from featurestore.readers.pairs.layout import ColumnChoice, find_header, locate_pairs

# The columns by role, and each row's line.
_Found: TypeAlias = tuple[dict[str, Column], grids.Integers]

_NO_PAIRS = "this file has no pairs"
_SHEET_ERRORS = ("#NAME?", "#VALUE!", "#REF!", "#N/A", "#DIV/0!", "#NUM!", "#NULL!")
_LETTER_TAGS = {"n": "NN", "v": "VB", "j": "JJ", "a": "JJ", "r": "RB"}
_PENN_TAG = re.compile(
    r"NNP?S?|VB[DGNPZ]?|(JJ|RB)[RS]?|(PRP|WP)\$?|CC|CD|[PW]?DT|EX|FW|IN|LS|MD|POS|RP|SYM|TO|UH|WRB"
    r"|HYPH|NFP|ADD|AFX|GW|XX|-[LR]RB-|``|''|[.,:$#()]"
)


def read_pairs(
    path: PathLike,
    *,
    columns: Sequence[str] | None = None,
    encoding: str = "utf-8",
    tagged: bool = False,
) -> pa.Table:
    """A file's pairs, in order: x, y, tags_x, tags_y, label and split as text, and the `line`.

    `columns` gives roles by position, `["_", "label", "x", "y"]`, or by a header's names,
    `["x=left", "y=right"]`. With `tagged`, words are written `dog/NN` or `dog-n`.
    """
    file = Path(path)
    try:
        found, lines = _read_columns(file, ColumnChoice(columns), encoding)
    except PairProblem as error:
        raise InputError(file, None, error.problem) from None
    if not len(lines):
        raise InputError(file, None, _NO_PAIRS)
    try:
        table = pair_table(found)
        for side in "xy":
            phrases = pc.utf8_trim_whitespace(table[side])
            table = table.set_column(table.schema.get_field_index(side), side, phrases)
            if tagged:
                table = _take_tags(table, side)
    except PairProblem as error:
        line = None if error.row is None else int(lines[error.row])
        raise InputError(file, line, error.problem) from None
    return table.append_column("line", pa.array(lines, pa.int64()))


def _read_columns(path: Path, choice: ColumnChoice, encoding: str) -> _Found:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".parquet", ".pq"):
        return _read_parquet(path, choice)
    if suffix in (".xlsx", ".xlsm"):
        return _read_workbook(path, choice)
    if suffix in (".xls", ".ods", ".numbers"):
        raise PairProblem(f"{suffix} files cannot be read. Save it as .xlsx or .csv")
    blocks = grids.read_text(path, encoding)
    if suffix in (".jsonl", ".ndjson", ".json") or (
        blocks and re.match(r'\s*\{\s*"[^"\t]*"\s*:', blocks[0].text)
    ):
        return _read_json_lines(path, blocks, choice)
    return _from_grid(path, grids.delimited_grid(path, blocks), choice, even=True)


def _from_grid(path: Path, grid: grids.Grid, choice: ColumnChoice, *, even: bool) -> _Found:
    if not len(grid):
        raise PairProblem(_NO_PAIRS)
    rows, roles = locate_pairs(path, grid, choice, even=even)
    return {role: rows.column(position) for role, position in roles.items()}, rows.lines


def _read_parquet(path: Path, choice: ColumnChoice) -> _Found:
    import pyarrow.parquet as pq

    with open_bytes(path) as (stream, _):
        try:
            layout = pq.read_metadata(stream)
            names = layout.schema.to_arrow_schema().names
            roles = {role: names[at] for role, at in choice.resolve(names).items()}
            groups = map(layout.row_group, range(layout.num_row_groups))
            grids.check_size(path, layout.num_rows, sum(part.total_byte_size for part in groups))
            # As dictionaries, a long value in every row takes no room before it is weighed.
            leaves = [column.path for column in layout.schema]
            table = pq.ParquetFile(stream, read_dictionary=leaves).read(list(roles.values()))
            table.validate(full=True)
            chunks = (chunk for column in table.columns for chunk in column.chunks)
            grids.check_size(path, 0, sum(map(_decoded_size, chunks)))
            found = {role: table[name] for role, name in roles.items()}
        except (pa.ArrowException, KeyError, UnicodeError) as error:
            raise PairProblem(f"not a readable Parquet file: {error}") from error
    return found, np.arange(1, len(table) + 1)


def _decoded_size(values: pa.Array) -> int:
    if hasattr(values, "values"):  # Lists, such as of tags.
        return _decoded_size(values.values)
    if pa.types.is_dictionary(values.type):
        return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)
    return int(values.nbytes)


def _read_workbook(path: Path, choice: ColumnChoice) -> _Found:
    sheets = grids.workbook_grids(path)
    if not sheets:
        raise PairProblem(_NO_PAIRS)
    # A sheet of notes has one column, or no header where another sheet has one.
    tables = (
        [name for name, grid in sheets.items() if find_header(grid, choice) is not None]
        or [name for name, grid in sheets.items() if grid.extents.max() > 1]
        or list(sheets)
    )
    if len(tables) > 1:
        names = " and ".join(map(excerpt, tables))
        raise PairProblem(f"the sheets {names} could each hold the pairs. Save each as a file")
    found, lines = _from_grid(path, sheets[tables[0]], choice, even=False)
    for role, column in found.items():
        row = pc.index(pc.is_in(column, pa.array(_SHEET_ERRORS)), True).as_py()
        if row >= 0:
            problem = f"{role} is the spreadsheet's error {column[row]}. Format the cell as text"
            raise InputError(path, int(lines[row]), problem)
    return found, lines


def _read_json_lines(path: Path, blocks: list[Block], choice: ColumnChoice) -> _Found:
    found: dict[str, list[Any]] = {}
    lines: list[int] = []
    known: dict[tuple[str, ...], dict[str, str]] = {}
    for line, value in grids.json_values(path, blocks):
        record = value
        if isinstance(value, list) and not any(isinstance(cell, dict) for cell in value):
            usual = ("x", "y", "label") if len(value) <= 3 else ()
            record = dict(zip(usual or map(str, range(len(value))), value, strict=False))
        if not isinstance(record, dict):
            problem = 'expected one pair on each line, such as {"x": "dog", "y": "animal"}'
            raise InputError(path, line, f"{problem}, found {excerpt(value)}")
        keys = tuple(record)
        if keys not in known:
            try:
                known[keys] = {role: keys[at] for role, at in choice.resolve(keys).items()}
            except PairProblem as error:
                raise InputError(path, line, error.problem) from None
            for role in known[keys].keys() - found.keys():
                found[role] = [None] * len(lines)
        roles = known[keys]
        for role, column in found.items():
            cell = record.get(roles.get(role))
            column.append(scalar_text(cell) if isinstance(cell, bool) else cell)
        lines.append(line)
    return found, np.array(lines, np.int64)


def _take_tags(table: pa.Table, side: str) -> pa.Table:
    tags = f"tags_{side}"
    if table[tags].null_count < len(table):
        raise PairProblem(f"this file has the column {tags}, so leave out --tagged")
    parts = map_distinct(table[side].combine_chunks(), _split_tags, pa.list_(pa.string(), 2))
    for position, name in enumerate((side, tags)):
        column = pc.list_element(parts, position)
        table = table.set_column(table.schema.get_field_index(name), name, column)
    return table


def _split_tags(phrase: str) -> tuple[str, str]:
    words, tags = [], []
    for token in phrase.split():
        word, _, tag = token.rpartition("/")
        tag = tag.upper()
        if token[-2:-1] in ("-", "/") and token[-1].lower() in _LETTER_TAGS:
            word, tag = token[:-2], _LETTER_TAGS[token[-1].lower()]
        if not word or not _PENN_TAG.fullmatch(tag):
            raise PairProblem(f"expected a tagged word, as dog/NN or dog-n, found {excerpt(token)}")
        words.append(word)
        tags.append(tag)
    return " ".join(words), " ".join(tags)
