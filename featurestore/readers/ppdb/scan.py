"""One compiled pass over PPDB's bytes, which finds the fields and reads the usual numbers.

A line has some 45 numbers, and they are nearly all of the work. Whatever is unusual about a
`key=value` is left to Python, in `rules.py`, which also reports every error.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from featurestore.parallel.compiling import compiled
from featurestore.readers.ppdb.keys import KEY_POSITIONS, NUMBER_COLUMNS

MAX_FIELDS = 6
FEATURES_FIELD = 3

_NEWLINE, _SPACE, _BAR, _EQUALS, _MINUS, _POINT, _ZERO, _NINE, _N, _A = b"\n |=-.09NA"
# Up to 15 digits, the digits and the power of ten are exact, so their quotient rounds correctly.
_EXACT_DIGITS = 15
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_EXACT_DIGITS + 1)])


class Scan(NamedTuple):
    """What was found on each line."""

    field_counts: NDArray[np.int64]
    # Where each field starts and ends in the bytes. Absent fields are empty.
    bounds: NDArray[np.int64]
    # One row for each of NUMBER_COLUMNS, with NaN where a line has no value.
    numbers: NDArray[np.float64]
    # The line, start and end of each run of `key=value` items that was not read.
    leftovers: NDArray[np.int64]


def _key_table() -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """The keys' 64-bit hashes in order, and each one's place in NUMBER_COLUMNS."""
    places = {
        reduce(lambda code, byte: (code * 257 + byte) % 2**64, key.encode(), 0): position
        for key, position in KEY_POSITIONS.items()
    }
    hashes = sorted(places)
    return np.array(hashes, np.uint64), np.array([places[code] for code in hashes])


_KEY_TABLE = _key_table()


def scan(data: bytes, lines: int) -> Scan:
    """Scan `lines` lines, each of which ends in a line feed."""
    found = Scan(
        np.zeros(lines, np.int64),
        np.empty((lines, 2 * MAX_FIELDS), np.int64),
        np.full((len(NUMBER_COLUMNS), lines), np.nan),
        # A run and the item that ends it take at least 8 bytes. Untouched pages cost nothing.
        np.empty((len(data) // 8 + lines, 3), np.int64),
    )
    field_counts, bounds, numbers, leftovers = found
    runs = _scan(
        np.frombuffer(data, np.uint8), *_KEY_TABLE, field_counts, bounds, numbers, leftovers
    )
    return found._replace(leftovers=found.leftovers[:runs])


@compiled
def _scan(
    data: NDArray[np.uint8],
    hashes: NDArray[np.uint64],
    positions: NDArray[np.int64],
    field_counts: NDArray[np.int64],
    bounds: NDArray[np.int64],
    numbers: NDArray[np.float64],
    leftovers: NDArray[np.int64],
) -> int:
    # An unsigned index spares the inner loops a test for a negative one.
    at, runs = 0, 0
    for line in range(len(field_counts)):
        field, in_run = 0, False
        bounds[line, 0] = at
        while data[at] != _NEWLINE:
            if data[at] == _SPACE:
                at += 1
                continue
            start, code = at, np.uint64(0)
            byte = data[np.uint64(at)]
            while byte != _EQUALS and byte != _SPACE and byte != _NEWLINE:
                code = code * np.uint64(257) + np.uint64(byte)
                at += 1
                byte = data[np.uint64(at)]
            key_end = at
            digits, whole, point, plain = 0, 0, -1, byte == _EQUALS
            if plain:
                at += 1
                byte = data[np.uint64(at)]
            while byte != _SPACE and byte != _NEWLINE:
                if _ZERO <= byte <= _NINE:
                    whole = whole * 10 + (byte - _ZERO)
                    digits += 1
                elif byte == _POINT and point < 0:
                    point = digits
                elif byte != _MINUS or at != key_end + 1:
                    plain = False
                at += 1
                byte = data[np.uint64(at)]

            if at - start == 3 and data[start] == data[start + 1] == data[start + 2] == _BAR:
                field += 1
                if field < MAX_FIELDS:
                    bounds[line, 2 * field - 1] = start
                    bounds[line, 2 * field] = at
            elif field == FEATURES_FIELD:
                slot = np.searchsorted(hashes, code)
                column = positions[slot] if slot < len(hashes) and hashes[slot] == code else -1
                unset = column >= 0 and np.isnan(numbers[column, line])
                if unset and plain and 0 < digits <= _EXACT_DIGITS:
                    value = whole / _POWERS_OF_TEN[0 if point < 0 else digits - point]
                    numbers[column, line] = -value if data[key_end + 1] == _MINUS else value
                    in_run = False
                elif unset and at - key_end == 3 and data[at - 2] == _N and data[at - 1] == _A:
                    in_run = False
                else:
                    if not in_run:
                        leftovers[runs, 0] = line
                        leftovers[runs, 1] = start
                        runs += 1
                        in_run = True
                    leftovers[runs - 1, 2] = at
        field_counts[line] = field + 1
        for edge in range(2 * min(field, MAX_FIELDS - 1) + 1, 2 * MAX_FIELDS):
            bounds[line, edge] = at
        at += 1
    return runs
