"""How a training set and a model show themselves in a notebook. Users' text is always escaped."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from featurestore.errors import FeatureStoreError

if TYPE_CHECKING:
    from featurestore.classifier.model import Model
    from featurestore.training.training_set import TrainingSet

_MOST_ITEMS = 12
_SUBSETS = {"all": "all pairs", "new_pairs": "new pairs", "new_words": "new words"}
_METRICS = {"weighted_f1": "weighted F1", "spearman": "Spearman"}


def set_html(shown: TrainingSet) -> str:
    record = shown.record
    try:
        contents = {"features": f"{len(shown.columns)} dense, {len(shown.vocabulary):,} sparse"}
        contents["labels"] = _some(shown.labels)
    except FeatureStoreError:  # It has been dropped, which its state says.
        contents = {}
    facts = {
        "rows": f"{len(shown):,} ({shown.split_sizes()})",
        **contents,
        "groups": _some(group.name for group in record.groups),
        "sources": _some(source.name for source in record.sources),
        "made": f"{record.created_at:%Y-%m-%d %H:%M}",
        "state": _state(shown),
    }
    if shared := sum(shown.summary.shared_pairs.values()):
        facts["pairs shared by splits"] = f"{shared:,}, which inflate scores"
    return _facts(f"training.{shown.name}_v{shown.version}", facts) + _notes(shown.notes)


def model_html(shown: Model) -> str:
    record = shown.record
    facts = {
        "kind": shown.kind,
        "predicts": "a rating" if shown.graded else _some(shown.labels),
        "trained on": f"{record.set_name}_v{record.set_version}",
        "groups": _some(group["name"] for group in record.groups),
        "sources": _some(source["name"] for source in record.sources),
        "made": f"{record.created_at:%Y-%m-%d %H:%M}",
        "state": _state(shown),
    }
    parts = [_facts(f"Model {shown.full_name}", facts)]
    measured = {row.split for row in record.subset_scores}
    if split := next((name for name in ("test", "val", "holdout") if name in measured), None):
        scores = [
            (_SUBSETS.get(row.subset, row.subset), _METRICS.get(row.metric, row.metric), row.score)
            for row in sorted(record.subset_scores, key=lambda row: row.subset)
            if row.split == split
        ]
        parts.append(_table(f"Scores on the {split} split", ("on", "measure", "score"), scores))
        classes = sorted(
            (
                (r.label, r.precision, r.recall, r.f1, r.support)
                for r in record.scores
                if r.split == split
            ),
            key=lambda row: (-row[-1], row[0]),
        )
        if classes:
            caption = "By label" if len(classes) <= _MOST_ITEMS else "The commonest labels"
            headers = ("label", "precision", "recall", "F1", "pairs")
            parts.append(_table(caption, headers, classes[:_MOST_ITEMS]))
    return "".join(parts) + _notes(shown.notes)


def _state(shown: Model | TrainingSet) -> str:
    try:
        reasons = shown.stale_because()
    except FeatureStoreError as error:
        return str(error)
    return f"stale: {_some(reasons)}" if reasons else "up to date"


def _some(items: Iterable[str]) -> str:
    items = list(items)
    more = f" and {len(items) - _MOST_ITEMS:,} more" if len(items) > _MOST_ITEMS else ""
    return ", ".join(items[:_MOST_ITEMS]) + more or "none"


def _facts(caption: str, facts: Mapping[str, str]) -> str:
    rows = "".join(f"<tr><th>{name}</th>{_cell(value)}</tr>" for name, value in facts.items())
    return f"<table><caption>{escape(caption)}</caption>{rows}</table>"


def _table(caption: str, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    head = "".join(f"<th>{header}</th>" for header in headers)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    return f"<table><caption>{escape(caption)}</caption><tr>{head}</tr>{body}</table>"


def _cell(value: Any) -> str:
    if isinstance(value, str):
        # The classes keep MathJax from typesetting text between dollar signs.
        style = 'class="tex2jax_ignore mathjax_ignore" style="text-align: left"'
        return f"<td {style}>{escape(value)}</td>"
    text = "-" if value is None else f"{value:.3f}" if isinstance(value, float) else f"{value:,}"
    return f"<td>{text}</td>"


def _notes(notes: Sequence[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(note)}</li>' for note in notes)}</ul>" if notes else ""
