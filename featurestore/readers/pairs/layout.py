"""A grid as a table of pairs: its header, its roles, and rows that all fit them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.errors import excerpt
from featurestore.readers.pairs.columns import PairProblem
from featurestore.readers.pairs.grids import Grid
from featurestore.readers.pairs.headers import split_header
from featurestore.readers.pairs.roles import (
    NUMBER,
    SAMPLE_ROWS,
    ColumnChoice,
    FileFormat,
    Table,
    assign_roles,
)

NO_PAIRS = "this file has no pairs"
_NUMBER_OR_GAP = f"^({NUMBER.pattern}|-|NA|)$"


@dataclass(frozen=True)
class Layout:
    table: Table
    roles: dict[str, int]
    rows: Grid
    # Whether there is a header, and what was skipped, as phrases for the user.
    remarks: list[str]


def lay_out(grid: Grid, form: FileFormat, *, even: bool) -> Layout:
    """Find the pairs in a grid. `even` rows, unlike a sheet's, should all have the same width."""
    choice = ColumnChoice(form.columns)
    if not len(grid):
        raise PairProblem(NO_PAIRS)
    heading, rows = split_header(grid, choice, form.header)
    if not len(rows):
        raise PairProblem(NO_PAIRS)
    names = heading.row(0) if heading else []
    if not even:
        width = int(rows.extents.max())
    elif heading:
        width = len(names)
    else:
        width = rows.usual_width()
        width = width if choice.positions else min(width, int(rows.extents.max()))
    table = Table(
        names + [""] * (max(width, 2) - len(names)),
        rows.column,
        lambda at: list(rows[:SAMPLE_ROWS].column(at).to_pylist()),
    )
    first_line = int((heading or rows).lines[0])
    try:
        roles = assign_roles(table, choice, wants_labels=form.wants_labels)
    except PairProblem as error:
        raise PairProblem(error.problem, line=first_line) from None
    remarks = [f"header on line {first_line}" if heading else "no header"]
    if titles := int(np.count_nonzero(grid.lines < first_line)):
        remarks.append(f"{titles} title {'row' if titles == 1 else 'rows'} skipped")
    if even:
        whole = rows[rows.widths > 1] if form.keep_empty else rows
        width, used = len(table.names), max(roles.values()) + 1
        tail = max(width - 1, used) if heading else choice.listed
        if choice.any_tail or (tail < width + (not heading) and _ends_in_ratings(rows, tail)):
            _check_widths(whole, used, int(rows.extents.max()), width)
            remarks.append("rows may end in any number of other cells")
        else:
            _check_widths(whole, width, width, width)
    if heading:
        _refuse_repeated_header(rows, names, roles["x"])
    return Layout(table, roles, rows, remarks)


def _ends_in_ratings(rows: Grid, tail: int) -> bool:
    """Whether rows differ in width only by the numbers from `tail` on, such as single ratings.

    A stray delimiter widens a row too, but it moves text into a column of numbers.
    """
    widths = np.unique(rows.extents)
    if not tail or (len(widths) == 1 and widths[0] <= tail + 2):
        return False
    is_number = np.asarray(pc.match_substring_regex(rows.cells, _NUMBER_OR_GAP))
    texts_before = np.concatenate([[0], np.cumsum(~is_number)])
    tail_starts = rows.starts + np.minimum(tail, rows.extents)
    if np.any(texts_before[rows.starts + rows.extents] > texts_before[tail_starts]):
        return False
    for position in range(tail):
        numbers = is_number[rows.starts[rows.widths > position] + position]
        if len(numbers) <= 2 * np.count_nonzero(numbers) < 2 * len(numbers):
            return False
    return True


def _check_widths(rows: Grid, least: int, most: int, usual: int) -> None:
    wrong = np.flatnonzero((rows.extents > most) | (rows.widths < least))
    if len(wrong):
        cells = rows.row(wrong[0])
        problem = f"expected {usual} columns, found {len(cells)}: {excerpt(' | '.join(cells))}"
        if len(cells) == 1:
            problem += ". If this is a title or a note, delete it"
        else:
            if len(cells) > most:
                problem += ". Put a cell that holds the separator in quotes"
            problem += ". If rows differ only in cells to ignore, use --columns x,y,label,..."
        raise PairProblem(problem, line=int(rows.lines[wrong[0]]))


def _refuse_repeated_header(rows: Grid, names: list[str], x: int) -> None:
    if x < len(names) and (len(names) > 2 or len(names[0]) > 1):  # "x y" may be a pair as well.
        same = pc.equal(rows.column(x), pa.scalar(names[x])).fill_null(False)
        for repeat in pc.indices_nonzero(same).to_pylist():
            if rows.row(repeat) == names:
                problem = "this repeats the header. Delete the line"
                raise PairProblem(problem, line=int(rows.lines[repeat]))
