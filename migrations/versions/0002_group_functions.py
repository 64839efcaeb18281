"""Drop engine.pair_values, which engine.dense_values replaces."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # It stays if a user's own view or function calls it.
    op.execute("""
        DO $$ BEGIN
            DROP FUNCTION IF EXISTS engine.pair_values(text, text, text, text);
        EXCEPTION WHEN dependent_objects_still_exist THEN NULL;
        END $$
    """)
