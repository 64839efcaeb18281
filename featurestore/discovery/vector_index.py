"""The encoder's vectors of one source's phrases, in an inverted-file index.

The vectors are clustered into cells. A search compares the cells' centroids, and then reads only
the nearest cells. Sources never change, so the cells that were read stay in memory.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, delete

from featurestore.db.driver import driver
from featurestore.discovery.lookups import Lookups, Source
from featurestore.errors import FeatureStoreError, notices
from featurestore.features.groups.encoder import DEFAULT_ENCODER, Encoder, Matrix, open_encoder
from featurestore.models import PhraseCell, PhraseVector

INDEXED_KINDS = ("thesaurus", "terms")
_SEARCHED = 3000  # Vectors compared in one search. In a smaller index, the search is exact.
_CELL_SIZE = 128
_CELLS_IN_MEMORY = 400
_ENCODED_AT_ONCE = 2048
_STORED_TYPE = "<f2"

_THESAURUS_ENTRIES = """
    WITH labels AS MATERIALIZED (
        SELECT concept, term, preferred FROM engine.thesaurus_terms() WHERE source_id = %(id)s
    ), links AS MATERIALIZED (
        SELECT concept, target FROM engine.thesaurus_links()
        WHERE source_id = %(id)s AND relation = 'broader'
    ), above AS (
        SELECT a.term, array_agg(DISTINCT b.term) AS broader
        FROM labels AS a JOIN links USING (concept)
        JOIN labels AS b ON b.concept = links.target AND b.preferred
        GROUP BY a.term
    ), below AS (
        SELECT b.term, count(*)::integer AS narrower
        FROM links JOIN labels AS b ON b.concept = links.target AND b.preferred
        GROUP BY b.term
    )
    SELECT term, coalesce(broader, '{}'), coalesce(narrower, 0)
    FROM (SELECT DISTINCT term FROM labels) AS own
    LEFT JOIN above USING (term) LEFT JOIN below USING (term)
    ORDER BY term
"""
_CORPUS_ENTRIES = """
    SELECT term, '{}'::text[], 0 FROM store.terms WHERE source_id = %(id)s ORDER BY term
"""


class Entry(NamedTuple):
    """A phrase and, in a thesaurus, its broader terms and its number of narrower ones."""

    phrase: str
    broader: Sequence[str] = ()
    narrower: int = 0


class Entries(NamedTuple):
    entries: list[Entry]
    vectors: Matrix


@dataclass
class VectorIndex:
    source: Source
    centroids: Matrix
    sizes: list[int]
    cells: dict[int, Entries] = field(default_factory=dict)
    # Only an index that is not stored has all its phrases here.
    by_phrase: dict[str, tuple[Entry, Matrix]] | None = None

    def nearest(self, lookups: Lookups, vector: Matrix, count: int) -> Entries:
        """The entries with the highest cosines, in order."""
        if not self.sizes:
            return Entries([], np.empty((0, len(vector)), np.float32))
        order = np.argsort(-(self.centroids @ vector), kind="stable")
        enough = np.searchsorted(np.cumsum(np.take(self.sizes, order)), _SEARCHED) + 1
        cells = self._read(lookups, order[:enough].tolist())
        cosines = np.concatenate([cell.vectors @ vector for cell in cells])
        starts = np.cumsum([0] + [len(cell.entries) for cell in cells])
        best = np.argsort(-cosines, kind="stable")[:count]
        places = np.searchsorted(starts, best, "right") - 1
        found = [(cells[n], row) for n, row in zip(places, best - starts[places], strict=True)]
        return Entries(
            [cell.entries[row] for cell, row in found],
            np.array([cell.vectors[row] for cell, row in found]),
        )

    def find(self, lookups: Lookups, phrases: Iterable[str]) -> dict[str, tuple[Entry, Matrix]]:
        """The entries and vectors of those phrases that the index has."""
        if self.by_phrase is not None:
            return {own: self.by_phrase[own] for own in phrases if own in self.by_phrase}
        query = """
            SELECT phrase, broader, narrower, vector FROM store.phrase_vectors
            WHERE phrase = ANY(%s::text[]) AND source_id = %s
        """
        rows = lookups.rows(query, list(phrases), self.source.id)
        vectors = _decode([row[3] for row in rows])
        return {row[0]: (Entry(*row[:3]), own) for row, own in zip(rows, vectors, strict=True)}

    def _read(self, lookups: Lookups, numbers: list[int]) -> list[Entries]:
        query = """
            SELECT phrase, broader, narrower, vector FROM store.phrase_vectors
            WHERE source_id = %s AND cell = %s ORDER BY phrase
        """
        if self.by_phrase is None and len(self.cells) > _CELLS_IN_MEMORY:
            self.cells = {}
        cells = self.cells  # Another thread may replace the attribute.
        for number in numbers:
            if number not in cells:
                rows = lookups.rows(query, self.source.id, number)
                entries = [Entry(*row[:3]) for row in rows]
                cells[number] = Entries(entries, _decode([row[3] for row in rows]))
        return [cells[number] for number in numbers]


@cache
def default_encoder() -> Encoder | None:
    """None if it cannot be had, as on a first use without a network."""
    try:
        return open_encoder(DEFAULT_ENCODER)
    except FeatureStoreError:
        notices.warning(
            "The encoder %s could not be fetched from the Hugging Face hub, so relatives come "
            "from the store's sources alone.",
            DEFAULT_ENCODER,
        )
        return None


def stored_index(lookups: Lookups, source: Source, encoder: Encoder) -> VectorIndex | None:
    query = """
        SELECT size, centroid FROM store.phrase_cells
        WHERE source_id = %s AND encoder = %s ORDER BY cell
    """
    rows = lookups.rows(query, source.id, encoder.key)
    if not rows:
        return None
    return VectorIndex(source, _decode([row[1] for row in rows]), [row[0] for row in rows])


def build_index(
    connection: Connection,
    source: Source,
    encoder: Encoder,
    progress: Callable[[int, int], None] | None = None,
) -> VectorIndex:
    """Encode a source's phrases into an index in memory."""
    query = _THESAURUS_ENTRIES if source.kind == "thesaurus" else _CORPUS_ENTRIES
    entries = [Entry(*row) for row in driver(connection).execute(query, {"id": source.id})]
    parts = []
    for start in range(0, len(entries), _ENCODED_AT_ONCE):
        phrases = [entry.phrase for entry in entries[start : start + _ENCODED_AT_ONCE]]
        # Rounded as it will be stored, so that answers do not depend on where the index is.
        parts.append(encoder.encode(phrases).astype(_STORED_TYPE).astype(np.float32))
        if progress:
            progress(start + len(phrases), len(entries))
    return index_of(source, entries, np.concatenate(parts) if parts else _decode([]))


def index_of(source: Source, entries: list[Entry], vectors: Matrix) -> VectorIndex:
    numbers = _cluster(vectors)
    cells = {
        cell: Entries([entries[row] for row in rows], vectors[rows])
        for cell, number in enumerate(np.unique(numbers))
        for rows in [np.flatnonzero(numbers == number)]
    }
    means = [cell.vectors.mean(axis=0) for cell in cells.values()]
    centroids = _decode([_encode(mean / np.maximum(np.linalg.norm(mean), 1e-9)) for mean in means])
    by_phrase = {
        entry.phrase: (entry, vector)
        for cell in cells.values()
        for entry, vector in zip(*cell, strict=True)
    }
    sizes = [len(cell.entries) for cell in cells.values()]
    return VectorIndex(source, centroids, sizes, cells, by_phrase)


def store_index(connection: Connection, index: VectorIndex, encoder: Encoder) -> None:
    """Keep an index that was built in memory, in place of any by another encoder."""
    source_id, cursor = index.source.id, driver(connection).cursor()
    for table in (PhraseCell, PhraseVector):
        connection.execute(delete(table).filter_by(source_id=source_id))
    columns = "source_id, cell, encoder, size, centroid"
    with cursor.copy(f"COPY store.phrase_cells ({columns}) FROM STDIN") as copy:
        for cell, (size, centroid) in enumerate(zip(index.sizes, index.centroids, strict=True)):
            copy.write_row((source_id, cell, encoder.key, size, _encode(centroid)))
    columns = "source_id, cell, phrase, broader, narrower, vector"
    with cursor.copy(f"COPY store.phrase_vectors ({columns}) FROM STDIN") as copy:
        for cell, members in index.cells.items():
            for (phrase, broader, narrower), vector in zip(*members, strict=True):
                copy.write_row((source_id, cell, phrase, list(broader), narrower, _encode(vector)))
    cursor.execute("ANALYZE store.phrase_vectors")


def _cluster(vectors: Matrix) -> np.ndarray:
    """Each vector's cell. The cells are found by k-means on a sample."""
    if len(vectors) <= _SEARCHED:
        return np.zeros(len(vectors), int)
    from sklearn.cluster import MiniBatchKMeans

    count = int(min(len(vectors) / _CELL_SIZE, 4 * len(vectors) ** 0.5))
    sample = np.random.default_rng(0).permutation(len(vectors))[: 64 * count]
    means = MiniBatchKMeans(count, init="random", n_init=1, max_iter=10, random_state=0)
    return np.asarray(means.fit(vectors[sample]).predict(vectors))


def _encode(vector: Matrix) -> bytes:
    return vector.astype(_STORED_TYPE).tobytes()


def _decode(stored: list[bytes]) -> Matrix:
    flat = np.frombuffer(b"".join(stored), _STORED_TYPE).astype(np.float32)
    return flat.reshape(len(stored), -1 if stored else 0)
