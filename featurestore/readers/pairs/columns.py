"""What a table of pairs is, whether it comes from a file or from memory: names, types and rules."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from numbers import Number
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.errors import excerpt

MAX_LABEL_LENGTH = 255
PAIR_COLUMNS = ("x", "y", "tags_x", "tags_y", "label", "split")
PAIR_SCHEMA = pa.schema([(name, pa.string()) for name in PAIR_COLUMNS])
SPLITS = ("train", "val", "test")
UNUSED = "unused"

# An Arrow array or chunked array, or a sequence of Python values.
type Column = Any


class PairProblem(Exception):
    """Something is wrong with pairs. The caller knows where they came from, and says so."""

    def __init__(self, problem: str, row: int | None = None, line: int | None = None) -> None:
        super().__init__(problem, row, line)
        self.problem, self.row, self.line = problem, row, line


_SIDE = "(w|word|phrase|term|lemma|concept|text|s|sent|sentence|string|question|entity|item)"
_USUAL_NAMES = {
    "x": re.compile(f"x|{_SIDE}[1ax]|1{_SIDE}|premise"),
    "y": re.compile(f"y|{_SIDE}[2by]|2{_SIDE}|hypothesis"),
    "tags_x": re.compile("(tags?|pos)[1ax]|x(tags?|pos)"),
    "tags_y": re.compile("(tags?|pos)[2by]|y(tags?|pos)"),
    "label": re.compile("(gold|entailment|relation)?labels?|rel|relation(ship|type)?|class|gold"),
    "split": re.compile("(data)?split|partition|semevalset"),
}
SPLIT_NAMES = {
    **{name: name for name in (*SPLITS, UNUSED)},
    **dict.fromkeys(("dev", "development", "valid", "validation", "trial"), "val"),
    "training": "train",
    "testing": "test",
}
# Text that a spreadsheet would run. Apostrophes in front of it count, so the escape can be undone.
_FORMULA = r"'*(?:[\t\r\n]|[\s\pZ]*[-=+@＝＋－＠])"
PLAIN_NUMBER = r"^[-+]?\d+(\.\d+)?([eE][-+]?\d{1,2})?$"


def name_key(name: object) -> str:
    """A column's name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, str(name).lower()))


@lru_cache(maxsize=256)
def role_of(name: object) -> str | None:
    """Which of the six columns a name usually means, if any."""
    key = name_key(name)
    return next((role for role, names in _USUAL_NAMES.items() if names.fullmatch(key)), None)


def find_roles(names: Sequence[object]) -> dict[str, int]:
    """The position of each of the six columns that has one of its usual names."""
    candidates: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        if role := role_of(name):
            candidates.setdefault(role, []).append(position)
    roles = {}
    for role, positions in candidates.items():
        best = [at for at in positions if name_key(names[at]) == name_key(role)] or positions
        if len(best) > 1:
            rivals = " and ".join(excerpt(names[at]) for at in best)
            raise PairProblem(f"the columns {rivals} could each be {role}")
        roles[role] = best[0]
    return roles


def pair_table(columns: Mapping[str, Column], *, keep_empty: bool = False) -> pa.Table:
    """Check columns, of which x and y are required, and return all six as text.

    With `keep_empty`, a missing x or y becomes "" and is no error.
    """
    absent = pa.nulls(len(columns["x"]), pa.string())
    arrays = []
    for role in PAIR_COLUMNS:
        if role not in columns:
            arrays.append(absent)
            continue
        text = as_text(columns[role], role)
        _refuse_nul(text, role)
        trimmed = pc.utf8_trim_whitespace(text)
        if role in ("x", "y") and keep_empty:
            arrays.append(text.fill_null(""))
        elif role in ("x", "y"):
            _require_phrases(trimmed, role)
            arrays.append(text)
        else:
            optional = pc.if_else(pc.binary_length(trimmed).cast(pa.bool_()), trimmed, absent)
            if role == "split":
                optional = _split_names(optional)
            elif role == "label":
                optional = map_distinct(optional, _label, pa.string())
            arrays.append(optional)
    return pa.Table.from_arrays(arrays, schema=PAIR_SCHEMA)


def map_distinct(text: pa.Array, convert: Callable[[str], Any], kind: pa.DataType) -> pa.Array:
    """Call a function once for each distinct value. Its PairProblem gains the first such row."""
    encoded = text.dictionary_encode()
    results = []
    for value in encoded.dictionary.to_pylist():
        try:
            results.append(convert(value))
        except PairProblem as error:
            raise PairProblem(error.problem, pc.index(text, value).as_py()) from None
    return pa.array(results, kind).take(encoded.indices)


def as_text(values: Column, role: str) -> pa.Array:
    """One column as an Arrow array of strings. Only a label may be a number or a Boolean."""
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if isinstance(values, pa.Array):
        if pa.types.is_dictionary(values.type):
            values = values.dictionary_decode()
        if values.type in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
            return values.cast(pa.string())
        values = values.to_pylist()
    if set(map(type, values)) <= {str, type(None)}:
        try:
            return pa.array(values, pa.string())
        except UnicodeError:
            pass  # The loop below names the row.
    return pa.array([_cell_text(cell, role, row) for row, cell in enumerate(values)], pa.string())


def scalar_text(value: object) -> str:
    """A number or a Boolean as text. 1 and 1.0 agree, since a gap turns integers into floats."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return str(value).removesuffix(".0")


def escape_formulas(text: Column) -> Column:
    """Put an apostrophe before text that a spreadsheet would run."""
    formula = pc.match_substring_regex(text, f"^{_FORMULA}")
    if not pc.any(formula).as_py():
        return text
    formula = pc.and_not(formula, pc.match_substring_regex(text, PLAIN_NUMBER))
    return pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)


def unescape_formulas(text: Column) -> Column:
    """Undo `escape_formulas`."""
    return pc.replace_substring_regex(text, f"^'({_FORMULA})", r"\1", max_replacements=1)


def _label(text: str) -> str:
    if len(text) > MAX_LABEL_LENGTH:
        raise PairProblem(
            f"a label may have {MAX_LABEL_LENGTH} characters, and this has {len(text):,}: "
            f"{excerpt(text)}"
        )
    # One accent written in two ways must not make two classes, nor must a no-break space.
    return normalize("NFC", text).replace("\xa0", " ")


def _cell_text(value: object, role: str, row: int) -> str | None:
    if role.startswith("tags") and isinstance(value, list | tuple | np.ndarray):
        value = " ".join(value) if all(isinstance(tag, str) for tag in value) else value
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeError:
            problem = f"{role} has a lone surrogate, which is not text: {excerpt(value)}"
            raise PairProblem(problem, row) from None
        return value
    is_nan = isinstance(value, float | np.floating) and math.isnan(value)
    if value is None or is_nan or type(value).__name__ == "NAType":
        return None
    if role == "label" and isinstance(value, Number | np.bool_):
        return scalar_text(value)
    raise PairProblem(f"{role} must be text, not the {type(value).__name__} {excerpt(value)}", row)


def holds(text: pa.Array, character: str) -> bool:
    """Whether any value has a character."""
    # Searching the buffer is fast, but a slice shares it with other rows, so a hit is confirmed.
    data = text.buffers()[2]
    if data is None or character.encode()[-1:] not in data.to_pybytes():
        return False
    return bool(pc.any(pc.match_substring(text, character)).as_py())


def _refuse_nul(text: pa.Array, role: str) -> None:
    if holds(text, "\0"):
        row = pc.index(pc.match_substring(text, "\0"), True).as_py()
        raise PairProblem(f"{role} has a NUL character: {excerpt(text[row])}", row)


def _require_phrases(trimmed: pa.Array, role: str) -> None:
    if trimmed.null_count:
        raise PairProblem(f"{role} is missing", pc.index(trimmed.is_null(), True).as_py())
    lengths = pc.binary_length(trimmed).to_numpy()
    if np.count_nonzero(lengths) < len(lengths):
        raise PairProblem(f"{role} is empty", int(lengths.argmin()))


def _split_names(splits: pa.Array) -> pa.Array:
    if 0 < splits.null_count < len(splits):
        row = pc.index(splits.is_null(), True).as_py()
        raise PairProblem("the split is missing, though other rows have one", row)
    return map_distinct(splits, split_name, pa.string())


def split_name(name: str) -> str:
    """train, val, test or unused, from any of their usual spellings."""
    try:
        return SPLIT_NAMES[name.lower()]
    except KeyError:
        raise PairProblem(f"the split must be train, val or test, not {excerpt(name)}") from None
