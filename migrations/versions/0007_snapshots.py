"""Snapshots, retired sources and promotions."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0007"
down_revision = "0006"

_TIME = sa.DateTime(timezone=True)
_IDS = postgresql.ARRAY(sa.Integer())


def upgrade() -> None:
    _add_snapshots()
    _add_vector_states()
    _add_promotions()
    # It stays where a user's own object rests on it.
    op.execute("""
        DO $$ BEGIN DROP FUNCTION IF EXISTS engine.check_model(integer);
        EXCEPTION WHEN dependent_objects_still_exist THEN END $$
    """)


def _add_snapshots() -> None:
    op.add_column("sources", sa.Column("retired_at", _TIME), schema="store")
    op.drop_constraint("sources_name_key", "sources", schema="store")
    op.create_index(
        "sources_name_idx",
        "sources",
        ["name"],
        unique=True,
        schema="store",
        postgresql_where="retired_at IS NULL",
    )
    op.create_table(
        "snapshots",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("source_ids", _IDS, nullable=False),
        sa.Column("as_of", _TIME),
        sa.Column("created_at", _TIME, server_default=sa.func.now(), nullable=False),
        schema="store",
    )
    op.create_table(
        "deleted_sources",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("loaded_at", _TIME, nullable=False),
        sa.Column("retired_at", _TIME, nullable=False),
        schema="store",
    )


def _add_vector_states() -> None:
    """The stored vectors become those of state 1."""
    op.create_table(
        "vector_states",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("corpus_ids", _IDS, nullable=False),
        sa.Column("total", sa.Double(), nullable=False),
        schema="store",
    )
    op.execute("""
        INSERT INTO store.vector_states
        SELECT 1, array_agg(id ORDER BY id),
            (SELECT coalesce(sum(total), 0) FROM store.context_vectors)
        FROM store.sources WHERE kind = 'corpus' HAVING count(*) > 0;

        ALTER TABLE store.context_vectors
            ADD until integer NOT NULL DEFAULT 2147483647, ADD since integer NOT NULL DEFAULT 1;
        ALTER TABLE store.context_vectors
            ALTER until DROP DEFAULT, ALTER since DROP DEFAULT,
            DROP CONSTRAINT context_vectors_pkey, ADD PRIMARY KEY (word_id, until, since);
        CREATE INDEX context_vectors_until_idx ON store.context_vectors (until)
        WHERE until < 2147483647;
        ANALYZE store.context_vectors (until, since)
    """)


def _add_promotions() -> None:
    op.create_table(
        "promotions",
        sa.Column("id", sa.Integer(), sa.Identity(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("model_id", sa.Integer(), sa.ForeignKey("store.models.id", ondelete="SET NULL")),
        sa.Column("promoted_at", _TIME, server_default=sa.func.now(), nullable=False),
        sa.Column("promoted_by", sa.Text(), server_default=sa.func.session_user(), nullable=False),
        sa.Column("undone_at", _TIME),
        sa.Column("undone_by", sa.Text()),
        schema="store",
    )
