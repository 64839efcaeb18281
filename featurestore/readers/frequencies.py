"""Frequency lists: a word and its count in any delimited form, and Google Books 1-grams."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from featurestore.errors import FeatureStoreError, InputError, excerpt
from featurestore.readers.columns import (
    BadLineError,
    all_quoted,
    checked_phrase,
    choose_delimiter,
    describe_table,
    first_lines,
    is_blank,
    parse_lines,
    split_cells,
)
from featurestore.readers.delimiters import DELIMITER_NAMES
from featurestore.readers.files import Reading, read_lines

_SAMPLE_LINES = 200
# Counts of 1, 2, 3 after the words can be chance in a list shorter than this.
_SURELY_RANKS = 8
# Headings, in order of preference.
_WORD_HEADINGS = (
    *("word", "words", "ngram", "1gram", "unigram", "token", "term", "wordform", "form"),
    *("phrase", "type", "lemma"),
)
_COUNT_HEADINGS = (
    *("count", "counts", "freqcount", "matchcount", "matches", "occurrences", "frequency"),
    *("freq", "total", "n"),
)
_TAGS = "NOUN|VERB|ADJ|ADV|PRON|DET|ADP|NUM|CONJ|PRT|X|\\."
_TAGGED = re.compile(rf"_(?:{_TAGS})$|^_(?:{_TAGS}|START|END|ROOT)_$")
_COUNT = re.compile(r"([0-9]{1,16}|[0-9]{1,3}(?:[,' \xa0\u202f][0-9]{3}){1,4})(?:\.00?)?")
_SCIENTIFIC = re.compile(r"[0-9](?:\.([0-9]{1,20}))?[eE]\+(0?[0-9]|1[0-5])")
_THOUSANDS = re.compile(r"(?<= )[0-9]{1,3}(?:,[0-9]{3})+ *$")
_UNIQ_C = re.compile(" +[0-9]+ ")
_BOOKS_V2 = re.compile(r"([^\t]+)\t[12][0-9]{3}\t([0-9]{1,16})(?:\t[0-9]+){1,2}\s*")
_BOOKS_V3 = re.compile(r"([^\t]+)((?:\t[0-9]{4},[0-9]{1,16},[0-9]+)++)\s*")


class _Layout(NamedTuple):
    parse: Callable[[str], tuple[str, int]]
    description: str
    header_lines: int = 0


@dataclass(frozen=True)
class _Table:
    """Delimited lines of `width` cells, and which cells hold the word and the count."""

    delimiter: str
    quoted: bool
    width: int = 2
    word: int = 0
    count: int = 1

    def parse(self, line: str) -> tuple[str, int]:
        cells = split_cells(line, self.delimiter, self.quoted)
        if not max(self.word, self.count) < len(cells) <= self.width:
            expected = "a word and a count" if self.width == 2 else f"{self.width} columns"
            raise BadLineError(f"{expected}, separated by {DELIMITER_NAMES[self.delimiter]}", line)
        return cells[self.word], _count(cells[self.count].strip())

    def fits(self, line: str) -> bool:
        with suppress(BadLineError):
            # The commas of "owl 1,234" are not delimiters.
            return bool(self.parse(_THOUSANDS.sub("0", line)))
        return False

    def layout(self, names: Sequence[str] = (), header_lines: int = 0) -> _Layout:
        used = f"words in column {self.word + 1} and counts in column {self.count + 1}"
        ignored = [
            excerpt(name) for at, name in enumerate(names) if at not in (self.word, self.count)
        ]
        description = describe_table(self.delimiter, used, header_lines > 0, ignored)
        return _Layout(self.parse, description, header_lines)


def column_names(columns: str | Sequence[str]) -> list[str]:
    """The value of --columns as a list that has `word` and `count` once each."""
    given = columns.split(",") if isinstance(columns, str) else columns
    names = [name.strip().lower() for name in given]
    if names.count("word") != 1 or names.count("count") != 1:
        raise FeatureStoreError(
            "--columns names all of the file's columns in order, with `word` and `count` among "
            f"them, as in rank,word,count; not {excerpt(','.join(given))}."
        )
    return names


def read_frequencies(
    path: Path, reading: Reading, columns: Sequence[str] = ()
) -> Iterator[tuple[str, int]]:
    """Words in normal form, with counts. A word may come many times, and its counts add up."""
    sample = first_lines(path, reading, _SAMPLE_LINES)
    parse, reading.read_as[path], header_lines = (
        _stated_layout(sample, columns) if columns else _layout(path, reading, sample)
    )
    entries = total = 0

    def entry(line: str) -> tuple[str, int] | None:
        nonlocal entries, total
        word, count = parse(line)
        # Google Books counts each token twice: as `the`, and as `the_DET`.
        if "_" in word and _TAGGED.search(word.strip()):
            return None
        word = checked_phrase(word)
        if word == "total" and count == total and entries > 2:
            return None  # A spreadsheet's sum of the rows above.
        entries, total = entries + 1, total + count
        return word, count

    return parse_lines(path, reading, entry, header_lines)


def _stated_layout(sample: list[str], names: Sequence[str]) -> _Layout:
    table = _Table("\t", all_quoted(sample), len(names), names.index("word"), names.index("count"))
    delimiter = choose_delimiter(sample, lambda line, at: replace(table, delimiter=at).fits(line))
    table = replace(table, delimiter=delimiter or "\t")
    number, first = next(((n, line) for n, line in enumerate(sample, 1) if line.strip()), (0, ""))
    return table.layout(names, 0 if re.search("[0-9]", first) else number)


def _layout(path: Path, reading: Reading, sample: list[str]) -> _Layout:
    """The layout that a header names, or else the one that fits most of the first lines."""
    quoted = all_quoted(sample)
    lines = [line for line in sample if not is_blank(line)]
    for pattern, parse in ((_BOOKS_V3, _books_v3), (_BOOKS_V2, _books_v2)):
        if 2 * sum(bool(pattern.fullmatch(line)) for line in lines) >= max(len(lines), 1):
            return _Layout(parse, "Google Books 1-grams, summed over the years")

    def fits(line: str, delimiter: str) -> bool:
        return any(table.fits(line) for table in _both_orders(delimiter, quoted))

    for number, line in enumerate(sample, 1):
        if headed := _headed_layout(line, number, quoted):
            return headed
        if any(fits(line, delimiter) for delimiter in DELIMITER_NAMES):
            break
    if not (delimiter := choose_delimiter(lines, fits)):
        return _Layout(_unknown, "no known layout")
    table = _column_order(path, reading, lines, *_both_orders(delimiter, quoted))
    entries = [table.parse(_THOUSANDS.sub("0", line)) for line in lines if table.fits(line)]
    if _are_ranks(table, entries) and not all(map(_UNIQ_C.match, lines)):
        order = "word,count" if table.count else "count,word"
        problem = (
            f"the numbers in column {table.count + 1} go up by one, so they look like ranks, not "
            f"counts. If they are counts, give --columns {order}"
        )
        raise InputError(path, None, problem)
    return table.layout()


def _both_orders(delimiter: str, quoted: bool) -> tuple[_Table, _Table]:
    return _Table(delimiter, quoted), _Table(delimiter, quoted, word=1, count=0)


def _column_order(
    path: Path, reading: Reading, lines: list[str], word_first: _Table, count_first: _Table
) -> _Table:
    """Words can be numbers too, so only lines that fit one order alone are evidence."""
    if lead := sum(word_first.fits(line) - count_first.fits(line) for line in lines):
        return word_first if lead > 0 else count_first
    for _, line in read_lines(path, Reading(reading.encoding)):
        if word_first.fits(line) != count_first.fits(line):
            return word_first if word_first.fits(line) else count_first
    if all(map(_UNIQ_C.match, lines)):
        return count_first
    problem = "both columns hold numbers. Give --columns word,count or --columns count,word"
    raise InputError(path, None, problem)


def _are_ranks(table: _Table, entries: list[tuple[str, int]]) -> bool:
    """Whether the numbers rise by one from line to line, apart from a few ties."""
    steps = [after[1] - before[1] for before, after in pairwise(entries)]
    if len(steps) < 2 or min(steps) < 0 or steps.count(1) < 0.6 * len(steps):
        return False
    has_the = any(word.strip().lower() == "the" for word, _ in entries[:2])
    return table.count == 0 or has_the or len(entries) >= _SURELY_RANKS


def _headed_layout(line: str, number: int, quoted: bool) -> _Layout | None:
    """The layout of the rows below this line, if it names a word and a count column."""
    for delimiter in DELIMITER_NAMES:
        cells = [cell.strip(' "') for cell in line.split(delimiter)]
        names = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
        while names and not names[-1]:
            names.pop()
        word = next((names.index(name) for name in _WORD_HEADINGS if name in names), None)
        count = next((names.index(name) for name in _COUNT_HEADINGS if name in names), None)
        # With spaces, more than two words are a title, such as "Word frequency list".
        if word is not None and count is not None and (delimiter != " " or len(names) == 2):
            table = _Table(delimiter, quoted, len(names), word, count)
            return table.layout(cells[: len(names)], number)
    return None


def _count(text: str) -> int:
    if len(text) <= 16 and text.isascii() and text.isdigit():
        return int(text)
    if number := _COUNT.fullmatch(text):
        return int(re.sub("[^0-9]", "", number[1]))
    # R writes 1e+05 and NumPy writes every digit, but a spreadsheet's 2.3E+10 has been rounded.
    number = _SCIENTIFIC.fullmatch(text)
    if number and (text[1] == "e" or len(number[1] or "") >= int(number[2])):
        whole, fraction = divmod(Decimal(text), 1)
        if not fraction:
            return int(whole)
    raise BadLineError("a count: a whole number of at most 16 digits", text)


def _books_v2(line: str) -> tuple[str, int]:
    if not (match := _BOOKS_V2.fullmatch(line)):
        raise BadLineError("an n-gram, a year, matches and volumes, separated by tabs", line)
    return match[1], int(match[2])


def _books_v3(line: str) -> tuple[str, int]:
    if not (match := _BOOKS_V3.fullmatch(line)):
        raise BadLineError("an n-gram, then groups of year,matches,volumes after tabs", line)
    return match[1], sum(map(int, match[2].split(",")[1::2]))


def _unknown(line: str) -> tuple[str, int]:
    raise BadLineError(
        "a word and a whole-number count, a Google Books 1-gram, or a header that names the "
        "columns `word` and `count` (or name them with --columns, as in rank,word,count)",
        line,
    )
