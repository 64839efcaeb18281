"""Indexes of the encoder's vectors, and the stored relatives of terms."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0010"
down_revision = "0009"

_PHRASE = sa.Text(collation="C")


def upgrade() -> None:
    op.create_table(
        "phrase_cells",
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("cell", sa.Integer(), nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("centroid", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("source_id", "cell", name=op.f("phrase_cells_pkey")),
        schema="store",
    )
    op.create_table(
        "phrase_vectors",
        sa.Column("phrase", _PHRASE, nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("cell", sa.Integer(), nullable=False),
        sa.Column("broader", ARRAY(sa.Text()), nullable=False),
        sa.Column("narrower", sa.Integer(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("phrase", "source_id", name=op.f("phrase_vectors_pkey")),
        schema="store",
    )
    op.create_index(
        op.f("phrase_vectors_source_id_cell_idx"),
        "phrase_vectors",
        ["source_id", "cell"],
        schema="store",
    )
    op.create_table(
        "relative_runs",
        sa.Column("id", sa.Integer(), sa.Identity(), nullable=False),
        sa.Column("source_ids", ARRAY(sa.Integer()), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("terms", sa.Integer(), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("relative_runs_pkey")),
        schema="store",
    )
    op.create_table(
        "relative_chunks",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("first_rank", sa.Integer(), nullable=False),
        _belongs_to_run("relative_chunks"),
        sa.PrimaryKeyConstraint("run_id", "first_rank", name=op.f("relative_chunks_pkey")),
        schema="store",
    )
    op.create_table(
        "relatives",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("term", _PHRASE, nullable=False),
        sa.Column("relation", sa.Text(), nullable=False),
        sa.Column("rank", sa.SmallInteger(), nullable=False),
        sa.Column("related", _PHRASE, nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("evidence", sa.Text(), nullable=False),
        _belongs_to_run("relatives"),
        sa.PrimaryKeyConstraint("run_id", "term", "relation", "rank", name=op.f("relatives_pkey")),
        schema="store",
    )
    op.create_index(
        op.f("relatives_run_id_relation_score_idx"),
        "relatives",
        ["run_id", "relation", "score"],
        schema="store",
    )


def _belongs_to_run(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["run_id"], ["store.relative_runs.id"], op.f(f"{table}_run_id_fkey"), ondelete="CASCADE"
    )
