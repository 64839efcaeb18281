"""Train a classifier on a set's training split, measure it on the others, and store it."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.classifier import storage
from featurestore.classifier.estimators.ensemble import Ensemble
from featurestore.classifier.estimators.examples import Array, Examples, fold_numbers
from featurestore.classifier.estimators.linear import Linear
from featurestore.classifier.evaluation import evaluate, weighted_f1
from featurestore.classifier.inputs import Inputs
from featurestore.classifier.planning import Options, plan
from featurestore.classifier.storage import Classifier
from featurestore.db.consistent_reads import consistent_read
from featurestore.db.database import Database
from featurestore.db.names import check_name
from featurestore.errors import FeatureStoreError
from featurestore.features.groups.embeddings import DEFAULT_ENCODER, Vectors, open_encoder
from featurestore.features.groups.registry import PythonGroup
from featurestore.models import Ablation, ModelVersion
from featurestore.training.relations import MAX_NAME_LENGTH
from featurestore.training.training_set import TrainingSet
from featurestore.training.versions import split_name

MAX_CLASSES = 100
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
    splits, labels = (rows[column].to_numpy() for column in ("split", "label"))
    taught = np.flatnonzero(splits == "train")
    known = sorted(set(labels[taught]))
    if not 2 <= len(known) <= MAX_CLASSES:
        raise FeatureStoreError(
            f"Training needs 2 to {MAX_CLASSES} different labels, and the train split of "
            f"{training_set.name} has {len(known):,}. Is the right column its label?"
        )
    if unseen := set(labels) - set(known):
        notes.append(f"Never predicted, since no training pair has them: {sorted(unseen)}.")

    steps = _Steps(progress)
    with consistent_read(database) as read:
        planned = plan(read.connection, training_set, rows, options)
        inputs = planned.inputs(training_set, options)
        steps.expect(2 + (len(inputs.groups) if options.ablation == "retrain" else 1))
        encoder = open_encoder(options.encoder or DEFAULT_ENCODER) if inputs.needs_vectors else None
        vectors = Vectors(encoder, read.connection) if encoder else None
        examples = inputs.examples(read, python_groups, rows, vectors)
    if vectors:
        with database.begin() as connection:
            vectors.keep(connection)
    steps.done()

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
            "encoder": encoder and {"name": encoder.name, "checksum": encoder.checksum},
            "min_context_count": inputs.min_context_count,
            "training_pairs": len(taught),
        },
        notes=[*planned.notes, *notes],
    )
    trial = _Trial(examples, labels, taught, options)
    classifier = trial.fit(examples)
    steps.done()
    held = {split: np.flatnonzero(splits == split) for split in ("val", "test") if split in splits}
    verdicts = {
        split: storage.verdicts(
            rows.take(places), known, classifier.probabilities(examples.take(places))
        )
        for split, places in held.items()
    }
    if held:
        trial.measure(record, classifier, inputs, held, steps)
    else:
        _measure_on_holdout(record, trial, inputs, steps)
    return storage.save(database, record, classifier, inputs, verdicts)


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
    """Fitting sees only the rows that are `taught`."""

    examples: Examples
    labels: Array
    taught: Array
    options: Options

    def fit(self, examples: Examples, like: Classifier | None = None) -> Classifier:
        classes = np.unique(self.labels[self.taught], return_inverse=True)[1]
        own = examples.take(self.taught)
        if self.options.kind == "ensemble":
            return Ensemble.fit(own, classes, self.options.seed)
        c = like.c if isinstance(like, Linear) else None
        return Linear.fit(own, classes, self.options.seed, c)

    def measure(
        self,
        record: ModelVersion,
        classifier: Classifier,
        inputs: Inputs,
        held: Mapping[str, Array],
        steps: _Steps,
    ) -> None:
        """Add scores, confusions and ablations to the record."""
        known = np.unique(self.labels[self.taught])

        def predict(model: Classifier, examples: Examples) -> Array:
            return np.asarray(known[model.probabilities(examples).argmax(axis=1)])

        whole = {}
        for split, places in held.items():
            predicted = predict(classifier, self.examples.take(places))
            scores, confusions = evaluate(split, self.labels[places], predicted, record.labels)
            record.scores += scores
            record.confusions += confusions
            whole[split] = weighted_f1(self.labels[places], predicted)
        method = self.options.ablation
        for group in inputs.groups if method != "none" and len(inputs.groups) > 1 else ():
            model, examples = classifier, self.examples
            if method == "retrain":
                examples = inputs.dropped(examples, group)
                model = self.fit(examples, like=classifier)
                steps.done()
            for split, places in held.items():
                own = examples.take(places)
                if method == "shuffle":
                    own = inputs.shuffled(own, group, self.options.seed)
                f1 = weighted_f1(self.labels[places], predict(model, own))
                record.ablations.append(
                    Ablation(
                        split=split, group_name=group, weighted_f1=f1, change=f1 - whole[split]
                    )
                )


def _measure_on_holdout(record: ModelVersion, trial: _Trial, inputs: Inputs, steps: _Steps) -> None:
    """For a set that is all training pairs: a second model, which a fifth of them never taught."""
    is_held = fold_numbers(trial.labels, _HOLDOUT_FOLDS, trial.options.seed) == _HOLDOUT_FOLDS - 1
    rest = np.flatnonzero(~is_held)
    if not is_held.any() or len(set(trial.labels[rest])) < 2:
        record.notes.append("There are no scores, since the set has no pairs to spare for them.")
        return
    record.notes.append(
        "The set has no labelled val or test pairs. The holdout scores are those of a second "
        "model, trained on four fifths of the pairs and measured on the rest."
    )
    second = _Trial(trial.examples, trial.labels, rest, trial.options)
    held = {"holdout": np.flatnonzero(is_held)}
    second.measure(record, second.fit(trial.examples), inputs, held, steps)


def _labelled_rows(training_set: TrainingSet) -> tuple[pa.Table, list[str]]:
    rows = pa.concat_tables(training_set.batches(sparse=True))
    rows = rows.filter(pc.not_equal(rows["split"], "unused"))
    unlabelled = rows["label"].null_count
    notes = [f"Pairs without a label were skipped: {unlabelled:,}."] if unlabelled else []
    return rows.filter(rows["label"].is_valid()), notes
