"""A corpus's terms, abbreviations and similarity vectors."""

from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE store.terms (
            id integer NOT NULL,
            source_id integer NOT NULL,
            term text COLLATE "C" NOT NULL,
            tag text NOT NULL,
            count integer NOT NULL,
            score double precision NOT NULL,
            spellings text[] NOT NULL,
            spelling_counts integer[] NOT NULL,
            PRIMARY KEY (id, source_id)
        )
    """)
    op.execute("CREATE INDEX terms_term_idx ON store.terms (term)")
    op.execute("""
        CREATE TABLE store.term_keys (
            key text COLLATE "C" NOT NULL,
            source_id integer NOT NULL,
            term_id integer NOT NULL,
            PRIMARY KEY (key, source_id)
        )
    """)
    op.execute("""
        CREATE TABLE store.term_vectors (
            term_id integer NOT NULL,
            source_id integer NOT NULL,
            vector real[] NOT NULL,
            neighbour_ids integer[] NOT NULL,
            neighbour_scores real[] NOT NULL,
            PRIMARY KEY (term_id, source_id)
        )
    """)
    op.execute("""
        CREATE TABLE store.abbreviations (
            abbreviation text COLLATE "C" NOT NULL,
            long_form text COLLATE "C" NOT NULL,
            source_id integer NOT NULL,
            count integer NOT NULL,
            example text NOT NULL,
            PRIMARY KEY (abbreviation, long_form, source_id)
        )
    """)
    op.execute("CREATE INDEX abbreviations_long_form_idx ON store.abbreviations (long_form)")
    op.execute("""
        CREATE TABLE store.hearst_pairs (
            member text COLLATE "C" NOT NULL,
            class text COLLATE "C" NOT NULL,
            pattern text COLLATE "C" NOT NULL,
            source_id integer NOT NULL,
            sentences integer NOT NULL,
            example text NOT NULL,
            PRIMARY KEY (member, class, pattern, source_id)
        )
    """)
    op.execute("CREATE INDEX hearst_pairs_class_idx ON store.hearst_pairs (class)")
