"""Lexicons as TSV, and in the format of PPDB 2.0."""

import csv
from collections.abc import Iterable
from itertools import islice
from typing import Any, TextIO

import pyarrow as pa

from featurestore.discovery.exports.rows import Row
from featurestore.readers.pairs.columns import escape_formulas
from featurestore.readers.ppdb.keys import KEYS_V2, NUMBER_COLUMNS
from featurestore.readers.thesauri.concepts import RELATION_OF_LABEL
from featurestore.readers.thesauri.tables import EXPORTED_COLUMNS
from featurestore.sources.paraphrases.listing import rule_line

# The column of store.ppdb_rules that has each relation's probability. Its key is PPDB's label.
_PPDB_COLUMNS = {
    "synonym": "equivalence",
    "broader": "forward_entailment",
    "narrower": "reverse_entailment",
    "opposite": "exclusion",
    "related": "other_related",
    "unrelated": "independent",
}


def write_tsv(rows: Iterable[Row], file: TextIO) -> int:
    writer, count = csv.writer(file, delimiter="\t", lineterminator="\n"), 0
    writer.writerow(EXPORTED_COLUMNS)
    remaining = iter(rows)
    while batch := list(islice(remaining, 5000)):
        *texts, scores, _ = zip(*batch, strict=True)
        escaped = (escape_formulas(pa.array(column)).to_pylist() for column in texts)
        writer.writerows(zip(*escaped, (f"{score:.6g}" for score in scores), strict=True))
        count += len(batch)
    return count


def write_ppdb(rows: Iterable[Row], file: TextIO) -> int:
    """A rule keeps its features. Its label and the six probabilities are replaced by ours."""
    count = 0
    for row in rows:
        rule: dict[str, Any] = {**(row.rule or {}), **dict.fromkeys(_PPDB_COLUMNS.values())}
        for label, probability in rule.get("probabilities", {row.relation: row.score}).items():
            if column := _PPDB_COLUMNS.get(RELATION_OF_LABEL.get(label, label)):
                rule[column] = round(probability, 6)
        label = KEYS_V2[_PPDB_COLUMNS[row.thesaurus_relation]]
        texts = (
            rule.get("lhs") or "X",
            row.x,
            row.y,
            rule.get("alignment"),
            label,
            rule.get("other"),
        )
        file.write(rule_line([*texts, *map(rule.get, NUMBER_COLUMNS)]))
        count += 1
    return count
