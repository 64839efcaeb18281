"""A trained classifier: its report, its lineage, and its verdicts on new pairs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, delete, func, select, text
from sqlalchemy.orm import selectinload

from featurestore.classifier import explanation, registry, storage
from featurestore.classifier.estimators.examples import Examples
from featurestore.classifier.inputs import Inputs
from featurestore.db.consistent_reads import ConsistentRead, consistent_read
from featurestore.db.database import Database
from featurestore.db.names import check_name
from featurestore.errors import FeatureStoreError
from featurestore.features.groups.embeddings import Vectors, open_encoder
from featurestore.features.groups.registry import PythonGroup
from featurestore.features.pair_input import as_pair_table
from featurestore.features.query import check_lengths
from featurestore.features.retrieval import to_frame
from featurestore.models import ModelVersion, Prediction
from featurestore.text import MAX_PHRASE_LENGTH
from featurestore.training import inputs as pair_inputs

if TYPE_CHECKING:
    import pandas as pd

_PAIRS_AT_ONCE = 16_384
_SPLITS = ("val", "test")
Progress = Callable[[int, int], None] | None


class Model:
    """An immutable version of a classifier. `FeatureStore.model` finds one by name."""

    def __init__(
        self, database: Database, python_groups: Mapping[str, PythonGroup], model_id: int
    ) -> None:
        self._database, self._python_groups = database, python_groups
        parts = (ModelVersion.scores, ModelVersion.confusions, ModelVersion.ablations)
        query = select(ModelVersion).filter_by(id=model_id).options(*map(selectinload, parts))
        with database.session() as session:
            record = session.scalar(query)
        if record is None:
            raise FeatureStoreError("This model has just been dropped.")
        self.record: ModelVersion = record
        self.id, self.name, self.version = model_id, record.name, record.version
        self.kind, self.labels, self.notes = record.kind, list(record.labels), list(record.notes)

    def __repr__(self) -> str:
        return f"<Model {self.name} v{self.version}: {self.kind}, {len(self.labels)} classes>"

    def weighted_f1(self, split: str = "test") -> float | None:
        """None if the model was not measured on that split."""
        scores = [score for score in self.record.scores if score.split == split]
        total = sum(score.support for score in scores)
        return sum(score.f1 * score.support for score in scores) / total if total else None

    def report(self) -> dict[str, Any]:
        """Scores, confusions, ablations and lineage, as plain values."""
        record = self.record
        measured = [s for s in ("holdout", *_SPLITS) if self.weighted_f1(s) is not None]
        return {
            "name": self.name,
            "version": self.version,
            "kind": self.kind,
            "labels": self.labels,
            **{f"{split}_weighted_f1": self.weighted_f1(split) for split in _SPLITS},
            "splits": {split: self._split_report(split) for split in measured},
            "notes": self.notes,
            "created_at": record.created_at.isoformat(),
            "settings": record.settings,
            "groups": [{"name": g["name"], "version": g["version"]} for g in record.groups],
            "sources": record.sources,
            "training_set": record.set_lineage,
        }

    def stale_because(self) -> list[str]:
        """How the sources and definitions that it reads have changed. Empty if none has."""
        with self._database.begin() as connection:
            return registry.stale_because(connection, self.id)

    def predict(self, pairs: Any, *, allow_stale: bool = False) -> "pd.DataFrame":
        """A row for each pair, in order: x, y, predicted, probability, and p(label) for each label.

        This writes nothing. A store that has changed since the training is refused, unless you
        pass `allow_stale`.
        """
        table = as_pair_table(pairs)
        given = pair_inputs.GivenPairs(table, "Row {} of the pairs (from 0)".format, {})
        empty = storage.verdicts(
            _numbered(table[:0], 0), self.labels, np.empty((0, len(self.labels)))
        )
        with consistent_read(self._database) as read:
            rows = pa.concat_tables([empty, *self._verdicts(read, [given], allow_stale)])
        frame: pd.DataFrame = to_frame(rows.select(["x", "y", "predicted", "probability"]), pairs)
        chances = rows["probabilities"].combine_chunks().flatten().to_numpy()
        columns = chances.reshape(-1, len(self.labels)).T
        return frame.assign(**{f"p({k})": v for k, v in zip(self.labels, columns, strict=True)})

    def predict_into(
        self,
        batch: str,
        pairs: Any,
        *,
        file_columns: str | None = None,
        encoding: str = "utf-8",
        tagged: bool = False,
        replace: bool = False,
        allow_stale: bool = False,
        progress: Progress = None,
    ) -> int:
        """Put the verdicts on a file's or an object's pairs in store.predictions, and count them.

        A `batch` that the model already has is refused, unless you pass `replace`.
        """
        if check_name(batch, "a batch") in _SPLITS:
            raise FeatureStoreError(f"The batch {batch!r} is the set's split. Choose another name.")
        form = pair_inputs.FileFormat(file_columns, encoding, tagged)
        given = pair_inputs.gather(self._database, {"train": pairs}, form)
        with consistent_read(self._database) as read:
            rows = self._verdicts(read, [given], allow_stale)
            return self._write(batch, rows, len(given.table), replace, progress)

    def predict_ppdb(
        self, *, replace: bool = False, allow_stale: bool = False, progress: Progress = None
    ) -> int:
        """As `predict_into`, for the batch ppdb: every PPDB rule that has no nonterminal."""
        short = f"greatest(length(x), length(y)) <= {MAX_PHRASE_LENGTH}"
        query = pair_inputs.rules_query(short).text.replace(":", "\\:")
        with consistent_read(self._database) as read:
            total = read.connection.scalar(text(f"SELECT count(*) FROM ({query}) AS rules"))
            if not total:
                raise FeatureStoreError("The store has no PPDB rule without nonterminals.")
            options = {"yield_per": _PAIRS_AT_ONCE}
            with closing(read.connection.execute(text(query), execution_options=options)) as found:
                parts = (
                    pair_inputs.GivenPairs(as_pair_table(rules), "Rule {}".format, {})
                    for rules in found.partitions()
                )
                rows = self._verdicts(read, parts, allow_stale)
                return self._write("ppdb", rows, total, replace, progress)

    def explain(
        self,
        x: str,
        y: str,
        tags_x: str | None = None,
        tags_y: str | None = None,
        *,
        top: int = 10,
        allow_stale: bool = False,
    ) -> explanation.Explanation:
        """The `top` features that decided a pair, with its paths and their sentences."""
        pair = as_pair_table([(x, y, tags_x, tags_y)])
        classifier, inputs = self._loaded
        with consistent_read(self._database) as read:
            self._check_fresh(read.connection, allow_stale)
            example = self._examples(read, pair)
            return explanation.explain(
                read.connection, classifier, inputs, self.labels, example, top
            )

    @cached_property
    def _loaded(self) -> tuple[storage.Classifier, Inputs]:
        with self._database.begin() as connection:
            return storage.load(connection, self.record)

    def _split_report(self, split: str) -> dict[str, Any]:
        record = self.record
        confusion: dict[str, dict[str, int]] = {}
        for cell in sorted(record.confusions, key=lambda cell: (cell.label, cell.predicted)):
            if cell.split == split:
                confusion.setdefault(cell.label, {})[cell.predicted] = cell.pairs
        keys = ("precision", "recall", "f1", "support")
        return {
            "weighted_f1": self.weighted_f1(split),
            "classes": {
                score.label: {key: getattr(score, key) for key in keys}
                for score in sorted(record.scores, key=lambda score: score.label)
                if score.split == split
            },
            "confusion": confusion,
            "ablation": {
                row.group_name: {"weighted_f1": row.weighted_f1, "change": row.change}
                for row in sorted(record.ablations, key=lambda row: (row.change, row.group_name))
                if row.split == split
            },
        }

    def _check_fresh(self, connection: Connection, allow_stale: bool) -> None:
        if allow_stale:
            return
        connection.execute(select(func.engine.check_model(self.id)))
        for group in self.record.groups:
            added = self._python_groups.get(group["name"])
            if added and added.group.version != group["version"]:
                raise FeatureStoreError(
                    f'The group "{group["name"]}" was redefined after {self.name}_v{self.version} '
                    "was trained. Train a new model, or pass allow_stale."
                )

    def _examples(self, read: ConsistentRead, pairs: pa.Table) -> Examples:
        vectors = None
        if recorded := self.record.settings["encoder"]:
            vectors = Vectors(open_encoder(recorded["name"]), read.connection)
            if vectors.encoder.checksum != recorded["checksum"]:
                raise FeatureStoreError(
                    f"The files of the encoder {recorded['name']} are not those that "
                    f"{self.name}_v{self.version} was trained with. Train a new model."
                )
        return self._loaded[1].examples(read, self._python_groups, pairs, vectors)

    def _verdicts(
        self, read: ConsistentRead, parts: Iterable[pair_inputs.GivenPairs], allow_stale: bool
    ) -> Iterator[pa.Table]:
        classifier, inputs = self._loaded
        self._check_fresh(read.connection, allow_stale)
        done = 0
        for part in parts:
            selection = inputs.selection(read.connection, self._python_groups, [*inputs.groups])
            check_lengths(part.table, selection, part.place)
            for start in range(0, len(part.table), _PAIRS_AT_ONCE):
                pairs = part.table.slice(start, _PAIRS_AT_ONCE)
                chances = classifier.probabilities(self._examples(read, pairs))
                yield storage.verdicts(_numbered(pairs, done), self.labels, chances)
                done += len(pairs)

    def _write(
        self, batch: str, parts: Iterable[pa.Table], total: int, replace: bool, progress: Progress
    ) -> int:
        done = 0
        with self._database.begin() as connection:
            connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
            # The lock orders the writers of one model's batches, and any drop after them.
            locked = select(ModelVersion.id).filter_by(id=self.id).with_for_update()
            if connection.scalar(locked) is None:
                raise FeatureStoreError(f"The model {self.name}_v{self.version} has been dropped.")
            own = {"model_id": self.id, "batch": batch}
            if replace:
                connection.execute(delete(Prediction).filter_by(**own))
            elif connection.scalar(select(Prediction.batch).filter_by(**own).limit(1)):
                raise FeatureStoreError(
                    f"{self.name}_v{self.version} already has the batch {batch!r}. To write it "
                    "anew, pass --replace."
                )
            for rows in parts:
                storage.add_predictions(connection, self.id, batch, rows)
                done += len(rows)
                if progress:
                    progress(done, total)
        return done


def _numbered(pairs: pa.Table, first: int) -> pa.Table:
    return pairs.append_column("row_id", pa.array(np.arange(first, first + len(pairs))))
