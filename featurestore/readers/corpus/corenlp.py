"""The XML of Stanford CoreNLP and of Annotated Gigaword, streamed, with its basic trees."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from featurestore.errors import InputError, excerpt
from featurestore.readers.corpus.parses import (
    MAX_SENTENCE_LENGTH,
    MAX_TOKEN_LENGTH,
    TOO_LONG_SENTENCE,
    TOO_LONG_TOKEN,
    Sentence,
    Token,
)
from featurestore.readers.files import MAX_LINE_LENGTH, Reading, read_utf8_blocks

MAX_XML_DEPTH = 100

_TOKEN_PARTS = {"word", "lemma", "POS"}
_EDGE_PARTS = {"governor", "dependent"}
_BASIC = "basic-dependencies"


@dataclass
class _Element:
    """A <token> with its id, or a <dep> with its type, and the text of its parts."""

    line: int
    key: str
    parts: dict[str, str] = field(default_factory=dict)


def read_corenlp(path: Path, reading: Reading) -> Iterator[Sentence | InputError]:
    """Each sentence, or what is wrong with it."""
    reader = _Reader(path)
    for block in read_utf8_blocks(path, reading, 1 << 20):
        yield from reader.feed(block.data)
    yield from reader.feed(b"")
    if not reader.has_sentences:
        problem = "expected CoreNLP or Annotated Gigaword XML, found no <sentences> element"
        raise InputError(path, None, problem)


class _Reader:
    def __init__(self, path: Path) -> None:
        self.has_sentences = False
        self._path = path
        self._bytes_fed = 0
        self._open = [""]
        self._done: list[Sentence | InputError] = []
        self._first_line = 0
        self._tokens: list[_Element] = []
        self._edges: list[_Element] | None = None
        self._in_basic = False
        self._element: _Element | None = None
        self._part = ""
        self._parser = expat.ParserCreate("utf-8")
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        # Expat fetches nothing by itself. This stops it from expanding or dropping an entity.
        self._parser.EntityDeclHandler = self._parser.SkippedEntityHandler = self._refuse_entity

    def feed(self, data: bytes) -> list[Sentence | InputError]:
        """The sentences that end in the next piece of the file. An empty piece is its end."""
        try:
            self._parser.Parse(data, not data)
        except expat.ExpatError as error:
            problem = f"expected well-formed XML: {expat.ErrorString(error.code)}"
            raise InputError(self._path, error.lineno, problem) from error
        self._bytes_fed += len(data)
        if self._bytes_fed - max(self._parser.CurrentByteIndex, 0) > 2 * MAX_LINE_LENGTH:
            self._refuse(f"a tag or comment may have {MAX_LINE_LENGTH:,} bytes; this has more")
        done, self._done = self._done, []
        return done

    def _refuse(self, problem: str) -> NoReturn:
        raise InputError(self._path, self._parser.CurrentLineNumber, problem)

    def _refuse_entity(self, name: str, *_: object) -> None:
        self._refuse(f"expected XML without entities of its own, found the entity {excerpt(name)}")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        parent = self._open[-1]
        self._open.append(name)
        if len(self._open) > MAX_XML_DEPTH + 1:
            self._refuse(f"XML may nest {MAX_XML_DEPTH} deep; this goes deeper")
        if self._element:
            if name in _TOKEN_PARTS or name in _EDGE_PARTS:
                # Gigaword has <governor>3</governor>; CoreNLP, <governor idx="3">word</governor>.
                self._element.parts[name] = attributes.get("idx", "")
                if "idx" not in attributes:
                    self._part = name
                    self._parser.CharacterDataHandler = self._add_text
        elif name == "token" and parent == "tokens":
            self._begin(self._tokens, attributes.get("id", str(len(self._tokens) + 1)))
        elif name == "dep":
            if self._in_basic and self._edges is not None and attributes.get("extra") != "true":
                self._begin(self._edges, attributes.get("type", "dep"))
        elif name == "sentence" and parent == "sentences":
            self._first_line, self._tokens, self._edges = self._parser.CurrentLineNumber, [], None
        elif name == "sentences":
            self.has_sentences = True
        elif name == _BASIC or (name == "dependencies" and attributes.get("type") == _BASIC):
            self._in_basic, self._edges = True, []

    def _begin(self, elements: list[_Element], key: str) -> None:
        if len(elements) <= MAX_SENTENCE_LENGTH:
            self._element = _Element(self._parser.CurrentLineNumber, key)
            elements.append(self._element)

    def _add_text(self, text: str) -> None:
        if self._element and len(self._element.parts[self._part]) <= MAX_TOKEN_LENGTH:
            self._element.parts[self._part] += text

    def _end(self, name: str) -> None:
        self._open.pop()
        if name == self._part or name in ("token", "dep"):
            self._parser.CharacterDataHandler = None
            if name != self._part:
                self._element = None
            self._part = ""
        elif name in (_BASIC, "dependencies"):
            self._in_basic = False
        elif name == "sentence" and self._open[-1] == "sentences":
            try:
                self._done.append(self._sentence())
            except InputError as error:
                self._done.append(error.with_traceback(None))

    def _sentence(self) -> Sentence:
        if len(self._tokens) > MAX_SENTENCE_LENGTH:
            raise InputError(self._path, self._first_line, TOO_LONG_SENTENCE)
        if self._edges is None and self._tokens:
            problem = "expected basic dependencies, found none. The corpus must be parsed"
            raise InputError(self._path, self._first_line, problem)
        edges: dict[int, tuple[int, int, str]] = {}
        for edge in self._edges or ():
            dependent = self._token_id(edge, "dependent", 1)
            if dependent in edges:
                problem = f"expected one governor of token {dependent}, found a second"
                raise InputError(self._path, edge.line, problem)
            edges[dependent] = edge.line, self._token_id(edge, "governor", 0), edge.key
        sentence = []
        for number, token in enumerate(self._tokens, 1):
            parts = token.parts
            if token.key != str(number):
                problem = f"expected the token id {number}, found {excerpt(token.key)}"
                raise InputError(self._path, token.line, problem)
            if "word" not in parts:
                raise InputError(self._path, token.line, "expected a <word>, found none")
            if max(map(len, parts.values())) > MAX_TOKEN_LENGTH:
                raise InputError(self._path, token.line, TOO_LONG_TOKEN)
            # Stanford's older parsers leave punctuation unattached.
            line, head, relation = edges.get(number, (token.line, 0, "root"))
            lemma, tag = parts.get("lemma", ""), parts.get("POS", "")
            sentence.append(Token(line, head, relation, parts["word"], lemma, tag=tag))
        return sentence

    def _token_id(self, edge: _Element, part: str, least: int) -> int:
        text, most = edge.parts.get(part, "").strip(), len(self._tokens)
        if not (text.isdecimal() and len(text) < 10 and least <= int(text) <= most):
            problem = f"expected a {part} from {least} to {most}, found {excerpt(text)}"
            raise InputError(self._path, edge.line, problem)
        return int(text)
