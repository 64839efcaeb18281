"""Thesauri and word vectors."""

from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE store.thesaurus_terms (
            source_id integer NOT NULL,
            concept integer NOT NULL,
            term text COLLATE "C" NOT NULL,
            preferred boolean NOT NULL,
            key text COLLATE "C" NOT NULL,
            PRIMARY KEY (source_id, concept, term)
        )
    """)
    op.execute("CREATE INDEX thesaurus_terms_key_idx ON store.thesaurus_terms (key)")
    op.execute("""
        CREATE TABLE store.thesaurus_links (
            source_id integer NOT NULL,
            concept integer NOT NULL,
            relation text COLLATE "C" NOT NULL,
            target integer NOT NULL,
            PRIMARY KEY (source_id, concept, relation, target)
        )
    """)
    op.execute("""
        CREATE TABLE store.word_vectors (
            source_id integer NOT NULL,
            space integer NOT NULL,
            word text COLLATE "C" NOT NULL,
            vector real[] NOT NULL,
            PRIMARY KEY (word, source_id, space)
        )
    """)
