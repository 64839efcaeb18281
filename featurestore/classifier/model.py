"""A trained model: its report, its lineage, and its predictions for new pairs."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pyarrow as pa
from sqlalchemy import func, select
from sqlalchemy.orm import selectinload

from featurestore.classifier import evaluation, explanation, predictions, storage
from featurestore.classifier.estimators.examples import Array, unpack_texts
from featurestore.classifier.inference import batches, rules
from featurestore.classifier.inference.fetching import OneStatement, Read
from featurestore.classifier.inference.overrides import overrides, stated_mask
from featurestore.classifier.inference.predictor import Predictor
from featurestore.classifier.predictions import Progress
from featurestore.db.consistent_reads import ConsistentRead
from featurestore.db.database import Database
from featurestore.db.names import check_name
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.features.groups.registry import PythonGroup
from featurestore.features.pair_input import as_pair_table
from featurestore.features.retrieval import row_place
from featurestore.features.serving import FEW
from featurestore.lineage.changes import Lineage
from featurestore.models import ModelVersion, Prediction
from featurestore.notebooks import model_html
from featurestore.parallel.cluster import Scheduler, executor_for
from featurestore.training import inputs as pair_inputs
from featurestore.training.build import builder

if TYPE_CHECKING:
    import pandas as pd

_SPLITS = ("val", "test")
OnError = Literal["raise", "report"]


class Model:
    """An immutable version of a model. `FeatureStore.model` finds one by name."""

    def __init__(
        self, database: Database, python_groups: Mapping[str, PythonGroup], model_id: int
    ) -> None:
        self._database, self._python_groups = database, python_groups
        parts = (
            ModelVersion.subset_scores,
            ModelVersion.scores,
            ModelVersion.confusions,
            ModelVersion.ablations,
        )
        query = select(ModelVersion).filter_by(id=model_id).options(*map(selectinload, parts))
        with database.session() as session:
            record = session.scalar(query)
        if record is None:
            raise FeatureStoreError("This model has just been dropped.")
        self.record: ModelVersion = record
        self.id, self.name, self.version = model_id, record.name, record.version
        self.kind, self.labels, self.notes = record.kind, list(record.labels), list(record.notes)
        self.full_name = f"{self.name}_v{self.version}"
        self.graded = not self.labels
        self._made_from = Lineage(record.groups, record.sources)
        self._refusal = f"{self.full_name} was trained", "Refresh its set and train again"

    def __repr__(self) -> str:
        predicts = "graded" if self.graded else f"{len(self.labels)} classes"
        return f"<Model {self.name} v{self.version}: {self.kind}, {predicts}>"

    def _repr_html_(self) -> str:
        return model_html(self)

    def weighted_f1(self, split: str = "test") -> float | None:
        """None if the model is graded, or was not measured on that split."""
        return None if self.graded else self._score(split)

    def spearman(self, split: str = "test") -> float | None:
        """A graded model's rank correlation with the ratings. None if it was not measured."""
        return self._score(split) if self.graded else None

    def report(self) -> dict[str, Any]:
        """Scores, confusions, ablations and lineage, as plain values."""
        record, metric = self.record, evaluation.metric_name(self.graded)
        scored = {row.split for row in record.subset_scores}
        measured = [split for split in ("holdout", *_SPLITS) if split in scored]
        return deepcopy(
            {
                "name": self.name,
                "version": self.version,
                "kind": self.kind,
                "labels": self.labels,
                "metric": metric,
                **{f"{split}_{metric}": self._score(split) for split in _SPLITS},
                "splits": {split: self._split_report(split) for split in measured},
                "notes": self.notes,
                "created_at": record.created_at.isoformat(),
                "settings": record.settings,
                "groups": [{"name": g["name"], "version": g["version"]} for g in record.groups],
                "sources": record.sources,
                "training_set": record.set_lineage,
            }
        )

    def stale_because(self) -> list[str]:
        """How the store's sources and definitions differ from its own. Empty if they do not."""
        with self._database.begin() as connection:
            return self._made_from.stale_because(connection, self._python_groups)

    def training_pairs(self) -> list[tuple[str, str]]:
        """The distinct pairs that it learned from, in normal form. Empty if they are not known."""
        sides = unpack_texts(self._predictor.fitted.training_sides)
        return list(zip(sides[::2], sides[1::2], strict=True))

    def predict(
        self, pairs: Any, *, allow_stale: bool = False, errors: OnError = "raise"
    ) -> pd.DataFrame:
        """A row for each pair, in order: x, y, predicted, probability, and p(label) for each label.

        A model from `teach` adds stated_by: the reviewer or thesaurus whose word won, if any.
        A graded model gives x, y and score. With `errors="report"`, a bad row does not fail the
        others: it gets no prediction, and a last column, `error`, says why.

        This writes nothing. It reads the sources that the model was trained on, whatever has been
        loaded since, and refuses if one is gone or a group was redefined. With `allow_stale` it
        reads the store's sources instead, and checks nothing.
        """
        predictor = self._predictor
        table = predictor.with_errors(pairs) if _reports(errors) else as_pair_table(pairs)
        rows = self._rows(pair_inputs.GivenPairs(table, row_place, {}), allow_stale)
        return predictions.as_frame(rows, self.labels, pairs)

    def predicted_labels(self, given: pair_inputs.GivenPairs, allow_stale: bool) -> Array:
        """Each pair's likeliest class or, from a graded model, its score."""
        rows = self._rows(given, allow_stale)
        return np.asarray(rows["score" if self.graded else "predicted"].to_numpy())

    def evaluate(
        self,
        pairs: Any,
        *,
        label_map: evaluation.LabelMap = None,
        allow_stale: bool = False,
        **file_options: Any,
    ) -> dict[str, Any]:
        """Scores on a file's or an object's labelled pairs, as plain values. This writes nothing.

        `label_map` turns the pairs' labels into the model's, and skips those that it maps to None.
        `new_pairs` holds the score on the pairs that were not in training, in either order, and
        `new_words` the score on those with no word from training. If a thesaurus or a reviewer
        states any of the pairs, `unstated` holds the score on the others. `file_options` are
        `file_columns`, `encoding`, `tagged`, `header` and `sheet`, as for `materialize`.
        """
        given = predictions.read_pairs(self._database, pairs, wants_labels=True, **file_options)
        usable, truth, notes = evaluation.true_labels(given.table, self.labels, label_map)
        predicted = self.predicted_labels(given, allow_stale)[usable]
        scored = evaluation.normal_pairs(given.table.filter(usable))
        stated = stated_mask(self._database, scored)
        masks = evaluation.subsets(scored, self.training_pairs(), stated)
        scores = evaluation.summary(
            evaluation.subset_scores("", truth, predicted, masks),
            *evaluation.class_scores("", truth, predicted, self.labels),
        )
        metric = evaluation.metric_name(self.graded)
        notes = [*pair_inputs.readings(given.description), *notes]
        return {"model": self.full_name, "metric": metric, **scores, "notes": notes}

    def predict_into(
        self,
        batch: str,
        pairs: Any,
        *,
        replace: bool = False,
        allow_stale: bool = False,
        errors: OnError = "raise",
        progress: Progress = None,
        on_read: Callable[[str], None] | None = None,
        **file_options: Any,
    ) -> int:
        """Predict a file's or an object's pairs into store.predictions, and count the rows.

        A `batch` that the model already has is refused, unless you pass `replace`. `errors` is as
        for `predict`, and `file_options` as for `evaluate`. `on_read` is told how a file was read.
        """
        if check_name(batch, "a batch") in _SPLITS:
            raise FeatureStoreError(f"The batch {batch!r} is the set's split. Choose another name.")
        reports = _reports(errors)
        given = predictions.read_pairs(self._database, pairs, keep_empty=reports, **file_options)
        if on_read:
            for line in pair_inputs.readings(given.description):
                on_read(line)
        if reports:
            given = pair_inputs.GivenPairs(self._predictor.with_errors(given.table), row_place, {})
        with self._reading(allow_stale) as read:
            rows = self._predictor.rows(read, given, self._database)
            with self._database.begin() as writer:
                batches.make_room(writer, self.record, batch, replace)
                return batches.write(writer, self.record, batch, rows, len(given.table), progress)

    def predict_ppdb(
        self,
        *,
        replace: bool = False,
        allow_stale: bool = False,
        progress: Progress = None,
        scheduler: Scheduler = None,
        resume: bool | None = None,
    ) -> int:
        """As `predict_into`, for the batch ppdb: every PPDB rule that has no nonterminal.

        `scheduler` is as for `materialize`. An interrupted run carries on where it stopped, unless
        the model reads groups of your own. `resume` decides that for any model.
        """
        predictor = self._predictor
        with (
            builder(self._database) as owner,
            executor_for(scheduler) as executor,
            self._reading(allow_stale, executor) as read,
        ):
            return rules.label_rules(read, owner, self.record, predictor, replace, resume, progress)

    def restate_ppdb(self, *, allow_stale: bool = False) -> None:
        """Bring the batch ppdb into line with what reviewers and thesauri state now.

        Only the rules whose statement has changed are labelled again. If none has, this only reads.
        """
        if self._predictor.obeys_statements and rules.is_misstated(self._database, self.record):
            with self._reading(allow_stale) as read, self._database.begin() as writer:
                batches.lock_model(writer, self.record)
                rules.restate(read, writer, self.record, self._predictor)

    def error_count(self, batch: str) -> int:
        """How many rows of a batch in store.predictions have an error, and no prediction."""
        query = select(func.count(Prediction.error)).filter_by(model_id=self.id, batch=batch)
        with self._database.begin() as connection:
            return connection.scalars(query).one()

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
        pair, predictor = as_pair_table([(x, y, tags_x, tags_y)]), self._predictor
        with self._reading(allow_stale) as read:
            example = predictor.examples(read, pair)
            why = explanation.explain(read.connection, predictor.fitted, self.labels, example, top)
        if predictor.obeys_statements and (stated := overrides(self._database, example.pairs())):
            return why.overruled(*stated[0])
        return why

    @cached_property
    def _predictor(self) -> Predictor:
        with self._database.begin() as connection:
            fitted = storage.load(connection, self.record)
        encoder = self.record.settings["encoder"]
        return Predictor(self.full_name, self.labels, fitted, encoder, self._python_groups)

    def _score(self, split: str) -> float | None:
        scores = {(row.split, row.subset): row.score for row in self.record.subset_scores}
        return scores.get((split, "all"))

    def _split_report(self, split: str) -> dict[str, Any]:
        def own(rows: Iterable[Any]) -> list[Any]:
            return [row for row in rows if row.split == split]

        record, metric = self.record, evaluation.metric_name(self.graded)
        scores = evaluation.summary(
            own(record.subset_scores), own(record.scores), own(record.confusions)
        )
        ablations = sorted(own(record.ablations), key=lambda row: (row.change, row.group_name))
        scores["ablation"] = {
            row.group_name: {metric: scores[metric] + row.change, "change": row.change}
            for row in ablations
        }
        return scores

    def _reading(
        self, allow_stale: bool, executor: Executor | None = None
    ) -> AbstractContextManager[ConsistentRead]:
        return self._made_from.reading(
            self._database, self._python_groups, *self._refusal, allow_stale, executor
        )

    def _rows(self, given: pair_inputs.GivenPairs, allow_stale: bool) -> pa.Table:
        predictor = self._predictor
        reading: AbstractContextManager[Read]
        if 0 < len(given.table) <= FEW and predictor.fitted.inputs.fits_one_statement:
            entering = None if allow_stale else self._made_from.entering(*self._refusal)
            reading = nullcontext(OneStatement(self._database, entering))
        else:
            reading = self._reading(allow_stale)
        with reading as read:
            return pa.concat_tables(predictor.rows(read, given, self._database))


def _reports(errors: str) -> bool:
    if errors not in ("raise", "report"):
        raise FeatureStoreError(f'errors is "raise" or "report", not {excerpt(errors)}.')
    return errors == "report"
