"""What a model reads, and how that is computed for any pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse
from sqlalchemy import Connection

from featurestore.classifier.estimators.examples import Array, Examples
from featurestore.classifier.estimators.mirror import swapped
from featurestore.classifier.senses import sense_vectors
from featurestore.db.consistent_reads import ConsistentRead
from featurestore.db.schema.catalog import sparse_owners
from featurestore.errors import FeatureStoreError
from featurestore.features import retrieval
from featurestore.features.groups.embeddings import Vectors, similarities
from featurestore.features.groups.registry import PythonGroup
from featurestore.features.pair_input import as_pair_table
from featurestore.features.selection import Selection, choose
from featurestore.text import normalize
from featurestore.training.matrix import to_csr


def sparse_owner(name: str) -> str:
    """A sparse feature's group, which the start of its name tells."""
    return sparse_owners()[name.partition("=")[0]]


@dataclass(frozen=True)
class Inputs:
    """A model's dense columns by group, and its sparse features.

    With `sides`, the embedding and taxonomy groups also give a vector for each phrase. With
    `symmetric`, a pair and its reverse get exactly each other's features.
    """

    groups: dict[str, list[str]]
    vocabulary: list[str]
    min_context_count: int
    sides: bool
    symmetric: bool = False

    @property
    def columns(self) -> list[str]:
        return [column for columns in self.groups.values() for column in columns]

    @property
    def needs_vectors(self) -> bool:
        return "embedding" in self.groups

    def without(self, group: str) -> "Inputs":
        return replace(
            self,
            groups={name: columns for name, columns in self.groups.items() if name != group},
            vocabulary=[name for name in self.vocabulary if sparse_owner(name) != group],
        )

    def selection(
        self, connection: Connection, python_groups: Mapping[str, PythonGroup], names: Sequence[str]
    ) -> Selection:
        """The current definitions of the model's columns in the named groups."""
        whole = choose(connection, python_groups, names, None, self.min_context_count)
        defined = {column.name: column for column in whole.columns}
        wanted = [column for name in names for column in self.groups[name]]
        if lost := [column for column in wanted if column not in defined]:
            raise FeatureStoreError(f"The feature {lost[0]} no longer exists. Train a new model.")
        owners = set(map(sparse_owner, self.vocabulary))
        return replace(
            whole,
            columns=tuple(defined[column] for column in wanted),
            sparse=tuple(name for name in whole.sparse if name in owners),
        )

    def examples(
        self,
        read: ConsistentRead,
        python_groups: Mapping[str, PythonGroup],
        rows: pa.Table,
        vectors: Vectors | None,
    ) -> Examples:
        """`rows` holds the pairs. Groups whose columns it lacks are computed."""
        if self.symmetric and self.columns[0] not in rows.column_names:
            xs, ys = _normal_sides(rows)
            # Ties and rounding could differ between the two orders, so one order serves both.
            rows = as_pair_table([sorted(pair) for pair in zip(xs, ys, strict=True)])
            ordered = self._examples(read, python_groups, rows, vectors)
            return swapped(ordered, np.array([x > y for x, y in zip(xs, ys, strict=True)]))
        return self._examples(read, python_groups, rows, vectors)

    def _examples(
        self,
        read: ConsistentRead,
        python_groups: Mapping[str, PythonGroup],
        rows: pa.Table,
        vectors: Vectors | None,
    ) -> Examples:
        xs, ys = _normal_sides(rows)
        words = [word for side in (*xs, *ys) for word in side.split()] if vectors else []
        phrases = list(dict.fromkeys([*xs, *ys, *words]))
        places = {phrase: place for place, phrase in enumerate(phrases)}
        values: dict[str, Any] = dict(zip(rows.column_names, rows.columns, strict=True))
        if vectors:
            values |= similarities(vectors, xs, ys)
        if absent := [name for name, columns in self.groups.items() if columns[0] not in values]:
            selection = self.selection(read.connection, python_groups, absent)
            computed = retrieval.compute(read, selection, rows)
            values |= zip(computed.column_names, computed.columns, strict=True)
        dense = np.empty((len(rows), len(self.columns)))
        for place, column in enumerate(self.columns):
            dense[:, place] = np.asarray(values[column])
        if np.isinf(dense).any():
            row, place = np.argwhere(np.isinf(dense))[0]
            raise FeatureStoreError(
                f"{self.columns[place]} is infinite for {(xs[row], ys[row])}. Make it NULL there."
            )
        matrix = sparse.csr_array((len(rows), 0))
        if self.vocabulary:
            lists = pa.table({field.name: values[field.name] for field in retrieval.SPARSE_FIELDS})
            matrix = sparse.csr_array(to_csr(lists, [], self.vocabulary))
        nothing = np.empty((len(phrases), 0), np.float32)
        has_senses = self.sides and not self.symmetric and "taxonomy" in self.groups
        return Examples(
            x=np.array([places[x] for x in xs]),
            y=np.array([places[y] for y in ys]),
            dense=dense,
            sparse=matrix,
            phrases=phrases,
            embeddings=vectors.of(phrases) if vectors and self.sides else nothing,
            senses=sense_vectors(read.connection, phrases) if has_senses else nothing,
            columns=tuple(self.columns),
        )

    def dropped(self, examples: Examples, group: str) -> Examples:
        """The examples as `self.without(group)` would give them."""
        dense, owned = self._masks(group)
        sides = {name: getattr(examples, name)[:, :0] for name in _side_fields(group)}
        return replace(
            examples,
            dense=examples.dense[:, ~dense],
            sparse=examples.sparse[:, ~owned],
            columns=tuple(self.without(group).columns),
            **sides,
        )

    def shuffled(self, examples: Examples, group: str, seed: int) -> Examples:
        """The examples, with one group's values shuffled among the pairs."""
        random = np.random.default_rng(seed)
        others = random.permutation(len(examples))
        dense, owned = self._masks(group)
        matrix = examples.sparse
        if owned.any():
            matrix = sparse.csr_array(matrix * ~owned + matrix[others] * owned)
        sides: dict[str, Any] = {
            name: random.permutation(getattr(examples, name)) for name in _side_fields(group)
        }
        mixed = np.where(dense, examples.dense[others], examples.dense)
        return replace(examples, dense=mixed, sparse=matrix, **sides)

    def _masks(self, group: str) -> tuple[Array, Array]:
        owned = np.array([sparse_owner(name) == group for name in self.vocabulary], bool)
        return np.isin(self.columns, self.groups[group]), owned


def _normal_sides(rows: pa.Table) -> list[list[str]]:
    return [[normalize(text) for text in rows[side].to_pylist()] for side in "xy"]


def _side_fields(group: str) -> list[str]:
    return {"embedding": ["embeddings"], "taxonomy": ["senses"]}.get(group, [])
