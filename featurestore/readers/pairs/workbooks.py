"""Excel workbooks as grids, with each cell as the sheet shows it."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from featurestore.errors import InputError, excerpt
from featurestore.readers.files import open_bytes
from featurestore.readers.pairs.columns import PairProblem, scalar_text
from featurestore.readers.pairs.grids import Grid, check_size, grid_of

_CELL_BYTES = 32
_PLAIN_FORMATS = ("General", "@", "0")


@dataclass
class Sheet:
    grid: Grid
    # By column: the line and description of each cell whose value is not the text that it shows.
    not_text: dict[int, list[tuple[int, str]]] = field(default_factory=dict)

    def check_cells(self, roles: dict[str, int], first_line: int) -> None:
        """Refuse dates and errors in the columns used, and formatted numbers as phrases."""
        for role, position in roles.items():
            for line, what in self.not_text.get(position, ()):
                if line >= first_line and not (role == "label" and what.startswith("a number")):
                    problem = f"{role} is {what}. Format the cell as text, and type it again"
                    raise PairProblem(problem, line=line)


def read_sheets(path: Path, only: str | None) -> tuple[dict[str, Sheet], list[str]]:
    """The visible sheets that are not empty, or the `only` one, and the names of all sheets."""
    from openpyxl import load_workbook

    with open_bytes(path) as (stream, _):
        try:
            check_size(path, 0, sum(part.file_size for part in zipfile.ZipFile(stream).infolist()))
            book = load_workbook(stream, read_only=True, data_only=True)
            sheets = {
                sheet.title: _read_sheet(path, sheet)
                for sheet in book.worksheets
                if (sheet.sheet_state == "visible" if only is None else sheet.title == only)
            }
        except InputError:
            raise
        except Exception as error:  # The libraries let through what zip and XML parsers raise.
            raise InputError(path, None, f"not a readable .xlsx workbook: {error}") from error
    return {name: sheet for name, sheet in sheets.items() if len(sheet.grid)}, book.sheetnames


def _read_sheet(path: Path, sheet: Any) -> Sheet:
    not_text: dict[int, list[tuple[int, str]]] = {}
    rows = dict(_rows(path, sheet, not_text))
    # A merge leaves empty cells, so a full rectangle has none.
    gaps = len(set(map(len, rows.values()))) > 1 or not all(map(all, rows.values()))
    if gaps:
        # calamine holds the whole rectangle of cells in memory.
        check_size(path, 0, max(rows) * max(map(len, rows.values())) * _CELL_BYTES)
        lines = np.array(list(rows))
        for (top, column), (bottom, _) in _merged_ranges(path, sheet.title):
            # A merged cell shows its value beside every row that it spans.
            value = "".join(rows.get(top + 1, [])[column : column + 1])
            start, end = np.searchsorted(lines, [top + 2, bottom + 2])
            for line in lines[start:end]:
                cells = rows[int(line)]
                cells += [""] * (column + 1 - len(cells))
                cells[column] = value
        check_size(path, 0, sum(len(cell) + _CELL_BYTES for row in rows.values() for cell in row))
    return Sheet(grid_of(path, rows.items()), not_text)


def _merged_ranges(path: Path, name: str) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """openpyxl's streaming reader gives number formats but no merges, and calamine the reverse."""
    from python_calamine import CalamineWorkbook

    with open_bytes(path) as (stream, _), CalamineWorkbook.from_filelike(stream) as book:
        return book.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges


def _rows(
    path: Path, sheet: Any, not_text: dict[int, list[tuple[int, str]]]
) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut rows off.
    size = 0
    for line, row in enumerate(sheet.iter_rows(), 1):
        cells = ["" if cell.value is None else _text(cell.value) for cell in row]
        # A workbook stores a repeated text once, and an empty cell not at all.
        size += sum(map(len, cells)) + _CELL_BYTES * len(cells)
        check_size(path, line, size)
        for position, cell in enumerate(row):
            if cell.data_type != "s" and cells[position] and (what := _not_text(cell)):
                not_text.setdefault(position, []).append((line, what))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _text(value: object) -> str:
    return value if isinstance(value, str) else scalar_text(value)


def _not_text(cell: Any) -> str | None:
    if cell.data_type == "e":
        return f"the spreadsheet's error {cell.value}"
    if isinstance(cell.value, date | time | timedelta):
        return f"a date or time, {cell.value}"
    if cell.data_type == "n" and cell.number_format not in _PLAIN_FORMATS:
        return f"a number, {cell.value}, in the format {excerpt(cell.number_format)}"
    return None
