"""Lexicons as SKOS. Each term is a concept, and its synonyms are its alternative labels.

RDFLib's serializers hold the whole graph in memory, so the triples are written here one by one.
"""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO
from urllib.parse import quote
from xml.sax.saxutils import escape

from featurestore.discovery.exports.rows import Row

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
# The property from x to y, and the one back. SKOS has none for opposites but related.
_PROPERTIES = {
    "synonym": ("altLabel", "altLabel"),
    "broader": ("broader", "narrower"),
    "narrower": ("narrower", "broader"),
    "opposite": ("related", "related"),
    "related": ("related", "related"),
}
_NOT_XML = re.compile(r"[\x00-\x1f\ufffe\uffff]")


def write_turtle(rows: Iterable[Row], file: TextIO) -> int:
    file.write(f"@prefix skos: <{_SKOS}> .\n\n")
    halves = 0
    for term, link, other in _statements(rows):
        value = _literal(other) if link == "altLabel" else f"<{_uri(other)}>"
        file.write(
            f"<{_uri(term)}> a skos:Concept ; skos:prefLabel {_literal(term)} ; "
            f"skos:{link} {value} .\n"
        )
        halves += 1
    return halves // 2


def write_rdf_xml(rows: Iterable[Row], file: TextIO) -> int:
    file.write('<?xml version="1.0" encoding="utf-8"?>\n')
    file.write(f'<rdf:RDF xmlns:rdf="{_RDF}" xmlns:skos="{_SKOS}" xml:lang="en">\n')
    halves = 0
    for term, link, other in _statements(rows):
        if link == "altLabel":
            value = f"<skos:altLabel>{escape(other)}</skos:altLabel>"
        else:
            value = f'<skos:{link} rdf:resource="{_uri(other)}"/>'
        file.write(
            f'<skos:Concept rdf:about="{_uri(term)}">'
            f"<skos:prefLabel>{escape(term)}</skos:prefLabel>{value}</skos:Concept>\n"
        )
        halves += 1
    file.write("</rdf:RDF>\n")
    return halves // 2


def _statements(rows: Iterable[Row]) -> Iterator[tuple[str, str, str]]:
    """Each row from either side: a term, a property and the other term."""
    for row in rows:
        x, y = (_NOT_XML.sub(" ", term) for term in (row.x, row.y))
        if x != y and (links := _PROPERTIES.get(row.thesaurus_relation)):
            yield x, links[0], y
            yield y, links[1], x


def _uri(term: str) -> str:
    return f"urn:featurestore:term:{quote(term, safe='')}"


def _literal(term: str) -> str:
    return '"' + term.replace("\\", "\\\\").replace('"', '\\"') + '"@en'
