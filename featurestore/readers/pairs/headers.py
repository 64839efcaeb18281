"""Whether a grid has a header. A header can look like a pair, so a doubtful one stops the read."""

import re

import pyarrow.compute as pc

from featurestore.errors import excerpt
from featurestore.readers.pairs.columns import PairProblem, name_key, role_of
from featurestore.readers.pairs.grids import Grid
from featurestore.readers.pairs.roles import (
    LABEL_LIKE,
    NUMBER,
    SAMPLE_ROWS,
    ColumnChoice,
    all_numbers,
    too_varied_for_labels,
)

_MAX_TITLE_ROWS = 20
_FEWEST_LABELLED, _ROWS_A_LABEL = 6, 3
# Headings that no one uses as a class.
_LABEL_HEADING = re.compile(r".*labels?|relation(ship|type)?|.*(score|rating)|split")
# Headings of x and y. One of the first kind raises a doubt, or two of the second.
_TECHNICAL_HEADING = re.compile(
    r"(hypo|hyper|hypero|syno|anto|mero|holo)nyms?|hypo|hyper|lemma|relatum|paraphrase|src|tgt"
    r"|lhs|rhs|(source|target|left|right|first|second|search|query|preferred|broader|narrower"
    r"|related|parent|child|head|base|main|key|original|alternative|canonical|)(word|term|phrase)s?"
)
_EVERYDAY_HEADING = re.compile(
    r"source|target|left|right|first|second|head|tail|child|parent|concept|cue|response|from|to"
    r"|subject|object|query|candidate|narrower|broader|specific|general|input|output|question"
    r"|answer|original|replacement|part|whole|name|alias|category|text|sentence|item|entity"
    r"|abbreviation|acronym|expansion|shortform|longform|variant|canonical|preferred|alternative"
    r"|misspelling|correction|subclass|superclass|subcategory|class"
)
# What pandas, R, Excel and Spark call columns that have no names: 0, V1, Column1, _c0.
_NUMBERED_HEADING = re.compile(r"(|[vxcf]|col|column|field|var)([01])")


def split_header(grid: Grid, choice: ColumnChoice, header: bool | None) -> tuple[Grid | None, Grid]:
    """The header, as a grid of one row, and the rows of pairs. `header` is the user's option."""
    if header is not False:
        widest_title = 0
        for number in range(min(len(grid), _MAX_TITLE_ROWS)):
            cells, below = grid.row(number), grid[number + 1 :]
            filled = sum(map(bool, cells))
            # Only titles, which are narrower than the table, may come before the header.
            if filled > max(widest_title, 1) and _is_header(cells, below, choice):
                return grid[number : number + 1], below
            if not cells[0].startswith("#"):
                widest_title = max(widest_title, filled)
    rows = _skip_titles(grid)
    if header or choice.names:
        return rows[:1], rows[1:]
    if header is None and _may_be_header(rows.row(0), rows[1:], choice):
        raise PairProblem(
            f"{excerpt(' | '.join(rows.row(0)))} could be a header or a pair. Say which with "
            "--header or --no-header",
            line=int(rows.lines[0]),
        )
    return None, rows


def _is_header(cells: list[str], below: Grid, choice: ColumnChoice) -> bool:
    keys = list(map(name_key, cells))
    if choice.names:
        return {name_key(choice.names[side]) for side in "xy"} <= set(keys)
    roles = [role_of(cell) for cell in cells]
    sides, others = _expected_positions(cells, choice)
    if "x" in roles and "y" in roles:
        # The pair (x, y) itself has a label that other rows have too.
        labels = [at for at in others if not roles[at] and not NUMBER.fullmatch(cells[at])]
        return bool({"label", "split"} & set(roles)) or not any(
            _recurs(cells, below, at) for at in labels[:1]
        )
    if ("x" in roles or "y" in roles) and all(roles) and len(set(roles)) > 1:
        return True  # A header that lacks a side, which is reported as such.
    if _is_numbered([key for key in keys if key]) and not all_numbers(_sample(below, sides[-1])):
        return True
    for at in others:
        if _names_a_label(cells[at]) and not _recurs(cells, below, at):
            values = _sample(below, at)
            # In a column of words, "label" and "relation" are only two more.
            if _LABEL_HEADING.fullmatch(keys[at]) and not too_varied_for_labels(values):
                return True
            if all_numbers(values) or _names_sides([keys[side] for side in sides]):
                return True
    return False


def _may_be_header(cells: list[str], below: Grid, choice: ColumnChoice) -> bool:
    sides, others = _expected_positions(cells, choice)
    if not len(below) or any(
        NUMBER.fullmatch(cells[at]) or _recurs(cells, below, at) for at in others
    ):
        return False  # Its label is like those of other rows.
    if _names_sides([name_key(cells[at]) for at in sides]):
        return True
    for at in others:
        values = _sample(below, at)
        if _names_a_label(cells[at]) or (len(values) > 1 and all_numbers(values)):
            return True
        # The other rows share their labels, so this one would add a class of its own.
        if len(values) >= max(_FEWEST_LABELLED, _ROWS_A_LABEL * len(set(values))):
            return True
    # Headings are often styled as the cells below them are not.
    return len(below) > 1 and all(
        _is_styled(cells[at]) and not any(map(_is_styled, _sample(below, at)))
        for at in (*sides, *others)
    )


def _expected_positions(cells: list[str], choice: ColumnChoice) -> tuple[list[int], list[int]]:
    """Where x and y would be if this row were a pair, and where its label or split."""
    filled = [at for at, cell in enumerate(cells) if cell]
    if not choice.positions:
        return filled[:2], filled[2:]
    sides = [at for at in filled if at in (choice.positions["x"], choice.positions["y"])]
    others = [at for at in filled if at in map(choice.positions.get, ("label", "split"))]
    return sides or filled[:2], others


def _names_a_label(cell: str) -> bool:
    key = name_key(cell)
    return role_of(cell) == "label" or bool(
        LABEL_LIKE.fullmatch(key) or _LABEL_HEADING.fullmatch(key)
    )


def _names_sides(keys: list[str]) -> bool:
    if any(map(_TECHNICAL_HEADING.fullmatch, keys)) or all(map(_EVERYDAY_HEADING.fullmatch, keys)):
        return True
    # Such as wort1 and wort2, or gene_a and gene_b.
    stems, endings = {key[:-1] for key in keys}, [key[-1:] for key in keys]
    return len(stems) == 1 and stems != {""} and endings in (["1", "2"], ["a", "b"])


def _is_numbered(keys: list[str]) -> bool:
    first = _NUMBERED_HEADING.fullmatch(keys[0]) if len(keys) > 1 else None
    if first is None or first[0] == "1":
        return False
    return keys == [f"{first[1]}{int(first[2]) + step}" for step in range(len(keys))]


def _is_styled(cell: str) -> bool:
    return cell[:1].isupper() or "_" in cell


def _sample(rows: Grid, position: int) -> list[str]:
    return [cell for cell in rows[:SAMPLE_ROWS].column(position).to_pylist() if cell]


def _recurs(cells: list[str], below: Grid, position: int) -> bool:
    return bool(pc.index(below.column(position), cells[position]).as_py() >= 0)


def _skip_titles(grid: Grid) -> Grid:
    """With no header, a short first row may be a broken pair: only a gap or a # shows a title."""
    start, width = 0, grid.usual_width()
    for number in range(min(len(grid) - 1, _MAX_TITLE_ROWS)):
        cells = grid.row(number)
        alone = sum(map(bool, cells)) == 1
        if cells[0].startswith("#") and (alone or grid.widths[number] != width):
            start = number + 1
        elif not alone:
            break
        elif grid.lines[number + 1] > grid.lines[number] + 1:
            start = number + 1
    return grid[start:]
