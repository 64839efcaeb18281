"""Thesauri and word vectors."""

from sqlalchemy import REAL, PrimaryKeyConstraint
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from featurestore.models.base import Base, Phrase, SourceId
from featurestore.models.sources import Source, by_source_id

__all__ = ["ThesaurusLink", "ThesaurusTerm", "WordVector"]


class ThesaurusTerm(Base):
    """One name of a thesaurus's concept. The terms of a concept are synonyms."""

    __tablename__ = "thesaurus_terms"

    source_id: Mapped[SourceId] = mapped_column(primary_key=True)
    concept: Mapped[int] = mapped_column(primary_key=True, doc="Numbered within its source.")
    term: Mapped[Phrase] = mapped_column(primary_key=True, doc="In normal form.")
    preferred: Mapped[bool] = mapped_column(doc="Whether it is the concept's main name.")
    key: Mapped[Phrase] = mapped_column(
        index=True, doc="The term without hyphens, spaces or a plural ending, for look-up."
    )

    source: Mapped[Source] = by_source_id("ThesaurusTerm")


class ThesaurusLink(Base):
    """A relation between two concepts of one thesaurus. Its converse has a row too."""

    __tablename__ = "thesaurus_links"

    source_id: Mapped[SourceId] = mapped_column(primary_key=True)
    concept: Mapped[int] = mapped_column(primary_key=True, doc="The concept that it starts from.")
    relation: Mapped[Phrase] = mapped_column(
        primary_key=True,
        doc="What the target is to it: synonym, broader, narrower, opposite, related or unrelated.",
    )
    target: Mapped[int] = mapped_column(primary_key=True, doc="The concept that it leads to.")

    source: Mapped[Source] = by_source_id("ThesaurusLink")


class WordVector(Base):
    """A word's vector in one file of pretrained vectors."""

    __tablename__ = "word_vectors"
    __table_args__ = (PrimaryKeyConstraint("word", "source_id", "space"),)

    source_id: Mapped[SourceId]
    space: Mapped[int] = mapped_column(
        doc="The file's number in its source. Vectors of different files are never compared."
    )
    word: Mapped[Phrase] = mapped_column(doc="In normal form, with underscores as spaces.")
    vector: Mapped[list[float]] = mapped_column(ARRAY(REAL), doc="Scaled to length 1.")

    source: Mapped[Source] = by_source_id("WordVector")
