"""Ontologies in the OBO flat file format, versions 1.0 to 1.4."""

import re
from collections.abc import Iterator
from pathlib import Path

from featurestore.errors import excerpt
from featurestore.readers.files import Reading, read_lines
from featurestore.readers.thesauri.concepts import Thesaurus

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"\s*(\w*)')
# A comment, or modifiers such as {source="FMA"}. Chemical names have braces too, but no "=".
_TRAILER = re.compile(r"\s(!(\s.*)?|\{[^{}=]*=[^{}]*\}(\s*!.*)?)$")
_ESCAPE = re.compile(r"\\(.)")
_NEGATIVE = re.compile(r"lacks|never|absent|not_")
_LINKS = {
    "is_a": "broader",
    "instance_of": "broader",
    "equivalent_to": "synonym",
    "disjoint_from": "opposite",
}
# What a synonym is to the term's name. One without a scope is only related.
_SCOPES = {"exact": "synonym", "broad": "broader", "narrow": "narrower"}

Stanza = list[tuple[int, str, str]]


def read_obo(path: Path, reading: Reading, thesaurus: Thesaurus) -> str:
    for first_line, stanza in _stanzas(path, reading):
        values = {tag: _TRAILER.sub("", value).strip() for _, tag, value in stanza}
        if not (concept := values.get("id")):
            reading.reject(path, first_line, "expected an id in this stanza")
            continue
        thesaurus.define(concept, _text(values.get("name", "")))
        if values.get("is_obsolete", "").lower() == "true":
            thesaurus.mark_obsolete(concept)
            continue
        for line, tag, value in stanza:
            if not tag.endswith("synonym"):
                _add_link(thesaurus, concept, tag, _TRAILER.sub("", value).split())
            elif quoted := _QUOTED.match(value):
                scope = quoted[2].lower() if tag == "synonym" else tag.split("_")[0]
                _add_synonym(thesaurus, concept, _text(quoted[1]), _SCOPES.get(scope, "related"))
            else:
                reading.reject(path, line, f"expected a synonym in quotes, found {excerpt(value)}")
    return "OBO"


def _add_link(thesaurus: Thesaurus, concept: str, tag: str, words: list[str]) -> None:
    if tag in _LINKS and words:
        thesaurus.link(concept, _LINKS[tag], words[0])
    elif tag == "intersection_of" and len(words) == 1:
        thesaurus.link(concept, "broader", words[0])
    elif tag == "relationship" and len(words) > 1 and not _NEGATIVE.match(words[0]):
        thesaurus.link(concept, _LINKS.get(words[0], "related"), words[1])


def _add_synonym(thesaurus: Thesaurus, concept: str, term: str, relation: str) -> None:
    if relation == "synonym":
        thesaurus.define(concept, term)
    else:
        thesaurus.define((concept, term), term)
        thesaurus.link(concept, relation, (concept, term))


def _text(value: str) -> str:
    """A name as it is written in prose: some ontologies join words with underscores."""
    return _ESCAPE.sub(lambda m: " " if m[1] in "ntW" else m[1], value).replace("_", " ")


def _stanzas(path: Path, reading: Reading) -> Iterator[tuple[int, Stanza]]:
    """The stanzas of terms and instances: the first line, and each line's number, tag and value."""
    start = 0
    stanza: Stanza = []
    for number, whole in read_lines(path, reading):
        line = whole.strip()
        if line.startswith("["):
            if start:
                yield start, stanza
            start, stanza = number if line.startswith(("[Term]", "[Instance]")) else 0, []
        elif start and line and not line.startswith("!"):
            tag, colon, value = line.partition(":")
            if colon:
                stanza.append((number, tag.strip(), value.strip()))
            else:
                reading.reject(path, number, f"expected tag: value, found {excerpt(line)}")
    if start:
        yield start, stanza
