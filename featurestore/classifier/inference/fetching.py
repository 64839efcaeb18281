"""Asking the server for a model's inputs: few pairs in one statement, and many in batches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from featurestore.classifier.estimators.examples import Array
from featurestore.classifier.inference.senses import sense_vectors, senses_of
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
    read: Read, selection: Selection, pairs: pa.Table, sense_phrases: Sequence[str]
) -> Fetched:
    """The pairs' features, and the vectors of the senses of any `sense_phrases`."""
    senses = senses_of(sense_phrases) if sense_phrases else None
    are_builtin = all(group.is_builtin_sql for group in selection.groups)
    if isinstance(read, ConsistentRead) and not (are_builtin and 0 < len(pairs) <= serving.FEW):
        dense, lists, found = np.empty((len(pairs), 0)), None, ()
        if selection.groups:
            rows = retrieval.compute(read, selection, pairs)
            dense = retrieval.as_matrix(rows, selection.column_names)
            lists = rows if selection.sparse else None
        if senses:
            query, session = f"SELECT {senses.sql}", driver(read.connection)
            [(found,)] = session.execute(query, senses.parameters, prepare=False, binary=True)
    else:
        store, after = read if isinstance(read, OneStatement) else (read.connection, None)
        few = retrieval.pair_tuples(pairs)
        values, sparse, found = serving.few_values(store, selection, few, extra=senses, after=after)
        # An Arrow column for each dense feature would take longer than the query.
        dense = np.array(values, np.float64)
        lists = pa.table(list(zip(*sparse, strict=True)), schema=_SPARSE_SCHEMA) if sparse else None
    return Fetched(dense, lists, sense_vectors(found, len(sense_phrases)) if senses else None)
