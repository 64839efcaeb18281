"""Bilingual dictionaries: their delimiter, their header, and their lines."""

import re
from dataclasses import dataclass, replace
from itertools import dropwhile, filterfalse

from featurestore.errors import excerpt
from featurestore.readers.columns import (
    BadLineError,
    all_quoted,
    checked_phrase,
    choose_delimiter,
    describe_table,
    is_blank,
    is_comment,
    split_cells,
)
from featurestore.readers.delimiters import DELIMITER_NAMES, likely_delimiters
from featurestore.readers.translations.codes import LANGUAGES
from featurestore.readers.translations.languages import LanguagePair
from featurestore.readers.translations.phrase_tables import Entry
from featurestore.text import normalize

# hunalign writes "target @ source", so en-de.dict has German first.
HUNALIGN = " @ "
# Separators that stand between spaces, so that phrases need no quoting.
_SPACED = (HUNALIGN, " :: ", " => ", " -> ", " = ", " - ", " : ")
_ROLES = re.compile(
    r"(?:source|src|word|phrase|term|headword|target|tgt|trg|translation|foreign|meaning)"
    r"(?:[ _](?:word|phrase|term))?"
)
_DECORATION = re.compile(
    r"^(?:word|term|phrase|lang)[ _]|[ _](?:word|phrase|term|translation|text)s?$| ?\(.*\)$"
    r"|(?<=^[a-z]{2})[-_][a-z]{2}$"
)


@dataclass(frozen=True)
class Dictionary:
    """How a dictionary's lines are laid out."""

    delimiter: str
    quoted: bool = False
    header: tuple[str, ...] = ()
    # The lines before the first entry: the header, and any title above it.
    header_lines: int = 0
    columns: tuple[int, int] = (0, 1)

    @property
    def languages(self) -> LanguagePair | None:
        """The languages that the header names."""
        codes = [_language(self.header[at]) for at in self.columns if self.header]
        return LanguagePair(*codes) if any(codes) else None

    @property
    def foreign_columns(self) -> list[str]:
        return [code for code in _column_languages(self.header) if code and code != "en"]

    def cells(self, line: str) -> list[str]:
        if self.delimiter in _SPACED:
            return line.split(self.delimiter)
        return split_cells(line, self.delimiter, self.quoted)

    def entry(self, line: str) -> Entry | None:
        cells = self.cells(line)
        first, second = self.columns
        width = len(self.header)
        if width > 2 and len(cells) <= width:
            # A table of several languages has gaps where a word was not translated.
            if second >= len(cells) or not (cells[first].strip() and cells[second].strip()):
                return None
        elif len(cells) != 2:
            between = DELIMITER_NAMES.get(self.delimiter, repr(self.delimiter))
            expected = f"{width} columns" if width > 2 else "a phrase and its translation"
            hint = " (or a header that names the columns)" if len(cells) > 2 >= width else ""
            raise BadLineError(f"{expected}, separated by {between}{hint}", line)
        return Entry(checked_phrase(cells[first]), checked_phrase(cells[second]))

    def describe(self) -> str:
        ignored = [excerpt(name) for at, name in enumerate(self.header) if at not in self.columns]
        columns = "a dictionary in columns {} and {}".format(*(at + 1 for at in self.columns))
        return describe_table(self.delimiter, columns, bool(self.header), ignored)


def dictionary_layout(sample: list[str], language: str | None) -> Dictionary:
    """The layout of most of these lines. `language` chooses among several foreign columns."""
    lines = list(dropwhile(is_comment, filterfalse(is_blank, sample))) or sample
    quoted = all_quoted(sample)
    delimiter = choose_delimiter(lines, lambda line, at: bool(Dictionary(at, quoted).entry(line)))
    for spaced in _SPACED:
        if 2 * sum(line.count(spaced) == 1 and "\t" not in line for line in lines) > len(lines):
            delimiter = spaced
            break
    # If few lines fit, the error should still name the delimiter that the file has.
    usual = likely_delimiters(lines) or ["\t"]
    if not delimiter or (
        delimiter == " " and usual[0] in ",;" and all(usual[0] in line for line in lines)
    ):
        delimiter = usual[0]
    layout = Dictionary(delimiter, quoted)
    for number, line in enumerate(sample, 1):
        if wide := _wide_header(line, quoted, language):
            return replace(wide, header_lines=number)
        try:
            entry = layout.entry(line)
        except BadLineError:
            continue
        if entry and _is_header(entry.first, entry.second):
            return replace(layout, header=(entry.first, entry.second), header_lines=number)
        break
    return layout


def _wide_header(line: str, quoted: bool, language: str | None) -> Dictionary | None:
    """The layout below a header of three or more columns that names both sides."""
    for delimiter in "\t;,|":
        header = tuple(cell.strip(' "') for cell in line.rstrip(delimiter + " ").split(delimiter))
        codes = _column_languages(header)
        foreign = [at for at, code in enumerate(codes) if code not in (None, "en")]
        sides = [
            at for at, cell in enumerate(header) if codes[at] or _ROLES.fullmatch(cell.lower())
        ]
        if codes.count("en") == 1 and foreign:
            chosen = next((at for at in foreign if codes[at] == language), foreign[0])
            sides = sorted((codes.index("en"), chosen))
        elif len(sides) != 2 or not _is_header(*(normalize(header[at]) for at in sides)):
            continue
        if len(header) > 2:
            return Dictionary(delimiter, quoted, header, columns=(sides[0], sides[1]))
    return None


def _column_languages(header: tuple[str, ...]) -> list[str | None]:
    # These two head row numbers far more often than Indonesian or Norwegian.
    return [None if cell.lower() in ("id", "no") else _language(cell) for cell in header]


def _language(heading: str) -> str | None:
    return LANGUAGES.get(_DECORATION.sub("", normalize(heading[:100])))


def _is_header(first: str, second: str) -> bool:
    # Real dictionaries have entries such as "source source", "english englisch" and "it es".
    codes = _language(first), _language(second)
    if first == second or {first, second} == {"word", "term"}:
        return False
    if all(codes):
        short = len(first) <= 3, len(second) <= 3
        return codes[0] != codes[1] and ("en" in codes or not any(short)) and short[0] == short[1]
    return all(
        _ROLES.fullmatch(cell) or (code and (code == "en" or len(cell) > 3))
        for cell, code in zip((first, second), codes, strict=True)
    )
