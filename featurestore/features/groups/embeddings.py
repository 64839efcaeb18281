"""Texts' vectors, stored or encoded, and the embedding group."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection

from featurestore.db.binary_copy import copy_binary, decode_arrays
from featurestore.db.database import Database, fetch_from
from featurestore.db.driver import driver
from featurestore.features.groups.encoder import (
    DEFAULT_ENCODER,
    MAX_TOKENS,
    Encoder,
    Matrix,
    open_encoder,
)
from featurestore.text import MAX_PHRASE_LENGTH, normalize

if TYPE_CHECKING:
    import pandas as pd

# Ctrl-C waits for at most this many texts that are being encoded in the background.
_TEXTS_PER_TASK = 2048
_FEW_TEXTS = 32
# About 30 MB. Common words recur in a service's requests, and in each chunk of paraphrase rules.
_RECENT_TEXTS = 20_000

# What this process has encoded lately, by the encoder's key and the text.
recent_vectors: dict[tuple[str, str], Matrix] = {}


class Vectors:
    """Texts' vectors: from the store where it has them, and else from the encoder."""

    def __init__(self, encoder: Encoder, store: Database | Connection) -> None:
        self.encoder, self._store = encoder, store
        self._known: dict[str, Matrix] = {}
        self._new: list[str] = []
        self._tasks: list[Future[None]] = []

    def of(self, texts: Sequence[str]) -> Matrix:
        """One row for each text. This writes nothing."""
        if missing := self._look_up(texts):
            self._encode(missing)
        return np.array([self._known[text] for text in texts], np.float32)

    @contextmanager
    def preparing(self, texts: Sequence[str]) -> Iterator[None]:
        """Encode texts in another thread, while the block asks the server. `of` waits for them."""
        missing = sorted(self._look_up(texts), key=len)
        thread = ThreadPoolExecutor(1)
        try:
            starts = range(0, len(missing), _TEXTS_PER_TASK)
            parts = (missing[start : start + _TEXTS_PER_TASK] for start in starts)
            self._tasks = [thread.submit(self._encode, part) for part in parts]
            yield
        finally:
            thread.shutdown(cancel_futures=True)
            self._tasks = []

    def _look_up(self, texts: Sequence[str]) -> list[str]:
        """Fetch the stored and the recent vectors. Returns the texts that have none."""
        while self._tasks:
            self._tasks.pop().result()
        if wanted := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known |= self._stored(wanted)
        for text in wanted:
            recent = recent_vectors.get((self.encoder.key, text))
            if recent is not None and text not in self._known:
                self._known[text] = recent
                self._new.append(text)
        return [text for text in wanted if text not in self._known]

    def _encode(self, texts: list[str]) -> None:
        self._known |= zip(texts, self.encoder.encode(texts), strict=True)
        self._new += texts
        if len(recent_vectors) + len(texts) > _RECENT_TEXTS:
            recent_vectors.clear()
        # A copy does not keep the whole matrix alive, and a long text is unlikely to recur.
        recent_vectors.update(
            ((self.encoder.key, text), self._known[text].copy())
            for text in texts[:_RECENT_TEXTS]
            if len(text) <= MAX_PHRASE_LENGTH
        )

    def keep(self, connection: Connection) -> None:
        """Store the vectors that had to be computed."""
        if not self._new:
            return
        matrix = self.of(self._new)
        offsets = np.arange(0, matrix.size + 1, matrix.shape[1])
        rows = {
            "encoder": pa.repeat(self.encoder.key, len(matrix)),
            "phrase": self._new,
            "vector": pa.ListArray.from_arrays(offsets, matrix.ravel()),
        }
        copy_binary(connection, "store.embeddings", pa.table(rows))
        self._new = []

    def _stored(self, texts: list[str]) -> dict[str, Matrix]:
        # The subquery hides the texts from the planner, so that it keeps its plan.
        query = """
            SELECT wanted.phrase, array_send(found.vector)
            FROM unnest((SELECT %b::text[])) AS wanted (phrase)
            CROSS JOIN LATERAL (
                SELECT e.vector FROM store.embeddings AS e
                WHERE e.encoder = %s AND e.phrase = wanted.phrase LIMIT 1
            ) AS found
        """
        parameters = texts, self.encoder.key
        if isinstance(self._store, Connection) and len(texts) > _FEW_TEXTS:
            # A kept plan may date from when the table was small, so many texts get a fresh one.
            session = driver(self._store)
            rows = session.execute(query, parameters, prepare=False, binary=True).fetchall()
        else:
            rows = fetch_from(self._store, query, parameters)
        found: dict[str, bytes] = dict(rows)
        if not found:
            return {}
        matrix = decode_arrays(found.values(), np.float32).reshape(len(found), -1)
        return dict(zip(found, matrix, strict=True))


def similarities(vectors: Vectors, xs: Sequence[str], ys: Sequence[str]) -> dict[str, Matrix]:
    """The embedding group's columns, for sides in normal form."""
    words = {phrase: phrase.split()[:MAX_TOKENS] for phrase in chain(xs, ys)}
    vectors.of([*words, *chain(*words.values())])
    of_words = {phrase: vectors.of(own) for phrase, own in words.items()}
    rows = np.empty((len(xs), 6), np.float32)
    for row, x, y in zip(rows, xs, ys, strict=True):
        cosines = of_words[x] @ of_words[y].T
        if cosines.size == 1:
            row[:] = cosines[0, 0]
            continue
        best_x, best_y = cosines.max(axis=1), cosines.max(axis=0)
        unequal = cosines[np.ix_(*(
            [word not in words[other] for word in words[own]] for own, other in ((x, y), (y, x))
        ))]  # fmt: skip
        closest = unequal.max() if unequal.size else 1
        row[:] = best_x.mean(), best_y.mean(), best_x.min(), best_y.min(), cosines[-1, -1], closest
    names = ("mean_x", "mean_y", "worst_x", "worst_y", "last", "closest")
    return {
        "emb_cosine": np.einsum("ij,ij->i", vectors.of(xs), vectors.of(ys)),
        **{f"emb_{name}": column for name, column in zip(names, rows.T, strict=True)},
    }


def compute(pairs: pd.DataFrame, connection: Connection) -> dict[str, Matrix]:
    """The embedding group, by the default encoder."""
    xs, ys = ([normalize(phrase) for phrase in pairs[side]] for side in "xy")
    return similarities(Vectors(open_encoder(DEFAULT_ENCODER), connection), xs, ys)
