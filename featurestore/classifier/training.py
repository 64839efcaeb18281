"""Train a model on a set's training split, measure it on the others, and store it."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.classifier import evaluation, predictions, storage
from featurestore.classifier.estimators.base import Estimator
from featurestore.classifier.estimators.examples import Array, Examples, fold_numbers, pack_texts
from featurestore.classifier.estimators.kinds import KINDS
from featurestore.classifier.inference.inputs import Inputs
from featurestore.classifier.inference.overrides import stated_mask
from featurestore.classifier.labels import as_ratings, as_targets, check_classes, merge_copies
from featurestore.classifier.planning import Options, plan
from featurestore.db.consistent_reads import consistent_read
from featurestore.db.database import Database
from featurestore.db.names import check_name
from featurestore.errors import FeatureStoreError
from featurestore.features.groups.embeddings import Vectors
from featurestore.features.groups.encoder import DEFAULT_ENCODER, open_encoder
from featurestore.features.groups.registry import PythonGroup
from featurestore.lineage.versions import split_name
from featurestore.models import Ablation, ModelVersion
from featurestore.training.relations import MAX_NAME_LENGTH
from featurestore.training.training_set import TrainingSet

_HOLDOUT_FOLDS = 5


def train(
    database: Database,
    python_groups: Mapping[str, PythonGroup],
    training_set: TrainingSet,
    name: str | None,
    options: Options,
    progress: Callable[[int, int], None] | None = None,
) -> int:
    """Returns the new model's id."""
    name = check_name(training_set.name if name is None else name, "a model", MAX_NAME_LENGTH)
    if split_name(name)[1] is not None:
        raise FeatureStoreError(
            f"{name!r} cannot name a model: _v<number> names a version. Training under a name "
            "again makes its next version."
        )
    storage.check_writable(database)
    rows, notes = _labelled_rows(training_set)
    splits = rows["split"].to_numpy()
    truth = as_ratings(rows) if options.graded else rows["label"].to_numpy()
    train_rows = np.flatnonzero(splits == "train")
    if not options.graded:
        notes += check_classes(truth[train_rows], training_set.name, options.graded is False)

    steps = _Steps(progress)
    with consistent_read(database) as read:
        planned = plan(read.connection, training_set, rows, options)
        inputs = planned.inputs(training_set, options)
        steps.expect(2 + (len(inputs.groups) if options.ablation == "retrain" else 1))
        encoder = open_encoder(options.encoder or DEFAULT_ENCODER) if inputs.needs_vectors else None
        vectors = Vectors(encoder, read.connection) if encoder else None
        examples = inputs.examples(read, python_groups, rows, vectors)
        stated = stated_mask(read.connection, examples.pairs())
    if vectors:
        with database.begin() as connection:
            vectors.keep(connection)
    steps.done()

    kept, merged = merge_copies(examples, rows, truth, train_rows)
    if len(set(merged)) < 2:
        raise FeatureStoreError(
            f"Training needs pairs with different labels, and the train split of "
            f"{training_set.name} has none."
        )
    if repeats := len(train_rows) - len(kept):
        notes.append(f"Training rows that repeat a pair were merged with it: {repeats:,}.")
    trial = _Trial(examples, truth, stated, kept, merged, options)
    known = list(as_targets(merged).labels)
    if known and (unseen := set(truth) - set(known)):
        notes.append(f"Never predicted, since no training pair has them: {sorted(unseen)}.")
    record = ModelVersion(
        name=name,
        kind=options.kind,
        set_id=training_set.id,
        set_name=training_set.name,
        set_version=training_set.version,
        seed=options.seed,
        labels=known,
        columns=inputs.columns,
        groups=planned.groups,
        sources=planned.sources,
        set_lineage=training_set.lineage,
        settings=asdict(options)
        | {
            "graded": not known,
            "encoder": encoder and encoder.description(),
            "min_context_count": inputs.min_context_count,
            "training_pairs": len(trial.rows),
        },
        notes=[*planned.notes, *notes],
    )
    estimator = trial.fit(examples)
    steps.done()
    held_out = {split: np.flatnonzero(splits == split) for split in ("val", "test")}
    held_out = {split: places for split, places in held_out.items() if len(places)}
    batches = {}
    for split, places in held_out.items():
        own, outputs = rows.take(places), estimator.predict(examples.take(places))
        batch = predictions.as_rows(own, known, outputs)
        batches[split] = batch.append_column("row_id", own["row_id"])
    if held_out:
        trial.measure(record, estimator, inputs, held_out, steps)
    else:
        _measure_on_holdout(record, trial, inputs, steps)
    sides = pack_texts([side for pair in examples.take(kept).pairs() for side in pair])
    return storage.save(database, record, storage.Fitted(estimator, inputs, sides), batches)


class _Steps:
    def __init__(self, progress: Callable[[int, int], None] | None) -> None:
        self._progress = progress or (lambda done, total: None)
        self._done = self._total = 0

    def expect(self, total: int) -> None:
        self._total = total
        self._progress(self._done, total)

    def done(self) -> None:
        self._done += 1
        self._progress(self._done, self._total)


@dataclass(frozen=True)
class _Trial:
    """Fits to some rows of the examples, and measures on others."""

    examples: Examples
    # Every row's label, as the set gives it.
    truth: Array
    # Whether a thesaurus states each row's pair.
    stated: Array
    # The rows to fit to, and their labels once copies have been merged.
    rows: Array
    labels: Array
    options: Options

    def fit(self, examples: Examples, like: Estimator | None = None) -> Estimator:
        fit = like.refit if like else KINDS[self.options.kind].fit
        return fit(examples.take(self.rows), as_targets(self.labels), self.options.seed)

    def measure(
        self,
        record: ModelVersion,
        estimator: Estimator,
        inputs: Inputs,
        held_out: Mapping[str, Array],
        steps: _Steps,
    ) -> None:
        """Add scores, confusions and ablations to the record."""
        known = as_targets(self.labels).labels

        def predict(model: Estimator, examples: Examples) -> Array:
            outputs = model.predict(examples)
            return np.array(known, object)[outputs.argmax(axis=1)] if known else outputs[:, 0]

        training_pairs, whole = self.examples.take(self.rows).pairs(), {}
        for split, places in held_out.items():
            own, truth = self.examples.take(places), self.truth[places]
            predicted = predict(estimator, own)
            masks = evaluation.subsets(own.pairs(), training_pairs, self.stated[places])
            record.subset_scores += evaluation.subset_scores(split, truth, predicted, masks)
            scores, confusions = evaluation.class_scores(split, truth, predicted, record.labels)
            record.scores += scores
            record.confusions += confusions
            whole[split] = evaluation.score(truth, predicted)
        method = self.options.ablation
        for group in inputs.groups if method != "none" and len(inputs.groups) > 1 else ():
            model, examples = estimator, self.examples
            if method == "retrain":
                examples = inputs.dropped(examples, group)
                model = self.fit(examples, like=estimator)
                steps.done()
            for split, places in held_out.items():
                own = examples.take(places)
                if method == "shuffle":
                    own = inputs.shuffled(own, group, self.options.seed)
                before, after = (
                    whole[split],
                    evaluation.score(self.truth[places], predict(model, own)),
                )
                if before is not None and after is not None:
                    row = Ablation(split=split, group_name=group, change=after - before)
                    row.weighted_f1 = after if known else None
                    record.ablations.append(row)


def _measure_on_holdout(record: ModelVersion, trial: _Trial, inputs: Inputs, steps: _Steps) -> None:
    """For a set with only training pairs: score a second model, trained without a fifth of them."""
    own, classes = trial.examples.take(trial.rows), as_targets(trial.labels).classes()
    is_held = fold_numbers(own, classes, _HOLDOUT_FOLDS, trial.options.seed) == _HOLDOUT_FOLDS - 1
    if not is_held.any() or len(set(trial.labels[~is_held])) < 2:
        record.notes.append("There are no scores, since the set has too few pairs to hold any out.")
        return
    record.notes.append(
        "The set has no labelled val or test pairs. The holdout scores are those of a second "
        "model, trained on four fifths of the pairs and measured on the rest."
    )
    places = np.arange(len(own))
    kept, stated = places[~is_held], trial.stated[trial.rows]
    second = _Trial(own, trial.labels, stated, kept, trial.labels[kept], trial.options)
    second.measure(record, second.fit(own), inputs, {"holdout": places[is_held]}, steps)


def _labelled_rows(training_set: TrainingSet) -> tuple[pa.Table, list[str]]:
    rows = pa.concat_tables(training_set.batches(sparse=True))
    rows = rows.filter(pc.not_equal(rows["split"], "unused"))
    unlabelled = rows["label"].null_count
    notes = [f"Pairs without a label were skipped: {unlabelled:,}."] if unlabelled else []
    return rows.filter(rows["label"].is_valid()), notes
