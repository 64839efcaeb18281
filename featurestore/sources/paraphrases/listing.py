"""Rules back out of the store: a phrase's best paraphrases, and a source in PPDB's format."""

import gzip
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.models import PpdbRule, Source, in_force
from featurestore.outputs import replacing
from featurestore.readers.ppdb.keys import KEYS_V1, KEYS_V2, NUMBER_COLUMNS
from featurestore.readers.translations.phrase_tables import NONTERMINAL
from featurestore.text import normalize

_TEXT_COLUMNS = ("lhs", "x", "y", "alignment", "entailment", "other")
_PPDB_SOURCES = (
    select(Source).filter_by(kind="ppdb").where(in_force(Source.id)).order_by(Source.name)
)


class Paraphrase(NamedTuple):
    """A rule's right side, p(y|x), PPDB 2.0's score and label where it has them, and its source."""

    y: str
    lhs: str
    probability: float | None
    score: float | None
    entailment: str | None
    source: str


def best_paraphrases(database: Database, phrase: str, limit: int) -> list[Paraphrase]:
    """One rule for each paraphrase: real rules first, then by score, then by probability."""
    if limit < 1:
        raise FeatureStoreError(f"--limit is at least 1, not {limit}.")
    if re.search("[\0\ud800-\udfff]", phrase):
        raise FeatureStoreError(f"Expected a phrase of text, found {excerpt(phrase)}.")
    cost = PpdbRule.neglogp_y_given_x
    query = (
        select(
            PpdbRule.y,
            PpdbRule.lhs,
            cost,
            PpdbRule.ppdb2_score,
            PpdbRule.entailment,
            Source.name,
        )
        .join(Source, Source.id == PpdbRule.source_id)
        .where(PpdbRule.x == normalize(phrase), in_force(Source.id))
        .order_by(
            PpdbRule.derived,
            PpdbRule.ppdb2_score.desc().nulls_last(),
            cost,
            PpdbRule.y,
            PpdbRule.lhs,
            PpdbRule.fingerprint,
        )
    )
    best: dict[str, Paraphrase] = {}
    with database.begin() as connection:
        for y, lhs, neglog, score, label, source in connection.execute(query):
            probability = None if neglog is None else math.exp(-max(neglog, 0))
            best.setdefault(y, Paraphrase(y, lhs, probability, score, label, source))
    return list(best.values())[:limit]


def export_ppdb(database: Database, name: str, path: Path, overwrite: bool) -> int:
    """Write a source's rules, gzipped if the name ends in .gz, and count them."""
    columns = [getattr(PpdbRule, column) for column in (*_TEXT_COLUMNS, *NUMBER_COLUMNS)]
    written = 0
    with database.begin(repeatable=True) as connection, Session(connection) as session:
        sources = {source.name: source.id for source in session.scalars(_PPDB_SOURCES)}
        if name not in sources:
            raise FeatureStoreError(
                f"No source of paraphrase rules is named {excerpt(name)}. "
                f"The store has: {', '.join(sources) or 'none'}."
            )
        query = (
            select(*columns)
            .where(PpdbRule.source_id == sources[name])
            .order_by(PpdbRule.x, PpdbRule.y, PpdbRule.fingerprint)
            .execution_options(yield_per=5000)
        )
        with (
            replacing(path, "export-ppdb", overwrite=overwrite) as file,
            connection.execute(query) as rows,
        ):
            for batch in rows.partitions():
                data = "".join(map(rule_line, batch)).encode()
                gzipped = path.suffix.lower() == ".gz"
                file.write(gzip.compress(data, 4, mtime=0) if gzipped else data)
                written += len(batch)
    return written


def rule_line(row: Sequence[Any]) -> str:
    """In version 2.0's layout if the rule has its label or score, and otherwise in 1.0's."""
    lhs, x, y, alignment, entailment, other, *numbers = row
    scored = numbers[NUMBER_COLUMNS.index("ppdb2_score")] is not None
    keys = KEYS_V2 if entailment or scored else KEYS_V1
    features = [
        f"{key}={value!r}".removesuffix(".0")
        for key, value in zip(keys.values(), numbers, strict=True)
        if value is not None
    ]
    features += [f"{key}={value}" for key, value in (other or {}).items()]
    fields = [f"[{lhs}]", _side(x), _side(y), " ".join(features), alignment or ""]
    return " ||| ".join([*fields, entailment] if entailment else fields) + "\n"


def _side(phrase: str) -> str:
    if "[" in phrase:
        phrase = NONTERMINAL.sub(lambda match: match[0].upper(), phrase)
    # The format cannot say that these bars are a word, so they get Moses's escape.
    return re.sub(r"(?<!\S)\|\|\|(?!\S)", "&#124;" * 3, phrase) if "|||" in phrase else phrase
