"""What `related` stores: indexes of the encoder's vectors, and the relatives of corpus terms."""

from datetime import datetime

from sqlalchemy import ForeignKey, Identity, Index, LargeBinary, PrimaryKeyConstraint, SmallInteger
from sqlalchemy.orm import Mapped, mapped_column

from featurestore.models.base import Base, Phrase, SourceId

__all__ = ["PhraseCell", "PhraseVector", "Relative", "RelativeChunk", "RelativeRun"]


class PhraseCell(Base):
    """A cluster of one source's phrase vectors. A search reads only the nearest clusters."""

    __tablename__ = "phrase_cells"
    __table_args__ = (PrimaryKeyConstraint("source_id", "cell"),)

    source_id: Mapped[SourceId]
    cell: Mapped[int] = mapped_column(doc="From 0 in each source.")
    encoder: Mapped[str] = mapped_column(doc="The checksum of the encoder's files.")
    size: Mapped[int] = mapped_column(doc="Its number of phrases.")
    centroid: Mapped[bytes] = mapped_column(LargeBinary, doc="Little-endian 16-bit floats.")


class PhraseVector(Base):
    """The encoder's vector of a term of a thesaurus or of the corpora."""

    __tablename__ = "phrase_vectors"
    __table_args__ = (PrimaryKeyConstraint("phrase", "source_id"), Index(None, "source_id", "cell"))

    phrase: Mapped[Phrase] = mapped_column(doc="In normal form.")
    source_id: Mapped[SourceId]
    cell: Mapped[int] = mapped_column(doc="Its row of store.phrase_cells.")
    broader: Mapped[list[str]] = mapped_column(doc="The thesaurus's terms directly above it.")
    narrower: Mapped[int] = mapped_column(doc="The number of concepts directly below it.")
    vector: Mapped[bytes] = mapped_column(LargeBinary, doc="Little-endian 16-bit floats.")


class RelativeRun(Base):
    """A run of `related` over the terms of the corpora. It goes with the data that it read."""

    __tablename__ = "relative_runs"

    id: Mapped[int] = mapped_column(Identity(), primary_key=True, doc="Never reused.")
    source_ids: Mapped[list[int]] = mapped_column(doc="All the sources that it read, ascending.")
    fingerprint: Mapped[str] = mapped_column(doc="A hash of its sources, settings and code.")
    terms: Mapped[int] = mapped_column(doc="It covers this many of the most typical terms.")
    finished_at: Mapped[datetime | None] = mapped_column(doc="NULL until every chunk is stored.")


class RelativeChunk(Base):
    """A stored part of a run, which a resumed run need not compute again."""

    __tablename__ = "relative_chunks"

    run_id: Mapped[int] = mapped_column(
        ForeignKey("relative_runs.id", ondelete="CASCADE"), primary_key=True, doc="Its run."
    )
    first_rank: Mapped[int] = mapped_column(primary_key=True, doc="The rank of its first term.")


class Relative(Base):
    """A term's relative, before people's decisions. features.relatives_found applies those."""

    __tablename__ = "relatives"
    __table_args__ = (
        PrimaryKeyConstraint("run_id", "term", "relation", "rank"),
        # The review queue reads outward from the export threshold.
        Index(None, "run_id", "relation", "score"),
    )

    run_id: Mapped[int] = mapped_column(
        ForeignKey("relative_runs.id", ondelete="CASCADE"), doc="The run that found it."
    )
    term: Mapped[Phrase] = mapped_column(doc="A term of the corpora.")
    relation: Mapped[str] = mapped_column(doc="synonym, broader, narrower, opposite or related.")
    rank: Mapped[int] = mapped_column(SmallInteger, doc="From 1 for each term and relation.")
    related: Mapped[Phrase] = mapped_column(doc="The relative, in normal form.")
    score: Mapped[float] = mapped_column(doc="From 0 to 1. What a thesaurus states has 1.")
    evidence: Mapped[str] = mapped_column(doc="The reasons, in words.")
