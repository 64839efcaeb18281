"""The store's tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "analyses",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("word_id", sa.Integer(), nullable=False),
        sa.Column("occurrences", sa.Integer(), nullable=False),
        sa.Column("form", sa.Text(collation="C"), nullable=False),
        sa.Column("lemma", sa.Text(collation="C"), nullable=True),
        sa.Column("universal_tag", sa.Text(collation="C"), nullable=True),
        sa.Column("tag", sa.Text(collation="C"), nullable=True),
        sa.Column("morphology", sa.Text(collation="C"), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("analyses_pkey")),
        schema="store",
    )
    op.create_index(
        op.f("analyses_word_id_idx"), "analyses", ["word_id"], unique=False, schema="store"
    )
    op.create_table(
        "context_vectors",
        sa.Column("word_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("total", sa.Double(), nullable=False),
        sa.Column("squares", sa.Double(), nullable=False),
        sa.Column("keys", postgresql.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("counts", postgresql.ARRAY(sa.BigInteger()), nullable=False),
        sa.PrimaryKeyConstraint("word_id", name=op.f("context_vectors_pkey")),
        schema="store",
    )
    op.create_table(
        "contexts",
        sa.Column("word_id", sa.Integer(), nullable=False),
        sa.Column("segment", sa.Integer(), nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("keys", postgresql.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("counts", postgresql.ARRAY(sa.BigInteger()), nullable=False),
        sa.PrimaryKeyConstraint("word_id", "segment", name=op.f("contexts_pkey")),
        schema="store",
    )
    op.create_table(
        "edge_labels",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("label", sa.Text(collation="C"), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("edge_labels_pkey")),
        schema="store",
    )
    op.create_index(
        op.f("edge_labels_label_idx"),
        "edge_labels",
        ["label"],
        unique=False,
        schema="store",
        postgresql_using="hash",
    )
    op.create_table(
        "embeddings",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("phrase", sa.Text(collation="C"), nullable=False),
        sa.Column("vector", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("embeddings_pkey")),
        schema="store",
    )
    op.create_index(
        op.f("embeddings_phrase_idx"),
        "embeddings",
        ["phrase"],
        unique=False,
        schema="store",
        postgresql_using="hash",
    )
    op.create_table(
        "feature_groups",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("function", sa.Text(), nullable=True),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("reads", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("feature_groups_pkey")),
        schema="store",
    )
    op.create_table(
        "frequencies",
        sa.Column("word", sa.Text(collation="C"), nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("word", "source_id", name=op.f("frequencies_pkey")),
        schema="store",
    )
    op.create_table(
        "model_weights",
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("feature", sa.Text(collation="C"), nullable=False),
        sa.Column("weights", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.PrimaryKeyConstraint("model_id", "feature", name=op.f("model_weights_pkey")),
        schema="store",
    )
    op.create_table(
        "pairs",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("x", sa.Text(collation="C"), nullable=False),
        sa.Column("y", sa.Text(collation="C"), nullable=False),
        sa.Column("tags_x", sa.Text(collation="C"), nullable=True),
        sa.Column("tags_y", sa.Text(collation="C"), nullable=True),
        sa.CheckConstraint(
            "length(x) BETWEEN 1 AND 255 AND length(y) BETWEEN 1 AND 255",
            name=op.f("pairs_length_check"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pairs_pkey")),
        sa.UniqueConstraint(
            "x",
            "y",
            "tags_x",
            "tags_y",
            name=op.f("pairs_x_y_tags_x_tags_y_key"),
            postgresql_nulls_not_distinct=True,
        ),
        schema="store",
    )
    op.create_index(op.f("pairs_y_idx"), "pairs", ["y"], unique=False, schema="store")
    op.create_table(
        "paths",
        sa.Column("x", sa.Text(collation="C"), nullable=False),
        sa.Column("y", sa.Text(collation="C"), nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("path", sa.Text(collation="C"), nullable=False),
        sa.Column("sentences", sa.Integer(), nullable=False),
        schema="store",
    )
    op.create_index(op.f("paths_x_y_idx"), "paths", ["x", "y"], unique=False, schema="store")
    op.create_table(
        "penn_tags",
        sa.Column("tag", sa.Text(collation="C"), nullable=False),
        sa.Column("universal_tag", sa.Text(), nullable=False),
        sa.Column("ud_tag", sa.Text(), nullable=False),
        sa.Column("morphology", sa.Text(), nullable=True),
        sa.Column("description", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("tag", name=op.f("penn_tags_pkey")),
        schema="store",
    )
    op.create_table(
        "postings",
        sa.Column("word_id", sa.Integer(), nullable=False),
        sa.Column("segment", sa.Integer(), nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("occurrences", sa.BigInteger(), nullable=False),
        sa.Column("sentence_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.PrimaryKeyConstraint("word_id", "segment", name=op.f("postings_pkey")),
        schema="store",
    )
    op.create_table(
        "ppdb_rules",
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("derived", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("fingerprint", sa.BigInteger(), nullable=False),
        sa.Column("lhs", sa.Text(collation="C"), nullable=False),
        sa.Column("x", sa.Text(collation="C"), nullable=False),
        sa.Column("y", sa.Text(collation="C"), nullable=False),
        sa.Column("ppdb2_score", sa.Double(), nullable=True),
        sa.Column("abstract", sa.Double(), nullable=True),
        sa.Column("adjacent", sa.Double(), nullable=True),
        sa.Column("agiga_sim", sa.Double(), nullable=True),
        sa.Column("char_count_diff", sa.Double(), nullable=True),
        sa.Column("char_log_cr", sa.Double(), nullable=True),
        sa.Column("contains_x", sa.Double(), nullable=True),
        sa.Column("glue_rule", sa.Double(), nullable=True),
        sa.Column("google_ngram_sim", sa.Double(), nullable=True),
        sa.Column("identity", sa.Double(), nullable=True),
        sa.Column("lexical", sa.Double(), nullable=True),
        sa.Column("log_count", sa.Double(), nullable=True),
        sa.Column("monotonic", sa.Double(), nullable=True),
        sa.Column("phrase_penalty", sa.Double(), nullable=True),
        sa.Column("rarity_penalty", sa.Double(), nullable=True),
        sa.Column("source_terminals_but_no_target", sa.Double(), nullable=True),
        sa.Column("source_words", sa.Double(), nullable=True),
        sa.Column("target_terminals_but_no_source", sa.Double(), nullable=True),
        sa.Column("target_words", sa.Double(), nullable=True),
        sa.Column("unaligned_source", sa.Double(), nullable=True),
        sa.Column("unaligned_target", sa.Double(), nullable=True),
        sa.Column("word_count_diff", sa.Double(), nullable=True),
        sa.Column("word_len_diff", sa.Double(), nullable=True),
        sa.Column("word_log_cr", sa.Double(), nullable=True),
        sa.Column("lex_y_given_x", sa.Double(), nullable=True),
        sa.Column("lex_x_given_y", sa.Double(), nullable=True),
        sa.Column("neglogp_y_given_x", sa.Double(), nullable=True),
        sa.Column("neglogp_x_given_y", sa.Double(), nullable=True),
        sa.Column("neglogp_y_given_x_lhs", sa.Double(), nullable=True),
        sa.Column("neglogp_x_given_y_lhs", sa.Double(), nullable=True),
        sa.Column("neglogp_y_given_lhs", sa.Double(), nullable=True),
        sa.Column("neglogp_x_given_lhs", sa.Double(), nullable=True),
        sa.Column("neglogp_lhs_given_y", sa.Double(), nullable=True),
        sa.Column("neglogp_lhs_given_x", sa.Double(), nullable=True),
        sa.Column("ppdb1_score", sa.Double(), nullable=True),
        sa.Column("mvlsa_sim", sa.Double(), nullable=True),
        sa.Column("source_complexity", sa.Double(), nullable=True),
        sa.Column("source_formality", sa.Double(), nullable=True),
        sa.Column("target_complexity", sa.Double(), nullable=True),
        sa.Column("target_formality", sa.Double(), nullable=True),
        sa.Column("equivalence", sa.Double(), nullable=True),
        sa.Column("exclusion", sa.Double(), nullable=True),
        sa.Column("independent", sa.Double(), nullable=True),
        sa.Column("other_related", sa.Double(), nullable=True),
        sa.Column("forward_entailment", sa.Double(), nullable=True),
        sa.Column("reverse_entailment", sa.Double(), nullable=True),
        sa.Column("entailment", sa.Text(), nullable=True),
        sa.Column("alignment", sa.Text(), nullable=True),
        sa.Column("other", postgresql.JSONB(), nullable=True),
        sa.PrimaryKeyConstraint("x", "y", "fingerprint", "source_id", name=op.f("ppdb_rules_pkey")),
        schema="store",
    )
    op.create_table(
        "predictions",
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("batch", sa.Text(collation="C"), nullable=False),
        sa.Column("row_id", sa.BigInteger(), nullable=False),
        sa.Column("x", sa.Text(collation="C"), nullable=False),
        sa.Column("y", sa.Text(collation="C"), nullable=False),
        sa.Column("tags_x", sa.Text(), nullable=True),
        sa.Column("tags_y", sa.Text(), nullable=True),
        sa.Column("label", sa.Text(collation="C"), nullable=True),
        sa.Column("predicted", sa.Text(collation="C"), nullable=False),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("probabilities", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.PrimaryKeyConstraint("model_id", "batch", "row_id", name=op.f("predictions_pkey")),
        schema="store",
    )
    op.create_table(
        "rule_counts",
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("lhs", sa.Text(collation="C"), nullable=False),
        sa.Column("rhs", sa.Text(collation="C"), nullable=False),
        sa.Column("lexical", sa.Boolean(), nullable=False),
        sa.Column("marks", sa.Text(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("source_id", "position", name=op.f("rule_counts_pkey")),
        schema="store",
    )
    op.create_table(
        "sentences",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("word_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("heads", postgresql.ARRAY(sa.SmallInteger()), nullable=False),
        sa.Column("label_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("analysis_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("sentences_pkey")),
        schema="store",
    )
    op.create_table(
        "sources",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=True),
        sa.Column("derived", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("checksum", sa.Text(), nullable=False),
        sa.Column("licence", sa.Text(), nullable=True),
        sa.Column("settings", postgresql.JSONB(), nullable=False),
        sa.Column("row_counts", postgresql.JSONB(), nullable=False),
        sa.Column(
            "loaded_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("sources_pkey")),
        sa.UniqueConstraint("name", name=op.f("sources_name_key")),
        schema="store",
    )
    op.create_table(
        "synsets",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("pos", sa.Text(), nullable=False),
        sa.Column("lexname", sa.Text(), nullable=False),
        sa.Column("lemmas", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("synsets_pkey")),
        schema="store",
    )
    op.create_table(
        "training_sets",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.Column("row_count", sa.BigInteger(), nullable=False),
        sa.Column("columns", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("settings", postgresql.JSONB(), nullable=False),
        sa.Column("summary", postgresql.JSONB(), nullable=False),
        sa.Column("notes", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("training_sets_pkey")),
        sa.UniqueConstraint("name", "version", name=op.f("training_sets_name_version_key")),
        schema="store",
    )
    op.create_table(
        "version_counters",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("last_version", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "name", name=op.f("version_counters_pkey")),
        schema="store",
    )
    op.create_table(
        "translations",
        sa.Column("phrase", sa.Text(collation="C"), nullable=False),
        sa.Column("language", sa.Text(collation="C"), nullable=False),
        sa.Column("translation", sa.Text(collation="C"), nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=True),
        sa.Column("p_foreign", sa.Double(), nullable=True),
        sa.Column("p_english", sa.Double(), nullable=True),
        sa.Column("lex_foreign", sa.Double(), nullable=True),
        sa.Column("lex_english", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint(
            "phrase", "language", "translation", "source_id", name=op.f("translations_pkey")
        ),
        schema="store",
    )
    op.create_table(
        "trees",
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("sentence", sa.Text(), nullable=False),
        sa.Column("brackets", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("source_id", "position", name=op.f("trees_pkey")),
        schema="store",
    )
    op.create_table(
        "vocabulary",
        sa.Column("set_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.PrimaryKeyConstraint("set_id", "position", name=op.f("vocabulary_pkey")),
        schema="store",
    )
    op.create_table(
        "wordnet_entries",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("parts_of_speech", sa.SmallInteger(), nullable=False),
        sa.Column("synset_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("x_keys", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("y_keys", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("wordnet_entries_pkey")),
        schema="store",
    )
    op.create_table(
        "wordnet_pointers",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("synset_id", sa.Integer(), nullable=False),
        sa.Column("target_id", sa.Integer(), nullable=False),
        sa.Column("pointer", sa.Text(), nullable=False),
        sa.Column("lemma", sa.Text(), nullable=True),
        sa.Column("target_lemma", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("wordnet_pointers_pkey")),
        schema="store",
    )
    op.create_index(
        op.f("wordnet_pointers_synset_id_idx"),
        "wordnet_pointers",
        ["synset_id"],
        unique=False,
        schema="store",
    )
    op.create_index(
        op.f("wordnet_pointers_target_id_idx"),
        "wordnet_pointers",
        ["target_id"],
        unique=False,
        schema="store",
    )
    op.create_table(
        "wordnet_taxonomy",
        sa.Column("entry_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("senses", postgresql.ARRAY(sa.SmallInteger()), nullable=False),
        sa.Column("ancestor_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("ancestor_places", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("whole_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("form_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("gloss_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.PrimaryKeyConstraint("entry_id", name=op.f("wordnet_taxonomy_pkey")),
        schema="store",
    )
    op.create_table(
        "wordnet_terms",
        sa.Column("term", sa.Text(collation="C"), nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("entry_id", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("term", name=op.f("wordnet_terms_pkey")),
        schema="store",
    )
    op.create_table(
        "words",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("word", sa.Text(collation="C"), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("words_pkey")),
        schema="store",
    )
    op.create_index(
        op.f("words_word_idx"),
        "words",
        ["word"],
        unique=False,
        schema="store",
        postgresql_using="hash",
    )
    op.create_table(
        "feature_columns",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("group_name", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["group_name"],
            ["store.feature_groups.name"],
            name=op.f("feature_columns_group_name_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("name", name=op.f("feature_columns_pkey")),
        schema="store",
    )
    op.create_table(
        "feature_summaries",
        sa.Column("set_id", sa.Integer(), nullable=False),
        sa.Column("feature", sa.Text(collation="C"), nullable=False),
        sa.Column("split", sa.Text(collation="C"), nullable=False),
        sa.Column("label_rank", sa.Integer(), nullable=False),
        sa.Column("present", sa.BigInteger(), nullable=False),
        sa.Column("nonzero", sa.BigInteger(), nullable=False),
        sa.Column("mean", sa.Double(), nullable=True),
        sa.Column("variance", sa.Double(), nullable=True),
        sa.Column("minimum", sa.Double(), nullable=True),
        sa.Column("maximum", sa.Double(), nullable=True),
        sa.Column("bin_starts", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.Column("bin_ends", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.Column("bin_counts", postgresql.ARRAY(sa.BigInteger()), nullable=False),
        sa.ForeignKeyConstraint(
            ["set_id"],
            ["store.training_sets.id"],
            name=op.f("feature_summaries_set_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "set_id", "feature", "split", "label_rank", name=op.f("feature_summaries_pkey")
        ),
        schema="store",
    )
    op.create_table(
        "label_summaries",
        sa.Column("set_id", sa.Integer(), nullable=False),
        sa.Column("split", sa.Text(collation="C"), nullable=False),
        sa.Column("label", sa.Text(collation="C"), nullable=False),
        sa.Column("label_rank", sa.Integer(), nullable=False),
        sa.Column("pairs", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["set_id"],
            ["store.training_sets.id"],
            name=op.f("label_summaries_set_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("set_id", "split", "label_rank", name=op.f("label_summaries_pkey")),
        schema="store",
    )
    op.create_table(
        "models",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.Column("set_id", sa.Integer(), nullable=True),
        sa.Column("set_name", sa.Text(), nullable=False),
        sa.Column("set_version", sa.Integer(), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("labels", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("columns", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("groups", postgresql.JSONB(), nullable=False),
        sa.Column("sources", postgresql.JSONB(), nullable=False),
        sa.Column("set_lineage", postgresql.JSONB(), nullable=False),
        sa.Column("settings", postgresql.JSONB(), nullable=False),
        sa.Column("notes", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("intercepts", postgresql.ARRAY(sa.Double()), nullable=True),
        sa.Column("parameters", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["set_id"],
            ["store.training_sets.id"],
            name=op.f("models_set_id_fkey"),
            ondelete="SET NULL",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("models_pkey")),
        sa.UniqueConstraint("name", "version", name=op.f("models_name_version_key")),
        schema="store",
    )
    op.create_table(
        "path_summaries",
        sa.Column("set_id", sa.Integer(), nullable=False),
        sa.Column("label_rank", sa.Integer(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("pairs", sa.BigInteger(), nullable=False),
        sa.Column("path_pairs", sa.BigInteger(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("example_x", sa.Text(), nullable=False),
        sa.Column("example_y", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["set_id"],
            ["store.training_sets.id"],
            name=op.f("path_summaries_set_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("set_id", "label_rank", "rank", name=op.f("path_summaries_pkey")),
        schema="store",
    )
    op.create_table(
        "source_files",
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("checksum", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["source_id"],
            ["store.sources.id"],
            name=op.f("source_files_source_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("source_id", "checksum", name=op.f("source_files_pkey")),
        schema="store",
    )
    op.create_table(
        "training_set_groups",
        sa.Column("set_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("reads", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("columns", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.ForeignKeyConstraint(
            ["set_id"],
            ["store.training_sets.id"],
            name=op.f("training_set_groups_set_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("set_id", "name", name=op.f("training_set_groups_pkey")),
        schema="store",
    )
    op.create_table(
        "training_set_sources",
        sa.Column("set_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=True),
        sa.Column("checksum", sa.Text(), nullable=False),
        sa.Column("licence", sa.Text(), nullable=True),
        sa.Column("settings", postgresql.JSONB(), nullable=False),
        sa.ForeignKeyConstraint(
            ["set_id"],
            ["store.training_sets.id"],
            name=op.f("training_set_sources_set_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("set_id", "name", name=op.f("training_set_sources_pkey")),
        schema="store",
    )
    op.create_table(
        "model_ablations",
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("split", sa.Text(), nullable=False),
        sa.Column("group_name", sa.Text(), nullable=False),
        sa.Column("weighted_f1", sa.Double(), nullable=False),
        sa.Column("change", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id"],
            ["store.models.id"],
            name=op.f("model_ablations_model_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "model_id", "split", "group_name", name=op.f("model_ablations_pkey")
        ),
        schema="store",
    )
    op.create_table(
        "model_confusions",
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("split", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(collation="C"), nullable=False),
        sa.Column("predicted", sa.Text(collation="C"), nullable=False),
        sa.Column("pairs", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id"],
            ["store.models.id"],
            name=op.f("model_confusions_model_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "model_id", "split", "label", "predicted", name=op.f("model_confusions_pkey")
        ),
        schema="store",
    )
    op.create_table(
        "model_scores",
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("split", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(collation="C"), nullable=False),
        sa.Column("precision", sa.Double(), nullable=False),
        sa.Column("recall", sa.Double(), nullable=False),
        sa.Column("f1", sa.Double(), nullable=False),
        sa.Column("support", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id"],
            ["store.models.id"],
            name=op.f("model_scores_model_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("model_id", "split", "label", name=op.f("model_scores_pkey")),
        schema="store",
    )
    for table, columns in {
        "sentences": ("word_ids", "heads", "label_ids", "analysis_ids"),
        "postings": ("sentence_ids",),
        "contexts": ("keys", "counts"),
        "context_vectors": ("keys", "counts"),
    }.items():
        for column in columns:
            # Compressing these arrays, or analyzing their elements, costs far more than it saves.
            op.execute(
                f"ALTER TABLE store.{table} ALTER {column} SET STORAGE EXTERNAL, "
                f"ALTER {column} SET STATISTICS 0"
            )
    for table, keys in {
        "words": "id word",
        "analyses": "id source_id word_id occurrences form lemma universal_tag tag morphology",
        "sentences": "id source_id",
        "postings": "word_id segment source_id occurrences",
        "contexts": "word_id segment source_id",
    }.items():
        for key in keys.split():
            # These tables are read by key, and a smaller sample is quicker to analyze.
            op.execute(f"ALTER TABLE store.{table} ALTER {key} SET STATISTICS 20")
    # Features do not filter on these columns, and sampling them would take most of each ANALYZE.
    unsampled = op.get_bind().exec_driver_sql(
        "SELECT attname FROM pg_attribute WHERE attrelid = 'store.ppdb_rules'::regclass "
        "AND atttypid = 'float8'::regtype AND attname NOT IN ('ppdb2_score', 'neglogp_y_given_x')"
    )
    for column in unsampled.scalars().all():
        op.execute(f"ALTER TABLE store.ppdb_rules ALTER {column} SET STATISTICS 0")
