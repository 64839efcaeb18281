"""The three dashboards, with the text that explains each chart."""

from featurestore.reports.charts import Chart, Dashboard, Filter

_NO_MODEL = "No model has been trained on this version."
_PATH_NOTATION = (
    "A path is the chain of grammatical links from X to Y in a sentence. Arrows point from a word "
    "to its dependent, so X <nsubj< chased >obj> Y stands for “X chased Y”."
)
_DRIFT = (
    "0 means the same spread of values, and 1 no overlap. Above about 0.2, a model may learn "
    "something that no longer holds."
)

OVERVIEW = Dashboard(
    "Store overview",
    (
        Chart(
            "number", "Sources loaded", "sources", value="count(*)", unit="sources", width=3,
            height=20,
        ),
        Chart(
            "number", "Corpus size", "sources", unit="tokens", width=3, height=20,
            value="coalesce(sum(CASE WHEN kind = 'corpus' THEN size END), 0)",
        ),
        Chart(
            "number", "Sets", "sets", value="count(DISTINCT set_name)", unit="training sets",
            width=3, height=20,
        ),
        Chart(
            "number", "On disk", "storage", value="sum(megabytes)", unit="megabytes", width=3,
            height=20,
        ),
        Chart(
            "ranking", "Largest corpora", "sources", ("source",), "sum(size)", "tokens",
            where="kind = 'corpus'", limit=12, when_empty="No corpus is loaded.",
        ),
        Chart(
            "ranking", "Largest tables", "storage", ("name",), "sum(megabytes)", "megabytes",
            limit=12, digits=",.1f",
        ),
        Chart(
            "table", "Sources", "sources",
            ("source", "kind", "size", "unit", "language", "licence", "loaded_at"),
            order=("kind", "source"), width=12, height=40, when_empty="No source is loaded.",
        ),
        Chart(
            "table", "Training sets", "sets",
            ("set_name", "version", "pairs", "dense_features", "sparse_features", "created_at",
             "freshness"),
            order=("set_name", "-version"), width=12, height=34,
            about="A set is stale if its sources or features have changed since it was made.",
        ),
    ),
)  # fmt: skip

# Only Superset needs this chart, since its filters can look set when they are not applied.
APPLIED_FILTERS = Chart(
    "table", "Applied filters", "applied_filters", ("showing",), filters=("label", "feature"),
    width=12, height=18,
)  # fmt: skip

FINDINGS = Chart(
    "table", "Findings", "findings", ("status", "topic", "finding"), order=("place",), width=12,
    height=38,
)  # fmt: skip

SET_CHARTS = (
    FINDINGS,
    Chart(
        "table", "Size, overlap and freshness", "sets",
        ("version", "train_pairs", "val_pairs", "test_pairs", "conflicting_pairs",
         "pairs_in_train_and_test", "words_in_train_and_test", "freshness"),
        width=12, height=20,
        about="A conflicting pair has more than one label. The fewer words train and test share, "
        "the more a test score says about new words.",
    ),
    Chart(
        "bars", "Label balance", "label_balance", ("label", "split"), "sum(share)",
        "share of the split's pairs", digits=".0%", height=60,
        about="A label should have about the same share in every split. Rare ones are hard to "
        "learn.",
    ),
    Chart(
        "bars", "Coverage by group", "coverage", ("feature_group", "split"),
        "sum(covered) / sum(pairs)", "share of pairs with evidence", digits=".0%", maximum=1,
        height=60,
        about="Evidence is both sides in WordNet, a shared context, a path, a paraphrase rule or a "
        "shared translation. For other groups it is any value. Higher is better.",
    ),
    Chart(
        "ranking", "Most telling features", "telling_features", ("feature",), "max(explained)",
        "variance explained", where="explained > 0", limit=12, digits=".0%", maximum=1,
        about="How much of a feature's variation in the training split goes with the label. At 0% "
        "it says nothing about the label, and at 100% the label fixes its value.",
        when_empty="No feature differs between labels in the training split.",
    ),
    Chart(
        "table", "Most telling paths", "telling_paths",
        ("label", "path", "pairs", "share", "example_x", "example_y"),
        where="rank <= 3", order=("label", "rank"), topic="paths",
        about=f"{_PATH_NOTATION} Share is how often a training pair with the path has the label.",
    ),
    Chart(
        "table", "Most telling features for one label", "label_features",
        ("feature", "explained", "mean_with_label", "mean_of_others", "description"),
        where="explained > 0", order=("-explained", "feature"), limit=200, filters=("label",),
        width=12, height=48,
        about="The features that best separate a label from all the others, in the training split.",
        when_empty="No feature separates a label from the others.",
    ),
    Chart(
        "histogram", "Histogram by label", "feature_histograms", ("bin_start", "label"),
        "sum(share)", "share of the label's pairs", where="split = 'train'", digits=".0%",
        maximum=1, filters=("feature",),
        about="The training split. The more the labels differ here, the more the feature helps. "
        "Bins that no label has are left out.",
        when_empty="The feature has no values in the training split.",
    ),
    Chart(
        "table", "Statistics by label", "feature_statistics",
        ("label", "pairs", "missing", "mean", "deviation", "minimum", "maximum"),
        where="split = 'train'", order=("label",), filters=("feature",),
    ),
    Chart(
        "ranking", "Drift between splits", "split_drift", ("feature",), "max(distance)",
        "distance from train", limit=10, digits=".2f", maximum=1,
        about=f"Drift is how far a feature's values in val or test are from those in train. "
        f"{_DRIFT} A split of under a few hundred pairs drifts that much by chance.",
        when_empty="The set has one split only.",
    ),
    Chart(
        "ranking", "Drift since the previous version", "version_drift", ("feature",),
        "max(distance)", "distance from the previous version", where="distance > 0", limit=10,
        digits=".2f", maximum=1,
        about=f"{_DRIFT} This is empty for a first version, and if no feature has drifted.",
        when_empty="This is the first version with these features, or none of them has drifted.",
    ),
    Chart(
        "table", "Model scores", "model_scores",
        ("model", "model_version", "kind", "split", "pairs", "accuracy", "weighted_f1", "macro_f1"),
        order=("-created_at", "split"), limit=100, width=12, height=34, topic="model",
        about="Accuracy is the share of pairs that get the right label. F1 runs from 0 to 1, and "
        "is high when a label is both found and rarely given wrongly. Weighted F1 counts each "
        "label by its pairs, and macro F1 counts all alike.",
        when_empty=_NO_MODEL,
    ),
    Chart(
        "table", "Scores on new pairs and words", "model_subset_scores",
        ("subset", "pairs", "metric", "score"), where="is_headline", order=("subset",), height=44,
        about="The newest model, on all pairs, on those that it was not trained on in either "
        "order, and on those with no word from training. The last is the best guide to your own "
        "words. Ratings are scored by Spearman's correlation, where 0 is chance and 1 is perfect.",
        when_empty="The newest model of this version, if any, has no such scores.",
    ),
    Chart(
        "ranking", "Ablations", "model_ablations", ("feature_group",), "-min(change)",
        "score lost without the group", where="is_headline", limit=25, digits=".3f", height=44,
        about="What the newest model's score loses when a group is left out or shuffled. At 0 or "
        "below, the model does as well without it.",
        when_empty="The newest model of this version, if any, has no ablations.",
    ),
    Chart(
        "ranking", "F1 by label", "model_label_scores", ("label",), "max(f1)", "F1",
        where="is_headline", limit=25, digits=".2f", maximum=1, topic="model", height=48,
        about="The newest model, on the test split if there is one. Higher is better.",
        when_empty=_NO_MODEL,
    ),
    Chart(
        "matrix", "Confusions", "model_confusions", ("label", "predicted"), "sum(pairs)", "pairs",
        where="is_headline", topic="model", height=48,
        about="Each row is a true label, and each column is what the newest model predicted. Pairs "
        "off the diagonal are its mistakes.",
        when_empty=_NO_MODEL,
    ),
)  # fmt: skip

QUALITY = Dashboard(
    "Training-set quality",
    (APPLIED_FILTERS, *SET_CHARTS),
    filters=(
        Filter("set_name", "Training set", "sets"),
        Filter("label", "Label", "label_balance", common=False, parent="set_name"),
        Filter("feature", "Feature", "telling_features", common=False, parent="set_name"),
    ),
)

EXPLORER = Dashboard(
    "Pair explorer",
    (
        Chart(
            "table", "Pairs", "explorer_pairs",
            ("x", "y", "wordnet", "cosine", "lin", "shared_contexts", "sentences", "paths",
             "paraphrase", "shared_translations", "note"),
            order=("-sentences", "y"), limit=500, width=12, height=28,
            about="Type any word or phrase as X and as Y. Without a Y, this lists the phrases that "
            "are stored with X. Cosine and Lin run from 0 to 1, and are high for words that are "
            "used alike. In WordNet, forward means that X is a kind of Y.",
        ),
        Chart(
            "ranking", "Closest in context", "explorer_pairs", ("y",), "max(cosine)", "cosine",
            where="y IS NOT NULL", limit=12, digits=".2f", maximum=1, width=4, height=46,
        ),
        Chart(
            "table", "Paths", "explorer_paths", ("y", "path", "sentences"),
            order=("-sentences", "y", "path"), limit=500, width=4, height=46,
            about=_PATH_NOTATION,
        ),
        Chart(
            "table", "Shared contexts", "explorer_contexts", ("y", "context", "count_x", "count_y"),
            order=("-count_both", "y", "context"), limit=500, width=4, height=46,
            about="How often each side has a grammatical link to the same word. amod:gov:new means "
            "that it governs the adjective “new”; with dep, it is the dependent.",
        ),
        Chart(
            "table", "Sentences", "explorer_sentences", ("y", "sentence", "path", "source"),
            order=("y", "-has_path", "path"), limit=1000, width=12, height=70,
        ),
    ),
    filters=(Filter("x", "X", "pairs"), Filter("y", "Y", "pairs", required=False)),
)  # fmt: skip

DASHBOARDS = (OVERVIEW, QUALITY, EXPLORER)
