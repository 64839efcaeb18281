"""The lines of Moses phrase tables and Joshua grammars."""

import math
import re
from contextlib import suppress
from typing import NamedTuple

from featurestore.readers.columns import BadLineError, checked_phrase

_ESCAPES = {
    "&amp;": "&",
    "&lt;": "<",
    "&gt;": ">",
    "&apos;": "'",
    "&quot;": '"',
    "&#124;": "|",
    "&#91;": "[",
    "&#93;": "]",
    "&bar;": "|",
    "&bra;": "[",
    "&ket;": "]",
}
_ESCAPE = re.compile("|".join(_ESCAPES))
_FIELD_SEPARATOR = re.compile(r" \|\|\|(?= |$)")
_LATER_FACTORS = re.compile(r"(?<=[^ |])\|\S+")
_LABEL = re.compile(r"\[[^\s\]]+\]")
_MOSES_LABEL = re.compile(r" \[[A-Z][^\s\]]*\]$")
NONTERMINAL = re.compile(r"(?<!\S)\[\S+,[0-9]\](?!\S)")


class Entry(NamedTuple):
    """Two phrases in the file's order. Each score is that of one side, given the other."""

    first: str
    second: str
    p_first: float | None = None
    lex_first: float | None = None
    p_second: float | None = None
    lex_second: float | None = None


def unescape(text: str) -> str:
    """Undo the escapes of Moses's tokenizer."""
    return _ESCAPE.sub(lambda match: _ESCAPES[match[0]], text) if "&" in text else text


def split_fields(line: str) -> list[str]:
    return [field.strip() for field in _FIELD_SEPARATOR.split(line.rstrip())]


def moses_entry(line: str) -> Entry | None:
    """A phrase pair, or None for a hierarchical rule with gaps."""
    fields = split_fields(line)
    if not 3 <= len(fields) <= 7:
        raise BadLineError("3 to 7 fields (phrase ||| phrase ||| scores ...)", line)
    first, second = fields[:2]
    if _MOSES_LABEL.search(first) and _MOSES_LABEL.search(second):
        if "][" in first:
            return None
        first, second = first.rpartition(" ")[0], second.rpartition(" ")[0]
    # Early tables put two fields of alignments, such as "(0) (1,2)", before the scores.
    text = fields[4] if len(fields) == 5 and fields[2].startswith("(") else fields[2]
    scores = _scores(text)
    if len(scores) < 4:
        scores = []
    elif not all(0 <= score <= 1.001 for score in scores[:4:2]) or min(scores[:4]) < 0:
        raise BadLineError("probabilities from 0 to 1", text)
    return Entry(_surface(first), _surface(second), *scores[:4])


def is_joshua_rule(fields: list[str]) -> bool:
    return len(fields) in (4, 5) and bool(_LABEL.fullmatch(fields[0]))


def joshua_entry(line: str) -> Entry | None:
    """A phrase pair, or None for a rule with nonterminals."""
    fields = split_fields(line)
    if not is_joshua_rule(fields):
        raise BadLineError("4 or 5 fields ([X] ||| phrase ||| phrase ||| scores ...)", line)
    _, first, second, text = fields[:4]
    if NONTERMINAL.search(first) or NONTERMINAL.search(second):
        return None
    # Unlabelled scores come in an order that only the grammar's own configuration knows.
    labels = [item.rpartition("=")[0] for item in text.split()]
    costs = dict(zip(labels, _scores(re.sub(r"(?<!\S)\S*=", "", text)), strict=False))
    scores = [
        math.exp(-max(costs[key], 0)) if key in costs else None
        for key in ("p(f|e)", "Lex(f|e)", "p(e|f)", "Lex(e|f)")
    ]
    return Entry(checked_phrase(unescape(first)), checked_phrase(unescape(second)), *scores)


def _surface(phrase: str) -> str:
    """The words of a Moses phrase, without the factors after each one's first."""
    return checked_phrase(unescape(_LATER_FACTORS.sub("", phrase) if "|" in phrase else phrase))


def _scores(text: str) -> list[float]:
    with suppress(ValueError):
        scores = list(map(float, text.split()))
        if scores and math.isfinite(sum(scores)):
            return scores
    raise BadLineError("scores, as numbers", text)
