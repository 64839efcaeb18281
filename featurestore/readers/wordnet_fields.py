"""The lines of WordNet's files, split into fields that can be read a column at a time."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featurestore.errors import InputError, excerpt

type Integers = NDArray[np.int64]

_MOST_DIGITS = {10: 12, 16: 4}


class Fields:
    """The lines of several files. A row is a line's position among all those that hold data."""

    def __init__(self, texts: dict[Path, str], expected: str) -> None:
        self._paths, self._expected = list(texts), expected
        by_file = pc.split_pattern(pa.array(texts.values(), pa.string()), "\n")
        lines = by_file.flatten()
        files, numbers = expand(pc.list_value_length(by_file).to_numpy())
        # The lines of the licence start with a space.
        kept = np.asarray(pc.match_substring_regex(lines, r"^\S"))
        self._lines, self._numbers, self.files = lines.filter(kept), numbers[kept] + 1, files[kept]
        self.count = len(self._lines)
        # A gloss may contain further bars.
        halves = pc.split_pattern(self._lines, "|", max_splits=1)
        self.has_gloss = pc.list_value_length(halves).to_numpy() == 2
        self.glosses = halves.values.take(halves.offsets.to_numpy()[1:] - 1)
        fields = pc.ascii_split_whitespace(pc.ascii_rtrim_whitespace(pc.list_element(halves, 0)))
        self._fields, self._starts = fields.values, fields.offsets.to_numpy()
        self.lengths = np.diff(self._starts)

    def texts(self, rows: Integers, at: Integers | int) -> pa.Array:
        """The field of each row at a position, counted from 0."""
        self.require(rows, at < self.lengths[rows])
        return self._fields.take(self._starts[rows] + at)

    def integers(self, rows: Integers, at: Integers | int, base: int = 10) -> Integers:
        texts = self.texts(rows, at)
        if base == 16:
            is_number = pc.equal(pc.ascii_ltrim(texts, "0123456789abcdefABCDEF"), "")
        else:
            is_number = pc.ascii_is_decimal(texts)
        is_short = pc.less_equal(pc.binary_length(texts), _MOST_DIGITS[base])
        self.require(rows, np.asarray(pc.and_(is_number, is_short)))
        if base == 16:
            texts = pc.binary_replace_slice(texts, 0, 0, "0x")
        return np.asarray(texts.cast(pa.int64()))

    def require(self, rows: Integers, holds: NDArray[np.bool_], expected: str = "") -> None:
        """Refuse the first row for which a condition fails, naming its file and line."""
        if not holds.all():
            row = rows[holds.argmin()]
            found = excerpt(self._lines[row].as_py())
            problem = f"expected {expected or self._expected}, found {found}"
            raise InputError(self._paths[self.files[row]], int(self._numbers[row]), problem)


def expand(counts: NDArray[Any]) -> tuple[Integers, Integers]:
    """For lists of these lengths, each item's list and its position in that list."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def lists(counts: NDArray[Any], items: Any) -> pa.ListArray:
    """Consecutive items as lists of these lengths."""
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(counts)), items)
