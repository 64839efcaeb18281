"""Constituency trees, their rule counts, and the Penn tags."""

from sqlalchemy.orm import Mapped, mapped_column

from featurestore.models.base import Base, Count, Phrase, SourceId

__all__ = ["PennTag", "RuleCount", "TreebankTree"]


class TreebankTree(Base):
    """A constituency tree of a treebank."""

    __tablename__ = "trees"

    source_id: Mapped[SourceId] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True, doc="Its place in the source, from 1.")
    sentence: Mapped[str] = mapped_column(doc="Its words as they are written, without traces.")
    brackets: Mapped[str] = mapped_column(
        doc="The tree in Penn brackets, with its function tags and traces."
    )


class RuleCount(Base):
    """How often a treebank uses a rule in one context. features.pcfg sums over the contexts."""

    __tablename__ = "rule_counts"

    source_id: Mapped[SourceId] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True, doc="Its place in the source, from 1.")
    lhs: Mapped[Phrase] = mapped_column(doc="The category on the left side.")
    rhs: Mapped[Phrase] = mapped_column(doc="The children's categories, with spaces, or a word.")
    lexical: Mapped[bool] = mapped_column(doc="Whether the right side is a word.")
    marks: Mapped[str] = mapped_column(
        doc="The context of the left side and of each child category, with tabs between: its "
        "parent's category, then traits such as being unary. The parser refines rules by them."
    )
    count: Mapped[Count] = mapped_column(doc="The number of uses.")


class PennTag(Base):
    """A Penn Treebank part-of-speech tag, and what it corresponds to in other schemes."""

    __tablename__ = "penn_tags"

    tag: Mapped[Phrase] = mapped_column(primary_key=True, doc="Such as NNS.")
    universal_tag: Mapped[str] = mapped_column(
        doc="One of the 12 tags of Petrov, Das and McDonald (2012)."
    )
    ud_tag: Mapped[str] = mapped_column(doc="The Universal Dependencies tag that it usually has.")
    morphology: Mapped[str | None] = mapped_column(doc="What it implies, such as Number=Plur.")
    description: Mapped[str] = mapped_column(doc="What it stands for.")
