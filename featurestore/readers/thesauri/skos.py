"""SKOS and SKOS-XL, as Turtle, N-Triples or RDF/XML. RDFLib parses them."""

import logging
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, Self
from xml.sax import SAXParseException

from rdflib import RDF, SKOS, Graph, Literal, Namespace
from rdflib.exceptions import ParserError
from rdflib.parser import InputSource
from rdflib.plugins.parsers.notation3 import BadSyntax

from featurestore.errors import InputError, excerpt
from featurestore.readers.files import Reading, open_bytes, read_blocks
from featurestore.readers.thesauri.concepts import Thesaurus, is_english
from featurestore.readers.thesauri.markup import root_element

_XL = Namespace("http://www.w3.org/2008/05/skos-xl#")
# Relative names must not depend on where the file lies.
_BASE = "http://thesaurus.invalid/"
# Preferred labels sort first.
_LABEL_RANKS = {SKOS.prefLabel: 0, _XL.prefLabel: 0, SKOS.altLabel: 1, _XL.altLabel: 1}
_LINKS = {
    **dict.fromkeys((SKOS.broader, SKOS.broadMatch, SKOS.broaderTransitive), "broader"),
    **dict.fromkeys((SKOS.narrower, SKOS.narrowMatch, SKOS.narrowerTransitive), "narrower"),
    **dict.fromkeys((SKOS.related, SKOS.relatedMatch, SKOS.closeMatch), "related"),
    SKOS.exactMatch: "synonym",
}
_NOT_CONCEPTS = {SKOS.ConceptScheme, SKOS.Collection, SKOS.OrderedCollection}
_TYPE, _CONCEPT, _NOTATION, _FORM = RDF.type, SKOS.Concept, SKOS.notation, _XL.literalForm
# OWL has such a property, and several vocabularies have their own.
_DEPRECATED = ("#deprecated", "/deprecated")

# RDFLib logs a traceback for each odd date or URI, which a thesaurus does not need.
logging.getLogger("rdflib").addHandler(logging.NullHandler())


class _Triples(Graph):
    """Takes the parser's triples, and keeps only what a thesaurus needs."""

    def __init__(self, thesaurus: Thesaurus) -> None:
        super().__init__()
        self.thesaurus = thesaurus
        self.labels: defaultdict[str, list[tuple[int, Any]]] = defaultdict(list)
        self.forms: dict[Any, Literal] = {}
        self.notations: dict[str, str] = {}
        self.not_concepts: set[str] = set()

    def add(self, triple: tuple[Any, Any, Any]) -> Self:
        subject, predicate, value = triple
        concept = str(subject)
        if predicate in _LABEL_RANKS:
            self.labels[concept].append((_LABEL_RANKS[predicate], value))
        elif predicate in _LINKS:
            self.thesaurus.link(concept, _LINKS[predicate], str(value))
        elif predicate == _TYPE and value in _NOT_CONCEPTS:
            self.not_concepts.add(concept)
        elif predicate == _TYPE and value == _CONCEPT:
            self.thesaurus.define(concept)
        elif predicate == _FORM:
            self.forms[subject] = value
        elif predicate == _NOTATION:
            self.notations[concept] = str(value)
        elif str(predicate).endswith(_DEPRECATED) and str(value).lower() in ("true", "1"):
            self.thesaurus.mark_obsolete(concept)
        return self


def read_skos(path: Path, reading: Reading, thesaurus: Thesaurus, *, xml: bool) -> str:
    triples = _Triples(thesaurus)
    if xml:
        _parse_rdf_xml(path, triples)
    else:
        _parse_turtle(path, reading, triples)
    for concept, labels in triples.labels.items():
        if concept in triples.not_concepts:
            continue
        found = [(rank, triples.forms.get(label, label)) for rank, label in labels]
        texts = [(rank, label) for rank, label in found if isinstance(label, Literal)]
        english = sorted((rank, str(label)) for rank, label in texts if is_english(label.language))
        thesaurus.left_out["labels in other languages"] += len(texts) - len(english)
        if any(re.search("[\0\ud800-\udfff]", text) for _, text in english):
            raise InputError(path, None, f"a label of {excerpt(concept, 200)} is not valid text")
        # Some labels begin with the concept's code, as in "V.05 Labour".
        code = f"{triples.notations.get(concept, '')} "
        thesaurus.define(concept, *(text.removeprefix(code) for _, text in english))
    return "SKOS in RDF/XML" if xml else "SKOS in Turtle"


def _parse_turtle(path: Path, reading: Reading, triples: Graph) -> None:
    text = "".join(block.text for block in read_blocks(path, reading))
    try:
        triples.parse(data=text, format="turtle", publicID=_BASE)
    except BadSyntax as error:
        cause = re.search(r"Bad syntax \((.*)\) at \^", str(error))
        problem = f"expected Turtle: {cause[1] if cause else 'bad syntax'}"
        raise InputError(path, min(error.lines + 1, text.count("\n")), problem) from None
    except (AssertionError, IndexError, RecursionError, ValueError) as error:
        problem = f"expected Turtle, and the file is cut off or malformed: {excerpt(error)}"
        raise InputError(path, None, problem) from None


def _parse_rdf_xml(path: Path, triples: Graph) -> None:
    root_element(path)  # Refuses the entities that RDFLib must not meet.
    with open_bytes(path) as (stream, _):
        source = InputSource(_BASE)
        source.setByteStream(stream)
        try:
            triples.parse(source, format="xml", publicID=_BASE)
        except SAXParseException as error:
            problem = f"expected well-formed XML: {error.getMessage()}"
            raise InputError(path, error.getLineNumber(), problem) from None
        except (ParserError, ValueError) as error:
            place = re.match(rf"{re.escape(_BASE)}:(\d+):\d+: (.*)", str(error))
            line, cause = (int(place[1]), place[2]) if place else (None, error)
            raise InputError(path, line, f"expected RDF/XML: {excerpt(cause, 200)}") from None
