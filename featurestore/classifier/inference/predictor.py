"""A stored model's outputs for pairs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from featurestore.classifier import predictions
from featurestore.classifier.estimators.examples import Examples
from featurestore.classifier.evaluation import normal_pairs
from featurestore.classifier.inference.fetching import Read
from featurestore.classifier.inference.inputs import with_words
from featurestore.classifier.inference.overrides import overridden, overrides
from featurestore.classifier.storage import Fitted
from featurestore.db.consistent_reads import ConsistentRead
from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError
from featurestore.features.groups.embeddings import Vectors
from featurestore.features.groups.encoder import open_encoder
from featurestore.features.groups.registry import PythonGroup
from featurestore.features.query import check_lengths
from featurestore.features.selection import Selection
from featurestore.training.inputs import GivenPairs

_PAIRS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Predictor:
    """It holds no connection, so it can be sent to a worker."""

    full_name: str
    labels: list[str]
    fitted: Fitted
    # As `Encoder.description` gives it.
    encoder: Mapping[str, str] | None
    python_groups: Mapping[str, PythonGroup]

    @property
    def obeys_statements(self) -> bool:
        """Whether reviewers and thesauri overrule it."""
        return self.fitted.estimator.is_symmetric

    def selection(self, read: ConsistentRead) -> Selection:
        inputs = self.fitted.inputs
        return inputs.selection(read, self.python_groups, [*inputs.groups])

    def examples(self, read: ConsistentRead, pairs: pa.Table) -> Examples:
        with self._encoding(read, normal_pairs(pairs)) as vectors:
            return self.fitted.inputs.examples(read, self.python_groups, pairs, vectors)

    def with_errors(self, pairs: Any) -> pa.Table:
        """The pairs, with an `error` column for the rows that this model cannot take."""
        selection = self.fitted.inputs.builtin_sql
        return predictions.with_errors(
            pairs, lambda table: check_lengths(table, selection, lambda row: "")
        )

    def rows(self, read: Read, given: GivenPairs, stating: Database | None) -> Iterator[pa.Table]:
        """At least one table, in the columns of store.predictions. Rows with an `error` get NULLs.

        Statements are read from `stating`, whatever sources the model was trained on.
        """
        has_errors = "error" in given.table.column_names
        if not has_errors:
            check_lengths(given.table, self.fitted.inputs.builtin_sql, given.place)
        for start in range(0, max(len(given.table), 1), _PAIRS_AT_ONCE):
            good = pairs = given.table.slice(start, _PAIRS_AT_ONCE)
            if has_errors:
                good = pairs.filter(pairs["error"].is_null()).drop_columns("error")
            rows = self._good_rows(read, good, stating if self.obeys_statements else None)
            yield predictions.with_bad_rows(rows, pairs) if has_errors else rows

    def _good_rows(self, read: Read, pairs: pa.Table, stating: Database | None) -> pa.Table:
        outputs, authors = np.empty((0, len(self.labels) or 1)), None
        normal = normal_pairs(pairs)
        with self._encoding(read, normal) as vectors:
            stated = overrides(stating, normal) if stating else {}
            if normal:
                examples = self.fitted.inputs.examples(read, self.python_groups, pairs, vectors)
                outputs = self.fitted.estimator.predict(examples)
        if stating:
            outputs, authors = overridden(outputs, stated)
        return predictions.as_rows(pairs, self.labels, outputs, authors)

    @contextmanager
    def _encoding(self, read: Read, pairs: Sequence[tuple[str, str]]) -> Iterator[Vectors | None]:
        """The model's vectors, if it reads any. Those of the pairs are encoded during the block."""
        if not (self.encoder and pairs):
            yield None
            return
        encoder = open_encoder(self.encoder["name"], self.encoder["pooling"])
        if encoder.checksum != self.encoder["checksum"]:
            raise FeatureStoreError(
                f"The files of the encoder {self.encoder['name']} are not those that "
                f"{self.full_name} was trained with. Train a new model."
            )
        store = read.connection if isinstance(read, ConsistentRead) else read.database
        vectors = Vectors(encoder, store)
        with vectors.preparing(with_words([side for pair in pairs for side in pair])):
            yield vectors
