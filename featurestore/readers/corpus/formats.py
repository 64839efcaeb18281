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
from featurestore.readers.files import Reading, read_blocks

TEXT_FORMATS = ("text", "lines")
FORMATS = ("conll", "xml", "treebank", *TEXT_FORMATS)

_BY_SUFFIX = {
    **dict.fromkeys((".conll", ".conllu", ".conllx"), "conll"),
    **dict.fromkeys((".mrg", ".penn", ".ptb", ".tree", ".trees"), "treebank"),
    ".xml": "xml",
}
_BY_START = {
    "conll": re.compile(r"[0-9][-.0-9]*(\t[^\t\n]*){7}"),
    "xml": re.compile(r"<(\?xml|!DOCTYPE (?!html)|(root|FILE|DOC)\b)"),
    "treebank": re.compile(r"\(\s*(\(\s*)?[A-Z][-=A-Z0-9]*\s*\("),
}
_CONTENT = re.compile(r"^[ \t]*(?![#;%]|\*x\*)(?=\S)", re.MULTILINE)
_TOKENS_PER_TASK = 20_000


def without_companions(files: Sequence[Path]) -> list[Path]:
    """Leave out what Universal Dependencies ships beside a treebank: its text and statistics."""
    companions = {
        file.with_name(name)
        for file in files
        if file.suffix == ".conllu" and "-ud-" in file.name
        for name in (f"{file.stem}.txt", "stats.xml", "eval.log")
    }
    return [file for file in files if file not in companions]


def detect_format(path: Path, encoding: str, has_model: bool) -> str:
    """The format that a file's suffix names, or else that its first line shows."""
    if format := _BY_SUFFIX.get(Path(path.name.lower().removesuffix(".gz")).suffix):
        return format
    blocks = read_blocks(path, Reading(encoding), 1 << 16)
    for first_line, text in blocks:
        if content := _CONTENT.search(text):
            start = content.end()
            text += "".join(block.text for block in islice(blocks, 1))
            for format, pattern in _BY_START.items():
                if pattern.match(text, start):
                    return format
            if has_model:
                break
            found = excerpt(text[start:].partition("\n")[0])
            raise InputError(
                path,
                first_line + text.count("\n", 0, start),
                f"expected CoNLL, CoreNLP XML or bracketed trees, found {found}. "
                "To parse plain text, name a spaCy model: --model en_core_web_sm",
            )
    return "text" if has_model else "conll"


def parse_tasks(path: Path, format: str, reading: Reading, model: str) -> Iterator[ParseTask]:
    if format == "conll":
        return conll_tasks(path, reading)
    if format in TEXT_FORMATS:
        return text_tasks(path, reading, model, unwrap=format == "text")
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
