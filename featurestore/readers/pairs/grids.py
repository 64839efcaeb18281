"""Delimited text as a grid: rows of trimmed cells, each row with its line."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featurestore.errors import InputError, excerpt
from featurestore.readers.delimiters import likely_delimiters
from featurestore.readers.files import Block, Reading, read_blocks, unpacked_name

MAX_ROWS = 20_000_000
MAX_BYTES = 1 << 30
_SAMPLE_LINES = 100
_QUOTED_CELL = r'^"([^"]|"")*"$'

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Grid:
    """Rows that are not blank. Row i is `cells[starts[i] : starts[i] + widths[i]]`."""

    cells: pa.Array
    starts: Integers
    widths: Integers
    # The width of each row without its trailing empty cells.
    extents: Integers
    lines: Integers

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Any) -> Grid:
        parts = self.starts, self.widths, self.extents, self.lines
        return Grid(self.cells, *(part[rows] for part in parts))

    def row(self, number: int) -> list[str]:
        """One row's cells, up to the last that is filled."""
        return list(self.cells.slice(self.starts[number], self.extents[number]).to_pylist())

    def column(self, position: int) -> pa.Array:
        """One cell of each row: null where the row is too short."""
        return self.cells.take(pa.array(self.starts + position, mask=self.widths <= position))

    def usual_width(self) -> int:
        """The most common width of a row; the greater, in a tie."""
        counts = np.bincount(self.widths)
        return int(np.flatnonzero(counts == counts.max())[-1])


def check_size(path: Path, rows: int, size: int) -> None:
    """Refuse a file that is too large to hold in memory."""
    if rows > MAX_ROWS or size > MAX_BYTES:
        raise InputError(
            path,
            None,
            f"a pair file may have {MAX_ROWS:,} rows and {MAX_BYTES:,} bytes unpacked; this one "
            "has more. Copy the pairs into a table, and materialize from that",
        )


def read_text(path: Path, encoding: str) -> list[Block]:
    """The whole text. Its size is checked before any is kept, so a bomb costs no memory."""
    if unpacked_name(path.name) != path.name:
        rows = size = 0
        for block in read_blocks(path, Reading(encoding)):
            rows, size = block.first_line, size + len(block.text)
            check_size(path, rows, size)
    elif path.is_file():
        check_size(path, 0, path.stat().st_size)
    blocks = []
    for block in read_blocks(path, Reading(encoding)):
        check_size(path, block.first_line, 0)
        blocks.append(block)
    return blocks


def delimited_grid(path: Path, blocks: list[Block]) -> tuple[Grid, str]:
    """Text whose cells are separated by tabs, commas, semicolons, bars or spaces, and by which."""
    delimiter = _find_delimiter(path, blocks)
    has_quotes = any('"' in block.text for block in blocks)
    if has_quotes and delimiter not in "\t ":
        return grid_of(path, _quoted_rows(path, blocks, delimiter)), delimiter
    rows, lines = [], []
    for block in blocks:
        texts = pc.split_pattern(pa.array([block.text[:-1]], pa.string()), "\n").values
        if delimiter == " ":
            rows.append(pc.ascii_split_whitespace(pc.ascii_trim_whitespace(texts)))
        else:
            rows.append(pc.split_pattern(texts, delimiter))
        lines.append(np.arange(len(texts)) + block.first_line)
    literal = _grid(rows, lines)
    return _choose_quoting(path, blocks, delimiter, literal) if has_quotes else literal, delimiter


def grid_of(path: Path, rows: Iterable[tuple[int, Sequence[str]]]) -> Grid:
    """A grid from rows of Python strings, each with its line."""
    arrays, lines = [], []
    remaining = iter(rows)
    # Small batches keep few Python lists alive, which spares the garbage collector.
    while batch := list(islice(remaining, 512)):
        arrays.append(pa.array([cells for _, cells in batch], pa.list_(pa.string())))
        lines.append(np.array([line for line, _ in batch]))
        check_size(path, batch[-1][0], 0)
    return _grid(arrays, lines)


def _grid(arrays: list[pa.Array], lines: list[Integers]) -> Grid:
    rows = pa.chunked_array(arrays, pa.list_(pa.string())).combine_chunks()
    cells = pc.utf8_trim_whitespace(rows.values)
    offsets = rows.offsets.to_numpy().astype(np.int64)
    starts, widths = offsets[:-1], np.diff(offsets)
    # For each cell, one past the last filled cell so far.
    reach = np.arange(len(cells) + 1, dtype=np.int32)
    reach[1:][pc.binary_length(cells).to_numpy() == 0] = 0
    extents = np.maximum.accumulate(reach, out=reach)[offsets[1:]] - starts
    numbers = np.concatenate([np.empty(0, np.int64), *lines])
    return Grid(cells, starts, widths, extents, numbers)[extents > 0]


def _find_delimiter(path: Path, blocks: list[Block]) -> str:
    texts = (text for block in blocks for text in io.StringIO(block.text) if text.strip())
    sample = list(islice((text for text in texts if not text.startswith("#")), _SAMPLE_LINES))
    best = likely_delimiters(sample) if sample else ["\t"]
    if not best:
        found = excerpt(sample[0].strip())
        raise InputError(path, None, f"expected tabs or commas between x and y, found {found}")
    if len(best) > 1:
        marks = " or ".join(map(repr, best))
        raise InputError(path, None, f"the separator could be {marks}. Add a header, such as x;y")
    return best[0]


def _quoted_rows(
    path: Path, blocks: list[Block], delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    texts = (text for block in blocks for text in io.StringIO(block.text))
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and len(cells) > 1:
                joined = delimiter.join(cells).split("\n")
                if all(text.count(delimiter) == len(cells) - 1 for text in joined):
                    raise csv.Error("it takes in whole rows")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        problem = f'a quoted cell does not end as it should ({error}). Write a lone " as """"'
        raise InputError(path, line, problem) from None


def _choose_quoting(path: Path, blocks: list[Block], delimiter: str, literal: Grid) -> Grid:
    """Most TSV has no quoting, so `"` is a character. Spreadsheets, R and pandas do quote."""
    try:
        quoted = grid_of(path, _quoted_rows(path, blocks, delimiter))
    except InputError:
        return literal
    if len(quoted) and _uneven_rows(quoted) < _uneven_rows(literal):
        return quoted  # A quoted cell holds the delimiter or a line break.
    cells = literal.cells.filter(pc.match_substring(literal.cells, '"'))
    well_formed = pc.all(pc.match_substring_regex(cells, _QUOTED_CELL)).as_py()
    # A program quotes all text or only what needs it, so one "word" among bare ones is as written.
    all_needed = pc.all(pc.match_substring_regex(cells, '^".*[",;].*"$')).as_py()
    return quoted if well_formed and (all_needed or len(cells) > len(literal)) else literal


def _uneven_rows(grid: Grid) -> int:
    return int(np.count_nonzero(grid.widths != grid.usual_width()))
