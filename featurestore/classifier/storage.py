"""Saving and loading models. Their parameters are numbers and text, never code."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, select, text
from sqlalchemy.orm import Session

from featurestore.classifier import predictions
from featurestore.classifier.estimators.base import Estimator
from featurestore.classifier.estimators.examples import Array, pack_texts, unpack_texts
from featurestore.classifier.estimators.kinds import KINDS
from featurestore.classifier.estimators.linear import Linear
from featurestore.classifier.inference.inputs import Inputs
from featurestore.db.binary_copy import copy_binary
from featurestore.db.database import Database
from featurestore.db.locks import Lock, hold
from featurestore.errors import FeatureStoreError
from featurestore.lineage.versions import next_version
from featurestore.models import ModelVersion, SetVersion

# Raise this, and convert stored models in a migration, when the arrays change their meaning.
_FORMAT = 2


@dataclass(frozen=True)
class Fitted:
    """All that is needed to predict and evaluate. It holds no connection, and never changes."""

    estimator: Estimator
    inputs: Inputs
    # The training pairs' x and y in turn, in normal form, as `pack_texts` gives them.
    training_sides: Array


def check_writable(database: Database) -> None:
    """Fail before the training, for a role or a server that cannot store a model."""
    with database.begin() as connection:
        connection.execute(text("UPDATE store.models SET seed = seed WHERE false"))


def save(
    database: Database, record: ModelVersion, fitted: Fitted, batches: Mapping[str, pa.Table]
) -> int:
    """Store the next version of a model and its predictions, in one transaction."""
    estimator, inputs = fitted.estimator, fitted.inputs
    arrays: dict[str, Any] = estimator.to_arrays() | {
        "vocabulary": pack_texts(inputs.vocabulary),
        "training_sides": fitted.training_sides,
    }
    file = io.BytesIO()
    np.savez(file, format=_FORMAT, **arrays)
    record.parameters = file.getvalue()
    weights = None
    if isinstance(estimator, Linear):
        record.settings = record.settings | {"c": estimator.c}
        if record.labels:  # For features.classify.
            record.intercepts = estimator.intercepts.tolist()
            names = [*inputs.columns, *inputs.vocabulary]
            weights = pa.table({"feature": names, "weights": predictions.lists(estimator.weights)})
    with database.begin() as connection, Session(connection) as session:
        hold(connection, Lock.SETS)
        record.version = next_version(connection, "model", record.name)
        # The set may have been dropped during the training.
        record.set_id = connection.scalar(select(SetVersion.id).filter_by(id=record.set_id))
        session.add(record)
        session.flush()
        if weights is not None:
            weights = weights.append_column("model_id", pa.repeat(record.id, len(weights)))
            copy_binary(connection, "store.model_weights", weights)
        for batch, rows in batches.items():
            predictions.add(connection, record.id, batch, rows)
        return record.id


def load(connection: Connection, record: ModelVersion) -> Fitted:
    stored = connection.scalar(select(ModelVersion.parameters).filter_by(id=record.id))
    if stored is None:
        raise FeatureStoreError(f"The model {record.name}_v{record.version} has been dropped.")
    try:
        with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
            if arrays["format"] != _FORMAT:
                raise ValueError("they are in another version's format")
            vocabulary, sides = unpack_texts(arrays["vocabulary"]), arrays["training_sides"]
            estimator = KINDS[record.kind].from_arrays(arrays)
    except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise FeatureStoreError(
            f"Cannot read the parameters of {record.name}_v{record.version}. Train it again."
        ) from error
    groups = {group["name"]: group["columns"] for group in record.groups}
    count = record.settings["min_context_count"]
    inputs = Inputs(
        groups, vocabulary, count, estimator.reads_further_groups, estimator.is_symmetric
    )
    return Fitted(estimator, inputs, sides)
