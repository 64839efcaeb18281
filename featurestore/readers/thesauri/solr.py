"""The synonym files of Solr and Elasticsearch."""

import re
from pathlib import Path

from featurestore.errors import excerpt
from featurestore.readers.files import Reading, read_lines
from featurestore.readers.thesauri.concepts import Thesaurus

# The format cannot name a relation, so our own exports do that in a comment above the mappings.
NARROWER_COMMENT = "# Each term below also finds the narrower terms on its right."
_TOKEN = re.compile(r"\\.|=>|,|[^\\=,]+|.")
# The weight that Solr's delimitedBoost filter reads, as in leopard|0.8.
_BOOST = re.compile(r"(?<!\\)\|(\d*+\.)?\d++\s*+(?=,|=>|$)")


def read_solr(path: Path, reading: Reading, thesaurus: Thesaurus, mapped: str | None) -> str:
    """Add each list as a concept. In `a => b`, b is `mapped` to a: by default its synonym."""
    relation = mapped or "synonym"
    for number, line in read_lines(path, reading):
        if line.strip() == NARROWER_COMMENT:
            relation = "narrower"
        if line.lstrip().startswith("#") or not line.strip(", \t"):
            continue
        sides = _sides(line)
        if len(sides) > 2 or not all(sides):
            problem = f"expected terms on both sides of one =>, found {excerpt(line)}"
            reading.reject(path, number, problem)
        elif len(sides) == 1:
            thesaurus.define((path, number), *sides[0])
        elif min(map(len, sides)) == 1:
            for x in sides[0]:
                for y in sides[1]:
                    thesaurus.link(thesaurus.bare_term(x), relation, thesaurus.bare_term(y))
        else:  # Linking every two terms of two long lists would be quadratic.
            thesaurus.define((path, number, "left"), *sides[0])
            thesaurus.define((path, number, "right"), *sides[1])
            thesaurus.link((path, number, "left"), relation, (path, number, "right"))
    return f"Solr synonyms, where a => b means that b is a's {relation} term"


def _sides(line: str) -> list[list[str]]:
    """The terms on each side of =>, unescaped."""
    sides: list[list[list[str]]] = [[[]]]
    for token in _TOKEN.findall(_BOOST.sub("", line)):
        if token == "=>":
            sides.append([[]])
        elif token == ",":
            sides[-1].append([])
        else:
            sides[-1][-1].append(token[-1] if token[0] == "\\" else token)
    return [[term for parts in side if (term := "".join(parts).strip())] for side in sides]
