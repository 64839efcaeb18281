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
