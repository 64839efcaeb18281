"""Word-aligned sentence pairs: on one line, on three lines, or in three files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from featurestore.errors import InputError
from featurestore.readers.columns import BadLineError, parse_lines, split_cells, unquote
from featurestore.readers.files import Reading, read_lines
from featurestore.readers.translations.phrase_tables import split_fields

MAX_SENTENCE_TOKENS = 2000

_LINKS = re.compile(r"(?:[0-9]{1,9}-[0-9]{1,9}(?:\s+|$))*+")
_CSV_LINKS = re.compile(r'([\t,;]) ?("?)(?:[0-9]++-[0-9]++ *+)*+\2\s*+$')


class SentencePair(NamedTuple):
    """Tokens as written, and links as a flat list: first, second, first, second, and so on."""

    first: list[str]
    second: list[str]
    links: list[int]


def is_links(text: str) -> bool:
    """Whether this is one or more links, such as 0-0 2-1."""
    return bool(text.strip() and _LINKS.fullmatch(text.strip()))


def split_sentence_line(line: str) -> list[str]:
    """The fields of a line that has tabs, `|||`, or CSV's commas or semicolons between them."""
    if line.count("\t") < 2 and " ||| " in line:
        return split_fields(line)
    if ending := _CSV_LINKS.search(line, max(line.rfind("\t"), 0)):
        delimiter, quote = ending.groups()
        if quote or "\t" not in line:
            with suppress(BadLineError):
                cells = split_cells(line, delimiter, quoted=True)
                return [*cells, ""] if len(cells) == 2 else cells  # A pair may have no links.
    return list(map(unquote, line.split("\t")))


def read_one_line_bitext(path: Path, reading: Reading) -> Iterator[SentencePair]:
    def parse(line: str) -> SentencePair:
        fields = split_sentence_line(line)
        if len(fields) < 3:
            raise BadLineError("a sentence, its translation and their links", line)
        return sentence_pair(*fields[:3])

    return parse_lines(path, reading, parse)


def read_three_line_bitext(path: Path, reading: Reading) -> Iterator[SentencePair]:
    """The layout of NLTK's comtrans: a sentence, its translation and their links, a line each."""
    lines: list[str] = []
    number = 0
    for number, line in read_lines(path, reading):
        # Blank lines may separate the pairs. So a pair whose first sentence is empty shows as one
        # sentence and then an empty line of links.
        if len(lines) == 2 and not lines[1].strip() and line.strip() and not is_links(line):
            lines = []
        if lines or line.strip():
            lines.append(line)
        if len(lines) < 3:
            continue
        try:
            yield sentence_pair(*lines)
            lines = []
        except BadLineError as problem:
            reading.reject(path, number, str(problem))
            # If a line was missing, the next pair has begun already.
            lines = [line] if is_links(lines[1]) and not is_links(line) else []
    if any(lines[1:]) or len(lines) == 1:
        reading.reject(path, number, "expected three lines to a sentence pair; the file ends here")


def read_three_file_bitext(
    paths: Sequence[Path], reading: Reading, *, swap_links: bool
) -> Iterator[SentencePair]:
    """Two files of sentences, then one of links, which name the second file first if swapped."""
    files = [read_lines(path, reading) for path in paths]
    for number, rows in enumerate(zip_longest(*files), 1):
        first, second, links = (row[1] if row else "" for row in rows)
        if None in rows and (first + second + links).strip():
            longer = next(path for path, row in zip(paths, rows, strict=True) if row)
            problem = f"ends after {number - 1:,} lines, but {longer.name} goes on"
            raise InputError(paths[rows.index(None)], None, problem)
        try:
            if swap_links:
                pair = sentence_pair(second, first, links)
                yield SentencePair(pair.second, pair.first, pair.links[::-1])
            else:
                yield sentence_pair(first, second, links)
        except BadLineError as problem:
            reading.reject(paths[2], number, str(problem))


def sentence_pair(first: str, second: str, links: str) -> SentencePair:
    if not _LINKS.fullmatch(links.strip()):
        raise BadLineError("links, such as 0-0 2-1", links)
    pair = SentencePair(_tokens(first), _tokens(second), [*map(int, re.findall("[0-9]+", links))])
    lengths = len(pair.first), len(pair.second)
    if max(lengths) > MAX_SENTENCE_TOKENS:
        raise BadLineError(f"at most {MAX_SENTENCE_TOKENS:,} tokens in a sentence", max(lengths))
    starts, ends = pair.links[::2], pair.links[1::2]
    if starts and (max(starts) >= lengths[0] or max(ends) >= lengths[1]):
        beyond = next(
            f"{start}-{end}"
            for start, end in zip(starts, ends, strict=True)
            if start >= lengths[0] or end >= lengths[1]
        )
        expected = f"links within sentences of {lengths[0]} and {lengths[1]} tokens, counted from 0"
        raise BadLineError(expected, beyond)
    return pair


def _tokens(sentence: str) -> list[str]:
    # Aligners count a no-break space as part of its token, so str.split() would shift the links.
    return list(filter(None, sentence.replace("\t", " ").split(" ")))
