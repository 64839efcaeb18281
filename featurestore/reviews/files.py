"""Decisions as files: any pair file in, and CSV out."""

from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import csv

from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError
from featurestore.outputs import replacing
from featurestore.readers.pairs.columns import escape_formulas
from featurestore.relations import CONVERSE
from featurestore.reviews import decisions
from featurestore.text import MAX_PHRASE_LENGTH, normalize
from featurestore.training.inputs import FileFormat, GivenPairs, gather, readings

MAX_ROWS = 1_000_000


class Imported(NamedTuple):
    """Rows that became decisions, that were already in force, and that had no relation."""

    added: int
    unchanged: int
    unanswered: int
    notes: list[str]


def import_decisions(
    database: Database, pairs: Any, reviewer: str | None, form: FileFormat
) -> Imported:
    """Add all the decisions, or none if a row is wrong."""
    given = gather(database, {"train": pairs}, form)
    if len(given.table) > MAX_ROWS:
        raise FeatureStoreError(
            f"Give at most {MAX_ROWS:,} decisions at once, not {len(given.table):,}."
        )
    unanswered = given.table["label"].null_count
    if unanswered == len(given.table):
        raise FeatureStoreError(
            f"{given.place(0)}: no row has a relation. Give the columns x, y and relation."
        )
    answers = _answers(given)
    with database.begin() as connection:
        for old in decisions.in_force(connection):
            for pair, label in ((old.x, old.y), old.label), ((old.y, old.x), CONVERSE[old.label]):
                if answers.get(pair) == label:
                    del answers[pair]
        rows = [{"x": x, "y": y, "label": label} for (x, y), label in answers.items()]
        decisions.add(connection, rows, reviewer)
    unchanged = len(given.table) - unanswered - len(rows)
    return Imported(len(rows), unchanged, unanswered, readings(given.description))


def _answers(given: GivenPairs) -> dict[tuple[str, str], str]:
    """The label of each pair, in normal form and in the order in which it first appears."""
    answers: dict[tuple[str, str], str] = {}
    first_rows: dict[tuple[str, str], int] = {}
    columns = (given.table[name].to_pylist() for name in ("x", "y", "label"))
    for row, (x, y, name) in enumerate(zip(*columns, strict=True)):
        if name is None:
            continue
        x, y = normalize(x), normalize(y)
        try:
            label = decisions.label_named(name)
            if max(len(x), len(y)) > MAX_PHRASE_LENGTH:
                raise FeatureStoreError(f"a side may have {MAX_PHRASE_LENGTH} characters.")
            if x == y:
                raise FeatureStoreError("x and y are the same phrase.")
            if (y, x) in answers:
                x, y, label = y, x, CONVERSE[label]
            first = first_rows.setdefault((x, y), row)
            if answers.setdefault((x, y), label) != label:
                raise FeatureStoreError(f"this contradicts {given.place(first)}. Keep one.")
        except FeatureStoreError as error:
            raise FeatureStoreError(f"{given.place(row)}: {error}") from None
    return answers


def export_decisions(database: Database, path: Path, overwrite: bool) -> int:
    if path.suffix.lower() not in (".csv", ""):
        raise FeatureStoreError(f"Decisions are written as CSV, so end {path.name} in .csv.")
    with database.begin() as connection:
        found = decisions.in_force(connection)
    # The pair reader takes a first column named row_id as the sign to undo the escapes.
    columns = {"row_id": pa.array([row.review_id for row in found], pa.int64())}
    for name in ("x", "y", "relation", "reviewer"):
        texts = pa.array([getattr(row, name) for row in found], pa.string())
        columns[name] = escape_formulas(texts)
    times = [row.decided_at.isoformat(timespec="seconds") for row in found]
    with replacing(path, "reviews export", overwrite=overwrite) as file:
        csv.write_csv(pa.table(columns | {"decided_at": pa.array(times, pa.string())}), file)
    return len(found)
