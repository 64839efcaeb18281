"""Conventions for writing labels that only the whole column reveals."""

import re

import pyarrow as pa
import pyarrow.compute as pc

_NLI_LABELS = {"entailment", "neutral", "contradiction"}
_COMMA_NUMBER = re.compile(r"[-+]?(\d+|\d{1,3}([ .\u202f]\d{3})+)(,\d+)?")
# In 1,234 the comma may separate thousands.
_DECIMAL_COMMA = re.compile(r",(\d{1,2}|\d{4,})$")


def clean_labels(labels: pa.ChunkedArray, x_name: str) -> tuple[pa.ChunkedArray, str | None]:
    """The labels as they were meant and, if that changes them, a remark for the user."""
    first = (labels[0].as_py() or "-").lower()
    if first not in {*_NLI_LABELS, "-"} and not _COMMA_NUMBER.fullmatch(first):
        return labels, None
    distinct = {label.lower() for label in labels.unique().drop_null().to_pylist()}
    # Where SNLI's annotators disagreed, its files have - and Hugging Face's copies have -1.
    if "-" in distinct and len(distinct) > 1 and distinct - {"-"} <= _NLI_LABELS:
        return _without(labels, "-")
    if x_name == "premise" and {"-1", "2"} <= distinct <= {"-1", "0", "1", "2"}:
        return _without(labels, "-1")
    if all(map(_COMMA_NUMBER.fullmatch, distinct)) and any(map(_DECIMAL_COMMA.search, distinct)):
        ungrouped = pc.replace_substring_regex(labels, "[ .\u202f]", "")
        return pc.replace_substring(ungrouped, ",", "."), "labels have decimal commas"
    return labels, None


def _without(labels: pa.ChunkedArray, mark: str) -> tuple[pa.ChunkedArray, str]:
    return pc.if_else(pc.equal(labels, mark), None, labels), f"{mark!r} means no label"
