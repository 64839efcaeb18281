"""The SQL that computes a selection of features for a batch of pairs."""

from collections.abc import Callable, Mapping

import pyarrow as pa
import pyarrow.compute as pc
from psycopg import sql
from sqlalchemy import Connection

from featurestore.db.copy import array_literal
from featurestore.db.schema.catalog import Column, Group
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.features.selection import Selection
from featurestore.text import MAX_PHRASE_LENGTH, normalize

PAIR = ("x", "y", "tags_x", "tags_y")
# What engine.batch returns beside the pair and its dense columns.
BY_PRODUCTS = {
    "phrase_x": "text",
    "phrase_y": "text",
    "normal_tags_x": "text",
    "normal_tags_y": "text",
    "sparse_names": "text[]",
    "sparse_values": "double precision[]",
    "path_sources": "integer[]",
    "path_texts": "text[]",
    "path_sentences": "integer[]",
}


def check_lengths(pairs: pa.Table, selection: Selection, place: Callable[[int], str]) -> None:
    """Refuse a side that is too long for the built-in SQL, naming its row with `place`."""
    if not any(group.is_builtin_sql for group in selection.groups):
        return
    safe = MAX_PHRASE_LENGTH // 3  # The normal form is at most three times as long.
    for side in ("x", "y"):
        if pairs[side].get_total_buffer_size() <= safe:
            continue
        suspects = pc.greater(pc.utf8_length(pairs[side]), safe)
        for row in pc.indices_nonzero(suspects.combine_chunks()).to_pylist():
            phrase = pairs[side][row].as_py()
            if (length := len(normalize(phrase))) > MAX_PHRASE_LENGTH:
                raise FeatureStoreError(
                    f"{place(row)}: a side may have {MAX_PHRASE_LENGTH} characters, and {side} has "
                    f"{length:,}: {excerpt(phrase)}. Only the syntax group and your own take more."
                )


def with_python_values(connection: Connection, selection: Selection, pairs: pa.Table) -> pa.Table:
    """The pairs, with the columns that the selection's Python groups compute."""
    for group in selection.python.values():
        values = group.compute(pairs, connection)
        for column in selection.columns_of(group.group):
            pairs = pairs.append_column(column.name, values[column.name])
    return pairs


def feature_query(
    selection: Selection, pairs: pa.Table, *, labelled: bool = False
) -> sql.Composable:
    """A row for each pair, in no fixed order.

    Its columns are `place` (from 1), the pair, its split and label if `labelled`, the by-products
    and the dense columns.
    """
    thesis = [group.name for group in selection.groups if group.origin == "thesis"]
    passed = (*PAIR, "split", "label") if labelled else PAIR
    texts = [array_literal(pairs[name], "text") for name in passed]
    base: sql.Composable
    if thesis:
        choice = sql.SQL("{}::text[], {}::text[], {}").format(
            thesis, list(selection.sparse), selection.min_context_count
        )
        arguments = sql.SQL(", ").join([*texts[: len(PAIR)], choice, *texts[len(PAIR) :]])
        base = sql.SQL("engine.batch({}) AS b").format(arguments)
    else:
        base = _unnest(dict(zip(passed, texts, strict=True)), "b")
    outputs: list[sql.Composable] = [sql.Identifier("b", name) for name in ("place", *passed)]
    outputs += [
        sql.Identifier("b", name) if thesis else sql.SQL(f"NULL::{sql_type} AS {name}")
        for name, sql_type in BY_PRODUCTS.items()
    ]
    joins, batches = [], []
    carried: dict[str, str] = {}  # The Python groups' columns, with their SQL types.
    for number, group in enumerate(selection.groups):
        columns = selection.columns_of(group)
        if group.origin == "thesis":
            outputs += [sql.Identifier("b", column.name) for column in columns]
        elif group.function:
            if group.batch:
                batches.append(_call_batch(group, f"g{number}", *texts[:2]))
            else:
                joins.append(_call(group, f"g{number}"))
            outputs += [_cast(f"g{number}", column) for column in columns]
        else:
            carried |= {column.name: column.type for column in columns}
    if carried:
        arrays = {name: array_literal(pairs[name], sql_type) for name, sql_type in carried.items()}
        joins.append(sql.SQL("JOIN {} ON c.place = b.place").format(_unnest(arrays, "c")))
        outputs += [sql.Identifier("c", name) for name in carried]
    return sql.SQL("SELECT {} FROM {} {}").format(
        sql.SQL(", ").join(outputs), base, sql.SQL(" ").join([*joins, *batches])
    )


def check_row_count(selection: Selection, expected: int, found: int) -> None:
    if found != expected:
        check_one_row_each(selection)
        raise FeatureStoreError(f"{expected:,} pairs gave {found:,} rows.")


def check_one_row_each(selection: Selection) -> None:
    """When rows and pairs do not match, name the users' functions that can be the cause."""
    if suspects := [g.function for g in selection.groups if g.function and g.origin == "user"]:
        raise FeatureStoreError(
            "The pairs did not give one row each. A group's function must return at most one row "
            f"for a pair: check {', '.join(suspects)}."
        )


def _unnest(arrays: Mapping[str, sql.Composable], alias: str) -> sql.Composable:
    return sql.SQL("unnest({}) WITH ORDINALITY AS {} ({}, place)").format(
        sql.SQL(", ").join(arrays.values()),
        sql.Identifier(alias),
        sql.SQL(", ").join(map(sql.Identifier, arrays)),
    )


def _call(group: Group, alias: str) -> sql.Composable:
    # The signature was quoted by the server itself, or is a built-in's name.
    function = str(group.function)
    name = function.removesuffix("(text, text)").removesuffix("(text, text, text, text)")
    arguments = PAIR[:2] if function.endswith("(text, text)") else PAIR
    return sql.SQL("LEFT JOIN LATERAL {}({}) AS {} ON true").format(
        sql.SQL(name),
        sql.SQL(", ").join(sql.Identifier("b", argument) for argument in arguments),
        sql.Identifier(alias),
    )


def _call_batch(group: Group, alias: str, xs: sql.Composable, ys: sql.Composable) -> sql.Composable:
    # A FULL JOIN cannot be a nested loop, which might compute the whole batch again for each pair.
    join = "FULL JOIN (SELECT * FROM {0}({1}, {2}) LIMIT ALL) AS {3} ON {3}.place = b.place"
    return sql.SQL(join).format(
        sql.Identifier("engine", f"{group.name}_batch"), xs, ys, sql.Identifier(alias)
    )


def _cast(alias: str, column: Column) -> sql.Composable:
    # A boolean becomes a smallint only by way of integer.
    cast = "integer::smallint" if column.type == "smallint" else column.type
    return sql.SQL("{}::{} AS {}").format(
        sql.Identifier(alias, column.name), sql.SQL(cast), sql.Identifier(column.name)
    )
