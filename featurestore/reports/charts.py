"""The charts, described once for both Superset and the HTML report."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Chart:
    """A query on one view of the reports schema, and how to show it.

    A table lists `columns`. Every other kind shows the aggregate `value` for each group of
    `columns`: none for a number, a category and perhaps a series for bars, x and y for a heatmap.
    """

    kind: Literal["number", "table", "bars", "ranking", "heatmap"]
    title: str
    view: str
    columns: tuple[str, ...] = ()
    value: str = ""
    unit: str = ""
    about: str = ""
    where: str = "TRUE"
    # A table's order. A leading minus descends.
    order: tuple[str, ...] = ()
    limit: int = 5000
    # A format that Python and D3 read alike.
    digits: str = ",.0f"
    # The filters that apply beside the dashboard's common ones.
    filters: tuple[str, ...] = ()
    # Twelfths of the page.
    width: int = 6
    # Whether it has only one row.
    low: bool = False
    when_empty: str = "Nothing to show."


@dataclass(frozen=True)
class Filter:
    column: str
    title: str
    view: str
    required: bool = True
    # Whether it applies to every chart, or only to those that name it.
    common: bool = True


@dataclass(frozen=True)
class Dashboard:
    title: str
    charts: tuple[Chart, ...]
    filters: tuple[Filter, ...] = ()
    where: str = "TRUE"


_NO_MODEL = "No model has been trained on this version."

OVERVIEW = Dashboard(
    "Store overview",
    (
        Chart("number", "Sources loaded", "sources", value="count(*)", unit="sources", width=3),
        Chart(
            "number", "Corpus size", "sources", unit="tokens", width=3,
            value="coalesce(sum(CASE WHEN kind = 'corpus' THEN size END), 0)",
        ),
        Chart("number", "Sets", "sets", value="count(DISTINCT set_name)", unit="sets", width=3),
        Chart("number", "On disk", "storage", value="sum(megabytes)", unit="megabytes", width=3),
        Chart(
            "ranking", "Largest sources", "sources", ("source",), "sum(size)", "size", limit=12,
            about="Each in its own unit: tokens, words, synsets, rules, trees or translations.",
        ),
        Chart(
            "ranking", "Largest tables", "storage", ("name",), "sum(megabytes)", "megabytes",
            limit=12, digits=",.1f",
        ),
        Chart(
            "table", "Sources", "sources",
            ("source", "kind", "language", "size", "unit", "licence", "loaded_at"),
            order=("kind", "source"), width=12,
        ),
        Chart(
            "table", "Training sets", "sets",
            ("set_name", "version", "pairs", "dense_features", "sparse_features", "created_at",
             "stale_because"),
            order=("set_name", "-version"), width=12,
        ),
    ),
)  # fmt: skip

QUALITY = Dashboard(
    "Training-set quality",
    (
        Chart(
            "table", "Size, overlap and staleness", "sets",
            ("version", "train_pairs", "val_pairs", "test_pairs", "conflicting_pairs",
             "pairs_in_train_and_test", "words_in_train_and_test", "stale_because"),
            order=("version",), width=12, low=True,
        ),
        Chart(
            "bars", "Label balance", "label_balance", ("label", "split"), "sum(share)",
            "share of the split", digits=".0%",
        ),
        Chart(
            "bars", "Coverage by group", "coverage", ("feature_group", "split"),
            "sum(covered) / sum(pairs)", "share of pairs", digits=".0%",
            about="Pairs that a group has evidence about: both sides in WordNet, a shared context, "
            "a path, a rule or a shared translation. For other groups, any value.",
        ),
        Chart(
            "ranking", "Most telling features", "telling_features", ("feature",), "max(explained)",
            "variance explained", where="explained > 0", limit=12, digits=".0%",
            about="The share of a feature's variance that lies between the training labels.",
            when_empty="No feature differs between labels in the training split.",
        ),
        Chart(
            "table", "Most telling paths", "telling_paths",
            ("label", "path", "pairs", "share", "example_x", "example_y"),
            where="rank <= 3", order=("label", "rank"),
            about="Share is how often a training pair with the path has the label.",
            when_empty="No path joins two training pairs with the same label.",
        ),
        Chart(
            "heatmap", "Histogram by label", "feature_histograms", ("bin_start", "label"),
            "sum(share)", "share of the label", where="split = 'train'", digits=".0%",
            filters=("feature",),
            about="The training split. Bins are named by their start. Empty ones are left out.",
        ),
        Chart(
            "table", "Statistics by label", "feature_statistics",
            ("label", "pairs", "missing", "mean", "deviation", "minimum", "maximum"),
            where="split = 'train'", order=("label",), filters=("feature",),
        ),
        Chart(
            "ranking", "Drift between splits", "split_drift", ("feature",), "max(distance)",
            "distance", limit=10, digits=".3f",
            about="How far a feature's histogram in val or test lies from that in train, from 0 "
            "to 1. Small splits differ by chance.",
            when_empty="The set has one split only.",
        ),
        Chart(
            "ranking", "Drift since the previous version", "version_drift", ("feature",),
            "max(distance)", "distance", limit=10, digits=".3f",
            when_empty="There is no earlier version with these features.",
        ),
        Chart(
            "table", "Model scores", "model_scores",
            ("model", "model_version", "kind", "split", "pairs", "accuracy", "weighted_f1",
             "macro_f1"),
            order=("-created_at", "split"), limit=100, width=12, when_empty=_NO_MODEL,
        ),
        Chart(
            "ranking", "F1 by label", "model_label_scores", ("label",), "max(f1)", "F1",
            where="is_headline", limit=25, digits=".2f", width=4, when_empty=_NO_MODEL,
            about="The newest model, on the test split if there is one.",
        ),
        Chart(
            "heatmap", "Confusions", "model_confusions", ("predicted", "label"), "sum(pairs)",
            "pairs", where="is_headline", width=4, when_empty=_NO_MODEL,
            about="Rows are the true labels, and columns the newest model's.",
        ),
        Chart(
            "ranking", "Ablations", "model_ablations", ("feature_group",), "-min(change)",
            "weighted F1 lost", where="is_headline", limit=25, digits=".3f", width=4,
            about="What the newest model loses when a group is left out or shuffled.",
            when_empty="The newest model of this version, if any, has no ablations.",
        ),
    ),
    filters=(
        Filter("set_name", "Training set", "sets"),
        Filter("feature", "Feature", "telling_features", common=False),
    ),
    where="is_latest",
)  # fmt: skip

EXPLORER = Dashboard(
    "Pair explorer",
    (
        Chart(
            "table", "Pairs", "pairs",
            ("x", "y", "wordnet", "cosine", "lin", "shared_contexts", "sentences", "paths",
             "paraphrase", "shared_translations"),
            order=("-sentences", "y"), limit=500, width=12,
        ),
        Chart(
            "ranking", "Closest in context", "pairs", ("y",), "max(cosine)", "cosine",
            limit=12, digits=".2f", width=4,
        ),
        Chart(
            "ranking", "Paths", "pair_sentences", ("path",), "count(*)", "sentences",
            limit=12, width=4,
        ),
        Chart(
            "ranking", "Shared contexts", "pair_contexts", ("context",),
            "sum(least(count_x, count_y))", "shared sightings", limit=12, width=4,
        ),
        Chart(
            "table", "Sentences", "pair_sentences", ("y", "path", "sentence", "source"),
            order=("y", "path"), limit=500, width=12,
        ),
    ),
    filters=(Filter("x", "X", "pairs"), Filter("y", "Y", "pairs", required=False)),
)  # fmt: skip

DASHBOARDS = (OVERVIEW, QUALITY, EXPLORER)
