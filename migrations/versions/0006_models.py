"""Graded models, scores on new pairs and words, long features' weights, and LightGBM's trees."""

import io
import unicodedata
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

Arrays = dict[str, Any]

_RENAMED = {
    ".panel.": ".main.",
    ".for_strangers.": ".fallback.",
    ".ridge.weights": ".ridge_weights",
}
_AXES_FOR_TREES = 12
_LEXNAME_COUNT = 45
_SLACK = 3e-7


def upgrade() -> None:
    _change_tables()
    op.execute("""
        INSERT INTO store.model_subset_scores (model_id, split, subset, pairs, metric, score)
        SELECT model_id, split, 'all', sum(support), 'weighted_f1',
               sum(f1 * support) / nullif(sum(support), 0)
        FROM store.model_scores GROUP BY model_id, split
    """)
    op.execute("UPDATE store.models SET settings = settings || jsonb_build_object('graded', false)")
    # Every encoder's tokens were averaged, whatever its own pooling.
    op.execute("""
        UPDATE store.models SET settings = jsonb_set(settings, '{encoder,pooling}', '"mean"')
        WHERE jsonb_typeof(settings -> 'encoder') = 'object'
    """)
    connection = op.get_bind()
    for model in connection.execute(sa.text("SELECT id, kind, set_id FROM store.models")).all():
        _convert_model(connection, *model)


def _change_tables() -> None:
    op.create_table(
        "model_subset_scores",
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("split", sa.Text(), nullable=False),
        sa.Column("subset", sa.Text(), nullable=False),
        sa.Column("pairs", sa.BigInteger(), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("score", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["model_id"],
            ["store.models.id"],
            name=op.f("model_subset_scores_model_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "model_id", "split", "subset", name=op.f("model_subset_scores_pkey")
        ),
        schema="store",
    )
    op.execute("ALTER TABLE store.model_ablations ALTER weighted_f1 DROP NOT NULL")
    op.execute("""
        ALTER TABLE store.predictions
            ALTER predicted DROP NOT NULL, ALTER probability DROP NOT NULL,
            ALTER probabilities DROP NOT NULL, ADD score double precision, ADD error text,
            ADD stated_by text
    """)
    # Without a primary key, logical replication needs another way to identify a deleted row.
    op.execute(
        "ALTER TABLE store.model_weights DROP CONSTRAINT model_weights_pkey, REPLICA IDENTITY FULL"
    )
    op.execute("CREATE INDEX model_weights_feature_idx ON store.model_weights USING hash (feature)")


def _convert_model(connection: sa.Connection, model_id: int, kind: str, set_id: int | None) -> None:
    query = sa.text("SELECT parameters FROM store.models WHERE id = :id")
    stored = connection.execute(query, {"id": model_id}).scalar_one()
    try:
        with np.load(io.BytesIO(stored), allow_pickle=False) as file:
            old = dict(file)
    except ValueError, EOFError, TypeError, zipfile.BadZipFile:
        return  # A damaged model stays as it is, and must not block the upgrade.
    if kind == "linear":
        new = {f"estimator.{key}": old[key] for key in ("weights", "intercepts", "c")}
        sides = _sides_from_set(connection, set_id)
    else:
        new, sides = _convert_ensemble(old), _sides_from_graph(old)
    new |= {"format": 2, "vocabulary": old["vocabulary"], "training_sides": _packed(sides)}
    converted = io.BytesIO()
    np.savez(converted, **new)
    connection.execute(
        sa.text("UPDATE store.models SET parameters = :parameters WHERE id = :id"),
        {"parameters": converted.getvalue(), "id": model_id},
    )


def _convert_ensemble(old: Arrays) -> Arrays:
    axes = old[".space.axes"]
    has_senses = len(axes) > len(old[".space.centre"])
    per_side = min(axes.shape[1], _AXES_FOR_TREES) + _LEXNAME_COUNT * has_senses
    arrays = {key: old[key] for key in old if key.startswith(".") and ".trees." not in key}
    for part in (".panel", ".for_strangers"):
        if f"{part}.trees.roots" in old:
            trees = {key.rpartition(".")[2]: old[key] for key in old if f"{part}.trees." in key}
            measures = len(old[f"{part}.scaling.columns"])
            # A threshold often equals a training phrase's projection, whose last digit depended
            # on the batch. A little slack keeps that phrase on the side that it was trained on.
            trees["thresholds"] = trees["thresholds"] + _SLACK * (trees["features"] >= measures)
            width = measures + 2 * per_side
            arrays[f"{part}.trees.model"] = _packed(["\n".join(_lightgbm_lines(trees, width))])
            arrays[f"{part}.trees.graded"] = False
        for network in (f"{part}.network", f"{part}.phrase_network"):
            if f"{network}.first" in old:
                arrays[f"{network}.graded"] = False
    for before, after in _RENAMED.items():
        arrays = {key.replace(before, after): array for key, array in arrays.items()}
    return {f"estimator{key}": array for key, array in arrays.items()}


def _lightgbm_lines(trees: Arrays, width: int) -> Iterator[str]:
    """The same trees in LightGBM's text format. In both, a value up to the threshold goes left."""
    per_round = trees["roots"].shape[1]
    yield from ("tree", "version=v4", f"num_class={per_round}")
    yield from (f"num_tree_per_iteration={per_round}", "label_index=0")
    yield f"max_feature_idx={width - 1}"
    yield "objective=" + (
        f"multiclass num_class:{per_round}" if per_round > 1 else "binary sigmoid:1"
    )
    yield "feature_names=" + " ".join(f"Column_{number}" for number in range(width))
    yield "feature_infos=" + " ".join(["none"] * width) + "\n"
    starts = [*trees["roots"].ravel(), len(trees["values"])]
    for number in range(len(starts) - 1):
        nodes = np.arange(starts[number], starts[number + 1])
        is_leaf = trees["children"][nodes, 0] == nodes
        splits, leaves = nodes[~is_leaf], nodes[is_leaf]
        # LightGBM numbers the splits from 0 upward, and the leaves from -1 downward.
        renumbered = np.where(is_leaf, -np.cumsum(is_leaf), np.cumsum(~is_leaf) - 1)
        children = renumbered[trees["children"][splits] - nodes[0]]
        baseline = trees["baseline"][number] if number < per_round else 0
        columns = {
            "split_feature": trees["features"][splits],
            "threshold": trees["thresholds"][splits],
            "decision_type": np.full(len(splits), 2),  # Numerical, with no missing values.
            "left_child": children[:, 0],
            "right_child": children[:, 1],
            "leaf_value": trees["values"][leaves] + baseline,
        }
        yield from (f"Tree={number}", f"num_leaves={len(leaves)}", "num_cat=0")
        for name, values in columns.items():
            yield f"{name}={' '.join(map(repr, values.tolist()))}"
        yield "shrinkage=1\n\n"
    yield "end of trees\n"


def _sides_from_graph(old: Arrays) -> list[str]:
    phrases = old[".graph.phrases"].tobytes().decode().split("\0")
    degrees = np.diff(old[".graph.starts"])
    edges = np.column_stack([np.repeat(np.arange(len(degrees)), degrees), old[".graph.targets"]])
    forward = np.unique(edges[old[".graph.relations"] % 2 == 0], axis=0)
    return [phrases[node] for node in forward.ravel()]


def _sides_from_set(connection: sa.Connection, set_id: int | None) -> list[str]:
    """A linear model did not keep its pairs. Once its set is dropped, they are unknown."""
    if set_id is None:
        return []
    query = f"SELECT x, y FROM engine.set_{set_id} WHERE split = 'train' AND label IS NOT NULL"
    pairs = {tuple(map(_normal_form, pair)) for pair in connection.execute(sa.text(query))}
    return [side for pair in sorted(pairs) for side in pair]


def _normal_form(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def _packed(texts: list[str]) -> Any:
    return np.frombuffer("".join(f"{text}\0" for text in texts).encode(), np.uint8)
