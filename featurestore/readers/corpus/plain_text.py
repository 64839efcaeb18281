"""Plain text, cut into passages that spaCy parses."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from featurestore.parallel.workers import in_groups
from featurestore.readers.corpus.parses import (
    MAX_TOKEN_LENGTH,
    TOO_LONG_TOKEN,
    Parses,
    ParseTask,
    parses_from_rows,
)
from featurestore.readers.corpus.spacy_parsing import parse_sentences
from featurestore.readers.files import Reading, read_lines

# The parser's memory grows with a passage, so longer ones are cut between sentences.
_PASSAGE_LENGTH = 10_000
_TASK_LENGTH = 30_000
_MAX_WRAPPED_LINES = 40
_FULL_LINE = 50
_STOP = r"""[.!?…]["'”’»)\]]*"""
_ENDS_SENTENCE = re.compile(f"{_STOP}$")
_LAST_SENTENCE_END = re.compile(f".*{_STOP}(?= [^a-z])")
# WikiExtractor frames each article with these lines.
_DOCUMENT_TAG = re.compile(r'\s*(<doc(\s+[\w-]+=".*")?\s*>|</doc>)\s*', re.IGNORECASE)


class Passage(NamedTuple):
    """Text that no sentence runs into or out of."""

    line: int
    text: str


def text_tasks(path: Path, reading: Reading, model: str, unwrap: bool) -> Iterator[ParseTask]:
    passages = read_passages(path, reading, unwrap)
    for group in in_groups(passages, lambda passage: len(passage.text), _TASK_LENGTH):
        yield partial(parse_passages, path, model, group)


def read_passages(path: Path, reading: Reading, unwrap: bool) -> Iterator[Passage]:
    """Each line or, with `unwrap`, each series of lines that a sentence was wrapped over."""
    lines = _tidy_lines(path, reading)
    for line, text in _unwrapped(lines) if unwrap else lines:
        start = 0
        while start < len(text):
            end = start + _PASSAGE_LENGTH
            if end < len(text):
                stop = _LAST_SENTENCE_END.match(text, start, end)
                end = stop.end() if stop else text.find(" ", end) % (len(text) + 1)
            yield Passage(line, text[start:end])
            start = end + 1


def _text_lines(path: Path, reading: Reading) -> Iterator[tuple[int, str]]:
    """A file's lines, without the markup that WikiExtractor and the like put around documents."""
    reading.read_as[path] = "plain text"
    for number, line in read_lines(path, reading):
        if "<" in line and _DOCUMENT_TAG.fullmatch(line):
            reading.read_as[path] = "plain text, without its <doc> lines"
            yield number, ""
        elif (text := _json_text(line)) is not None:
            reading.read_as[path] = 'JSON lines, of which only "text" is used'
            yield from ((number, part) for part in [*text.splitlines(), ""])
        else:
            yield number, line


def _json_text(line: str) -> str | None:
    if line.startswith('{"'):
        with suppress(ValueError, RecursionError):
            if isinstance(text := json.loads(line).get("text"), str):
                # JSON can escape characters that PostgreSQL cannot store.
                return re.sub("[\0\ud800-\udfff]", " ", text)
    return None


def _tidy_lines(path: Path, reading: Reading) -> Iterator[Passage]:
    for number, line in _text_lines(path, reading):
        words = line.split()
        if len(line) > MAX_TOKEN_LENGTH and max(map(len, words), default=0) > MAX_TOKEN_LENGTH:
            reading.reject(path, number, TOO_LONG_TOKEN)
            words = []
        yield Passage(number, " ".join(words))


def _unwrapped(lines: Iterable[Passage]) -> Iterator[Passage]:
    held: list[Passage] = []
    is_wrapped_file = False
    for line in lines:
        held.append(line)
        if _ENDS_SENTENCE.search(line.text[-20:]):
            texts = [passage.text for passage in held]
            # Headings, and sentences that merely lack a full stop, are followed by a capital.
            run_ons = sum(text[0].islower() for text in texts[1:])
            looks_wrapped = run_ons >= len(texts) / 3 and not texts[0][0].islower()
            is_wrapped_file |= looks_wrapped
            if looks_wrapped or (
                is_wrapped_file and min(map(len, texts[:-1]), default=0) >= _FULL_LINE
            ):
                held = [Passage(held[0].line, " ".join(texts))]
        elif line.text and len(held) < _MAX_WRAPPED_LINES and len(line.text) < _PASSAGE_LENGTH:
            continue
        yield from held
        held = []
    yield from held


def parse_passages(path: Path, model: str, passages: list[Passage]) -> Parses:
    return parses_from_rows(path, parse_sentences(model, passages))
