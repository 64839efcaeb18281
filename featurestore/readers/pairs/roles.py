"""Which column of a table is x, y, the label or the split, whatever format the table came in."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from featurestore.errors import FeatureStoreError, excerpt
from featurestore.readers.pairs.columns import (
    PAIR_COLUMNS,
    SPLIT_NAMES,
    Column,
    PairProblem,
    find_roles,
    name_key,
)

SAMPLE_ROWS = 1000
NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
# Such a column is the label only if none has one of the label's usual names.
LABEL_LIKE = re.compile(
    r"(mean|avg|average|gold|human|sim|similarity|relatedness)?(score|rating|mean|judge?ment)"
    r"|sim|similarity|relatedness|simlex(999)?|category|type|quality|isduplicate"
)
_ROW_NUMBER = re.compile(r"(row|pair|item|sentence)?(id|idx|index|no|nr|number)|unnamed0")
_NEVER_LABEL = re.compile(rf"{_ROW_NUMBER.pattern}|notes?|comments?|remarks?|pos|source|origin|")
_ADVICE = "Say which column is which, as in --columns _,label,x,y or x=NAME,y=NAME,label=NAME"


@dataclass(frozen=True)
class FileFormat:
    """The user's options for reading pair files. None leaves a matter to the file."""

    columns: Sequence[str] | str | None = None
    encoding: str = "utf-8"
    tagged: bool | None = None
    header: bool | None = None
    sheet: str | None = None
    # Whether to stop if the label could be one of several columns. Predicting needs no labels.
    wants_labels: bool = False
    # Whether to keep a row that lacks x or y, with "" in its place.
    keep_empty: bool = False


@dataclass(frozen=True)
class Table:
    """A file, a sheet or a Parquet part, before its columns have roles."""

    # Empty strings where there is no header.
    names: list[str]
    column: Callable[[int], Column]
    # A column's first SAMPLE_ROWS values.
    sample: Callable[[int], list[Any]]
    # Keys, as in JSON, may have been sorted, so that their order says nothing.
    keyed: bool = False

    def title(self, position: int) -> str:
        """A column as messages name it."""
        name = self.names[position]
        return excerpt(name, 30) if name else f"column {position + 1}"


class ColumnChoice:
    """What `--columns` says: roles by position (`_,label,x,y`), or by name (`x=left,y=right`).

    A list of other names (`left,right,gold`) means x, y and the label. `split=_` means that there
    is no split. A final `...` means that rows may go on with any number of other cells.
    """

    def __init__(self, columns: Sequence[str] | str | None) -> None:
        given = columns.split(",") if isinstance(columns, str) else columns or ()
        items = [item.strip() for item in given]
        self.any_tail = items[-1:] == ["..."]
        items = items[:-1] if self.any_tail else items
        self.positions: dict[str, int] = {}
        self.names: dict[str, str] = {}
        # The number of columns that are listed by position.
        self.listed = 0
        if not items:
            return
        if all(item.lower() in (*PAIR_COLUMNS, "_") for item in items):
            roles = [item.lower() for item in items if item != "_"]
            self.positions = {item.lower(): at for at, item in enumerate(items) if item != "_"}
            self.listed = len(items)
        elif any("=" in item for item in items):
            parts = [item.partition("=") for item in items]
            roles = [role.strip().lower() for role, _, _ in parts]
            self.names = {r: name or r for r, (_, _, name) in zip(roles, parts, strict=True)}
        else:
            roles = ["x", "y", "label"][: len(items)] if len(items) <= 3 else []
            self.names = dict(zip(roles, items, strict=False))
        repeated = len(set(roles)) < len(roles)
        no_side = "_" in (self.names.get("x"), self.names.get("y"))
        if repeated or no_side or not {"x", "y"} <= set(roles) <= set(PAIR_COLUMNS):
            raise FeatureStoreError(
                f"--columns needs x and y, and may have tags_x, tags_y, "
                f"label and split, each once: by position, as in _,label,x,y, or by name, as in "
                f"x=left,y=right. Found {excerpt(','.join(items))}. In Python it is file_columns."
            )


def assign_roles(table: Table, choice: ColumnChoice, *, wants_labels: bool) -> dict[str, int]:
    """Each role's position. With `wants_labels`, a label that could be several columns stops it."""
    if choice.positions or choice.names:
        roles = _chosen_roles(table, choice)
        return roles if "split" in choice.names else with_split(table, roles, choice.listed)
    try:
        roles = find_roles(table.names)
    except PairProblem as error:
        raise PairProblem(f"{error.problem}. {_ADVICE}") from None
    if not {"x", "y"} <= roles.keys():
        return _roles_by_order(table, roles)
    roles = with_label(table, with_split(table, roles))
    if wants_labels and "label" not in roles and (rivals := _possible_labels(table, roles)):
        sides = f"x={table.names[roles['x']]},y={table.names[roles['y']]}"
        raise PairProblem(
            f"the label could be {listing([table.title(at) for at in rivals], 'or')}. Choose one "
            f"with --columns {excerpt(f'{sides},label={table.names[rivals[0]]}', 200)}, or none "
            "with label=_"
        )
    return roles


def with_split(table: Table, roles: dict[str, int], start: int = 0) -> dict[str, int]:
    """Add the column of split names, whatever it is called."""
    if "split" in roles:
        return roles
    unused = [at for at in range(start, len(table.names)) if at not in roles.values()]
    found = [at for at in unused if _holds_splits(table.sample(at))]
    if len(found) > 1:
        raise PairProblem(
            f"the split could be {listing([table.title(at) for at in found], 'or')}. Choose one "
            "with --columns, as in x=NAME,y=NAME,label=NAME,split=NAME"
        )
    return roles | {"split": found[0]} if found else roles


def with_label(table: Table, roles: dict[str, int]) -> dict[str, int]:
    """Add a label with an unusual name: the one rating or category, or the one column after y."""
    if "label" in roles:
        return roles
    possible = _possible_labels(table, roles)
    likely = [at for at in possible if LABEL_LIKE.fullmatch(name_key(table.names[at]))]
    if len(likely) == 1 or possible == [max(roles["x"], roles["y"]) + 1]:
        return roles | {"label": (likely or possible)[0]}
    return roles


def listing(items: Sequence[str], conjunction: str = "and", most: int = 8) -> str:
    """Items as a phrase: "a, b and c"."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most + 1 else items
    return f"{', '.join(shown[:-1])} {conjunction} {shown[-1]}" if len(shown) > 1 else shown[0]


def all_numbers(values: Sequence[Any]) -> bool:
    """Whether there are values, and each is a number. Empty cells do not count."""
    filled = _filled(values)
    return bool(filled) and all(map(NUMBER.fullmatch, filled))


def too_varied_for_labels(values: Sequence[Any]) -> bool:
    filled = _filled(values)
    return len(filled) >= 50 and 2 * len(set(filled)) > len(filled) and not all_numbers(filled)


def _filled(values: Sequence[Any]) -> list[str]:
    return [str(value) for value in values if value is not None and str(value)]


def _holds_splits(values: list[Any]) -> bool:
    # Half is enough, so that a misspelt split is reported and not taken for training data.
    texts = [value.strip().lower() for value in values if isinstance(value, str) and value]
    return bool(texts) and 2 * sum(text in SPLIT_NAMES for text in texts) >= len(texts)


def _possible_labels(table: Table, roles: dict[str, int]) -> list[int]:
    return [
        at
        for at, name in enumerate(table.names)
        if at not in roles.values() and not _NEVER_LABEL.fullmatch(name_key(name))
    ]


def _chosen_roles(table: Table, choice: ColumnChoice) -> dict[str, int]:
    if choice.positions:
        if max(choice.positions.values()) >= len(table.names):
            raise PairProblem(f"--columns lists more than the {len(table.names)} columns here")
        return choice.positions
    roles = {}
    for role, name in choice.names.items():
        if name != "_":
            exact = [at for at, own in enumerate(table.names) if own == name.strip()]
            alike = [at for at, own in enumerate(table.names) if name_key(own) == name_key(name)]
            if len(exact or alike) != 1:
                found = excerpt(", ".join(table.names), 200)
                raise PairProblem(f"expected one column named {excerpt(name)}, found {found}")
            roles[role] = (exact or alike)[0]
    return roles


def _roles_by_order(table: Table, named: dict[str, int]) -> dict[str, int]:
    """Where no names say otherwise, the columns are x, y and perhaps a label."""
    has_names = any(table.names)
    free = [
        at
        for at, name in enumerate(table.names)
        if at not in named.values() and not _ROW_NUMBER.fullmatch(name_key(name))
    ]
    # A margin is empty, and the index that pandas writes has no name.
    while len(free) > 2 and not table.names[free[0]]:
        if not has_names and _filled(table.sample(free[0])):
            break
        del free[0]
    roles = with_split(table, named | dict(zip("xy", free, strict=False)))
    rest = [at for at in free if at not in roles.values()]
    if len(rest) == 1 and "label" not in roles and not table.keyed:
        roles["label"] = rest.pop()
    unordered = table.keyed and roles.get("label") != 2
    if rest or len(free) < 2 or unordered or named.keys() & {"x", "y"}:
        if has_names:
            found = excerpt(", ".join(table.names), 200)
            raise PairProblem(f"expected columns named x and y, found {found}. {_ADVICE}")
        raise PairProblem(f"found {len(free)} columns and no known header. {_ADVICE}")
    # The first row is left out, since it may be a header that no one recognised.
    x, y = (table.sample(roles[side]) for side in "xy")
    x_numbers, y_numbers = all_numbers(x[1:]), all_numbers(y[1:])
    if "label" not in roles:
        misplaced = x_numbers != y_numbers
    else:
        guessed = "label" not in named and too_varied_for_labels(table.sample(roles["label"]))
        misplaced = guessed or (x_numbers and not y_numbers and (len(x) > 2 or all_numbers(x)))
    if misplaced:
        raise PairProblem(f"the columns do not look like x, y and a label. {_ADVICE}")
    return roles
