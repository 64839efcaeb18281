"""Finding, listing, comparing and dropping the versions of training sets."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from psycopg import sql
from sqlalchemy import Connection, delete, select, text
from sqlalchemy.dialects.postgresql import insert

from featurestore.db.driver import driver
from featurestore.db.locks import Lock, giving_way, hold
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.models import SetVersion, VersionCounter, VocabularyEntry
from featurestore.training import relations


class Listing(NamedTuple):
    name: str
    version: int
    created_at: datetime
    rows: int
    columns: int
    groups: list[str]
    stale_because: list[str]


class FeatureChange(NamedTuple):
    """How one feature differs between two versions. `changed` counts the pairs that both have."""

    feature: str
    status: str  # added, removed, changed or same
    changed: int | None
    mean_before: float | None
    mean_after: float | None


class Comparison(NamedTuple):
    shared_pairs: int
    features: list[FeatureChange]
    sparse_added: list[str]
    sparse_removed: list[str]


def split_name(name: str, version: int | None = None) -> tuple[str, int | None]:
    """`bless_v2` is version 2 of `bless`, as in SQL."""
    if version is None and (match := re.fullmatch(r"(.+)_v([0-9]{1,9})", str(name))):
        return match[1], int(match[2])
    return name, version


def next_version(connection: Connection, kind: Literal["set", "model"], name: str) -> int:
    """A number that the name has never had: a paper that cites bless_v2 means one thing."""
    count = insert(VersionCounter).values(kind=kind, name=name, last_version=1)
    count = count.on_conflict_do_update(
        index_elements=["kind", "name"], set_={"last_version": VersionCounter.last_version + 1}
    )
    return connection.execute(count.returning(VersionCounter.last_version)).scalar_one()


def find(connection: Connection, name: str, version: int | None = None) -> int:
    """The id of a version of a set, by default the latest."""
    name, version = split_name(name, version)
    known = select(SetVersion.name, SetVersion.version, SetVersion.id).order_by(SetVersion.version)
    rows = connection.execute(known).all()
    ids = {row.version: row.id for row in rows if row.name == name}
    if not ids:
        names = ", ".join(sorted({row.name for row in rows})) or "none yet"
        raise FeatureStoreError(f"There is no training set named {excerpt(name)}. Sets: {names}.")
    if version is not None and version not in ids:
        raise FeatureStoreError(
            f"{name} has no version {version}. Its versions: {', '.join(map(str, ids))}."
        )
    return int(ids[max(ids) if version is None else version])


def list_versions(connection: Connection) -> list[Listing]:
    query = """
        SELECT t.name, t.version, t.created_at, t.row_count, cardinality(t.columns),
               ARRAY(
                   SELECT name FROM store.training_set_groups WHERE set_id = t.id ORDER BY position
               ),
               ARRAY(SELECT reason FROM engine.staleness WHERE set_id = t.id ORDER BY reason)
        FROM store.training_sets AS t ORDER BY t.name, t.version
    """
    return [Listing(*row) for row in connection.execute(text(query))]


def stale_because(connection: Connection, set_id: int) -> list[str]:
    query = "SELECT reason FROM engine.staleness WHERE set_id = :id ORDER BY reason"
    return list(connection.scalars(text(query), {"id": set_id}))


def drop(connection: Connection, name: str, version: int | None, all_versions: bool) -> list[int]:
    """Drop one version or all, and return their numbers. The latest left becomes the set."""
    hold(connection, Lock.SETS)
    name, version = split_name(name, version)
    find(connection, name, version)
    of_set = select(SetVersion.version, SetVersion.id).filter_by(name=name)
    ids: dict[int, int] = {row.version: row.id for row in connection.execute(of_set)}
    if version is not None and all_versions:
        raise FeatureStoreError(f"Name either one version or all versions of {name}, not both.")
    if version is None and len(ids) > 1 and not all_versions:
        raise FeatureStoreError(
            f"{name} has {len(ids)} versions. Name one, as {name}_v{max(ids)}, or ask for all "
            "versions (--all)."
        )
    dropped = sorted(ids) if version is None else [version]
    left = ids.keys() - dropped

    def drop_relations() -> None:
        if not left:
            relations.drop_views(connection, name)
        elif max(left) < max(dropped):
            relations.show_version(connection, ids[max(left)], name, max(left))
        for number in dropped:
            relations.drop_views(connection, f"{name}_v{number}")
            table = relations.rows_table(ids[number])
            driver(connection).execute(sql.SQL("DROP TABLE IF EXISTS {}").format(table))

    giving_way(connection, drop_relations)
    for number in dropped:
        connection.execute(delete(VocabularyEntry).filter_by(set_id=ids[number]))
        connection.execute(delete(SetVersion).filter_by(id=ids[number]))
    return dropped


def compare(connection: Connection, before: SetVersion, after: SetVersion) -> Comparison:
    """Match the versions' rows by pair, and count the values that differ."""
    common = [name for name in after.columns if name in before.columns]
    counts = [
        sql.SQL("count(*) FILTER (WHERE a.{0} IS DISTINCT FROM b.{0})").format(sql.Identifier(name))
        for name in common
    ]
    query = sql.SQL(
        """
        SELECT count(*), ARRAY[{counts}]::bigint[]
        FROM (SELECT DISTINCT ON (x, y, tags_x, tags_y) * FROM {before}) AS a
        JOIN (SELECT DISTINCT ON (x, y, tags_x, tags_y) * FROM {after}) AS b
          ON (a.x, a.y, ARRAY[a.tags_x, a.tags_y]) = (b.x, b.y, ARRAY[b.tags_x, b.tags_y])
        """
    ).format(
        counts=sql.SQL(", ").join(counts),
        before=relations.rows_table(before.id),
        after=relations.rows_table(after.id),
    )
    [(shared, differing)] = driver(connection).execute(query)
    changed = dict(zip(common, differing, strict=True))
    old, new = _means(connection, before), _means(connection, after)
    features = []
    for name in new | old:
        if name in changed:
            status = "changed" if changed[name] else "same"
        else:
            status = "added" if name in new else "removed"
        features.append(
            FeatureChange(name, status, changed.get(name), old.get(name), new.get(name))
        )
    was, now = (set(vocabulary(connection, version.id)) for version in (before, after))
    return Comparison(shared, features, sorted(now - was), sorted(was - now))


def vocabulary(connection: Connection, set_id: int) -> Sequence[str]:
    names = select(VocabularyEntry.name).filter_by(set_id=set_id)
    return connection.scalars(names.order_by(VocabularyEntry.position)).all()


def _means(connection: Connection, version: SetVersion) -> dict[str, float | None]:
    means = [sql.SQL("avg({})").format(sql.Identifier(name)) for name in version.columns]
    query = sql.SQL("SELECT ARRAY[{}]::float8[] FROM {}").format(
        sql.SQL(", ").join(means), relations.rows_table(version.id)
    )
    [(values,)] = driver(connection).execute(query)
    return dict(zip(version.columns, values, strict=True))
