"""A set's relations: the table that holds a version's rows, and the views that analysts read."""

import re
from collections.abc import Sequence

from psycopg import sql
from sqlalchemy import Connection, text

from featurestore.db.driver import driver
from featurestore.db.locks import retry_with_lock_timeout
from featurestore.db.names import check_name
from featurestore.db.schema.catalog import Column
from featurestore.errors import FeatureStoreError
from featurestore.features.query import BY_PRODUCTS

LEADING = (
    Column("row_id", "bigint", "The row's place in the input, from 0."),
    Column("split", "text", "train, val, test, or unused if a lexical split had no place for it."),
    Column("x", "text", "The first phrase, as given."),
    Column("y", "text", "The second phrase, as given."),
    Column("tags_x", "text", "Penn tags of x, as given."),
    Column("tags_y", "text", "Penn tags of y, as given."),
    Column("label", "text", "The pair's label, as given."),
)
_SPARSE = (
    LEADING[0],
    Column("name", "text", "The sparse feature, from the set's vocabulary."),
    Column("value", "double precision", "Its value. Features that are 0 have no row."),
)
# With _v<version>_sparse added, a name still fits PostgreSQL's 63 bytes.
MAX_NAME_LENGTH = 45


def check_set_name(name: str) -> str:
    if re.search(r"_(sparse|v\d+)$", check_name(name, "a training set", MAX_NAME_LENGTH)):
        raise FeatureStoreError(
            f"{name!r} cannot name a training set: _sparse and _v<number> are the endings of a "
            "set's own views. Materializing a name again makes its next version."
        )
    return name


def rows_table(set_id: int) -> sql.Identifier:
    return sql.Identifier("engine", f"set_{set_id}")


def table_layout(features: Sequence[Column]) -> list[tuple[str, str]]:
    """By-products stand before the features, so that reading them unpacks less of each row."""
    return [*(c[:2] for c in LEADING), *BY_PRODUCTS.items(), *(c[:2] for c in features)]


def stored_columns(connection: Connection, name: str, version: int) -> list[Column]:
    """A version's dense columns, as they were described when it was made."""
    return _view_columns(connection, f"{name}_v{version}")[len(LEADING) :]


def create_version_views(
    connection: Connection, set_id: int, name: str, version: int, features: Sequence[Column]
) -> None:
    _write_views(connection, f"{name}_v{version}", set_id, version, features, [*LEADING, *features])


def point_at(connection: Connection, set_id: int, name: str, version: int) -> list[str]:
    """Make training.<name> show this version. Returns the columns that it keeps only as NULL."""
    return retry_with_lock_timeout(
        connection, lambda: show_version(connection, set_id, name, version)
    )


def show_version(connection: Connection, set_id: int, name: str, version: int) -> list[str]:
    """As `point_at`, for a caller that retries with a lock timeout itself."""
    features = stored_columns(connection, name, version)
    layout, replaceable = plan_latest(connection, name, features)
    grants = None if replaceable else _grants(connection, name)
    if grants is not None:
        _run(connection, [sql.SQL("DROP VIEW {}").format(_view(name))])
    _write_views(connection, name, set_id, version, features, layout)
    if grants is not None:
        _restore_grants(connection, name, grants)
    present = {column.name for column in (*LEADING, *features)}
    return [column.name for column in layout if column.name not in present]


def plan_latest(
    connection: Connection, name: str, features: Sequence[Column]
) -> tuple[list[Column], bool]:
    """The columns that training.<name> would get, and whether it can be replaced in place.

    PostgreSQL lets a view gain columns only at its end. So a view that others depend on keeps its
    order, and a column that they use cannot go.
    """
    wanted, existing = [*LEADING, *features], _view_columns(connection, name)
    if [c[:2] for c in existing] == [c[:2] for c in wanted[: len(existing)]]:
        return wanted, True
    uses = connection.execute(text(_USES), {"view": f"training.{name}"}).all()
    if not uses:
        return wanted, False
    new = {column.name: column for column in wanted}
    for old in existing:
        users = [user for user, column in uses if column in (old.name, "*")]
        if new[old.name].type != old.type if old.name in new else users:
            raise FeatureStoreError(
                f"This would take the {old.type} column {old.name} from training.{name}, which "
                f"{(users or [uses[0][0]])[0]} rests on. Point that at one version, such as "
                f"training.{name}_v1, or choose another name for the set."
            )
    gone = "NULL: the latest version does not have this column."
    kept = [new.pop(old.name, old._replace(description=gone)) for old in existing]
    return [*kept, *new.values()], True


def check_free(connection: Connection, name: str) -> None:
    """Refuse a version whose views would replace somebody's own relation."""
    query = """
        SELECT c.relname FROM pg_class AS c
        WHERE c.relnamespace = 'training'::regnamespace AND c.relname ~ :pattern
          AND NOT EXISTS (
              SELECT FROM store.training_sets AS t
              WHERE t.name = :name AND c.relname ~ format('^%s(_v%s)?(_sparse)?$', name, version)
          )
    """
    pattern = f"^{name}(_v[0-9]+)?(_sparse)?$"
    if taken := connection.scalar(text(query), {"name": name, "pattern": pattern}):
        raise FeatureStoreError(
            f"training.{taken} exists, and is no training set. Choose another name."
        )


def drop_views(connection: Connection, view: str) -> None:
    """Drop a view and its sparse view, unless a user's object depends on them."""
    for name in (view, f"{view}_sparse"):
        for user, _ in connection.execute(text(_USES), {"view": f"training.{name}"}):
            if not user.startswith("a grant"):
                raise FeatureStoreError(f"training.{name} is used by {user}. Drop that first.")
        _run(connection, [sql.SQL("DROP VIEW IF EXISTS {}").format(_view(name))])


# What depends on a view, and on which of its columns. `*` is its row type.
_USES = """
SELECT replace(pg_describe_object(d.classid, d.objid, 0), 'rule _RETURN on ', ''), a.attname::text
FROM pg_depend AS d
LEFT JOIN pg_attribute AS a ON (a.attrelid, a.attnum) = (d.refobjid, d.refobjsubid)
WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = to_regclass(:view) AND d.deptype = 'n'
  AND NOT EXISTS (
      SELECT FROM pg_rewrite AS r
      WHERE d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid AND r.ev_class = d.refobjid
  )
UNION ALL
SELECT pg_describe_object(d.classid, d.objid, 0), '*'
FROM pg_depend AS d
WHERE d.refclassid = 'pg_type'::regclass AND d.refobjid = to_regtype(:view) AND d.deptype = 'n'
UNION ALL
SELECT 'a grant on its column ' || attname, NULL
FROM pg_attribute WHERE attrelid = to_regclass(:view) AND attacl IS NOT NULL
"""


def _view(name: str) -> sql.Identifier:
    return sql.Identifier("training", name)


def _run(connection: Connection, statements: Sequence[sql.Composable]) -> None:
    driver(connection).execute(sql.SQL(";").join(statements))


def _view_columns(connection: Connection, view: str) -> list[Column]:
    query = """
        SELECT attname, atttypid::regtype::text, coalesce(col_description(attrelid, attnum), '')
        FROM pg_attribute WHERE attrelid = to_regclass(:view) AND attnum > 0 ORDER BY attnum
    """
    return [Column(*row) for row in connection.execute(text(query), {"view": f"training.{view}"})]


def _write_views(
    connection: Connection,
    view: str,
    set_id: int,
    version: int,
    features: Sequence[Column],
    layout: Sequence[Column],
) -> None:
    present = {column.name for column in (*LEADING, *features)}
    outputs = sql.SQL(", ").join(
        sql.Identifier(column.name)
        if column.name in present
        else sql.SQL("NULL::{} AS {}").format(sql.SQL(column.type), sql.Identifier(column.name))
        for column in layout
    )
    rows = sql.SQL(
        "{} WHERE engine.require_set(EXISTS (SELECT FROM store.training_sets WHERE id = {}))"
    ).format(rows_table(set_id), set_id)
    dense = sql.SQL("SELECT {} FROM {}").format(outputs, rows)
    sparse = sql.SQL(
        """
        SELECT r.row_id, r.name, r.value
        FROM (
            SELECT row_id, unnest(sparse_names) AS name, unnest(sparse_values) AS value FROM {}
        ) AS r
        WHERE r.name IN (SELECT v.name FROM store.vocabulary AS v WHERE v.set_id = {})
        """
    ).format(rows, set_id)
    statements = []
    for name, query, columns, kind in (
        (view, dense, layout, "pairs and dense features"),
        (f"{view}_sparse", sparse, _SPARSE, "sparse features"),
    ):
        comment = f"The {kind} of version {version} of this training set."
        statements += [
            sql.SQL("CREATE OR REPLACE VIEW {} AS {}").format(_view(name), query),
            sql.SQL("COMMENT ON VIEW {} IS {}").format(_view(name), comment),
            *(
                sql.SQL("COMMENT ON COLUMN {} IS {}").format(
                    sql.Identifier("training", name, column.name), column.description
                )
                for column in columns
            ),
        ]
    _run(connection, statements)


def _grants(connection: Connection, view: str) -> list[tuple[str, str, bool]]:
    """Each grant's role, as the server quotes it, its privilege, and its grant option."""
    query = """
        SELECT CASE WHEN g.grantee = 0 THEN 'PUBLIC' ELSE g.grantee::regrole::text END,
               g.privilege_type, g.is_grantable
        FROM pg_class AS c, aclexplode(c.relacl) AS g
        WHERE c.oid = to_regclass(:view) AND g.grantee <> c.relowner
    """
    return [tuple(row) for row in connection.execute(text(query), {"view": f"training.{view}"})]


def _restore_grants(connection: Connection, view: str, grants: list[tuple[str, str, bool]]) -> None:
    # Default privileges may have given the new view to roles that the old one was kept from.
    revokes = [
        sql.SQL("REVOKE ALL ON {} FROM {}").format(_view(view), sql.SQL(role))
        for role, _, _ in _grants(connection, view)
    ]
    regrants = [
        sql.SQL("GRANT {} ON {} TO {} {}").format(
            sql.SQL(privilege),
            _view(view),
            sql.SQL(role),
            sql.SQL("WITH GRANT OPTION" if grantable else ""),
        )
        for role, privilege, grantable in grants
    ]
    _run(connection, revokes + regrants)
