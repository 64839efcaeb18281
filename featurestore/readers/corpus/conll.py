"""CoNLL-U, CoNLL-U Plus and CoNLL-X, a block of sentences at a time."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.errors import InputError, excerpt
from featurestore.readers.columns import first_lines
from featurestore.readers.corpus.parses import (
    ABSENT,
    Faults,
    Integers,
    Parses,
    ParseTask,
    Tokens,
    map_distinct,
    parses_from_columns,
)
from featurestore.readers.files import MAX_LINE_LENGTH, Reading, read_utf8_blocks

MAX_SENTENCE_BYTES = 2 * MAX_LINE_LENGTH

_STANDARD = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_ANALYSIS, _REQUIRED = _STANDARD[1:6], ("ID", "FORM", "HEAD", "DEPREL")
_DECLARATION = re.compile(r"#\s*global\.columns\s*=(.*)")
_SAMPLE_LINES = 100
_TAB, _LINE_FEED, _SPACE, _HASH = b"\t\n #"
_TO_LAST_BLANK_LINE = re.compile(rb".*\n[ \t]*\n", re.DOTALL)
_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][0-9]+")
_NOT_A_NUMBER, _NOT_A_TOKEN = -1, -2


def conll_tasks(path: Path, reading: Reading, size: int = 1 << 21) -> Iterator[ParseTask]:
    """The file, cut at blank lines into pieces of about `size` bytes."""
    columns = _column_names(path, reading)
    ignored = [name for name in columns if name not in _STANDARD[:8]]
    reading.read_as[path] = f"CoNLL in {len(columns)} columns" + (
        f"; ignored {', '.join(ignored)}" if ignored else ""
    )
    line, rest = 1, b""
    for block in read_utf8_blocks(path, reading, size):
        line, data = block.first_line - rest.count(b"\n"), rest + block.data
        end = match.end() if (match := _TO_LAST_BLANK_LINE.match(data)) else 0
        if end:
            yield partial(parse_conll, path, line, data[:end], columns)
        elif len(data) > MAX_SENTENCE_BYTES:
            problem = f"expected a blank line after a sentence, found none in {len(data):,} bytes"
            raise InputError(path, line, problem)
        rest = data[end:]
    if rest:
        line += data.count(b"\n", 0, end)
        yield partial(parse_conll, path, line, rest, columns)


def _column_names(path: Path, reading: Reading) -> tuple[str, ...]:
    """The columns that a CoNLL-U Plus file declares, or else the standard ones."""
    widths = []
    for number, line in enumerate(first_lines(path, reading, _SAMPLE_LINES), 1):
        if declared := _DECLARATION.match(line.strip()):
            names = tuple(declared[1].upper().split())
            if missing := [name for name in _REQUIRED if name not in names]:
                problem = f"global.columns lacks {', '.join(missing)}. The corpus must be parsed"
                raise InputError(path, number, problem)
            return names
        if line[:1].isdigit():
            widths.append(line.rstrip().count("\t") + 1)
    # Some tools leave out the last two columns, and others add their own, on every line.
    if len(widths) > 1 and len(set(widths)) == 1 and widths[0] in (8, 11, 12):
        return (*_STANDARD, "column 11", "column 12")[: widths[0]]
    return _STANDARD


class _Lines:
    """The fields of a text's lines, found without copying any."""

    def __init__(self, data: bytes, width: int) -> None:
        self._data = data
        characters = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(characters <= _LINE_FEED).astype(np.int32)
        separators = characters[ends]
        if separators.min() < _TAB:
            ends, separators = ends[separators >= _TAB], separators[separators >= _TAB]
        self._starts = np.append(np.int32(0), ends + 1)
        bounds = np.append(0, np.flatnonzero(separators == _LINE_FEED) + 1)
        self._first_field, self.widths = bounds[:-1], np.diff(bounds)

        initials = characters[self._starts[self._first_field]]
        self.is_blank, self.is_comment = initials == _LINE_FEED, initials == _HASH
        # Editors and spreadsheets pad lines. That is rare enough to handle line by line.
        padded = (initials == _SPACE) | (initials == _TAB) | (self.widths > width)
        for line in np.flatnonzero(padded):
            text = data[self._starts[bounds[line]] : self._starts[bounds[line + 1]]].rstrip()
            self.is_blank[line], self.is_comment[line] = not text, text.lstrip().startswith(b"#")
            self.widths[line] = min(self.widths[line], max(text.count(b"\t") + 1, width))

    def text(self, line: int) -> str:
        start = self._starts[self._first_field[line]]
        return self._data[start : self._data.index(b"\n", start)].decode()

    def fields(self, lines: Integers, first: int, count: int = 1) -> pa.DictionaryArray:
        """For each of the lines, some adjacent fields as one string, each followed by its tab."""
        index = self._first_field[lines] + first
        offsets = np.zeros(2 * len(lines) + 1, np.int32)
        offsets[1::2], offsets[2::2] = self._starts[index], self._starts[index + count]
        pieces = pa.StringArray.from_buffers(
            2 * len(lines), pa.py_buffer(offsets), pa.py_buffer(self._data)
        )
        return pieces.take(np.arange(1, len(pieces), 2)).dictionary_encode()

    def analyses(self, lines: Integers, columns: tuple[str, ...]) -> pa.DictionaryArray:
        """FORM to FEATS of each line, in the standard order, each followed by a tab."""
        if columns[1:7] == _STANDARD[1:7]:
            return self.fields(lines, 1, len(_ANALYSIS))
        cells = [
            pc.ascii_rtrim(self.fields(lines, columns.index(name)).dictionary_decode(), "\t\n")
            if name in columns
            else ABSENT
            for name in _ANALYSIS
        ]
        return pc.binary_join_element_wise(*cells, "", "\t").dictionary_encode()


def _number(field: str) -> int:
    digits = field.strip()
    if digits.isdecimal() and len(digits) < 10:
        return int(digits)
    return _NOT_A_TOKEN if _RANGE_OR_EMPTY_NODE.fullmatch(digits) else _NOT_A_NUMBER


def parse_conll(path: Path, first_line: int, data: bytes, columns: tuple[str, ...]) -> Parses:
    """Whole sentences, whose text starts at the given line of the file."""
    lines = _Lines(data, len(columns))
    id_at, _, head_at, relation_at = map(columns.index, _REQUIRED)
    rows = np.flatnonzero(~lines.is_blank & ~lines.is_comment)
    blanks_before = np.cumsum(lines.is_blank)[rows]
    sentences = np.cumsum(np.diff(blanks_before, prepend=-1) > 0) - 1
    faults = Faults(path, np.zeros(sentences.max(initial=-1) + 1, bool))

    is_complete = lines.widths[rows] == len(columns)
    faults.note(
        ~is_complete,
        sentences,
        first_line + rows,
        lambda at: (
            f"expected {len(columns)} columns separated by tabs, "
            f"found {lines.widths[rows[at]]}: {excerpt(lines.text(rows[at]))}"
        ),
    )
    rows, sentences = rows[is_complete], sentences[is_complete]
    ids = map_distinct(lines.fields(rows, id_at), _number)
    rows, sentences, ids = (column[ids != _NOT_A_TOKEN] for column in (rows, sentences, ids))

    def found(at: int, column: int) -> str:
        return lines.text(rows[at]).split("\t")[column]

    def bad_id(at: int) -> str:
        hint = ". A blank line ends each sentence" if ids[at] == 1 else ""
        return f"expected the token id {positions[at]}, found {excerpt(found(at, id_at))}{hint}"

    def bad_head(at: int) -> str:
        hint = ". The corpus must be parsed" if found(at, head_at) == ABSENT else ""
        expected = f"the head's id in column {head_at + 1}"
        return f"expected {expected}, found {excerpt(found(at, head_at))}{hint}"

    lengths = np.bincount(sentences, minlength=len(faults.bad))
    positions = np.arange(1, len(rows) + 1) - (np.cumsum(lengths) - lengths)[sentences]
    tokens = Tokens(
        lengths,
        first_line + rows,
        map_distinct(lines.fields(rows, head_at), _number),
        lines.analyses(rows, columns),
        lines.fields(rows, relation_at),
    )
    faults.note(ids != positions, sentences, tokens.lines, bad_id)
    faults.note(tokens.heads < 0, sentences, tokens.lines, bad_head)
    return parses_from_columns(tokens, faults)
