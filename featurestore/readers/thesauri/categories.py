"""Category paths, one a line: Furniture > Chairs > Armchairs."""

import re
from collections.abc import Hashable, Sequence
from pathlib import Path

from featurestore.errors import excerpt
from featurestore.readers.files import Reading, read_lines
from featurestore.readers.thesauri.concepts import Thesaurus
from featurestore.text import normalize

# The id before a path: "3237 - " in Google's taxonomy, a URI in Shopify's, or a first column.
_ID = re.compile(r'"?\d+"?(\s+-\s+|\s*[,;:\t]\s*)|\S+://\S+\s+:\s+')
_HEADER = re.compile(r"(?i)(\w*id\W+)?(category|categories|path|taxonomy|full[ _]?(name|path))")
_SPACED_ARROW = re.compile(r"\s>(?=\s|$)|^>\s")
_ARROW = re.compile(">")


def read_categories(
    path: Path, reading: Reading, thesaurus: Thesaurus, sample: Sequence[str]
) -> str:
    """Add each path as a concept, so that two categories of one name stay apart.

    `sample`, the first lines, shows whether paths have ids, and spaces around their arrows.
    """
    paths = [line for line in sample if ">" in line]
    has_ids = bool(paths) and all(_ID.match(line) for line in paths)
    arrow = _SPACED_ARROW if 2 * sum(" > " in line for line in paths) > len(paths) else _ARROW
    concepts: dict[tuple[Hashable, str], int] = {}
    for number, line in read_lines(path, reading):
        text = line.strip().strip(",;\t")
        if not text or text.startswith("#") or (not concepts and _HEADER.fullmatch(text)):
            continue
        if has_ids and (found := _ID.match(text)):
            text = text[found.end() :]
        if len(text) > 1 and text[0] == text[-1] == '"':
            text = text[1:-1].replace('""', '"')
        names = [normalize(name) for name in arrow.split(text)]
        if not all(names) or "\t" in text:
            problem = f"expected only a path such as A > B > C, found {excerpt(line)}"
            reading.reject(path, number, problem)
            continue
        parent = None
        for name in names:
            concept = path, concepts.setdefault((parent, name), len(concepts)), "category"
            thesaurus.define(concept, name)
            if parent:
                thesaurus.link(concept, "broader", parent)
            parent = concept
    return "category paths, each after its id" if has_ids else "category paths"
