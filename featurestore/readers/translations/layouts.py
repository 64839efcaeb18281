"""Which layout each file of translations has, and which files belong together."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import dropwhile
from pathlib import Path

from featurestore.errors import InputError
from featurestore.readers.columns import first_lines, is_blank, is_comment
from featurestore.readers.files import Reading, unpacked_name
from featurestore.readers.translations.bitext import is_links, split_sentence_line
from featurestore.readers.translations.codes import LANGUAGES
from featurestore.readers.translations.dictionaries import HUNALIGN, Dictionary, dictionary_layout
from featurestore.readers.translations.languages import LanguagePair, named_pair
from featurestore.readers.translations.phrase_tables import is_joshua_rule, split_fields

_SAMPLE_LINES = 200
# These would pass for a grammar and a dictionary.
_OTHER_KINDS = {
    "ppdb": re.compile(r" (?:AGigaSim|GoogleNgramSim|PPDB2\.0Score|CharLogCR)="),
    "frequencies": re.compile(r"^[^\s|]+[\t ,;][0-9]+$"),
}


class Layout(StrEnum):
    DICTIONARY = "a dictionary"
    MOSES = "a Moses table"
    JOSHUA = "a Joshua grammar"
    ONE_LINE = "bitext in columns 1 to 3: sentence, translation and links"
    THREE_LINES = "bitext, three lines to a pair"
    THREE_FILES = "bitext in three files"


BITEXT = {Layout.ONE_LINE, Layout.THREE_LINES, Layout.THREE_FILES}


@dataclass(frozen=True)
class TranslationFiles:
    """One file or, for bitext in three, two files of sentences and then that of links."""

    layout: Layout
    paths: tuple[Path, ...]
    dictionary: Dictionary | None = None

    @property
    def languages(self) -> LanguagePair | None:
        """The sides' languages, as the header or else the names give them."""
        named = named_pair(self.paths[0])
        if self.layout is Layout.THREE_FILES:
            ended = LanguagePair(*(LANGUAGES.get(_ending(path)) for path in self.paths[:2]))
            return ended if any(ended) else None
        if self.dictionary and (headed := self.dictionary.languages):
            if None in headed and headed.foreign is None and named and named.foreign:
                return LanguagePair(*(code or named.foreign for code in headed))
            return headed
        if named and self.is_hunalign:
            return LanguagePair(named.second, named.first)
        return named

    @property
    def is_hunalign(self) -> bool:
        return self.dictionary is not None and self.dictionary.delimiter == HUNALIGN

    @property
    def language(self) -> str | None:
        """The foreign language, if the header or the names say."""
        pair = self.languages
        if self.layout is Layout.THREE_FILES and not (pair and pair.foreign):
            pair = named_pair(self.paths[0])
        return pair.foreign if pair else None

    @property
    def stated_english_first(self) -> bool | None:
        """Where English is, if the header or the names say."""
        return self.languages.english_first if self.languages else None

    @property
    def english_first(self) -> bool:
        """Where English is, going by the header, the names or else the layout's custom."""
        if self.stated_english_first is not None:
            return self.stated_english_first
        return self.layout not in (Layout.MOSES, Layout.JOSHUA)


def identify(
    files: Sequence[Path], reading: Reading, language: str | None = None
) -> list[TranslationFiles]:
    """The files with their layouts. `language` chooses among a dictionary's foreign columns."""
    samples = {file: first_lines(file, reading, _SAMPLE_LINES) for file in files}
    layouts = {file: _layout(file, sample) for file, sample in samples.items()}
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
    for file, layout in layouts.items():
        if file not in taken:
            is_dictionary = layout is Layout.DICTIONARY
            dictionary = dictionary_layout(samples[file], language) if is_dictionary else None
            found.append(TranslationFiles(layout, (file,), dictionary))
    return found


def _layout(path: Path, sample: list[str]) -> Layout:
    lines = [line for line in sample if not is_blank(line)]
    lines = list(dropwhile(is_comment, lines)) or lines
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
    if len(fields) >= 3 and is_links(fields[2]) and (len(fields) == 3 or " ||| " not in line):
        return Layout.ONE_LINE
    if " ||| " in line:
        return Layout.JOSHUA if is_joshua_rule(split_fields(line)) else Layout.MOSES
    # A rule whose separators were damaged must be refused, not read as a dictionary's entry.
    return Layout.JOSHUA if line.startswith("[X] ") else Layout.DICTIONARY


def _bare(path: Path) -> Path:
    name = unpacked_name(path.name).lower().removesuffix(".txt")
    return path.with_name(name) if name.strip(".") else path


def _stem(path: Path) -> Path:
    return _bare(path).with_suffix("")


def _ending(path: Path) -> str:
    return _bare(path).name.rpartition(".")[2]
