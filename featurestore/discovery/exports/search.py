"""Lexicons for search engines: Solr's synonym format, and a script for PostgreSQL's text search.

A search finds a term's synonyms and its narrower terms. It never finds the broader ones.
"""

import re
from collections.abc import Iterable, Iterator
from importlib.resources import files
from itertools import islice
from typing import TextIO

from psycopg import sql

from featurestore.discovery.exports.rows import Row
from featurestore.readers.thesauri.solr import NARROWER_COMMENT

_SOLR_SYNTAX = re.compile(r"[\\,|]|=(?=>)|^#")
_WORD = re.compile(r"[^\W_]")


def _expansions(rows: Iterable[Row]) -> Iterator[tuple[str, str, bool]]:
    """A term that is searched for, another that it finds, and whether that holds both ways."""
    for row in rows:
        x, y, relation = " ".join(row.x.split()), " ".join(row.y.split()), row.thesaurus_relation
        # Lucene refuses a whole file if its tokenizer finds no word in one term, such as "&".
        if x != y and _WORD.search(x) and _WORD.search(y):
            if relation in ("synonym", "narrower"):
                yield x, y, relation == "synonym"
            elif relation == "broader":
                yield y, x, False


def write_solr(rows: Iterable[Row], file: TextIO) -> int:
    """One pair a line. Lucene merges a term's lines, and does not chain them."""
    file.write(f"# Apply these at query time, with expand=true.\n{NARROWER_COMMENT}\n")
    count = 0
    for *terms, both_ways in _expansions(rows):
        term, found = (_SOLR_SYNTAX.sub(r"\\\g<0>", str(own)) for own in terms)
        file.write(f"{term}, {found}\n" if both_ways else f"{term} => {term}, {found}\n")
        count += 1
    return count


def write_postgres(rows: Iterable[Row], file: TextIO) -> int:
    """A script that fills a table and defines featurestore_expand. It needs no superuser."""
    script = files(__package__).joinpath("text_search.sql").read_text("utf-8")
    before, after = script.split("-- The lexicon's rows go here.\n")
    file.write(before)
    count, expansions = 0, _expansions(rows)
    while batch := list(islice(expansions, 1000)):
        values = (f"({', '.join(sql.quote(value) for value in own)})" for own in batch)
        file.write("INSERT INTO pg_temp.featurestore_new VALUES\n" + ",\n".join(values) + ";\n")
        count += len(batch)
    file.write(after)
    return count
