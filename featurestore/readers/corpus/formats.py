"""Which format a corpus file is in, and its parsing as tasks for an executor."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from featurestore.errors import InputError, excerpt
from featurestore.parallel.workers import in_groups
from featurestore.readers.corpus.conll import conll_tasks
from featurestore.readers.corpus.corenlp import read_corenlp
from featurestore.readers.corpus.parses import ParseTask, Sentence, Token, parses_from_rows
from featurestore.readers.corpus.plain_text import text_tasks
from featurestore.readers.files import Reading, read_blocks, unpacked_name
from featurestore.readers.folders import Found

TEXT_FORMATS = ("text", "lines")
FORMATS = ("conll", "xml", "treebank", *TEXT_FORMATS)

_BY_SUFFIX = {
    **dict.fromkeys((".conll", ".conllu", ".conllx", ".conllup", ".cupt"), "conll"),
    **dict.fromkeys((".mrg", ".penn", ".ptb", ".tree", ".trees"), "treebank"),
    ".xml": "xml",
}
_BY_START = {
    "conll": re.compile(r"[0-9][-.0-9]*(\t[^\t\n]*){7}"),
    "xml": re.compile(r"<(\?xml|!DOCTYPE (?!html)|(root|FILE|DOC)\b)"),
    "treebank": re.compile(r"\(\s*(\(\s*)?[A-Z][-=A-Z0-9]*\s*\("),
}
_CONTENT = re.compile(r"^[ \t]*(?![#;%]|\*x\*)(?=\S)", re.MULTILINE)
_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".jsonl")
_TABLE_ROW = re.compile(r"\t.*\t|^\S+\t\S+$|^\d+ .* _ | \|\|\| |^\S+[ ,;]\d+$")
_TOKENS_PER_TASK = 20_000


class UnknownFormatError(InputError):
    """A file is text, but in none of the formats of parsed corpora."""


def choose_formats(
    found: Found, format: str | None, encoding: str, has_model: bool
) -> dict[Path, str]:
    """Each file's format. Files that only lie beside the corpus are left out of `found`.

    Unless a model was named, the text files beside a parsed corpus are taken for its notes.
    """
    found.leave_out(dict.fromkeys(_companions(found.files), "what accompanies the treebank"))
    formats, unknown = {}, {}
    for file in found.files:
        try:
            formats[file] = format or detect_format(file, encoding, has_model)
        except UnknownFormatError as error:
            unknown[file] = error
    formats = formats or {file: "text" for file in unknown if _is_prose(file, encoding)}
    left = [file for file in unknown if file not in formats]
    if refused := [file for file in left if file in found.named or not formats]:
        raise unknown[refused[0]]
    found.leave_out(dict.fromkeys(left, "not parsed text (to parse it, give --model)"))
    other_xml = [
        file
        for file in found.files
        if formats[file] == "xml" and file not in found.named and _is_other_xml(file, encoding)
    ]
    if len(other_xml) < len(found.files):
        found.leave_out(dict.fromkeys(other_xml, "XML, but not CoreNLP's or Gigaword's"))
    return {file: formats[file] for file in found.files}


def _companions(files: Sequence[Path]) -> list[Path]:
    """What Universal Dependencies ships beside a treebank: its raw text and statistics."""
    unpacked = {file: file.with_name(unpacked_name(file.name)) for file in files}
    companions = {
        file.with_name(name)
        for file in unpacked.values()
        if file.suffix == ".conllu" and "-ud-" in file.name
        for name in (f"{file.stem}.txt", "stats.xml", "eval.log")
    }
    return [file for file in files if unpacked[file] in companions]


def _is_prose(path: Path, encoding: str) -> bool:
    """Whether a file may be parsed unasked. A table or a damaged CoNLL file must not be."""
    suffix = Path(unpacked_name(path.name).lower()).suffix
    start = next(iter(read_blocks(path, Reading(encoding), 1 << 16))).text
    lines = [line.strip() for line in start.splitlines() if line.strip()]
    rows = sum(bool(_TABLE_ROW.search(line)) for line in lines)
    is_web_page = start.lstrip().lower().startswith(("<!doctype html", "<html"))
    return suffix in _TEXT_SUFFIXES and rows < len(lines) / 2 and not is_web_page


def _is_other_xml(path: Path, encoding: str) -> bool:
    blocks = read_blocks(path, Reading(encoding), 1 << 16)
    return not any("<sentences" in block.text for block in blocks)


def detect_format(path: Path, encoding: str, has_model: bool) -> str:
    """The format that a file's suffix names, or else that its first line shows."""
    if format := _BY_SUFFIX.get(Path(unpacked_name(path.name).lower()).suffix):
        return format
    blocks = read_blocks(path, Reading(encoding), 1 << 16)
    for first_line, text in blocks:
        if content := _CONTENT.search(text):
            start = content.end()
            if "global.columns" in text[:start]:
                return "conll"
            text += "".join(block.text for block in islice(blocks, 1))
            for format, pattern in _BY_START.items():
                if pattern.match(text, start):
                    return format
            if has_model:
                break
            found = excerpt(text[start:].partition("\n")[0])
            raise UnknownFormatError(
                path,
                first_line + text.count("\n", 0, start),
                f"expected CoNLL, CoreNLP XML or bracketed trees, found {found}. "
                "To parse it as plain text, give --format text or --model",
            )
    return "text" if has_model else "conll"


def parse_tasks(path: Path, format: str, reading: Reading, model: str) -> Iterator[ParseTask]:
    if format == "conll":
        return conll_tasks(path, reading)
    if format in TEXT_FORMATS:
        return text_tasks(path, reading, model, unwrap=format == "text")
    if format == "xml":
        reading.read_as[path] = "CoreNLP or Gigaword XML, with its basic dependencies"
    return _row_tasks(path, (read_corenlp if format == "xml" else _read_treebank)(path, reading))


def _row_tasks(path: Path, sentences: Iterable[Sentence | InputError]) -> Iterator[ParseTask]:
    def size(sentence: Sentence | InputError) -> int:
        # A long token weighs as much as many, so that a task's memory is bounded.
        tokens = [] if isinstance(sentence, InputError) else sentence
        return 1 + len(tokens) + sum(len(token.form) for token in tokens) // 100

    for group in in_groups(sentences, size, _TOKENS_PER_TASK):
        yield partial(parses_from_rows, path, group)


def _read_treebank(path: Path, reading: Reading) -> Iterator[Sentence]:
    # These import NLTK, which takes longer than loading a small corpus does.
    from featurestore.readers.corpus.treebank import read_trees
    from featurestore.syntax.dependencies import dependencies

    for line, tree in read_trees(path, reading):
        yield [
            Token(line, head, label, word, tag=tag)
            for word, tag, head, label in zip(*dependencies(tree), strict=True)
        ]
