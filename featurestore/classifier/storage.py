"""Models and their predictions in the store. A model's parameters are numbers, never code."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, select, text
from sqlalchemy.orm import Session

from featurestore.classifier.estimators.ensemble import Ensemble
from featurestore.classifier.estimators.examples import Array, pack_texts, unpack_texts
from featurestore.classifier.estimators.linear import Linear
from featurestore.classifier.inputs import Inputs
from featurestore.db.binary_copy import copy_binary
from featurestore.db.database import Database
from featurestore.db.locks import Lock, hold
from featurestore.errors import FeatureStoreError
from featurestore.features.query import PAIR
from featurestore.models import ModelVersion, SetVersion
from featurestore.training.versions import next_version

Classifier: TypeAlias = Ensemble | Linear

# Raise this when stored parameters come to mean something else.
_FORMAT = 1


def check_writable(database: Database) -> None:
    """Fail now, and not after the training, for a role or a server that cannot store a model."""
    with database.begin() as connection:
        connection.execute(text("UPDATE store.models SET seed = seed WHERE false"))


def save(
    database: Database,
    record: ModelVersion,
    classifier: Classifier,
    inputs: Inputs,
    batches: Mapping[str, pa.Table],
) -> int:
    """Store the next version of a model, whole or not at all."""
    arrays: dict[str, Any] = classifier.to_arrays()
    file = io.BytesIO()
    np.savez(file, format=_FORMAT, vocabulary=pack_texts(inputs.vocabulary), **arrays)
    record.parameters = file.getvalue()
    if isinstance(classifier, Linear):
        record.intercepts = classifier.intercepts.tolist()
        record.settings = record.settings | {"c": classifier.c}
    with database.begin() as connection, Session(connection) as session:
        hold(connection, Lock.SETS)
        record.version = next_version(connection, "model", record.name)
        # The set may have been dropped during the training.
        record.set_id = connection.scalar(select(SetVersion.id).filter_by(id=record.set_id))
        session.add(record)
        session.flush()
        if isinstance(classifier, Linear):
            names = [*inputs.columns, *inputs.vocabulary]
            weights = pa.table({"feature": names, "weights": _lists(classifier.weights)})
            copy_binary(connection, "store.model_weights", _of_model(weights, record.id))
        for batch, rows in batches.items():
            add_predictions(connection, record.id, batch, rows)
        return record.id


def load(connection: Connection, record: ModelVersion) -> tuple[Classifier, Inputs]:
    stored = connection.scalar(select(ModelVersion.parameters).filter_by(id=record.id))
    if stored is None:
        raise FeatureStoreError(f"The model {record.name}_v{record.version} has been dropped.")
    try:
        with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
            if arrays["format"] != _FORMAT:
                raise ValueError("they are in another version's format")
            vocabulary = unpack_texts(arrays["vocabulary"])
            classifier = (Linear if record.kind == "linear" else Ensemble).from_arrays(arrays)
    except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise FeatureStoreError(
            f"Cannot read the parameters of {record.name}_v{record.version}. Train it again."
        ) from error
    groups = {group["name"]: group["columns"] for group in record.groups}
    count = record.settings["min_context_count"]
    return classifier, Inputs(groups, vocabulary, count, sides=record.kind == "ensemble")


def verdicts(pairs: pa.Table, labels: Sequence[str], probabilities: Array) -> pa.Table:
    """The pairs, which have a row_id, with their columns of store.predictions."""
    return pa.table(
        {
            **{name: pairs[name] for name in ("row_id", *PAIR, "label")},
            "predicted": pa.array(labels).take(probabilities.argmax(axis=1)),
            "probability": probabilities.max(axis=1),
            "probabilities": _lists(probabilities),
        }
    )


def add_predictions(connection: Connection, model_id: int, batch: str, rows: pa.Table) -> None:
    rows = _of_model(rows, model_id).append_column("batch", pa.repeat(batch, len(rows)))
    copy_binary(connection, "store.predictions", rows)


def _of_model(rows: pa.Table, model_id: int) -> pa.Table:
    return rows.append_column("model_id", pa.repeat(model_id, len(rows)))


def _lists(matrix: Array) -> pa.Array:
    offsets = np.arange(0, matrix.size + 1, matrix.shape[1])
    return pa.ListArray.from_arrays(offsets, matrix.ravel())
