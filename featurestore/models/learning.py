"""Trained classifiers, their scores and their predictions, and phrases' embeddings."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Identity, Index, LargeBinary, Text, UniqueConstraint, func
from sqlalchemy.dialects.postgresql import ARRAY, JSONB, REAL
from sqlalchemy.orm import Mapped, mapped_column, relationship

from featurestore.models.base import Base, Count, Phrase
from featurestore.models.training import SetVersion

__all__ = [
    "Ablation", "ClassScore", "Confusion", "Embedding", "ModelVersion", "ModelWeight", "Prediction",
    "Promotion", "SubsetScore",
]  # fmt: skip


class ModelVersion(Base):
    """One immutable version of a model of relations or ratings. It outlives its training set."""

    __tablename__ = "models"
    __table_args__ = (UniqueConstraint("name", "version"),)

    id: Mapped[int] = mapped_column(Identity(), primary_key=True, doc="Never used twice.")
    name: Mapped[str] = mapped_column(doc="The model's name, by default its set's.")
    version: Mapped[int] = mapped_column(doc="From 1. The name alone means the highest.")
    kind: Mapped[str] = mapped_column(doc="ensemble or linear.")
    created_at: Mapped[datetime] = mapped_column(server_default=func.now(), doc="When it was made.")
    set_id: Mapped[int | None] = mapped_column(
        ForeignKey(SetVersion.id, ondelete="SET NULL"),
        doc="The row of store.training_sets, or NULL once that has been dropped.",
    )
    set_name: Mapped[str] = mapped_column(doc="The set that it was trained on.")
    set_version: Mapped[int] = mapped_column(doc="That set's version.")
    seed: Mapped[Count] = mapped_column(doc="The seed of its random choices.")
    labels: Mapped[list[str]] = mapped_column(
        ARRAY(Text),
        doc="Its classes, in the order of its probabilities and weights. Empty if graded.",
    )
    columns: Mapped[list[str]] = mapped_column(doc="The dense features that it reads.")
    groups: Mapped[list[dict[str, Any]]] = mapped_column(
        JSONB, doc="The feature groups that it reads: the name, version, reads and columns of each."
    )
    sources: Mapped[list[dict[str, Any]]] = mapped_column(
        JSONB, doc="The sources behind them: name, kind, language, checksum, licence, settings."
    )
    set_lineage: Mapped[dict[str, Any]] = mapped_column(doc="What its set was made from.")
    settings: Mapped[dict[str, Any]] = mapped_column(doc="Its options, encoder and chosen values.")
    notes: Mapped[list[str]] = mapped_column(
        doc="Messages from its training, such as absent groups."
    )
    intercepts: Mapped[list[float] | None] = mapped_column(
        doc="A linear model's intercept for each class. store.model_weights has the rest."
    )
    parameters: Mapped[bytes] = mapped_column(
        LargeBinary, deferred=True, doc="Arrays of numbers and text, as an .npz file."
    )

    subset_scores: Mapped[list[SubsetScore]] = relationship(passive_deletes=True)
    scores: Mapped[list[ClassScore]] = relationship(passive_deletes=True)
    confusions: Mapped[list[Confusion]] = relationship(passive_deletes=True)
    ablations: Mapped[list[Ablation]] = relationship(passive_deletes=True)


class Promotion(Base):
    """A model's promotion. NAME@production is the latest one that was not undone."""

    __tablename__ = "promotions"

    id: Mapped[int] = mapped_column(Identity(), primary_key=True, doc="In order of time.")
    name: Mapped[str] = mapped_column(doc="The model's name.")
    version: Mapped[int] = mapped_column(doc="The version that was promoted.")
    model_id: Mapped[int | None] = mapped_column(
        ForeignKey(ModelVersion.id, ondelete="SET NULL"),
        doc="The row of store.models, or NULL once that has been dropped.",
    )
    promoted_at: Mapped[datetime] = mapped_column(server_default=func.now(), doc="When.")
    promoted_by: Mapped[str] = mapped_column(
        server_default=func.session_user(), doc="The role that did it."
    )
    undone_at: Mapped[datetime | None] = mapped_column(doc="When it was undone.")
    undone_by: Mapped[str | None] = mapped_column(doc="The role that undid it.")


def _model_key() -> Mapped[int]:
    return mapped_column(
        ForeignKey(ModelVersion.id, ondelete="CASCADE"),
        primary_key=True,
        doc="The row of store.models.",
    )


class SubsetScore(Base):
    """A model's overall score on a split, or on the part of it that was new to the model."""

    __tablename__ = "model_subset_scores"

    model_id: Mapped[int] = _model_key()
    split: Mapped[str] = mapped_column(primary_key=True, doc="As in store.model_scores.")
    subset: Mapped[str] = mapped_column(
        primary_key=True,
        doc="all; unstated, which no thesaurus or reviewer states; "
        "new_pairs, which were not in training in either order; or new_words, which have "
        "no word that a training pair has.",
    )
    pairs: Mapped[Count] = mapped_column(doc="The subset's size.")
    metric: Mapped[str] = mapped_column(doc="weighted_f1, or spearman for a graded model.")
    score: Mapped[float | None] = mapped_column(doc="NULL where there are too few pairs.")


class ClassScore(Base):
    """How well a model finds one class. Weighted F1 is sum(f1 * support) / sum(support)."""

    __tablename__ = "model_scores"

    model_id: Mapped[int] = _model_key()
    split: Mapped[str] = mapped_column(
        primary_key=True, doc="test, val, or holdout: a part of train, for a set without val."
    )
    label: Mapped[Phrase] = mapped_column(primary_key=True, doc="The class.")
    precision: Mapped[float] = mapped_column(doc="The share of its predictions that are right.")
    recall: Mapped[float] = mapped_column(doc="The share of its pairs that were found.")
    f1: Mapped[float] = mapped_column(doc="The harmonic mean of precision and recall.")
    support: Mapped[Count] = mapped_column(doc="The split's pairs that have this label.")


class Confusion(Base):
    """A cell of a model's confusion matrix. Empty cells are included."""

    __tablename__ = "model_confusions"

    model_id: Mapped[int] = _model_key()
    split: Mapped[str] = mapped_column(primary_key=True, doc="As in store.model_scores.")
    label: Mapped[Phrase] = mapped_column(primary_key=True, doc="The true class.")
    predicted: Mapped[Phrase] = mapped_column(primary_key=True, doc="The model's class.")
    pairs: Mapped[Count] = mapped_column(doc="Pairs with this label and this prediction.")


class Ablation(Base):
    """What a group of features adds to a model."""

    __tablename__ = "model_ablations"

    model_id: Mapped[int] = _model_key()
    split: Mapped[str] = mapped_column(primary_key=True, doc="As in store.model_scores.")
    group_name: Mapped[str] = mapped_column(primary_key=True, doc="The group that was left out.")
    weighted_f1: Mapped[float | None] = mapped_column(
        doc="Weighted F1 without the group: after retraining, or with its values shuffled among "
        "the pairs, as `ablation` in the model's settings says. NULL if the model is graded."
    )
    change: Mapped[float] = mapped_column(
        doc="The score without the group, minus the score with it. Below 0 if the group helps. For "
        "a graded model, the score is Spearman's correlation."
    )


class ModelWeight(Base):
    """A linear model's weights for one feature."""

    __tablename__ = "model_weights"
    # A B-tree cannot hold a very long path, so the table has a hash index and no primary key.
    __table_args__ = (Index(None, "feature", postgresql_using="hash"),)
    __mapper_args__ = {"primary_key": ("model_id", "feature")}  # noqa: RUF012

    model_id: Mapped[int] = mapped_column(doc="The row of store.models.")
    feature: Mapped[Phrase] = mapped_column(doc="A dense or sparse feature.")
    weights: Mapped[list[float]] = mapped_column(doc="One for each of the model's labels.")


class Prediction(Base):
    """A model's prediction for one pair of a batch."""

    __tablename__ = "predictions"

    model_id: Mapped[int] = mapped_column(primary_key=True, doc="The row of store.models.")
    batch: Mapped[Phrase] = mapped_column(
        primary_key=True, doc="The set's split (val or test), ppdb, or a name given to `predict`."
    )
    row_id: Mapped[Count] = mapped_column(
        primary_key=True, doc="Its place in the batch, from 0. For a split, the set's row_id."
    )
    x: Mapped[Phrase] = mapped_column(doc="The first phrase.")
    y: Mapped[Phrase] = mapped_column(doc="The second phrase.")
    tags_x: Mapped[str | None] = mapped_column(doc="Penn tags of x.")
    tags_y: Mapped[str | None] = mapped_column(doc="Penn tags of y.")
    label: Mapped[Phrase | None] = mapped_column(doc="The true label, if the input had one.")
    predicted: Mapped[Phrase | None] = mapped_column(doc="The likeliest class.")
    probability: Mapped[float | None] = mapped_column(doc="That class's probability.")
    probabilities: Mapped[list[float] | None] = mapped_column(
        doc="One for each of the model's labels."
    )
    score: Mapped[float | None] = mapped_column(doc="A graded model's number, in place of a class.")
    error: Mapped[str | None] = mapped_column(doc="Why the row has no prediction, if it has none.")
    stated_by: Mapped[str | None] = mapped_column(
        doc="The reviewer or thesaurus whose statement won over the model, if any."
    )


class Embedding(Base):
    """A text's vector from a sentence encoder, kept so that it is computed once."""

    __tablename__ = "embeddings"
    # A hash index has no limit on a text's length. A text that is kept twice does no harm.
    __table_args__ = (Index(None, "phrase", postgresql_using="hash"),)

    id: Mapped[Count] = mapped_column(Identity(), primary_key=True, doc="In order of storing.")
    encoder: Mapped[str] = mapped_column(
        doc="The checksum of the encoder's files, and any pooling but mean."
    )
    phrase: Mapped[Phrase] = mapped_column(doc="The text that was encoded.")
    vector: Mapped[list[float]] = mapped_column(ARRAY(REAL), doc="Of length 1.")
