"""Writing a named batch of a model's predictions, in one transaction."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, delete, select, text

from featurestore.classifier import predictions
from featurestore.errors import FeatureStoreError
from featurestore.models import ModelVersion, Prediction


def lock_model(connection: Connection, model: ModelVersion) -> None:
    """Make other writers of the model's batches wait, and any drop of the model."""
    connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
    if connection.scalar(select(ModelVersion.id).filter_by(id=model.id).with_for_update()) is None:
        raise FeatureStoreError(f"The model {model.name}_v{model.version} has been dropped.")


def check_absent(connection: Connection, model: ModelVersion, batch: str) -> None:
    query = select(Prediction.batch).filter_by(model_id=model.id, batch=batch).limit(1)
    if connection.scalar(query):
        raise FeatureStoreError(
            f"{model.name}_v{model.version} already has the batch {batch!r}. To write it anew, "
            "pass --replace."
        )


def make_room(connection: Connection, model: ModelVersion, batch: str, replace: bool) -> None:
    """Lock the model, and delete an earlier batch of that name or refuse it."""
    lock_model(connection, model)
    if replace:
        connection.execute(delete(Prediction).filter_by(model_id=model.id, batch=batch))
    else:
        check_absent(connection, model, batch)


def write(
    connection: Connection,
    model: ModelVersion,
    batch: str,
    parts: Iterable[pa.Table],
    total: int,
    progress: predictions.Progress,
) -> int:
    """Number the rows and store them. Returns their count."""
    done = 0
    for rows in parts:
        predictions.add(connection, model.id, batch, numbered(rows, done))
        done += len(rows)
        if progress:
            progress(done, total)
    return done


def numbered(rows: pa.Table, first: int) -> pa.Table:
    return rows.append_column("row_id", pa.array(np.arange(first, first + len(rows))))
