"""Summaries of training sets, computed once so that dashboards never scan a set."""

from sqlalchemy.orm import Mapped, mapped_column

from featurestore.models.base import Base, BigIntegers, Count, Phrase
from featurestore.models.training import set_key

__all__ = ["FeatureSummary", "LabelSummary", "PathSummary"]

_LABEL = "The label. A set's rarest labels are counted together, as (other labels)."


class LabelSummary(Base):
    """How many rows of a training set's split have a label."""

    __tablename__ = "label_summaries"

    set_id: Mapped[int] = set_key()
    split: Mapped[Phrase] = mapped_column(primary_key=True, doc="The split.")
    label: Mapped[Phrase] = mapped_column(doc=_LABEL)
    label_rank: Mapped[int] = mapped_column(primary_key=True, doc="1 for the commonest label.")
    pairs: Mapped[Count] = mapped_column(doc="The number of rows.")


class FeatureSummary(Base):
    """A feature's values among the rows of one split and label of a training set."""

    __tablename__ = "feature_summaries"

    set_id: Mapped[int] = set_key()
    feature: Mapped[Phrase] = mapped_column(primary_key=True, doc="The dense column.")
    split: Mapped[Phrase] = mapped_column(primary_key=True, doc="The split.")
    label_rank: Mapped[int] = mapped_column(primary_key=True, doc="As in store.label_summaries.")
    present: Mapped[Count] = mapped_column(doc="Rows with a finite value.")
    nonzero: Mapped[Count] = mapped_column(doc="Rows with a finite value other than 0.")
    mean: Mapped[float | None] = mapped_column(doc="The mean of the values.")
    variance: Mapped[float | None] = mapped_column(doc="Their population variance.")
    minimum: Mapped[float | None] = mapped_column(doc="The lowest value.")
    maximum: Mapped[float | None] = mapped_column(doc="The highest value.")
    bin_starts: Mapped[list[float]] = mapped_column(doc="Where each occupied bin starts.")
    bin_ends: Mapped[list[float]] = mapped_column(doc="Where it ends. The bin of 0 holds only 0.")
    bin_counts: Mapped[BigIntegers] = mapped_column(doc="The rows in it.")


class PathSummary(Base):
    """One of the paths that say most for a label, in a set's training split."""

    __tablename__ = "path_summaries"

    set_id: Mapped[int] = set_key()
    label_rank: Mapped[int] = mapped_column(primary_key=True, doc="As in store.label_summaries.")
    rank: Mapped[int] = mapped_column(primary_key=True, doc="1 for the label's most telling path.")
    path: Mapped[str] = mapped_column(doc="The path, from x to y.")
    pairs: Mapped[Count] = mapped_column(doc="Rows with this path and this label.")
    path_pairs: Mapped[Count] = mapped_column(doc="Rows with this path and any label.")
    score: Mapped[float] = mapped_column(doc="Local mutual information: pairs times log2 of lift.")
    example_x: Mapped[str] = mapped_column(doc="The x of one such row.")
    example_y: Mapped[str] = mapped_column(doc="Its y.")
