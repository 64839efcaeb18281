"""One version of a training set: its rows, its lineage, and the same features for new pairs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from psycopg import sql
from psycopg.errors import UndefinedTable
from sqlalchemy import Connection, select
from sqlalchemy.orm import selectinload

from featurestore.db.consistent_reads import consistent_read
from featurestore.db.database import Database
from featurestore.db.driver import driver
from featurestore.db.schema.catalog import Column
from featurestore.errors import FeatureStoreError
from featurestore.features import retrieval
from featurestore.features.groups.registry import PythonGroup
from featurestore.features.pair_input import as_pair_table
from featurestore.lineage.changes import Lineage, source_record
from featurestore.models import SetVersion
from featurestore.notebooks import set_html
from featurestore.readers.files import PathLike
from featurestore.readers.pairs.columns import PAIR_COLUMNS, PairProblem, split_name
from featurestore.sources.loading import Progress
from featurestore.training import relations, versions
from featurestore.training.inputs import GivenPairs
from featurestore.training.materialize import Recipe, Running, materialize
from featurestore.training.splits import SplitSummary

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray
    from scipy.sparse import csr_matrix

    from featurestore.parallel.cluster import Scheduler


class TrainingSet:
    """An immutable version of a training set. `FeatureStore.training_set` finds one by name."""

    def __init__(
        self, database: Database, python_groups: Mapping[str, PythonGroup], set_id: int
    ) -> None:
        self._database, self._python_groups = database, python_groups
        lineage = (selectinload(SetVersion.sources), selectinload(SetVersion.groups))
        with database.session() as session:
            record = session.scalar(select(SetVersion).filter_by(id=set_id).options(*lineage))
            if record is None:
                raise FeatureStoreError("This training set has just been dropped.")
            self.record: SetVersion = record
            self._made_from = Lineage.of(session.connection(), "set", set_id)
            self.features: list[Column] = relations.stored_columns(
                session.connection(), record.name, record.version
            )
        self.id, self.name, self.version = set_id, record.name, record.version
        self.columns: list[str] = list(record.columns)
        self.notes: list[str] = list(record.notes)
        self.summary = SplitSummary(**record.summary)
        self.recipe = Recipe(**record.settings["recipe"])

    def __len__(self) -> int:
        return self.record.row_count

    @cached_property
    def vocabulary(self) -> list[str]:
        """The sparse features, which the training split decided."""
        with self._database.begin(repeatable=True) as connection:
            self._check_exists(connection)
            return list(versions.vocabulary(connection, self.id))

    @cached_property
    def labels(self) -> list[str]:
        query = sql.SQL("SELECT DISTINCT label FROM {} WHERE label IS NOT NULL")
        with self._database.begin() as connection, self._reading_rows():
            self._check_exists(connection)
            rows = driver(connection).execute(query.format(relations.rows_table(self.id)))
            return sorted(label for (label,) in rows)

    @property
    def lineage(self) -> dict[str, Any]:
        """What the set was made from, as plain values."""
        return {
            "name": self.name,
            "version": self.version,
            "created_at": self.record.created_at.isoformat(),
            "rows": len(self),
            "sources": [source_record(source) for source in self.record.sources],
            "groups": [{"name": g.name, "version": g.version} for g in self.record.groups],
            "settings": self.record.settings,
        }

    def stale_because(self) -> list[str]:
        """How the store's sources and definitions differ from its own. Empty if they do not."""
        with self._database.begin() as connection:
            self._check_exists(connection)
            return self._made_from.stale_because(connection, self._python_groups)

    def pinned_database(self) -> Database:
        """The database under the set's own sources, if the store still has them all."""
        return self._made_from.pinned(self._database)

    def batches(self, split: str | None = None, sparse: bool = False) -> Iterator[pa.Table]:
        """The rows in order, as Arrow tables of bounded size.

        With `sparse`, the lists sparse_names and sparse_values follow. They also hold names that
        are not in the vocabulary.
        """
        return self._read([*relations.LEADING, *self.features], split, sparse)

    def to_arrow(self, split: str | None = None) -> pa.Table:
        return pa.concat_tables(self.batches(split))

    def to_pandas(self, split: str | None = None) -> pd.DataFrame:
        """The rows of training.<name>, in order. NULL is NaN."""
        frame: pd.DataFrame = retrieval.to_frame(self.to_arrow(split))
        return frame

    def to_sparse(self, split: str | None = None) -> tuple[csr_matrix, NDArray[Any], list[str]]:
        """A matrix of the dense and then the sparse features, the labels, and the columns' names.

        NULL becomes 0.
        """
        rows = pa.concat_tables(self.batches(split, sparse=True))
        labels = rows["label"].to_numpy(zero_copy_only=False)
        return self._matrix(rows), labels, [*self.columns, *self.vocabulary]

    def export(self, path: PathLike, split: str | None = None, *, overwrite: bool = False) -> int:
        """Write a .parquet, .csv, .npz or .svm file, whole or not at all. Returns its rows.

        An existing file is replaced only if it is an unchanged earlier export, or with `overwrite`.
        """
        from featurestore.training.exports import export

        return export(self, path, split, overwrite=overwrite)

    def transform(self, pairs: Any, *, sparse: bool = False, allow_stale: bool = False) -> Any:
        """New pairs with exactly this set's columns, in its order.

        The result is a DataFrame of the dense columns or, with `sparse`, a matrix like that of
        `to_sparse`. It reads the set's own sources, and refuses if one is gone or a group was
        redefined. With `allow_stale` it reads the store's sources instead, and checks nothing.
        """
        rows = self.compute(as_pair_table(pairs), sparse=sparse, allow_stale=allow_stale)
        return self._matrix(rows) if sparse else retrieval.to_frame(rows, like=pairs)

    def compute(self, pairs: pa.Table, *, sparse: bool, allow_stale: bool = False) -> pa.Table:
        """As `transform`, from Arrow to Arrow. Sparse features come as in `batches`."""
        since = f"{self.name}_v{self.version} was made"
        with self._made_from.reading(
            self._database, self._python_groups, since, "Refresh the set", allow_stale
        ) as read:
            self._check_exists(read.connection)
            selection = self.recipe.selection(read.connection, self._python_groups)
            defined = {column.name: column for column in selection.columns}
            if lost := [name for name in self.columns if name not in defined]:
                raise FeatureStoreError(f"The feature {lost[0]} no longer exists. Refresh the set.")
            selection = replace(selection, columns=tuple(defined[name] for name in self.columns))
            rows = retrieval.compute(
                read, selection if sparse else selection.without_sparse(), pairs
            )
        if sparse and not selection.sparse:
            for field in retrieval.SPARSE_FIELDS:
                rows = rows.append_column(field, pa.repeat(pa.scalar([], field.type), len(rows)))
        return rows

    def refresh(
        self,
        progress: Progress | None = None,
        *,
        full: bool = False,
        scheduler: Scheduler = None,
        replicas: str | Sequence[str] = (),
        resume: bool | None = None,
    ) -> TrainingSet:
        """The next version: the same pairs, splits and settings, on the store as it is now.

        Built-in groups that have not changed are copied, unless you pass `full`.
        The other keywords are those of `FeatureStore.materialize`.
        """
        pairs = pa.concat_tables(self._read(relations.LEADING, None, False)).select(PAIR_COLUMNS)
        description = self.record.settings["input"] | {"refreshed_from": self.version}
        given = GivenPairs(pairs, retrieval.row_place, description)
        running = Running(scheduler, replicas, resume, earlier=None if full else self.record)
        with self._reading_rows():
            set_id = materialize(
                self._database,
                self._python_groups,
                self.name,
                given,
                self.recipe,
                progress,
                running,
            )
        return TrainingSet(self._database, self._python_groups, set_id)

    def compare(self, later: TrainingSet) -> versions.Comparison:
        """How each feature of another set or version differs from this one's."""
        with self._database.begin(repeatable=True) as connection, self._reading_rows(later):
            self._check_exists(connection)
            later._check_exists(connection)
            return versions.compare(connection, self.record, later.record)

    def __repr__(self) -> str:
        return (
            f"<TrainingSet {self.name} v{self.version}: {len(self):,} rows ({self.split_sizes()}), "
            f"{len(self.columns)} dense columns>"
        )

    def _repr_html_(self) -> str:
        return set_html(self)

    def split_sizes(self) -> str:
        """Such as "train 700, test 250, val 50"."""
        by_size = sorted(self.summary.rows.items(), key=lambda item: -item[1])
        return ", ".join(f"{split} {count:,}" for split, count in by_size)

    def _matrix(self, rows: pa.Table) -> csr_matrix:
        from featurestore.training.matrix import to_csr

        return to_csr(rows, self.columns, self.vocabulary)

    def _check_exists(self, connection: Connection) -> None:
        if connection.scalar(select(SetVersion.id).filter_by(id=self.id)) is None:
            raise FeatureStoreError(f"{self.name}_v{self.version} has been dropped.")

    @contextmanager
    def _reading_rows(self, *others: TrainingSet) -> Iterator[None]:
        """A drop can commit after a transaction has seen the set's record."""
        try:
            yield
        except (UndefinedTable, FeatureStoreError) as error:
            if isinstance(error.__cause__ or error, UndefinedTable):
                with self._database.begin() as connection:
                    for version in (self, *others):
                        version._check_exists(connection)
            raise

    def _read(
        self, columns: Sequence[Column], split: str | None, sparse: bool
    ) -> Iterator[pa.Table]:
        try:
            split = None if split is None else split_name(split)
        except PairProblem as error:
            raise FeatureStoreError(f"Cannot read {self.name}: {error.problem}.") from None
        if split is not None and split not in self.summary.rows:
            raise FeatureStoreError(
                f"{self.name} has no {split} split. It has {self.split_sizes()}."
            )
        size = retrieval.chunk_size(len(self))

        def fetch(connection: Connection, start: int) -> pa.Table:
            relation = sql.SQL("{} WHERE row_id BETWEEN {} AND {} AND {}").format(
                relations.rows_table(self.id),
                start,
                start + size - 1,
                sql.SQL("split = {}").format(split) if split else sql.SQL("true"),
            )
            rows = retrieval.fetch(connection, relation, retrieval.fields(columns), sparse=sparse)
            return retrieval.in_order(rows, "row_id")

        with consistent_read(self._database) as read, self._reading_rows():
            self._check_exists(read.connection)
            chunks = read.map(fetch, range(0, len(self), size))
            yield from (rows for rows in chunks if len(rows))
