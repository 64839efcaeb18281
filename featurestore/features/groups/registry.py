"""Feature groups beyond the built-in SQL: users' SQL functions, and Python functions."""

import inspect
import runpy
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, text

from featurestore.db.locks import Lock, hold
from featurestore.db.names import check_name
from featurestore.db.schema.catalog import Column, Group, builtin_files, builtin_groups
from featurestore.errors import FeatureStoreError, InputError, excerpt
from featurestore.features.groups.user_code import blaming, source_file
from featurestore.lineage.code_version import code_version, takes_connection
from featurestore.sources.kinds import KINDS

if TYPE_CHECKING:
    import pyarrow as pa

    from featurestore.readers.files import PathLike

NUMERIC_TYPES = ("boolean", "smallint", "integer", "bigint", "real", "double precision", "numeric")
_PYTHON_TYPES = {bool: "smallint", int: "bigint", float: "double precision"}
# A training set's own columns, and the system's.
_RESERVED = {
    "row_id", "split", "x", "y", "tags_x", "tags_y", "label", "place", "phrase_x", "phrase_y",
    "normal_tags_x", "normal_tags_y", "sparse_names", "sparse_values", "path_sources", "path_texts",
    "path_sentences", "tableoid", "xmin", "xmax", "cmin", "cmax", "ctid",
}  # fmt: skip
# Eight bytes each, with the built-in columns, must fit in one of PostgreSQL's rows.
MAX_COLUMNS = 900


@dataclass(frozen=True)
class PythonGroup:
    """A group that a Python function computes. The database never holds its code."""

    group: Group
    function: Callable[..., Any]
    follows_code: bool = False

    def as_it_is_now(self) -> PythonGroup:
        """With its version taken again: helpers and constants may be defined after the function."""
        if not self.follows_code:
            return self
        return replace(self, group=replace(self.group, version=code_version(self.function)))

    def __reduce__(self) -> tuple[Any, ...]:
        # A function that is pickled by name is imported again, and may have been edited. Any other
        # travels whole, to a process that may lack its source, so its version is fixed here.
        module = getattr(self.function, "__module__", "__main__")
        imported = getattr(sys.modules.get(module), getattr(self.function, "__name__", ""), None)
        by_name = module != "__main__" and imported is self.function
        return PythonGroup, (
            self.as_it_is_now().group,
            self.function,
            self.follows_code and by_name,
        )

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    def compute(self, pairs: pa.Table, connection: Connection) -> dict[str, pa.Array]:
        """Run the function on a batch, and check what it returns."""
        import pyarrow as pa

        from featurestore.db.copy import ARROW_TYPES

        frame = pairs.select(["x", "y", "tags_x", "tags_y"]).to_pandas()
        extra = {"connection": connection} if takes_connection(self.function) else {}
        with blaming(f"The group {self.group.name!r}", source_file(self.function)):
            result = self.function(frame, **extra)
        if _is_reordered(result, pairs):
            raise FeatureStoreError(
                f"The group {self.group.name!r} returned the pairs in another order, under a new "
                "index. Keep their order or their index."
            )
        arrays = {}
        for name, sql_type, _ in self.group.columns:
            try:
                values = result[name]
                if hasattr(values, "iloc") and len(values) == len(pairs):
                    values = values.loc[range(len(pairs))]  # The function may have sorted it.
                arrays[name] = pa.array(values, from_pandas=True).cast(ARROW_TYPES[sql_type])
            except (LookupError, TypeError, ValueError, pa.ArrowException) as error:
                raise FeatureStoreError(
                    f"The group {self.group.name!r} must return a DataFrame or dict whose column "
                    f"{name!r} has a {sql_type} for each pair: {error!r}"
                ) from error
            if len(arrays[name]) != len(pairs):
                raise FeatureStoreError(
                    f"The group {self.group.name!r} returned {len(arrays[name])} values of "
                    f"{name!r} for {len(pairs)} pairs."
                )
        return arrays


def feature_group(
    columns: Mapping[str, tuple[type, str]],
    *,
    name: str | None = None,
    version: str | None = None,
    reads: Sequence[str] | None = None,
) -> Callable[[Callable[..., Any]], PythonGroup]:
    """Make a function over a batch of pairs into a feature group.

    The function takes a DataFrame of x, y, tags_x and tags_y, and returns a DataFrame or dict with
    the `columns`, each declared as (bool, int or float, description). If it has a parameter named
    `connection`, it gets one that sees the same state of the store as the other groups, and it is
    taken to depend on every kind of source unless `reads` says which. `version` defaults to a hash
    of its source code, and of the helpers, constants and data files that it names.
    """

    def decorate(function: Callable[..., Any]) -> PythonGroup:
        declared = []
        for column, spec in columns.items():
            if not (isinstance(spec, tuple) and len(spec) == 2 and spec[0] in _PYTHON_TYPES):
                raise FeatureStoreError(
                    f"Declare the column {excerpt(column)} as (bool, int or float, description)."
                )
            declared.append(Column(column, _PYTHON_TYPES[spec[0]], spec[1]))
        default_reads = KINDS if takes_connection(function) else ()
        group = Group(
            name=name or getattr(function, "__name__", ""),
            description=inspect.getdoc(function) or "",
            columns=tuple(declared),
            version=code_version(function) if version is None else str(version),
            reads=tuple(default_reads if reads is None else reads),
        )
        return PythonGroup(_checked(group), function, follows_code=version is None)

    return decorate


def groups_in_file(file: PathLike) -> list[PythonGroup]:
    if not Path(file).is_file():
        raise InputError(file, None, "no such file")
    with blaming("Running your Python file", str(file)):
        defined = runpy.run_path(str(file))
    found = [value for value in defined.values() if isinstance(value, PythonGroup)]
    if not found:
        raise InputError(
            file, None, "expected a function decorated with @feature_group, found none"
        )
    return found


def builtin_python_group(name: str) -> PythonGroup:
    return PythonGroup(builtin_groups()[name], resolve_name(builtin_files()[name]["python"]))


def describe_sql_group(
    connection: Connection,
    function: str,
    name: str | None = None,
    descriptions: Mapping[str, str] | None = None,
    reads: Iterable[str] | None = None,
) -> Group:
    """The group that a function of (x, y) or (x, y, tags_x, tags_y) returning a table defines."""
    found = connection.execute(text(_FIND_FUNCTION), {"function": function}).first()
    if found is None or not found.names:
        raise FeatureStoreError(
            f"There is no function {excerpt(function)} of (x text, y text) or (x text, y text, "
            "tags_x text, tags_y text) that RETURNS TABLE (...). Create it first."
        )
    descriptions = descriptions or {}
    if unknown := set(descriptions) - set(found.names):
        raise FeatureStoreError(f"{found.signature} has no column {excerpt(min(unknown))}.")
    columns = []
    for column, sql_type in zip(found.names, found.types, strict=True):
        if sql_type not in NUMERIC_TYPES:
            raise FeatureStoreError(
                f"Features are numbers or booleans, and {excerpt(column)} is of type {sql_type}."
            )
        stored = {"boolean": "smallint", "numeric": "double precision"}.get(sql_type, sql_type)
        columns.append(Column(column, stored, descriptions.get(column, found.comment)))
    return _checked(
        Group(
            name=name or found.name,
            description=found.comment,
            columns=tuple(columns),
            version=found.version,
            reads=tuple(KINDS if reads is None else reads),
            function=found.signature,
        )
    )


def add_group(connection: Connection, group: Group) -> None:
    """Put a user's group in the catalog, in place of its earlier definition."""
    from featurestore.db.schema.definitions import register_group

    hold(connection, Lock.SETS)
    register_group(connection, group)


def add_python_group(connection: Connection, group: PythonGroup) -> None:
    """As `add_group`, but writing nothing if the catalog is up to date, so that readers can."""
    if not isinstance(group, PythonGroup):
        raise FeatureStoreError("Decorate the function with @feature_group(...) first.")
    query = """
        SELECT g.version, g.reads, g.description, c.name, c.type, c.description
        FROM store.feature_groups AS g JOIN store.feature_columns AS c ON c.group_name = g.name
        WHERE g.name = :name AND g.function IS NULL ORDER BY c.position
    """
    new = group.as_it_is_now().group
    stored = [tuple(row) for row in connection.execute(text(query), {"name": new.name})]
    wanted = [(new.version, list(new.reads), new.description, *c) for c in new.columns]
    if stored == wanted:
        return
    # A reader needs no entry for a new version: its own is what sets and models are checked with.
    only_version = [row[1:] for row in stored] == [row[1:] for row in wanted]
    if not only_version or connection.scalar(text(_MAY_REGISTER)):
        add_group(connection, new)


def drop_group(connection: Connection, name: str) -> None:
    """Take a user's group out of the catalog. Its function, and the sets that have it, stay."""
    hold(connection, Lock.SETS)
    delete = text("DELETE FROM store.feature_groups WHERE name = :name AND origin = 'user'")
    if not connection.execute(delete, {"name": name}).rowcount:
        raise FeatureStoreError(f"None of your own groups is named {excerpt(name)}.")


_MAY_REGISTER = """
SELECT has_table_privilege('store.feature_groups', 'UPDATE')
   AND NOT current_setting('transaction_read_only')::boolean
"""

_FIND_FUNCTION = """
SELECT p.proname AS name, signature, engine.function_version(signature) AS version,
       coalesce(obj_description(p.oid, 'pg_proc'), 'Computed by ' || signature || '.') AS comment,
       outputs.names, outputs.types
FROM pg_proc AS p,
     format('%s.%I(%s)', p.pronamespace::regnamespace, p.proname, oidvectortypes(p.proargtypes))
         AS signature,
     LATERAL (
         SELECT array_agg(name) AS names, array_agg(type::regtype::text) AS types
         FROM unnest(p.proargnames, p.proallargtypes, p.proargmodes) AS a (name, type, mode)
         WHERE mode IN ('t', 'o')
     ) AS outputs
WHERE p.oid IN (
    SELECT to_regprocedure(
        array_to_string(ARRAY(SELECT quote_ident(unnest(parse_ident(:function, false)))), '.')
        || unnest(ARRAY['(text, text)', '(text, text, text, text)'])
    )
)
ORDER BY p.pronargs DESC
"""


def _checked(group: Group) -> Group:
    check_name(group.name, "a group")
    if group.name in builtin_groups() or group.name == "thesis":
        raise FeatureStoreError(f"{group.name!r} is a built-in group. Choose another name.")
    if not 0 < len(group.columns) <= MAX_COLUMNS:
        raise FeatureStoreError(
            f"A group has 1 to {MAX_COLUMNS} columns, not {len(group.columns)}."
        )
    for column in group.columns:
        if check_name(column.name, "a column") in _RESERVED:
            raise FeatureStoreError(
                f"Every training set has a column {column.name!r}. Rename yours."
            )
    if unknown := set(group.reads) - set(KINDS):
        raise FeatureStoreError(
            f"{excerpt(min(unknown))} is no kind of source. The kinds: {', '.join(KINDS)}."
        )
    return group


def _is_reordered(result: Any, pairs: pa.Table) -> bool:
    """Whether a DataFrame holds the pairs in an order that its index does not account for."""
    if not (hasattr(result, "iloc") and {"x", "y"} <= set(result.keys())):
        return False
    given = list(zip(pairs["x"].to_pylist(), pairs["y"].to_pylist(), strict=True))
    returned = list(zip(*(result[side].sort_index().tolist() for side in "xy"), strict=True))
    return returned != given and Counter(returned) == Counter(given)
