"""Where a set's pairs come from: files, memory, a table, a query, or PPDB's rules."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection, Executable, FromClause, select, text

from featurestore.db.database import Database
from featurestore.db.driver import driver
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.features.pair_input import as_pair_table
from featurestore.features.retrieval import row_place
from featurestore.readers.pairs.columns import PAIR_COLUMNS, PAIR_SCHEMA, SPLITS
from featurestore.readers.pairs.files import read_pair_file
from featurestore.readers.pairs.roles import FileFormat as FileFormat
from featurestore.text import MAX_PHRASE_LENGTH
from featurestore.training.splits import assign_splits

_ROWS_PER_FETCH = 50_000
_SOURCES_IN_FORCE = "(SELECT engine.source_ids())::integer[]"


@dataclass(frozen=True)
class GivenPairs:
    """Pairs, how to name a row's place in an error, and what the lineage says of them."""

    table: pa.Table
    place: Callable[[int], str]
    description: dict[str, Any]


def readings(description: Mapping[str, Any]) -> list[str]:
    """One line for each file in a description of inputs, on how it was read."""
    files = (description.get(split, {}) for split in SPLITS)
    return [f"Read {file['file']}: {file['read_as']}." for file in files if "read_as" in file]


@dataclass(frozen=True)
class Query:
    """SQL text that gives the columns x and y, and perhaps tags_x, tags_y, label and split."""

    text: str

    def __post_init__(self) -> None:
        if "\0" in self.text:  # The server would get only what comes before it.
            raise FeatureStoreError(f"The query has a NUL character: {excerpt(self.text)}")

    @property
    def escaped(self) -> str:
        """The query for SQLAlchemy's `text`, which would take a colon for a parameter."""
        return self.text.replace(":", "\\:")


def table_query(database: Database, table: str) -> Query:
    with database.begin() as connection:
        quoted = connection.scalar(text("SELECT to_regclass(:name)::text"), {"name": table})
    if quoted is None:
        raise FeatureStoreError(f"There is no table or view named {excerpt(table)}.")
    return Query(f"SELECT * FROM {quoted}")


def rules_query(condition: str, source_ids: str = _SOURCES_IN_FORCE) -> Query:
    """The PPDB rules without nonterminals that meet an SQL condition on store.ppdb_rules."""
    # With its left-hand side as tags_x, a pair's ppdb_ columns are those of that very rule.
    return Query(
        "SELECT DISTINCT x, y, lhs AS tags_x FROM store.ppdb_rules "
        f"WHERE source_id = ANY({source_ids}) "
        f"AND x || ' ' || y !~ '\\[[^ ]+,[0-9]\\]' AND ({condition}\n) ORDER BY 1, 2, 3"
    )


def rules_to_label(source_ids: str = _SOURCES_IN_FORCE) -> Query:
    """The rules that a model can label: those whose sides are short enough to be a pair."""
    return rules_query(f"greatest(length(x), length(y)) <= {MAX_PHRASE_LENGTH}", source_ids)


def gather(database: Database, by_split: Mapping[str, Any], form: FileFormat) -> GivenPairs:
    """The inputs of train, val and test, one after another. Rows without a split get their own."""
    parts = {split: _read(database, source, form) for split, source in by_split.items()}
    tables = []
    for split, part in parts.items():
        own = part.table["split"]
        if split != "train" and pc.any(pc.not_equal(own, split)).as_py():
            row = pc.index(pc.not_equal(own, split), True).as_py()
            raise FeatureStoreError(
                f"{part.place(row)}: given as the {split} split, but its own split is {own[row]}."
            )
        if not len(part.table):
            raise FeatureStoreError(f"The input for the {split} split has no pairs.")
        tables.append(
            part.table.set_column(PAIR_COLUMNS.index("split"), "split", own.fill_null(split))
        )

    def place(row: int) -> str:
        for part in parts.values():
            if row < len(part.table):
                break
            row -= len(part.table)
        return part.place(row)

    description = {split: part.description for split, part in parts.items()}
    return GivenPairs(pa.concat_tables(tables), place, description)


def with_splits(
    given: GivenPairs, method: str, fractions: Sequence[float], seed: int
) -> GivenPairs:
    """The same pairs under seeded splits, in place of any that they came with."""
    if held_out := given.description.keys() & {"val", "test"}:
        raise FeatureStoreError(
            f"Give the {min(held_out)} pairs or a method of splitting, not both: new splits would "
            "put some of those pairs in training. To split all pairs anew, give them as one input."
        )
    # NumPy's numbers become Python's, which JSON can record.
    seed = int(seed) if isinstance(seed, np.integer) else seed
    if isinstance(fractions, Iterable):
        fractions = [float(str(f)) if isinstance(f, np.number) else f for f in fractions]
    table = assign_splits(given.table, method, fractions, seed)
    how = {"method": method, "fractions": fractions, "seed": seed}
    return replace(given, table=table, description=given.description | {"split": how})


def _read(database: Database, source: Any, form: FileFormat) -> GivenPairs:
    if isinstance(source, str | os.PathLike):
        file = read_pair_file(source, form)
        lines = file.table["line"]
        name = Path(source).name.encode(errors="replace").decode()
        return GivenPairs(
            file.table.select(PAIR_COLUMNS),
            lambda row: f"{source}, line {lines[row]}",
            {"file": name, "read_as": file.reading},
        )
    if isinstance(source, FromClause) or hasattr(source, "__table__"):
        source = select(source)
    if isinstance(source, Query | Executable):
        with database.begin() as connection:
            table = _fetch(connection, source, form.wants_labels)
        written = source.text if isinstance(source, Query) else str(source)
        return GivenPairs(table, row_place, {"query": written})
    return GivenPairs(
        as_pair_table(source, labelled=form.wants_labels),
        row_place,
        {"object": type(source).__name__},
    )


def _fetch(connection: Connection, query: Query | Executable, labelled: bool) -> pa.Table:
    # A cursor takes one statement only, and the transaction lets it change nothing.
    driver(connection).execute("SET TRANSACTION READ ONLY")
    if isinstance(query, Query):
        query = text(query.escaped)
    result = connection.execute(query, execution_options={"yield_per": _ROWS_PER_FETCH})
    names, tables = list(result.keys()), [PAIR_SCHEMA.empty_table()]
    if repeated := {name for name in names if names.count(name) > 1} & set(PAIR_COLUMNS):
        raise FeatureStoreError(f"The query gives two columns named {min(repeated)}. Keep one.")
    for rows in result.partitions():
        try:
            columns = dict(zip(names, zip(*rows, strict=True), strict=True))
            tables.append(as_pair_table(columns, labelled=labelled))
        except FeatureStoreError as error:
            skipped = sum(map(len, tables))
            where = f", after its first {skipped:,} rows" if skipped else ""
            raise FeatureStoreError(f"In the query's result{where}: {error}") from None
    return pa.concat_tables(tables)
