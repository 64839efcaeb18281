"""The index of terms: a derived source that holds what the corpora say about their own terms."""

from typing import Annotated

from sqlalchemy import REAL, Index, PrimaryKeyConstraint
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from featurestore.models.base import Base, Phrase, SourceId

__all__ = ["Abbreviation", "HearstPair", "Term", "TermKey", "TermVector"]

Reals = Annotated[list[float], mapped_column(ARRAY(REAL))]


class Term(Base):
    """A content word or noun phrase of the corpora, with its inflections and hyphenations."""

    __tablename__ = "terms"
    __table_args__ = (PrimaryKeyConstraint("id", "source_id"), Index(None, "term"))

    id: Mapped[int] = mapped_column(doc="Its rank by score, from 1.")
    source_id: Mapped[SourceId]
    term: Mapped[Phrase] = mapped_column(doc="Its commonest uninflected spelling, in normal form.")
    tag: Mapped[str] = mapped_column(doc="noun, name, verb, adjective or adverb: its commonest.")
    count: Mapped[int] = mapped_column(doc="Occurrences, in all its spellings.")
    score: Mapped[float] = mapped_column(doc="How many times commoner than in general English.")
    spellings: Mapped[list[str]] = mapped_column(doc="As the text has them, commonest first.")
    spelling_counts: Mapped[list[int]] = mapped_column(doc="Occurrences of each spelling.")


class TermKey(Base):
    """One way to type a term."""

    __tablename__ = "term_keys"
    __table_args__ = (PrimaryKeyConstraint("key", "source_id"),)

    key: Mapped[Phrase] = mapped_column(doc="In normal form, with spaces for hyphens.")
    source_id: Mapped[SourceId]
    term_id: Mapped[int] = mapped_column(doc="The term.")


class TermVector(Base):
    """How a term is used, and the terms that are used most like it."""

    __tablename__ = "term_vectors"
    __table_args__ = (PrimaryKeyConstraint("term_id", "source_id"),)

    term_id: Mapped[int] = mapped_column(doc="The term.")
    source_id: Mapped[SourceId]
    vector: Mapped[Reals] = mapped_column(doc="Of length 1, so that a dot product is a cosine.")
    neighbour_ids: Mapped[list[int]] = mapped_column(doc="The nearest terms, nearest first.")
    neighbour_scores: Mapped[Reals] = mapped_column(doc="The cosine with each of them.")


class Abbreviation(Base):
    """An abbreviation that the corpora define in brackets."""

    __tablename__ = "abbreviations"
    __table_args__ = (
        PrimaryKeyConstraint("abbreviation", "long_form", "source_id"),
        Index(None, "long_form"),
    )

    abbreviation: Mapped[Phrase] = mapped_column(doc="Named as a term is.")
    long_form: Mapped[Phrase] = mapped_column(doc="Named as a term is.")
    source_id: Mapped[SourceId]
    count: Mapped[int] = mapped_column(doc="How often it is defined so.")
    example: Mapped[str] = mapped_column(doc="The first sentence that defines it.")


class HearstPair(Base):
    """A member and its class, as one of Hearst's patterns joins them in the corpora."""

    __tablename__ = "hearst_pairs"
    __table_args__ = (
        PrimaryKeyConstraint("member", "class", "pattern", "source_id"),
        Index(None, "class"),
    )

    member: Mapped[Phrase] = mapped_column(doc="A whole noun phrase, named as a term is.")
    class_: Mapped[Phrase] = mapped_column("class", doc="Named in the same way.")
    pattern: Mapped[Phrase] = mapped_column(
        doc="such_as, and_other, or_other, including, especially, like, for_example or is_a."
    )
    source_id: Mapped[SourceId]
    sentences: Mapped[int] = mapped_column(doc="The number of sentences that match.")
    example: Mapped[str] = mapped_column(doc="The first of them.")
