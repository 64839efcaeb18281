"""Category paths, one a line or in a table's column: Furniture > Chairs > Armchairs."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow.compute as pc

from featurestore.errors import InputError, excerpt
from featurestore.readers.files import Reading, read_lines
from featurestore.readers.pairs import grids
from featurestore.readers.thesauri.concepts import Thesaurus
from featurestore.text import normalize

# The id before a path: "3237 - " in Google's taxonomy, a URI in Shopify's, or a first column.
_ID = re.compile(r"\d+(\s+-\s+|\s*[,;:]\s*)|\S+://\S+\s+:\s+")
_SPACED_ARROW = re.compile(r"\s>(?=\s|$)|^>\s")
_ARROW = re.compile(">")

Lines = Iterable[tuple[int, str]]


def read_categories(
    path: Path, reading: Reading, thesaurus: Thesaurus, sample: Sequence[str], *, table: bool
) -> str:
    """Add each path as a concept, so that two categories of one name stay apart.

    `sample`, the first lines, shows whether paths have ids, and spaces around their arrows.
    """
    paths = [line for line in sample if ">" in line]
    arrow = _SPACED_ARROW if 2 * sum(" > " in line for line in paths) > len(paths) else _ARROW
    if (table or all("\t" in line for line in paths)) and (cells := _column(path, reading)):
        _add_paths(path, reading, thesaurus, cells, arrow)
        return "a column of category paths"
    has_ids = all(_ID.match(line) for line in paths)
    _add_paths(path, reading, thesaurus, _lines(path, reading, has_ids), arrow)
    return "category paths, each after its id" if has_ids else "category paths"


def _column(path: Path, reading: Reading) -> Lines | None:
    """A table's cells that hold paths. None if rows are uneven, as commas in names make them."""
    grid, _ = grids.delimited_grid(path, grids.read_text(path, reading.encoding))
    arrows = {
        position: pc.match_substring(grid.column(position), ">").fill_null(False)
        for position in range(grid.usual_width())
    }
    columns = [position for position, found in arrows.items() if found.true_count]
    if not columns or len(set(grid.widths[pc.indices_nonzero(arrows[columns[0]])])) > 1:
        return None
    if len(columns) > 1:
        raise InputError(path, None, "several columns could hold the paths. Keep only one")
    cells = zip(grid.lines.tolist(), grid.column(columns[0]).to_pylist(), strict=True)
    return [(line, cell) for line, cell in cells if cell]


def _lines(path: Path, reading: Reading, has_ids: bool) -> Iterator[tuple[int, str]]:
    for number, line in read_lines(path, reading):
        text = line.strip().strip(",;")
        if has_ids and (found := _ID.match(text)):
            text = text[found.end() :]
        if len(text) > 1 and text[0] == text[-1] == '"':
            text = text[1:-1].replace('""', '"')
        if text and not text.startswith("#"):
            yield number, text


def _add_paths(
    path: Path, reading: Reading, thesaurus: Thesaurus, lines: Lines, arrow: re.Pattern[str]
) -> None:
    concepts: dict[tuple[Hashable, str], int] = {}
    # Lines above the first path are titles and headers, or roots that their paths will repeat.
    above = []
    for number, text in lines:
        names = [normalize(name) for name in arrow.split(text)]
        if not all(names) or "\t" in text:
            problem = f"expected only a path such as A > B > C, found {excerpt(text)}"
            reading.reject(path, number, problem)
        elif len(names) == 1 and not concepts:
            above += names
        else:
            parent = None
            for name in names:
                concept = path, concepts.setdefault((parent, name), len(concepts)), "category"
                thesaurus.define(concept, name)
                if parent:
                    thesaurus.link(concept, "broader", parent)
                parent = concept
    titles = sum((None, name) not in concepts for name in above)
    thesaurus.left_out["lines above the first path, as titles"] += titles
