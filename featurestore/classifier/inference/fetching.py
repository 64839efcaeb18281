"""Asking the server for a model's inputs: few pairs in one statement, and many in batches."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection

from featurestore.classifier.estimators.examples import Array
from featurestore.classifier.inference.senses import SENSES_QUERY, sense_vectors
from featurestore.db.consistent_reads import ConsistentRead
from featurestore.db.database import Database
from featurestore.db.driver import Fragment, driver
from featurestore.features import retrieval, serving
from featurestore.features.selection import Selection

_SPARSE_SCHEMA = pa.schema(retrieval.SPARSE_FIELDS)


class OneStatement(NamedTuple):
    """A read of few pairs and built-in SQL groups, which needs no transaction around it."""

    database: Database
    # The call that checks a model's lineage and puts its sources in force.
    entering: Fragment | None


type Read = ConsistentRead | OneStatement


class Fetched(NamedTuple):
    # NULL is NaN.
    dense: Array
    # Each pair's sparse names and values, if the selection has any.
    lists: pa.Table | None
    senses: Array | None


def fetch_inputs(
    read: Read, selection: Selection, pairs: pa.Table, sense_phrases: list[str]
) -> Fetched:
    """The pairs' features, and the vectors of the senses of any `sense_phrases`."""
    if isinstance(read, OneStatement):
        return _few(read.database, read.entering, selection, pairs, sense_phrases)
    if 0 < len(pairs) <= serving.FEW and all(group.is_builtin_sql for group in selection.groups):
        return _few(read.connection, None, selection, pairs, sense_phrases)
    return _many(read, selection, pairs, sense_phrases)


def _few(
    store: Database | Connection,
    entering: Fragment | None,
    selection: Selection,
    pairs: pa.Table,
    phrases: list[str],
) -> Fetched:
    extra = Fragment(f"ARRAY(SELECT s FROM ({SENSES_QUERY}) AS s)", [phrases]) if phrases else None
    few = retrieval.pair_tuples(pairs)
    dense, sparse, found = serving.few_values(store, selection, few, extra=extra, after=entering)
    return Fetched(
        # An Arrow column for each dense feature would take longer than the query.
        np.array(dense, np.float64),
        pa.table(list(zip(*sparse, strict=True)), schema=_SPARSE_SCHEMA) if sparse else None,
        sense_vectors(found, len(phrases)) if phrases else None,
    )


def _many(
    read: ConsistentRead, selection: Selection, pairs: pa.Table, phrases: list[str]
) -> Fetched:
    rows = retrieval.compute(read, selection, pairs) if selection.groups else pairs
    senses = None
    if phrases:
        found = driver(read.connection).execute(SENSES_QUERY, [phrases], prepare=False, binary=True)
        senses = sense_vectors(found, len(phrases))
    dense = retrieval.as_matrix(rows, selection.column_names)
    return Fetched(dense, rows if selection.sparse else None, senses)
