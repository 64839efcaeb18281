"""What the readers of word lists share: samples, delimited cells and checked phrases."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from featurestore.errors import excerpt
from featurestore.readers.delimiters import DELIMITER_NAMES, likely_delimiters
from featurestore.readers.files import MAX_LINE_LENGTH, Reading, read_blocks, read_lines
from featurestore.text import MAX_PHRASE_LENGTH, normalize

_MAX_RAW_LENGTH = 10 * MAX_PHRASE_LENGTH
_QUOTED_CELL = re.compile(r'(?<![^\t ])"(?:[^"]|""){1,500}+"(?![^\t ])')
# In tab-separated text, a spreadsheet quotes only the cells that hold a quotation mark or a comma.
_SPREADSHEET_CELL = re.compile(r'"((?:[^"]|"")*+)"')
_FILLER = " \t,;|"


class BadLineError(Exception):
    """What is wrong with a line. Whoever catches it knows the file and the line's number."""

    def __init__(self, expected: str, found: object) -> None:
        super().__init__(f"expected {expected}, found {excerpt(found)}")


def first_lines(path: Path, reading: Reading, count: int) -> list[str]:
    """The lines that show a file's layout, blank ones included. Progress does not move."""
    aside = replace(reading, advance=lambda _size: None, first_skipped=[])
    lines: list[str] = []
    size = 0
    for block in read_blocks(path, aside, 1 << 16):
        lines += block.text[:-1].split("\n")
        size += len(block.text)
        if len(lines) >= count or size > MAX_LINE_LENGTH:
            break
    return lines[:count]


def is_blank(line: str) -> bool:
    """Whether a line is empty, or is a spreadsheet's empty row: one delimiter, repeated."""
    return not line.strip() or (not line.strip(_FILLER) and len(set(line.strip(" "))) == 1)


def is_comment(line: str) -> bool:
    """Whether a line that holds no record is a comment. `#` can also be a word."""
    return line.startswith("#")


def parse_lines[Record](
    path: Path, reading: Reading, parse: Callable[[str], Record | None], skip: int = 0
) -> Iterator[Record]:
    """The record of each line that has one, after `skip` lines and any comments at the top."""
    at_top = True
    for number, line in islice(read_lines(path, reading), skip, None):
        try:
            record = parse(line) if line else None
        except BadLineError as problem:
            if not (is_blank(line) or (at_top and is_comment(line))):
                reading.reject(path, number, str(problem))
        else:
            if record is not None:
                at_top = False
                yield record


def all_quoted(sample: list[str]) -> bool:
    """Whether every line has a quoted cell, as in the tables that R writes."""
    lines = [line for line in sample if not is_blank(line)]
    return len(lines) > 1 and all(map(_QUOTED_CELL.search, lines))


def choose_delimiter(sample: list[str], fits: Callable[[str, str], bool]) -> str | None:
    """The delimiter of the lines for which `fits(line, delimiter)` holds and raises no error."""

    def counts(line: str, delimiter: str) -> bool:
        try:
            return fits(line, delimiter)
        except BadLineError:
            return False

    lines = [line.rstrip(" \t") for line in sample if not is_blank(line)]
    return next(iter(likely_delimiters(lines, counts)), None)


def describe_table(delimiter: str, columns: str, header: bool, ignored: list[str]) -> str:
    """How a delimited file was read, for `Reading.read_as`."""
    layout = f"{columns}, separated by {DELIMITER_NAMES.get(delimiter, repr(delimiter))}, "
    layout += "under a header" if header else "with no header"
    return layout + (f"; ignored {', '.join(ignored)}" if ignored else "")


def split_cells(line: str, delimiter: str, quoted: bool) -> list[str]:
    """A line's cells, without empty ones at its end. `quoted` says that `"` is never a word."""
    if delimiter == " " and "\t" in line:
        delimiter = "\t"
    cells = line.rstrip(delimiter + " ")
    if '"' not in line or (delimiter == " " and not quoted):
        return cells.split(None if delimiter == " " else delimiter)
    if delimiter == "\t" and not quoted:
        return list(map(unquote, cells.split("\t")))
    try:
        return next(csv.reader([cells], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise BadLineError("CSV with balanced quotes", line) from error


def unquote(cell: str) -> str:
    """A cell of tab-separated text, without the quotes that a spreadsheet would have added."""
    match = _SPREADSHEET_CELL.fullmatch(cell)
    # A tokenised quotation, such as `" yes , sir "`, has spaces inside its own marks.
    if match and ('"' in match[1] or ("," in match[1] and match[1] == match[1].strip())):
        return match[1].replace('""', '"')
    return cell


def normalize_short(text: str) -> str:
    """The normal form, unless it is surely too long for a phrase: NFC can take quadratic time."""
    return normalize(text) if len(text) <= _MAX_RAW_LENGTH else text


def checked_phrase(text: str) -> str:
    """A word or phrase in normal form, if it can be one side of a pair."""
    phrase = normalize_short(text)
    if not 0 < len(phrase) <= MAX_PHRASE_LENGTH:
        raise BadLineError(f"a phrase of 1 to {MAX_PHRASE_LENGTH} characters", text)
    return phrase
