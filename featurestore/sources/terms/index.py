"""Build the index of terms, a source that is derived from the corpora."""

import hashlib
import json
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, select, text
from sqlalchemy.orm import Session

from featurestore.db.binary_copy import copy_binary
from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError, notices
from featurestore.models import Source, in_force
from featurestore.sources.derived import remove_source
from featurestore.sources.loading import LoadResult
from featurestore.sources.names import unused_name
from featurestore.sources.terms import tables
from featurestore.sources.terms.extraction import find_terms
from featurestore.sources.terms.ranking import references
from featurestore.sources.terms.text import read_text
from featurestore.sources.upkeep import changing_sources

# More work on a new index, in its transaction.
Finish = Callable[[Connection, Source], None] | None

# Raise this when the same corpora would give another index.
VERSION = 1
_SLOW_TOKENS = 500_000
_MAY_WRITE = text("""
    SELECT has_table_privilege('store.terms', 'INSERT')
        AND NOT current_setting('transaction_read_only')::boolean
        AND coalesce(current_setting('featurestore.snapshot', true), '') = ''
""")


class Inputs:
    """The sources that an index would be made from now, and the index that there is."""

    def __init__(self, session: Session) -> None:
        # The order of checksums makes the index the same in whatever order they were loaded.
        query = select(Source).where(in_force(Source.id)).order_by(Source.checksum, Source.name)
        self.sources = list(session.scalars(query))
        self.corpora = [source for source in self.sources if source.kind == "corpus"]
        self.reference = references(self.sources)
        self.index = next((source for source in self.sources if source.kind == "terms"), None)

    @property
    def checksum(self) -> str:
        parents = [(s.kind, s.checksum, s.settings) for s in self.corpora + self.reference]
        return hashlib.sha256(json.dumps([VERSION, parents], sort_keys=True).encode()).hexdigest()

    @property
    def current_index(self) -> Source | None:
        return self.index if self.index and self.index.checksum == self.checksum else None

    def require_corpora(self) -> list[Source]:
        if not self.corpora:
            raise FeatureStoreError(
                "No corpus is loaded, so there are no terms. Run: featurestore load corpus PATH"
            )
        return self.corpora


def may_write(database: Database) -> bool:
    """False for a reader role, on a replica and at a snapshot."""
    with database.begin() as connection:
        return bool(connection.scalar(_MAY_WRITE))


def refresh_index(database: Database, finish: Finish = None) -> None:
    """Bring the index up to date, if there are corpora and this connection may write."""
    with database.session() as session:
        inputs = Inputs(session)
    if inputs.corpora and not inputs.current_index and may_write(database):
        index_terms(database, finish)


def index_terms(database: Database, finish: Finish = None) -> LoadResult:
    """Build the index, or replace it if the corpora or the frequency lists have changed."""
    with (
        changing_sources(database) as connection,
        Session(connection, expire_on_commit=False) as session,
    ):
        inputs = Inputs(session)
        parents = inputs.require_corpora() + inputs.reference
        if current := inputs.current_index:
            return LoadResult(current, loaded=False)
        tokens = sum(corpus.row_counts["tokens"] for corpus in inputs.corpora)
        if tokens >= _SLOW_TOKENS:
            notices.warning("Indexing the terms of %s tokens.", f"{tokens:,}")
        taken = {source.name for source in inputs.sources if source is not inputs.index}
        source = Source(
            name=unused_name("terms", taken),
            kind="terms",
            derived=True,
            checksum=inputs.checksum,
            licence="; ".join(sorted({parent.licence or "" for parent in parents} - {""})) or None,
            settings={"derived_from": [{"name": p.name, "checksum": p.checksum} for p in parents]},
            row_counts={},
            files=[],
        )
        if inputs.index:
            remove_source(session, inputs.index)
        session.add(source)
        session.flush()
        source.row_counts = _write(connection, source.id, inputs.corpora, inputs.reference)
        session.flush()
        session.refresh(source)
        if finish:
            finish(connection, source)
    return LoadResult(source, loaded=True, replaced=inputs.index)


def _write(
    connection: Connection, source_id: int, corpora: Sequence[Source], reference: Sequence[Source]
) -> dict[str, int]:
    def store(table: str, rows: pa.Table) -> int:
        owned = rows.append_column("source_id", pa.array(np.full(len(rows), source_id)))
        copy_binary(connection, f"store.{table}", owned)
        return len(rows)

    corpus = read_text(connection, [source.id for source in corpora])
    vocabulary = find_terms(corpus)
    terms = tables.terms(connection, reference, corpus, vocabulary)
    ids = terms["id"].to_numpy()
    store("term_keys", tables.keys(vocabulary, ids))
    return {
        "terms": store("terms", terms.sort_by("id")),
        "abbreviations": store("abbreviations", tables.abbreviations(corpus, vocabulary)),
        "hearst pairs": store("hearst_pairs", tables.hearst_pairs(corpus, vocabulary)),
        "vectors": store("term_vectors", tables.vectors(corpus, vocabulary, ids)),
    }
