"""Finding, listing and dropping models."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, text
from sqlalchemy.orm import Session

from featurestore.classifier import promotion
from featurestore.db.database import Database
from featurestore.db.locks import Lock, hold
from featurestore.lineage import versions
from featurestore.lineage.changes import Lineage, PythonGroups
from featurestore.models import ModelVersion, ModelWeight, Prediction


class Listing(NamedTuple):
    name: str
    version: int
    kind: str
    created_at: datetime
    training_set: str
    test_weighted_f1: float | None
    stale_because: list[str]
    test_spearman: float | None
    promoted: bool


def find(database: Database, name: str) -> int:
    """The id of the version that bless_v2 or bless@production names, or else of the latest."""
    sendable = str(name).replace("\0", "\\0")  # PostgreSQL refuses NUL.
    return int(database.fetch("SELECT engine.version_id('model', %s)", [sendable])[0][0])


def list_models(connection: Connection, python_groups: PythonGroups | None = None) -> list[Listing]:
    query = """
        SELECT m.name, m.version, m.kind, m.created_at, m.set_name || '_v' || m.set_version,
               (SELECT sum(f1 * support) / sum(support) FROM store.model_scores
                WHERE model_id = m.id AND split = 'test'),
               (SELECT score FROM store.model_subset_scores
                WHERE (model_id, split, subset, metric) = (m.id, 'test', 'all', 'spearman')),
               m.id IN (SELECT model_id FROM engine.production), m.groups, m.sources
        FROM store.models AS m ORDER BY m.name, m.version
    """
    listed = []
    for *facts, spearman, promoted, groups, sources in connection.execute(text(query)).all():
        reasons = Lineage(groups, sources).stale_because(connection, python_groups)
        listed.append(Listing._make((*facts, reasons, spearman, promoted)))
    return listed


def drop(session: Session, name: str, all_versions: bool, force: bool) -> list[int]:
    """Drop one version or all, with their scores and predictions. Returns their numbers."""
    connection = session.connection()
    hold(connection, Lock.SETS)
    name, known, dropped = versions.to_drop(connection, "model", name, None, all_versions)
    ids = [known[version] for version in dropped]
    promotion.before_drop(session, name, ids, force)
    # The model goes first: that waits for any predictions that are being written.
    connection.execute(delete(ModelVersion).where(ModelVersion.id.in_(ids)))
    for table in (ModelWeight, Prediction):
        connection.execute(delete(table).where(table.model_id.in_(ids)))
    return dropped
