"""WordNet: its graph for analysts, and each term's precomputed keys for the features."""

from sqlalchemy import Index, PrimaryKeyConstraint, SmallInteger
from sqlalchemy.orm import Mapped, mapped_column

from featurestore.models.base import Base, Phrase, SmallIntegers, SourceId

__all__ = ["Synset", "WordNetEntry", "WordNetPointer", "WordNetTaxonomy", "WordNetTerm"]

# A stored key holds a relation's position in this list, so the order is part of the store's format.
WORDNET_RELATIONS = (
    "equivalent", "forward", "reverse", "alternative", "opposite", "also_see", "attribute", "cause",
    "entailment", "holonym", "meronym", "similar_to", "derivation", "pertainym", "unrelated", "oov",
)  # fmt: skip


class Synset(Base):
    """A WordNet synset."""

    __tablename__ = "synsets"
    __table_args__ = (PrimaryKeyConstraint("id", "source_id"),)

    id: Mapped[int] = mapped_column(doc="From 0 in each source.")
    source_id: Mapped[SourceId]
    name: Mapped[Phrase] = mapped_column(doc="NLTK's name for it, such as dog.n.01.")
    pos: Mapped[str] = mapped_column(doc="n, v, a (satellites included) or r.")
    lexname: Mapped[str] = mapped_column(doc="Its lexicographer file, such as noun.animal.")
    lemmas: Mapped[list[str]] = mapped_column(doc="Its words, in normal form.")
    definition: Mapped[str] = mapped_column(doc="Its gloss, without the examples.")


class WordNetPointer(Base):
    """One step of a WordNet pointer, between synsets or between two of their lemmas."""

    __tablename__ = "wordnet_pointers"
    __table_args__ = (
        PrimaryKeyConstraint("id", "source_id"),
        Index(None, "synset_id"),
        Index(None, "target_id"),
    )

    id: Mapped[int] = mapped_column(doc="From 0 in each source.")
    source_id: Mapped[SourceId]
    synset_id: Mapped[int] = mapped_column(doc="Where it starts.")
    target_id: Mapped[int] = mapped_column(doc="Where it ends.")
    pointer: Mapped[str] = mapped_column(
        doc="hypernym (instances included), also_see, attribute, cause, entailment, holonym, "
        "meronym, similar_to, antonym, pertainym or derivation."
    )
    lemma: Mapped[str | None] = mapped_column(doc="The starting word of a lemma's pointer.")
    target_lemma: Mapped[str | None] = mapped_column(doc="The word that it points to.")


class WordNetEntry(Base):
    """What WordNet says about the terms that have the same base forms, such as dog and dogs."""

    __tablename__ = "wordnet_entries"
    __table_args__ = (PrimaryKeyConstraint("id", "source_id"),)

    id: Mapped[int] = mapped_column(doc="From 0 in each source.")
    source_id: Mapped[SourceId]
    parts_of_speech: Mapped[int] = mapped_column(
        SmallInteger, doc="Those it has synsets in: 1 noun + 2 verb + 4 adjective + 8 adverb."
    )
    synset_ids: Mapped[list[int]] = mapped_column(
        doc="Its synsets: nouns, verbs, adjectives, adverbs, each with the commonest sense first."
    )
    x_keys: Mapped[list[int]] = mapped_column(
        doc="Ascending. A relation holds when x's x_keys and y's y_keys share one of its keys."
    )
    y_keys: Mapped[list[int]] = mapped_column(doc="Ascending. See x_keys.")


class WordNetTaxonomy(Base):
    """An entry's place in the hierarchy, and the words that define it."""

    __tablename__ = "wordnet_taxonomy"
    __table_args__ = (PrimaryKeyConstraint("entry_id", "source_id"),)

    entry_id: Mapped[int] = mapped_column(doc="Its row of store.wordnet_entries.")
    source_id: Mapped[SourceId]
    senses: Mapped[SmallIntegers] = mapped_column(
        doc="Its numbers of noun, verb, adjective and adverb synsets."
    )
    ancestor_ids: Mapped[list[int]] = mapped_column(
        doc="Its synsets and their hypernyms at any distance, ascending."
    )
    ancestor_places: Mapped[list[int]] = mapped_column(
        doc="For each ancestor: sense << 16 | depth << 8 | steps. Steps are the fewest that lead "
        "there, sense is the first that leads there, from 0, and a root has depth 1."
    )
    whole_ids: Mapped[list[int]] = mapped_column(
        doc="The synsets that it is a member, part or substance of, at any distance, ascending."
    )
    form_ids: Mapped[list[int]] = mapped_column(doc="A number for each base form, ascending.")
    gloss_ids: Mapped[list[int]] = mapped_column(
        doc="The same numbers for the content words of its definitions, ascending."
    )


class WordNetTerm(Base):
    """A spelling that WordNet finds: a lemma, or one of its inflections on any word."""

    __tablename__ = "wordnet_terms"
    __table_args__ = (PrimaryKeyConstraint("term", "source_id"),)

    term: Mapped[Phrase] = mapped_column(doc="With underscores for spaces.")
    source_id: Mapped[SourceId]
    entry_id: Mapped[int] = mapped_column(doc="Its row of store.wordnet_entries.")
