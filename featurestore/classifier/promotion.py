"""NAME@production: the version of a model that applications use. Only a promotion moves it."""

from collections.abc import Sequence

from sqlalchemy import func, select, text, update
from sqlalchemy.orm import Session

from featurestore.db.locks import Lock, hold
from featurestore.errors import FeatureStoreError
from featurestore.lineage import versions
from featurestore.lineage.changes import Lineage, PythonGroups
from featurestore.models import ModelVersion, Promotion

# An unload waits for this lock, and then sees that the model is promoted.
_LOCK_SOURCES = text("""
    SELECT FROM store.sources WHERE id IN (
        SELECT own.source_id FROM store.models AS m, engine.lineage_sources(m.sources) AS own
        WHERE m.id = :id
    ) FOR KEY SHARE
""")


def promote(session: Session, python_groups: PythonGroups, name: str) -> Promotion:
    """Make a version its name's production model. Promoting it again changes nothing."""
    hold(session.connection(), Lock.SETS)
    model = session.get_one(ModelVersion, versions.find(session.connection(), "model", name))
    standing = _standing(session, model.name)
    if standing and standing[0].model_id == model.id:
        return standing[0]
    _check_serves(session, python_groups, model)
    promotion = Promotion(name=model.name, version=model.version, model_id=model.id)
    session.add(promotion)
    session.flush()
    session.refresh(promotion)
    return promotion


def undo(session: Session, python_groups: PythonGroups, name: str) -> Promotion | None:
    """Take back a name's last promotion, and return the one that then stands, if any."""
    hold(session.connection(), Lock.SETS)
    model = session.get_one(ModelVersion, versions.find(session.connection(), "model", name))
    standing = _standing(session, model.name)
    if not standing:
        raise FeatureStoreError(f"No version of {model.name} is promoted, so nothing was undone.")
    if name != model.name and model.id != standing[0].model_id:
        raise FeatureStoreError(
            f"{model.name}@production is version {standing[0].version}, not {model.version}, so "
            "nothing was undone."
        )
    earlier = standing[1] if len(standing) > 1 else None
    if earlier and earlier.model_id is None:
        raise FeatureStoreError(
            f"{model.name}_v{earlier.version}, which was promoted before, has been dropped. "
            "Promote another version instead."
        )
    if earlier:
        _check_serves(session, python_groups, session.get_one(ModelVersion, earlier.model_id))
    _mark_undone(session, standing[:1])
    return earlier


def history(session: Session, name: str | None) -> list[Promotion]:
    """The promotions of one name or of all, oldest first."""
    query = select(Promotion).order_by(Promotion.id)
    if name is not None:
        query = query.filter_by(name=versions.split_name(name.removesuffix("@production"))[0])
    return list(session.scalars(query))


def before_drop(session: Session, name: str, model_ids: Sequence[int], force: bool) -> None:
    """Refuse to drop the production model or, with `force`, leave the name without one."""
    standing = _standing(session, name)
    if standing and standing[0].model_id in model_ids:
        if not force:
            raise FeatureStoreError(
                f"{name}_v{standing[0].version} is {name}@production, so it was not dropped. "
                "Promote another version first, or give --force."
            )
        _mark_undone(session, standing)


def _standing(session: Session, name: str) -> Sequence[Promotion]:
    """The promotions that were not undone, latest first."""
    query = select(Promotion).filter_by(name=name, undone_at=None).order_by(Promotion.id.desc())
    return session.scalars(query).all()


def _mark_undone(session: Session, promotions: Sequence[Promotion]) -> None:
    chosen = update(Promotion).where(Promotion.id.in_(each.id for each in promotions))
    session.execute(chosen.values(undone_at=func.now(), undone_by=func.session_user()))


def _check_serves(session: Session, python_groups: PythonGroups, model: ModelVersion) -> None:
    """A model that refuses to predict must not reach production."""
    connection = session.connection()
    connection.execute(_LOCK_SOURCES, {"id": model.id})
    lineage = Lineage(model.groups, model.sources)
    since = f"{model.name}_v{model.version} was trained"
    lineage.enter(
        connection, python_groups, since, "Refresh its set, train again and promote that."
    )
