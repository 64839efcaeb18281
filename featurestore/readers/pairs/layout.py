"""Where the pairs are in a grid: which rows are titles or the header, and which column is which."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.errors import FeatureStoreError, InputError, excerpt
from featurestore.readers.pairs.columns import (
    PAIR_COLUMNS,
    PairProblem,
    find_roles,
    name_key,
    role_of,
)
from featurestore.readers.pairs.grids import Grid

_MAX_TITLE_ROWS = 20
_SAMPLE_ROWS = 1000
_ADVICE = "Say which column is which, as in --columns _,label,x,y"


class ColumnChoice:
    """What `--columns` says: roles by position (`_,label,x,y`), or by name (`x=left,y=right`).

    A list of other names (`left,right,gold`) means x, y and the label.
    """

    def __init__(self, columns: Sequence[str] | str | None) -> None:
        given = columns.split(",") if isinstance(columns, str) else columns or ()
        items = [item.strip() for item in given]
        self.positions: dict[str, int] = {}
        self.names: dict[str, str] = {}
        if not items:
            return
        if all(item.lower() in (*PAIR_COLUMNS, "_") for item in items):
            roles = [item.lower() for item in items if item != "_"]
            self.positions = {item.lower(): at for at, item in enumerate(items) if item != "_"}
        elif any("=" in item for item in items):
            parts = [item.partition("=") for item in items]
            roles = [role.strip().lower() for role, _, _ in parts]
            self.names = {r: name or r for r, (_, _, name) in zip(roles, parts, strict=True)}
        else:
            roles = ["x", "y", "label"][: len(items)] if len(items) <= 3 else []
            self.names = dict(zip(roles, items, strict=False))
        if len(set(roles)) < len(roles) or not {"x", "y"} <= set(roles) <= set(PAIR_COLUMNS):
            raise FeatureStoreError(
                f"--columns needs x and y, and may have tags_x, tags_y, label and split, each "
                f"once: by position, as in _,label,x,y, or by name, as in x=left,y=right. "
                f"Found {excerpt(','.join(items))}."
            )

    def resolve(self, header: Sequence[str]) -> dict[str, int]:
        """Each role's position, under a header that is known to be one."""
        if self.positions:
            if max(self.positions.values()) >= len(header):
                raise PairProblem(f"--columns lists more than the {len(header)} columns here")
            return self.positions
        found = excerpt(", ".join(header), 200)
        if self.names:
            keys = [name_key(name) for name in header]
            for name in self.names.values():
                if keys.count(name_key(name)) != 1:
                    raise PairProblem(f"expected one column named {excerpt(name)}, found {found}")
            return {role: keys.index(name_key(name)) for role, name in self.names.items()}
        try:
            roles = find_roles(header)
        except PairProblem as error:
            raise PairProblem(f"{error.problem}. {_ADVICE}") from None
        if "x" in roles and "y" in roles:
            return roles
        if roles == {"label": 2} and len(header) == 3:
            return {"x": 0, "y": 1, "label": 2}
        raise PairProblem(f"expected columns named x and y, found {found}. {_ADVICE}")


def find_header(grid: Grid, choice: ColumnChoice) -> int | None:
    """The header's row. Only titles, which are narrower than the table, may come before it."""
    widest_title = 0
    for number in range(min(len(grid), _MAX_TITLE_ROWS)):
        cells = grid.row(number)
        filled = sum(map(bool, cells))
        if filled > max(widest_title, 1) and _is_header(cells, grid[number + 1 :], choice):
            return number
        if not cells[0].startswith("#"):
            widest_title = max(widest_title, filled)
    return None


def _is_header(cells: list[str], below: Grid, choice: ColumnChoice) -> bool:
    if choice.names:
        return {name_key(choice.names[side]) for side in "xy"} <= set(map(name_key, cells))
    roles = [role_of(cell) for cell in cells]
    if choice.positions:
        unnamed = [at for role, at in choice.positions.items() if role in ("label", "split")]
    else:
        unnamed = list(range(2, len(cells)))
    unnamed = [at for at in unnamed if at < len(cells) and cells[at]]
    if "x" in roles and "y" in roles:
        if {"label", "split"} & set(roles):
            return True
        # The pair (x, y) itself has a label that other rows have too.
        return not any(_recurs(cells[at], below.column(at)) for at in unnamed if not roles[at])
    if ("x" in roles or "y" in roles) and all(roles) and len(set(roles)) > 1:
        return True  # A header that lacks a side, which is reported as such.
    for at in unnamed:
        if roles[at] in ("label", "split") and not _recurs(cells[at], below.column(at)):
            # Among a column of words, "class" and "relation" are only two more.
            return bool(choice.positions) or not _all_different(below[:_SAMPLE_ROWS].column(at))
    return False


def _recurs(value: str, column: pa.Array) -> bool:
    return bool(pc.index(column, value).as_py() >= 0)


def _all_different(column: pa.Array) -> bool:
    """Whether a column has too many distinct words to be labels."""
    many = len(column) >= 50 and 2 * pc.count_distinct(column).as_py() > len(column)
    return many and not _all_numbers(column)


def _all_numbers(column: pa.Array) -> bool:
    return bool(pc.all(pc.match_substring_regex(column, r"^[-+]?[\d.,]*\d(e[-+]?\d+)?$")).as_py())


def locate_pairs(
    path: Path, grid: Grid, choice: ColumnChoice, *, even: bool
) -> tuple[Grid, dict[str, int]]:
    """The rows that hold pairs, and each role's position. `even` rows all have the same width."""
    header = find_header(grid, choice)
    if header is None and not choice.names:
        rows = _skip_titles(grid)
        width = min(rows.usual_width(), int(rows.extents.max())) if even else rows.extents.max()
        _check_widths(path, rows, max(int(width), 2), even=even)
        try:
            return rows, _roles_without_header(rows, int(width), choice)
        except PairProblem as error:
            raise InputError(path, int(rows.lines[0]), error.problem) from None
    number = header or 0
    names, rows = grid.row(number), grid[number + 1 :]
    try:
        roles = choice.resolve(names)
    except PairProblem as error:
        raise InputError(path, int(grid.lines[number]), error.problem) from None
    _check_widths(path, rows, len(names) if even else int(grid.extents.max()), even=even)
    if len(names) > 2 or len(names[0]) > 1:  # Under the header "x y", that row may be a pair.
        same = pc.equal(rows.column(roles["x"]), names[roles["x"]]).fill_null(False)
        for repeat in pc.indices_nonzero(same).to_pylist():
            if rows.row(repeat) == names:
                problem = "this repeats the header. Delete the line"
                raise InputError(path, int(rows.lines[repeat]), problem)
    return rows, roles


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


def _check_widths(path: Path, rows: Grid, width: int, *, even: bool) -> None:
    wrong = np.flatnonzero((rows.extents > width) | (even & (rows.widths < width)))
    if len(wrong):
        number = wrong[0]
        cells = rows.row(number)
        problem = f"expected {width} columns, found {len(cells)}: {excerpt(' | '.join(cells))}"
        if len(cells) > width:
            problem += ". Put a cell that holds the separator in quotes"
        elif len(cells) == 1:
            problem += ". If this is a title or a note, delete it"
        raise InputError(path, int(rows.lines[number]), problem)


def _roles_without_header(rows: Grid, width: int, choice: ColumnChoice) -> dict[str, int]:
    sample = rows[:_SAMPLE_ROWS]
    if choice.positions:
        roles = choice.resolve([""] * max(width, rows.usual_width()))
    else:
        margin = next(at for at in range(width) if np.any(_filled(rows.column(at))))
        if width - margin > 3:
            raise PairProblem(f"found {width - margin} columns and no known header. {_ADVICE}")
        positions = range(margin, max(width, margin + 2))
        roles = dict(zip(("x", "y", "label"), positions, strict=False))
        if "label" in roles:
            x, y, label = (sample.column(at) for at in roles.values())
            if (len(x) > 1 and _all_numbers(x) and not _all_numbers(y)) or _all_different(label):
                raise PairProblem(f"the columns do not look like x, y and a label. {_ADVICE}")
    if "label" in roles and len(sample) > 5:
        labels = sample.column(roles["label"])
        word = any(map(str.isalpha, labels[0].as_py() or "")) and not _all_numbers(labels[:1])
        if word and _all_numbers(labels[1:]):
            raise PairProblem(
                "this looks like a header, since the labels below it are numbers. Name its "
                "columns, as in --columns x=left,y=right,label=score"
            )
    return roles


def _filled(column: pa.Array) -> "np.ndarray":
    return np.asarray(pc.binary_length(column).fill_null(0))
