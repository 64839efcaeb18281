"""Frequency lists: a word and its count in any delimited form, and Google Books 1-grams."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeAlias

from featurestore.readers.columns import (
    DELIMITER_NAMES,
    BadLineError,
    all_quoted,
    checked_phrase,
    first_lines,
    parse_lines,
    split_cells,
)
from featurestore.readers.files import Reading

Parser: TypeAlias = Callable[[str], tuple[str, int]]

_SAMPLE_LINES = 50
# Headings, the most telling first.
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
_COUNT = re.compile(r"([0-9]{1,16}|[0-9]{1,3}(?:,[0-9]{3}){1,4})(?:\.00?)?")
_THOUSANDS = re.compile(r"(?<= )[0-9]{1,3}(?:,[0-9]{3})+ *$")
_BOOKS_V2 = re.compile(r"([^\t]+)\t[12][0-9]{3}\t([0-9]{1,16})(?:\t[0-9]+){1,2}\s*")
_BOOKS_V3 = re.compile(r"([^\t]+)((?:\t[0-9]{4},[0-9]{1,16},[0-9]+)++)\s*")


def read_frequencies(path: Path, reading: Reading) -> Iterator[tuple[str, int]]:
    """Words in normal form, with counts. A word may come many times, and its counts add up."""
    parse, heading_lines = _layout(first_lines(path, reading, _SAMPLE_LINES))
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

    return parse_lines(path, reading, entry, heading_lines)


def _layout(sample: list[str]) -> tuple[Parser, int]:
    """The parser that fits most of a file's first lines, and how many lines precede the data."""
    quoted = all_quoted(sample)
    plain = [
        partial(_columns, delimiter, quoted, 2, word, 1 - word)
        for word in (0, 1)
        for delimiter in DELIMITER_NAMES
    ]
    parsers: list[Parser] = [_books_v3, _books_v2, *plain]
    votes: Counter[Parser] = Counter()
    for number, line in enumerate(sample, 1):
        if not votes and (headed := _headed_parser(line, quoted)):
            return headed, number
        for parser in parsers:
            with suppress(BadLineError):
                # The commas of "owl 1,234" are no delimiters.
                parser(_THOUSANDS.sub("0", line))
                votes[parser] += 1
                break
    return (max(parsers, key=votes.__getitem__) if votes else _unknown), 0


def _headed_parser(line: str, quoted: bool) -> Parser | None:
    """The parser for the rows below this line, if it names a word and a count column."""
    for delimiter in DELIMITER_NAMES:
        names = [re.sub(r"[\W_]", "", cell.lower()) for cell in line.split(delimiter)]
        while names and not names[-1]:
            names.pop()
        word = next((names.index(name) for name in _WORD_HEADINGS if name in names), None)
        count = next((names.index(name) for name in _COUNT_HEADINGS if name in names), None)
        # With spaces, more than two words are a title, such as "Word frequency list".
        if word is not None and count is not None and (delimiter != " " or len(names) == 2):
            return partial(_columns, delimiter, quoted, len(names), word, count)
    return None


def _columns(
    delimiter: str, quoted: bool, width: int, word: int, count: int, line: str
) -> tuple[str, int]:
    cells = split_cells(line, delimiter, quoted)
    if not max(word, count) < len(cells) <= width:
        expected = "a word and a count" if width == 2 else f"{width} columns"
        raise BadLineError(f"{expected}, separated by {DELIMITER_NAMES[delimiter]}", line)
    if not (number := _COUNT.fullmatch(cells[count].strip())):
        raise BadLineError("a count: a whole number of at most 16 digits", cells[count])
    return cells[word], int(number[1].replace(",", ""))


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
        "columns `word` and `count`",
        line,
    )
