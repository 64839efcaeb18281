"""Which layout each file of translations has, and which files belong together."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from featurestore.errors import InputError
from featurestore.readers.columns import first_lines, is_blank
from featurestore.readers.files import Reading
from featurestore.readers.translations.bitext import is_links, split_sentence_line
from featurestore.readers.translations.languages import ENGLISH_CODES, named_pair
from featurestore.readers.translations.phrase_tables import is_joshua_rule, split_fields

_SAMPLE_LINES = 60
# These would pass for a grammar and a dictionary.
_OTHER_KINDS = {
    "ppdb": re.compile(r" (?:AGigaSim|GoogleNgramSim|PPDB2\.0Score|CharLogCR)="),
    "frequencies": re.compile(r"^[^\s|]+[\t ,;][0-9]+$"),
}


class Layout(StrEnum):
    DICTIONARY = "dictionary"
    MOSES = "Moses table"
    JOSHUA = "Joshua grammar"
    ONE_LINE = "bitext, one line to a pair"
    THREE_LINES = "bitext, three lines to a pair"
    THREE_FILES = "bitext in three files"


BITEXT = {Layout.ONE_LINE, Layout.THREE_LINES, Layout.THREE_FILES}


@dataclass(frozen=True)
class TranslationFiles:
    """One file or, for bitext in three, two files of sentences and then that of links."""

    layout: Layout
    paths: tuple[Path, ...]

    @property
    def language(self) -> str | None:
        """The foreign language, if the names say."""
        if self.layout is Layout.THREE_FILES:
            others = {_ending(path) for path in self.paths[:2]} - ENGLISH_CODES
            if len(others) == 1 and len(code := others.pop()) == 2 and code.isalpha():
                return code if code.isascii() else None
        pair = named_pair(self.paths[0])
        return pair.language if pair else None

    @property
    def english_by_name(self) -> bool | None:
        """For three files, whether the first is named as the English one; None if neither is."""
        first, last = (_ending(path) in ENGLISH_CODES for path in (self.paths * 2)[:2])
        return None if first == last else first

    @property
    def english_first(self) -> bool:
        """Where English is, going by the names or else by the layout's custom."""
        if self.english_by_name is not None:
            return self.english_by_name
        if self.layout is not Layout.THREE_FILES and (pair := named_pair(self.paths[0])):
            return pair.english_first
        return self.layout not in (Layout.MOSES, Layout.JOSHUA)


def identify(files: Sequence[Path], reading: Reading) -> list[TranslationFiles]:
    layouts = {file: _layout(file, reading) for file in files}
    found: list[TranslationFiles] = []
    for links in [file for file, layout in layouts.items() if layout is Layout.THREE_FILES]:
        others = [file for file, layout in layouts.items() if layout is not Layout.THREE_FILES]
        if len(layouts) != 3:
            others = [file for file in others if _stem(file) == _stem(links)]
        if len(others) != 2:
            raise InputError(
                links,
                None,
                "these are word alignments, so two files of sentences must come with them, "
                "as in: corpus.en corpus.fr corpus.align",
            )
        found.append(TranslationFiles(Layout.THREE_FILES, (*others, links)))
    taken = {path for group in found for path in group.paths}
    return found + [
        TranslationFiles(layouts[file], (file,)) for file in layouts if file not in taken
    ]


def _layout(path: Path, reading: Reading) -> Layout:
    lines = [line for line in first_lines(path, reading, _SAMPLE_LINES) if not is_blank(line)]
    for kind, sign in _OTHER_KINDS.items():
        if len(lines) > 2 and all(map(sign.search, lines)):
            problem = f"these do not look like translations. Try: featurestore load {kind}"
            raise InputError(path, None, problem)
    votes = Counter(map(_line_layout, lines))
    links = votes[Layout.THREE_FILES]
    if links and len(lines) / 5 <= links <= len(lines) / 2:
        return Layout.THREE_LINES
    # A line that fits nothing else counts as a dictionary's, so those lose a tie.
    return max(reversed(Layout), key=votes.__getitem__) if lines else Layout.DICTIONARY


def _line_layout(line: str) -> Layout:
    if is_links(line) and "\t" not in line.strip():
        return Layout.THREE_FILES
    fields = split_sentence_line(line)
    if len(fields) == 3 and is_links(fields[2]):
        return Layout.ONE_LINE
    if " ||| " in line:
        return Layout.JOSHUA if is_joshua_rule(split_fields(line)) else Layout.MOSES
    return Layout.DICTIONARY


def _bare(path: Path) -> Path:
    name = path.name.lower().removesuffix(".gz").removesuffix(".txt")
    return path.with_name(name) if name.strip(".") else path


def _stem(path: Path) -> Path:
    return _bare(path).with_suffix("")


def _ending(path: Path) -> str:
    return _bare(path).name.rpartition(".")[2]
