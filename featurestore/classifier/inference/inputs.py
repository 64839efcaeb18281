"""What a model reads, and how that is computed for any pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from featurestore.classifier.estimators.examples import Array, Examples, no_sparse_features
from featurestore.classifier.estimators.mirror import swapped
from featurestore.classifier.inference.fetching import Read, fetch_inputs
from featurestore.db.consistent_reads import ConsistentRead
from featurestore.db.schema.catalog import builtin_groups, sparse_owners
from featurestore.errors import FeatureStoreError
from featurestore.features import retrieval
from featurestore.features.groups.embeddings import Vectors, similarities
from featurestore.features.groups.registry import PythonGroup
from featurestore.features.query import PAIR
from featurestore.features.selection import Selection, choose, choose_builtin
from featurestore.text import normalize
from featurestore.training.matrix import MatrixLayout

_PAIR_SCHEMA = pa.schema([(name, pa.string()) for name in PAIR])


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

    @cached_property
    def columns(self) -> list[str]:
        return [column for columns in self.groups.values() for column in columns]

    @property
    def needs_vectors(self) -> bool:
        return "embedding" in self.groups

    def without(self, group: str) -> Inputs:
        return replace(
            self,
            groups={name: columns for name, columns in self.groups.items() if name != group},
            vocabulary=[name for name in self.vocabulary if sparse_owner(name) != group],
        )

    @cached_property
    def builtin_sql(self) -> Selection:
        """Those of its groups that are built in and written in SQL."""
        known = builtin_groups()
        names = [name for name in self.groups if name in known and known[name].function]
        return choose_builtin(names, self.min_context_count)

    @cached_property
    def fits_one_statement(self) -> bool:
        """Whether built-in SQL gives all that the server must compute."""
        names = {group.name for group in self.builtin_sql.groups}
        return bool(names) and self.groups.keys() - names <= {"embedding"}

    def selection(
        self, read: Read, python_groups: Mapping[str, PythonGroup], names: Sequence[str]
    ) -> Selection:
        """The current definitions of the model's columns in the named groups."""
        key = tuple(names)
        if key in self._builtin_selections:
            return self._builtin_selections[key]
        are_builtin = builtin_groups().keys() >= set(names)
        if isinstance(read, ConsistentRead) and not are_builtin:
            whole = choose(read.connection, python_groups, names, None, self.min_context_count)
        else:
            whole = choose_builtin(names, self.min_context_count)
        defined = {column.name: column for column in whole.columns}
        wanted = [column for name in names for column in self.groups[name]]
        if lost := [column for column in wanted if column not in defined]:
            raise FeatureStoreError(f"The feature {lost[0]} no longer exists. Train a new model.")
        owners = set(map(sparse_owner, self.vocabulary))
        selection = replace(
            whole,
            columns=tuple(defined[column] for column in wanted),
            sparse=tuple(name for name in whole.sparse if name in owners),
        )
        if are_builtin:
            self._builtin_selections[key] = selection
        return selection

    def examples(
        self,
        read: Read,
        python_groups: Mapping[str, PythonGroup],
        rows: pa.Table,
        vectors: Vectors | None,
    ) -> Examples:
        """`rows` holds the pairs. Groups whose columns it lacks are computed."""
        xs, ys = ([normalize(text) for text in rows[side].to_pylist()] for side in "xy")
        backward = np.array([x > y for x, y in zip(xs, ys, strict=True)])
        if not (self.symmetric and backward.any()):
            return self._examples(read, python_groups, rows, xs, ys, vectors)
        # Ties and rounding could differ between the two orders, so one order serves both.
        firsts, seconds = (list(map(pick, xs, ys, strict=True)) for pick in (min, max))
        untagged = pa.nulls(len(rows), pa.string())
        rows = pa.table([firsts, seconds, untagged, untagged], schema=_PAIR_SCHEMA)
        ordered = self._examples(read, python_groups, rows, firsts, seconds, vectors)
        return swapped(ordered, backward)

    def _examples(
        self,
        read: Read,
        python_groups: Mapping[str, PythonGroup],
        rows: pa.Table,
        xs: list[str],
        ys: list[str],
        vectors: Vectors | None,
    ) -> Examples:
        phrases = with_words([*xs, *ys]) if vectors else list(dict.fromkeys([*xs, *ys]))
        nothing = np.empty((len(phrases), 0), np.float32)
        reads_senses = self.sides and not self.symmetric and "taxonomy" in self.groups
        # The queries come first, since another thread may still be encoding the phrases.
        dense, matrix, senses = self._features(
            read, python_groups, rows, bool(vectors), phrases if reads_senses else []
        )
        if vectors:
            for column, values in similarities(vectors, xs, ys).items():
                if column in self._places:
                    dense[:, self._places[column]] = values
        if np.isinf(dense).any():
            row, place = np.argwhere(np.isinf(dense))[0]
            raise FeatureStoreError(
                f"{self.columns[place]} is infinite for {(xs[row], ys[row])}. Make it NULL there."
            )
        places = {phrase: place for place, phrase in enumerate(phrases)}
        return Examples(
            x=np.array([places[x] for x in xs]),
            y=np.array([places[y] for y in ys]),
            dense=dense,
            sparse=matrix,
            phrases=phrases,
            embeddings=vectors.of(phrases) if vectors and self.sides else nothing,
            senses=nothing if senses is None else senses,
            columns=tuple(self.columns),
        )

    def _features(
        self,
        read: Read,
        python_groups: Mapping[str, PythonGroup],
        rows: pa.Table,
        has_vectors: bool,
        sense_phrases: list[str],
    ) -> tuple[Array, Any, Array | None]:
        """The dense and sparse matrices, and senses. Vectors fill the embedding group later."""
        dense = np.empty((len(rows), len(self.columns)))
        given, absent = set(rows.column_names), []
        for name, columns in self.groups.items():
            if name == "embedding" and has_vectors:
                continue
            if columns[0] in given:
                dense[:, self._spots(columns)] = retrieval.as_matrix(rows, columns)
            else:
                absent.append(name)
        selection = self.selection(read, python_groups, absent)
        computed, lists, senses = fetch_inputs(read, selection, rows, sense_phrases)
        dense[:, self._spots(selection.column_names)] = computed
        if not self.vocabulary:
            return dense, no_sparse_features(len(dense)), senses
        matrix = self._sparse_layout.sparse_part(rows if lists is None else lists)
        return dense, sparse.csr_array(matrix), senses

    def _spots(self, columns: Sequence[str]) -> list[int]:
        return [self._places[column] for column in columns]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {column: place for place, column in enumerate(self.columns)}

    @cached_property
    def _sparse_layout(self) -> MatrixLayout:
        return MatrixLayout([], self.vocabulary)

    @cached_property
    def _builtin_selections(self) -> dict[tuple[str, ...], Selection]:
        """Those made so far. Unlike users' groups, built-in ones cannot change in this process."""
        return {}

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


def with_words(phrases: Sequence[str]) -> list[str]:
    """The distinct phrases, and then their words: all that is encoded for them."""
    return list(dict.fromkeys([*phrases, *(word for own in phrases for word in own.split())]))


def _side_fields(group: str) -> list[str]:
    return {"embedding": ["embeddings"], "taxonomy": ["senses"]}.get(group, [])
