"""Refreshing a set: the groups that have not changed are copied from its earlier version."""

from dataclasses import dataclass

from psycopg import sql
from sqlalchemy import Connection

from featurestore.db.schema.catalog import sparse_owners
from featurestore.features.selection import Selection
from featurestore.lineage.changes import Lineage
from featurestore.models import SetVersion
from featurestore.training import relations

# A lineage matches sources by content, but a set's paths name their corpus by its id.
_NEWER_CORPUS = "SELECT 1 FROM engine.sources() WHERE kind = 'corpus' AND loaded_at > %s LIMIT 1"
_KEPT_SPARSE = """
    ARRAY(
        SELECT {part} FROM unnest(old.sparse_names, old.sparse_values) AS kept (name, value)
        WHERE split_part(kept.name, '=', 1) = ANY({prefixes}::text[])
    ) || {computed}
"""


@dataclass(frozen=True)
class Reuse:
    """The names of the groups to copy from a set that has the same rows, in the same order."""

    set_id: int = 0
    groups: tuple[str, ...] = ()

    def computed(self, selection: Selection) -> Selection:
        """The part of a selection that is not copied."""
        return selection.only(group for group in selection.groups if group.name not in self.groups)

    def values(self, selection: Selection) -> dict[str, sql.Composable]:
        """Each column of the new set, from the computed rows `f` or the earlier rows `old`."""
        copied = selection.only(group for group in selection.groups if group.name in self.groups)
        from_old = set(copied.column_names)
        if any(group.origin == "thesis" for group in copied.groups):
            from_old |= {"phrase_x", "phrase_y", "normal_tags_x", "normal_tags_y"}
        if "pattern" in self.groups:
            from_old |= {"path_sources", "path_texts", "path_sentences"}
        values: dict[str, sql.Composable] = {
            name: sql.Identifier("old" if name in from_old else "f", name)
            for name, _ in relations.table_layout(selection.columns)
        }
        if prefixes := [key for key, owner in sparse_owners().items() if owner in copied.sparse]:
            for part in ("name", "value"):
                values[f"sparse_{part}s"] = sql.SQL(_KEPT_SPARSE).format(
                    part=sql.Identifier("kept", part),
                    prefixes=prefixes,
                    computed=values[f"sparse_{part}s"],
                )
        return values

    def join(self, first_row: int, count: int) -> sql.Composable:
        """What follows `FROM f`, for a chunk of rows."""
        if not self.groups:
            return sql.SQL("")
        join = (
            "JOIN {0} AS old ON old.row_id = f.place - 1 + {1} AND old.row_id BETWEEN {1} AND {2}"
        )
        table = relations.rows_table(self.set_id)
        return sql.SQL(join).format(table, first_row, first_row + count - 1)


def plan_reuse(connection: Connection, earlier: SetVersion | None, selection: Selection) -> Reuse:
    """Find the built-in groups whose sources, definitions and columns are as in `earlier`.

    A user's group is never copied: it may read something that the store cannot see change.
    """
    if earlier is None:
        return Reuse()
    lineage = Lineage.of(connection, "set", earlier.id)
    before = {group["name"]: group for group in lineage.groups}
    newer_corpus = connection.exec_driver_sql(_NEWER_CORPUS, (earlier.created_at,)).first()
    unchanged = [
        group.name
        for group in selection.groups
        if group.origin != "user"
        and (was := before.get(group.name))
        and set(was["reads"]) == set(group.reads)
        and was["columns"] == [column.name for column in selection.columns_of(group)]
        and not (group.name == "pattern" and newer_corpus)
        and not lineage.only(was).stale_because(connection, selection.python)
    ]
    return Reuse(earlier.id, tuple(unchanged))
