"""Listing, comparing and dropping the versions of training sets."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from psycopg import sql
from sqlalchemy import Connection, delete, select, text

from featurestore.db.driver import driver
from featurestore.db.locks import Lock, hold, retry_with_lock_timeout
from featurestore.lineage import versions
from featurestore.lineage.changes import Lineage, PythonGroups
from featurestore.models import SetVersion, VocabularyEntry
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


def find(connection: Connection, name: str, version: int | None = None) -> int:
    """The id of a version of a set, by default the latest."""
    return versions.find(connection, "set", name, version)


def list_versions(
    connection: Connection, python_groups: PythonGroups | None = None
) -> list[Listing]:
    query = """
        SELECT t.name, t.version, t.created_at, t.row_count, cardinality(t.columns),
               l.groups, l.sources
        FROM store.training_sets AS t JOIN engine.lineages AS l ON l.kind = 'set' AND l.id = t.id
        ORDER BY t.name, t.version
    """
    listed = []
    for *facts, groups, sources in connection.execute(text(query)).all():
        reasons = Lineage(groups, sources).stale_because(connection, python_groups)
        listed.append(Listing._make((*facts, [group["name"] for group in groups], reasons)))
    return listed


def drop(connection: Connection, name: str, version: int | None, all_versions: bool) -> list[int]:
    """Drop one version or all, and return their numbers. The latest left becomes the set."""
    hold(connection, Lock.SETS)
    name, ids, dropped = versions.to_drop(connection, "set", name, version, all_versions)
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

    retry_with_lock_timeout(connection, drop_relations)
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
