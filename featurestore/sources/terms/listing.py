"""Terms and abbreviations as DataFrames: from the index, or else straight from the corpora."""

from collections.abc import Callable

import pandas as pd
import pyarrow as pa
from sqlalchemy import text
from sqlalchemy.orm import Session

from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError
from featurestore.models import Source
from featurestore.sources.listing import source_named
from featurestore.sources.terms import tables
from featurestore.sources.terms.extraction import Vocabulary, find_terms
from featurestore.sources.terms.index import Inputs, refresh_index
from featurestore.sources.terms.text import Text, read_text

_TERMS = """
    SELECT term, tag, count, score, spellings, spelling_counts
    FROM features.terms ORDER BY rank LIMIT :top
"""
_ABBREVIATIONS = """
    SELECT abbreviation, long_form, count, example
    FROM features.abbreviations ORDER BY count DESC, abbreviation, long_form LIMIT :top
"""


def list_terms(database: Database, source: str | None, top: int | None) -> pd.DataFrame:
    def compute(session: Session, inputs: Inputs, corpus: Text, found: Vocabulary) -> pa.Table:
        rows = tables.terms(session.connection(), inputs.reference, corpus, found)
        return rows.sort_by("id").drop_columns("id")

    return _listing(database, source, top, _TERMS, compute)


def list_abbreviations(database: Database, source: str | None, top: int | None) -> pd.DataFrame:
    def compute(_session: Session, _inputs: Inputs, corpus: Text, found: Vocabulary) -> pa.Table:
        return tables.abbreviations(corpus, found)

    return _listing(database, source, top, _ABBREVIATIONS, compute)


def _listing(
    database: Database,
    source: str | None,
    top: int | None,
    query: str,
    compute: Callable[[Session, Inputs, Text, Vocabulary], pa.Table],
) -> pd.DataFrame:
    if top is not None and top < 0:
        raise FeatureStoreError(f"top must be 0 or more, not {top}.")
    with database.session() as session:
        inputs = Inputs(session)
        wants_all = _chosen(session, inputs, source) == inputs.corpora
    if wants_all:
        refresh_index(database)
    with database.begin(repeatable=True) as connection, Session(connection) as session:
        inputs = Inputs(session)
        corpora = _chosen(session, inputs, source)
        if corpora == inputs.corpora and inputs.current_index:
            found = session.execute(text(query), {"top": top})
            return pd.DataFrame(list(map(tuple, found)), columns=list(found.keys()))
        corpus = read_text(connection, [each.id for each in corpora])
        rows = compute(session, inputs, corpus, find_terms(corpus))[:top]
        return pd.DataFrame(rows.to_pylist(), columns=rows.column_names)


def _chosen(session: Session, inputs: Inputs, name: str | None) -> list[Source]:
    if name is None:
        return inputs.require_corpora()
    source = source_named(session, name)
    if source.kind != "corpus":
        raise FeatureStoreError(f"{name} is a {source.kind} source, and only a corpus has terms.")
    return [source]
