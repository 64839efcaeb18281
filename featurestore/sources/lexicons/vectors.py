"""Loading pretrained word vectors."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import ARRAY, Text, any_, delete, literal

from featurestore.db.binary_copy import copy_binary
from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError
from featurestore.models import WordVector
from featurestore.readers.files import Paths
from featurestore.readers.folders import find_files
from featurestore.readers.vectors import Entry, read_vectors
from featurestore.sources.loading import Load, LoadOptions, LoadResult, load_source
from featurestore.text import MAX_PHRASE_LENGTH, normalize

_BATCH_WORDS = 4000


def load_vectors(
    database: Database, paths: Paths, options: LoadOptions, limit: int | None
) -> LoadResult:
    if limit is not None and limit < 1:
        raise FeatureStoreError(f"--limit is at least 1, not {limit}.")
    settings = {"limit": int(limit)} if limit else None
    write = partial(_write, limit=limit)
    return load_source(database, "vectors", find_files(paths), options, write, settings=settings)


def _write(load: Load, limit: int | None) -> dict[str, int]:
    words = sum(
        _write_space(load, space, islice(read_vectors(file, load.reading), limit))
        for space, file in enumerate(load.files, 1)
    )
    return load.counted("vectors", words)


def _write_space(load: Load, space: int, entries: Iterator[Entry]) -> int:
    """Store one file. Of a word's spellings, the lower-case one is kept, or else the first."""
    is_lower_case: dict[str, bool] = {}
    total = 0
    while batch := list(islice(entries, _BATCH_WORDS)):
        total += len(batch)
        vectors, replaced = {}, []
        for written, vector in batch:
            word, lower_case = normalize(written.replace("_", " ")), written == written.lower()
            if not (0 < len(word) <= MAX_PHRASE_LENGTH and vector.any()):
                continue
            if word in is_lower_case:
                if is_lower_case[word] or not lower_case:
                    continue
                replaced.append(word)
            is_lower_case[word], vectors[word] = lower_case, vector
        if replaced:
            earlier = delete(WordVector).filter_by(source_id=load.source_id, space=space)
            load.connection.execute(
                earlier.where(WordVector.word == any_(literal(replaced, ARRAY(Text))))
            )
        if vectors:
            _copy(load, space, vectors)
    if unused := total - len(is_lower_case):
        load.notes.append(
            f"Left out {unused:,} of the vectors in {load.files[space - 1].name}: other spellings "
            "of a word, vectors of zeros, and words that are blank or too long."
        )
    return len(is_lower_case)


def _copy(load: Load, space: int, vectors: dict[str, NDArray[np.float32]]) -> None:
    matrix = np.array(list(vectors.values()), np.float64)
    unit = (matrix / np.linalg.norm(matrix, axis=1, keepdims=True)).astype(np.float32)
    rows = {
        "source_id": pa.repeat(load.source_id, len(unit)),
        "space": pa.repeat(space, len(unit)),
        "word": list(vectors),
        "vector": pa.FixedSizeListArray.from_arrays(unit.ravel(), unit.shape[1]),
    }
    copy_binary(load.connection, "store.word_vectors", pa.table(rows))
