"""Finding, listing and dropping models."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, text

from featurestore.db.locks import Lock, hold
from featurestore.errors import FeatureStoreError
from featurestore.models import ModelVersion, ModelWeight, Prediction
from featurestore.training.versions import split_name


class Listing(NamedTuple):
    name: str
    version: int
    kind: str
    created_at: datetime
    training_set: str
    test_weighted_f1: float | None
    stale_because: list[str]


def find(connection: Connection, name: str) -> int:
    """The id of the version that a name like bless_v2 gives, or else of the latest."""
    return int(connection.scalars(text("SELECT engine.model_id(:name)"), {"name": name}).one())


def list_models(connection: Connection) -> list[Listing]:
    query = """
        SELECT m.name, m.version, m.kind, m.created_at, m.set_name || '_v' || m.set_version,
               (SELECT sum(f1 * support) / sum(support) FROM store.model_scores
                WHERE model_id = m.id AND split = 'test'),
               engine.model_changes(m.id)
        FROM store.models AS m ORDER BY m.name, m.version
    """
    return [Listing(*row) for row in connection.execute(text(query))]


def stale_because(connection: Connection, model_id: int) -> list[str]:
    query = text("SELECT engine.model_changes(:id)")
    return list(connection.scalars(query, {"id": model_id}).one())


def drop(connection: Connection, name: str, all_versions: bool) -> list[int]:
    """Drop one version or all, with their scores and predictions. Returns their numbers."""
    hold(connection, Lock.SETS)
    find(connection, name)
    name, version = split_name(name)
    chosen = select(ModelVersion.id, ModelVersion.version).filter_by(name=name)
    found = connection.execute(chosen if version is None else chosen.filter_by(version=version))
    ids = {row.version: row.id for row in found}
    if len(ids) > 1 and not all_versions:
        raise FeatureStoreError(
            f"{name} has {len(ids)} versions. Name one, as {name}_v{max(ids)}, or ask for all "
            "versions (--all)."
        )
    # The model goes first: that waits for any predictions that are being written.
    connection.execute(delete(ModelVersion).where(ModelVersion.id.in_(ids.values())))
    for table in (ModelWeight, Prediction):
        connection.execute(delete(table).where(table.model_id.in_(ids.values())))
    return sorted(ids)
