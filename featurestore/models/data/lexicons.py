"""Lists of words and phrases: frequencies, paraphrase rules and translations."""

from typing import Any

from sqlalchemy import PrimaryKeyConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from featurestore.models.base import Base, Count, Phrase, SourceId
from featurestore.models.sources import Source, by_source_id

__all__ = ["Frequency", "PpdbRule", "Translation"]


class Frequency(Base):
    """A word's count in one frequency list, with its case variants added up."""

    __tablename__ = "frequencies"

    word: Mapped[Phrase] = mapped_column(primary_key=True, doc="In normal form.")
    source_id: Mapped[SourceId] = mapped_column(primary_key=True)
    count: Mapped[Count] = mapped_column(doc="Occurrences.")

    source: Mapped[Source] = by_source_id("Frequency")


class Translation(Base):
    """One translation of an English phrase, in one source."""

    __tablename__ = "translations"

    # In this order, the key alone answers the translation features.
    phrase: Mapped[Phrase] = mapped_column(primary_key=True, doc="English, in normal form.")
    language: Mapped[Phrase] = mapped_column(primary_key=True, doc="The foreign language.")
    translation: Mapped[Phrase] = mapped_column(primary_key=True, doc="Foreign, in normal form.")
    source_id: Mapped[SourceId] = mapped_column(primary_key=True)
    count: Mapped[Count | None] = mapped_column(doc="How often it was extracted from bitext.")
    p_foreign: Mapped[float | None] = mapped_column(doc="A table's p(translation | phrase).")
    p_english: Mapped[float | None] = mapped_column(doc="A table's p(phrase | translation).")
    lex_foreign: Mapped[float | None] = mapped_column(doc="The lexical weight for p_foreign.")
    lex_english: Mapped[float | None] = mapped_column(doc="The lexical weight for p_english.")

    source: Mapped[Source] = by_source_id("Translation")


class PpdbRule(Base):
    """A paraphrase rule that rewrites x as y."""

    __tablename__ = "ppdb_rules"
    # One index both finds a pair's rules and keeps a source from holding a rule twice.
    __table_args__ = (PrimaryKeyConstraint("x", "y", "fingerprint", "source_id"),)

    source_id: Mapped[SourceId]
    derived: Mapped[bool] = mapped_column(server_default=false(), doc="Made by pivoting.")
    fingerprint: Mapped[Count] = mapped_column(
        doc="A hash of all but x and y. It breaks ties, so that load order never matters."
    )
    lhs: Mapped[Phrase] = mapped_column(doc="The left-hand side, without its brackets.")
    x: Mapped[Phrase] = mapped_column(doc="The source phrase, in normal form.")
    y: Mapped[Phrase] = mapped_column(doc="The target phrase, in normal form.")
    ppdb2_score: Mapped[float | None] = mapped_column(doc="PPDB 2.0's ranking score.")

    # The features. Their comments are those of the catalog's ppdb_ columns.
    abstract: Mapped[float | None]
    adjacent: Mapped[float | None]
    agiga_sim: Mapped[float | None]
    char_count_diff: Mapped[float | None]
    char_log_cr: Mapped[float | None]
    contains_x: Mapped[float | None]
    glue_rule: Mapped[float | None]
    google_ngram_sim: Mapped[float | None]
    identity: Mapped[float | None]
    lexical: Mapped[float | None]
    log_count: Mapped[float | None]
    monotonic: Mapped[float | None]
    phrase_penalty: Mapped[float | None]
    rarity_penalty: Mapped[float | None]
    source_terminals_but_no_target: Mapped[float | None]
    source_words: Mapped[float | None]
    target_terminals_but_no_source: Mapped[float | None]
    target_words: Mapped[float | None]
    unaligned_source: Mapped[float | None]
    unaligned_target: Mapped[float | None]
    word_count_diff: Mapped[float | None]
    word_len_diff: Mapped[float | None]
    word_log_cr: Mapped[float | None]
    lex_y_given_x: Mapped[float | None]
    lex_x_given_y: Mapped[float | None]
    neglogp_y_given_x: Mapped[float | None]
    neglogp_x_given_y: Mapped[float | None]
    neglogp_y_given_x_lhs: Mapped[float | None]
    neglogp_x_given_y_lhs: Mapped[float | None]
    neglogp_y_given_lhs: Mapped[float | None]
    neglogp_x_given_lhs: Mapped[float | None]
    neglogp_lhs_given_y: Mapped[float | None]
    neglogp_lhs_given_x: Mapped[float | None]

    # The rest of the line, for analysts. The entailment columns are the output of a classifier
    # for the very task that the features serve, so they must never become features.
    ppdb1_score: Mapped[float | None] = mapped_column(doc="PPDB 1.0's score; lower is better.")
    mvlsa_sim: Mapped[float | None] = mapped_column(doc="Cosine of multiview LSA embeddings.")
    source_complexity: Mapped[float | None] = mapped_column(doc="The complexity score of x.")
    source_formality: Mapped[float | None] = mapped_column(doc="The formality score of x.")
    target_complexity: Mapped[float | None] = mapped_column(doc="The complexity score of y.")
    target_formality: Mapped[float | None] = mapped_column(doc="The formality score of y.")
    equivalence: Mapped[float | None] = mapped_column(doc="PPDB's p(x and y are equivalent).")
    exclusion: Mapped[float | None] = mapped_column(doc="PPDB's p(x and y exclude each other).")
    independent: Mapped[float | None] = mapped_column(doc="PPDB's p(x and y are unrelated).")
    other_related: Mapped[float | None] = mapped_column(doc="PPDB's p(some other relation).")
    forward_entailment: Mapped[float | None] = mapped_column(doc="PPDB's p(x entails y).")
    reverse_entailment: Mapped[float | None] = mapped_column(doc="PPDB's p(y entails x).")
    entailment: Mapped[str | None] = mapped_column(doc="The relation that PPDB 2.0 predicts.")
    alignment: Mapped[str | None] = mapped_column(doc="Links from words of x to y: 0-0 1-2.")
    other: Mapped[dict[str, Any] | None] = mapped_column(
        doc="The line's keys that have no column here, with their values."
    )

    source: Mapped[Source] = by_source_id("PpdbRule")
