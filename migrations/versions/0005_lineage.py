"""Evidence of what users' groups compute, taken from the rows of the sets that have them."""

import re

import sqlalchemy as sa
from alembic import op
from psycopg import sql
from sqlalchemy.dialects import postgresql

revision = "0005"
down_revision = "0004"

# Rows with different values come first, so that a rare value is in the sample.
_SAMPLE = """
UPDATE store.training_set_groups SET evidence = (
    SELECT jsonb_build_object(
        'pairs', jsonb_agg(pair ORDER BY row_id), 'values', jsonb_agg(row_values ORDER BY row_id),
        'replaces_version', {replaces_version}
    )
    FROM (
        SELECT row_id, jsonb_build_array(x, y, tags_x, tags_y) AS pair,
               (SELECT to_jsonb(chosen.*) FROM (SELECT {columns}) AS chosen) AS row_values
        FROM (SELECT * FROM {table} ORDER BY row_id LIMIT 100000) AS first_rows
        ORDER BY row_number() OVER (PARTITION BY {columns} ORDER BY row_id), md5(row_id::text)
        LIMIT {size}
    ) AS sample
)
WHERE set_id = {set_id} AND name = {name}
"""

_COPY_TO_MODELS = """
UPDATE store.models AS m SET groups = (
    SELECT jsonb_agg(used || jsonb_build_object('evidence', g.evidence) ORDER BY place)
    FROM jsonb_array_elements(m.groups) WITH ORDINALITY AS listed (used, place)
    LEFT JOIN store.training_set_groups AS g ON g.set_id = m.set_id AND g.name = used ->> 'name'
)
WHERE m.set_id IN (SELECT set_id FROM store.training_set_groups WHERE evidence IS NOT NULL)
"""


def upgrade() -> None:
    op.add_column("training_set_groups", sa.Column("evidence", postgresql.JSONB()), schema="store")
    connection = op.get_bind()
    connection.exec_driver_sql("SET LOCAL extra_float_digits = 1")
    used = """
        SELECT s.set_id, s.name, s.columns, s.version, g.version AS present, g.function
        FROM store.training_set_groups AS s LEFT JOIN store.feature_groups AS g USING (name)
        WHERE g.origin IS NULL OR g.origin = 'user'
    """
    for group in connection.exec_driver_sql(used).all():
        # Python code is hashed in another way from now on, so a larger sample replaces the version.
        # A group that is already known to have been redefined stays so.
        rehashed = (
            group.function is None
            and group.version == group.present
            and re.fullmatch("[0-9a-f]{12}", group.version) is not None
        )
        statement = sql.SQL(_SAMPLE).format(
            replaces_version=rehashed,
            columns=sql.SQL(", ").join(map(sql.Identifier, group.columns)),
            table=sql.Identifier("engine", f"set_{group.set_id}"),
            size=1000 if rehashed else 64,
            set_id=group.set_id,
            name=group.name,
        )
        connection.exec_driver_sql(statement.as_string())
    connection.exec_driver_sql(_COPY_TO_MODELS)
    # These stay where a user's own object rests on them.
    for unused in (
        "FUNCTION IF EXISTS engine.model_changes(integer)",
        "FUNCTION IF EXISTS engine.model_id(text)",
    ):
        connection.exec_driver_sql(
            f"DO $$ BEGIN DROP {unused}; EXCEPTION WHEN dependent_objects_still_exist THEN END $$"
        )
