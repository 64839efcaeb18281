"""Read-only classes for the views that spell ids out. sql/ defines and describes the views."""

from datetime import datetime

from sqlalchemy import MetaData, event
from sqlalchemy.orm import Mapped, mapped_column, relationship

from featurestore.errors import FeatureStoreError
from featurestore.models.base import Base, Count, Phrase
from featurestore.models.data.corpora import Word
from featurestore.models.training import SetVersion

__all__ = [
    "Context",
    "FeatureStatistics",
    "LabelBalance",
    "PhraseTranslation",
    "SetStatus",
    "WordCounts",
]


class _View(Base):
    __abstract__ = True
    # Apart from the tables, so that no migration tries to create a view.
    metadata = MetaData(schema="features")


def _refuse(_mapper: object, _connection: object, row: _View) -> None:
    raise FeatureStoreError(f"{type(row).__name__} is a view, and cannot be changed.")


for _change in ("before_insert", "before_update", "before_delete"):
    event.listen(_View, _change, _refuse, propagate=True)


class WordCounts(_View):
    """A word of the corpora or of the frequency lists, and how common it is."""

    __tablename__ = "words"

    word: Mapped[Phrase] = mapped_column(primary_key=True)
    frequency: Mapped[float]
    occurrences: Mapped[Count]
    sentences: Mapped[Count]
    contexts: Mapped[int]


class Context(_View):
    """One dependency context of a word, over all corpora."""

    __tablename__ = "contexts"

    word: Mapped[Phrase] = mapped_column(primary_key=True)
    context: Mapped[Phrase]
    relation: Mapped[Phrase] = mapped_column(primary_key=True)
    role: Mapped[str] = mapped_column(primary_key=True)
    other_word: Mapped[Phrase] = mapped_column(primary_key=True)
    count: Mapped[Count]

    other: Mapped[Word] = relationship(
        primaryjoin="foreign(Context.other_word) == Word.word", viewonly=True
    )


class PhraseTranslation(_View):
    """A translation of an English phrase, once for all the sources that hold it."""

    __tablename__ = "translations"

    phrase: Mapped[Phrase] = mapped_column(primary_key=True)
    language: Mapped[Phrase] = mapped_column(primary_key=True)
    translation: Mapped[Phrase] = mapped_column(primary_key=True)
    count: Mapped[Count | None]
    probability: Mapped[float | None]


class _SetReport(_View):
    __abstract__ = True
    metadata = MetaData(schema="reports")

    set_name: Mapped[str] = mapped_column(primary_key=True, sort_order=-1)
    version: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)
    is_latest: Mapped[bool]


class LabelBalance(_SetReport):
    """The rows with one label in one split of a training set."""

    __tablename__ = "label_balance"

    split: Mapped[str] = mapped_column(primary_key=True)
    label: Mapped[str] = mapped_column(primary_key=True)
    pairs: Mapped[Count]
    share: Mapped[float]


class FeatureStatistics(_SetReport):
    """A feature's values among the rows with one split and label."""

    __tablename__ = "feature_statistics"

    feature: Mapped[str] = mapped_column(primary_key=True)
    split: Mapped[str] = mapped_column(primary_key=True)
    label: Mapped[str] = mapped_column(primary_key=True)
    feature_group: Mapped[str]
    pairs: Mapped[Count]
    missing: Mapped[Count]
    nonzero: Mapped[Count]
    mean: Mapped[float | None]
    deviation: Mapped[float | None]
    minimum: Mapped[float | None]
    maximum: Mapped[float | None]


class SetStatus(_SetReport):
    """A version of a training set: its size, its splits' overlap, and whether it is stale."""

    __tablename__ = "sets"

    created_at: Mapped[datetime]
    pairs: Mapped[Count]
    train_pairs: Mapped[Count]
    val_pairs: Mapped[Count]
    test_pairs: Mapped[Count]
    dense_features: Mapped[int]
    sparse_features: Mapped[int]
    conflicting_pairs: Mapped[Count]
    pairs_in_train_and_test: Mapped[Count | None]
    words_in_train_and_test: Mapped[Count | None]
    is_stale: Mapped[bool]
    stale_because: Mapped[str | None]
    freshness: Mapped[str]

    lineage: Mapped[SetVersion] = relationship(
        primaryjoin="and_(foreign(SetStatus.set_name) == SetVersion.name, "
        "foreign(SetStatus.version) == SetVersion.version)",
        viewonly=True,
    )
    labels: Mapped[list[LabelBalance]] = relationship(
        primaryjoin="and_(SetStatus.set_name == foreign(LabelBalance.set_name), "
        "SetStatus.version == foreign(LabelBalance.version))",
        order_by="[LabelBalance.split, LabelBalance.label]",
        viewonly=True,
    )
