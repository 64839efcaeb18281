"""What a project file has applied."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "applied_entries",
        sa.Column("section", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("project", sa.Text, nullable=False),
        sa.Column("made_id", sa.Integer),
        sa.Column("inputs", JSONB, nullable=False),
        sa.PrimaryKeyConstraint("section", "name", name="applied_entries_pkey"),
        schema="store",
    )
