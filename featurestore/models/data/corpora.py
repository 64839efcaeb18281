"""Parsed corpora: words, sentences and dependency contexts."""

from typing import TYPE_CHECKING

from sqlalchemy import Index, and_
from sqlalchemy.orm import Mapped, foreign, mapped_column, relationship

from featurestore.models.base import Base, BigIntegers, Count, Phrase, SmallIntegers, SourceId
from featurestore.models.data.lexicons import PpdbRule
from featurestore.models.sources import in_force

if TYPE_CHECKING:
    from featurestore.models import Context, Pair, PhraseTranslation, WordCounts

__all__ = [
    "Analysis", "ContextCounts", "ContextVector", "EdgeLabel", "Posting", "Sentence", "VectorState",
    "Word",
]  # fmt: skip


class Word(Base):
    """A word form of the corpora, in normal form."""

    __tablename__ = "words"
    # A hash index has no limit on a token's length. Loads run one at a time, so words are unique.
    __table_args__ = (Index(None, "word", postgresql_using="hash"),)

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False, doc="From 1.")
    word: Mapped[Phrase] = mapped_column(doc="The form.")

    counts: Mapped[WordCounts] = relationship(
        primaryjoin="Word.word == foreign(WordCounts.word)", viewonly=True
    )
    contexts: Mapped[list[Context]] = relationship(
        primaryjoin="Word.word == foreign(Context.word)",
        order_by="[Context.count.desc(), Context.context]",
        viewonly=True,
    )
    translations: Mapped[list[PhraseTranslation]] = relationship(
        primaryjoin="Word.word == foreign(PhraseTranslation.phrase)",
        order_by="[PhraseTranslation.language, PhraseTranslation.translation]",
        viewonly=True,
    )
    rules: Mapped[list[PpdbRule]] = relationship(
        primaryjoin=lambda: and_(Word.word == foreign(PpdbRule.x), in_force(PpdbRule.source_id)),
        order_by="PpdbRule.ppdb2_score.desc().nulls_last()",
        viewonly=True,
    )
    pairs: Mapped[list[Pair]] = relationship(
        primaryjoin="Word.word == foreign(Pair.x)", order_by="Pair.y", viewonly=True
    )


class EdgeLabel(Base):
    """A dependency relation with its marker words, such as nmod_such_as."""

    __tablename__ = "edge_labels"
    __table_args__ = (Index(None, "label", postgresql_using="hash"),)

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False, doc="From 1.")
    label: Mapped[Phrase] = mapped_column(doc="The label.")


class Analysis(Base):
    """A word as it is spelled and annotated, within one run of a source's sentences."""

    __tablename__ = "analyses"
    __table_args__ = (Index(None, "word_id"),)

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False, doc="From 1.")
    source_id: Mapped[SourceId]
    word_id: Mapped[int] = mapped_column(doc="The word.")
    occurrences: Mapped[int] = mapped_column(doc="Tokens of the run that have this analysis.")
    form: Mapped[Phrase] = mapped_column(doc="The token as it is written.")
    lemma: Mapped[Phrase | None] = mapped_column(doc="Its lemma, in normal form.")
    universal_tag: Mapped[Phrase | None] = mapped_column(
        doc="Its Universal Dependencies tag, such as NOUN, where the corpus gives one."
    )
    tag: Mapped[Phrase | None] = mapped_column(doc="The corpus's own tag, in upper case: NNS.")
    morphology: Mapped[Phrase | None] = mapped_column(doc="Such as Number=Sing|Person=3.")


class Sentence(Base):
    """A dependency tree, as arrays with one element for each token."""

    __tablename__ = "sentences"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False, doc="In load order.")
    source_id: Mapped[SourceId]
    word_ids: Mapped[list[int]] = mapped_column(doc="Each token's word.")
    heads: Mapped[SmallIntegers] = mapped_column(doc="Each token's governor, from 1; 0 at a root.")
    label_ids: Mapped[list[int]] = mapped_column(doc="The label of each token's edge to its head.")
    analysis_ids: Mapped[list[int]] = mapped_column(doc="Each token's spelling, lemma and tags.")


class Posting(Base):
    """The sentences that hold a word, within one run of a source's sentences."""

    __tablename__ = "postings"

    word_id: Mapped[int] = mapped_column(primary_key=True, doc="The word.")
    segment: Mapped[int] = mapped_column(primary_key=True, doc="The run's first sentence.")
    source_id: Mapped[SourceId]
    occurrences: Mapped[Count] = mapped_column(doc="Tokens of the word in the run.")
    sentence_ids: Mapped[list[int]] = mapped_column(doc="Ascending, without repeats.")


class ContextCounts(Base):
    """All of a word's dependency contexts, within one run of a source's sentences."""

    __tablename__ = "contexts"

    word_id: Mapped[int] = mapped_column(primary_key=True, doc="The word.")
    segment: Mapped[int] = mapped_column(primary_key=True, doc="The run's first sentence.")
    source_id: Mapped[SourceId]
    keys: Mapped[BigIntegers] = mapped_column(
        doc="Ascending. Each is other word << 32 | edge label << 1 | 1 if this word is the "
        "dependent."
    )
    counts: Mapped[BigIntegers] = mapped_column(doc="Occurrences of each key.")


class VectorState(Base):
    """A set of corpora whose context vectors are stored."""

    __tablename__ = "vector_states"

    id: Mapped[int] = mapped_column(
        primary_key=True, autoincrement=False, doc="The highest has the current corpora."
    )
    corpus_ids: Mapped[list[int]] = mapped_column(doc="Its rows of store.sources, ascending.")
    total: Mapped[float] = mapped_column(doc="The sum of all its vectors' counts.")


class ContextVector(Base):
    """A word's contexts, summed over a state's corpora, without those below the cut-off."""

    __tablename__ = "context_vectors"
    # Finds the rows that may be deleted when a state is dropped.
    __table_args__ = (Index(None, "until", postgresql_where="until < 2147483647"),)

    word_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False, doc="The word.")
    until: Mapped[int] = mapped_column(
        primary_key=True, doc="The first state that it no longer holds for. 2147483647 if current."
    )
    since: Mapped[int] = mapped_column(
        primary_key=True, doc="The first row of store.vector_states that it holds for."
    )
    total: Mapped[float] = mapped_column(doc="The sum of the counts.")
    squares: Mapped[float] = mapped_column(doc="The sum of the counts' squares.")
    keys: Mapped[BigIntegers] = mapped_column(doc="Ascending, as in store.contexts. Never empty.")
    counts: Mapped[BigIntegers] = mapped_column(doc="Occurrences of each key.")
