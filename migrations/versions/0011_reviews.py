"""People's decisions about pairs."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "reviews",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=True), nullable=False),
        sa.Column("action", sa.Text(), server_default="decide", nullable=False),
        sa.Column("x", sa.Text(collation="C"), nullable=False),
        sa.Column("y", sa.Text(collation="C"), nullable=False),
        sa.Column("label", sa.Text()),
        sa.Column("proposed", sa.Text()),
        sa.Column("proposed_score", sa.Double()),
        sa.Column("undoes", sa.BigInteger()),
        sa.Column("reviewer", sa.Text(), server_default=sa.text("CURRENT_USER"), nullable=False),
        sa.Column(
            "created_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("reviews_pkey")),
        sa.UniqueConstraint("undoes", name=op.f("reviews_undoes_key")),
        sa.ForeignKeyConstraint(["undoes"], ["store.reviews.id"], name=op.f("reviews_undoes_fkey")),
        sa.CheckConstraint(
            "action IN ('decide', 'skip', 'undo') AND (action = 'decide') = (label IS NOT NULL) "
            "AND (action = 'undo') = (undoes IS NOT NULL)",
            name=op.f("reviews_action_check"),
        ),
        schema="store",
    )
    op.create_index("reviews_x_y_idx", "reviews", ["x", "y"], schema="store")
    op.create_index("reviews_y_idx", "reviews", ["y"], schema="store")
