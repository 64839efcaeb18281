"""Which features to compute: from names of groups and columns to their definitions."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache, partial
from numbers import Integral

from sqlalchemy import Connection, text

from featurestore.db.schema.catalog import Column, Group, builtin_groups, thesis_groups
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.features.groups.registry import (
    MAX_COLUMNS,
    PythonGroup,
    builtin_python_group,
    describe_sql_group,
)
from featurestore.text import MIN_CONTEXT_COUNT as MIN_CONTEXT_COUNT

# The training pairs that a path must join to become a feature (Pavlick 2017, appendix A.3).
MIN_PATH_PAIRS = 5

Names = str | Iterable[str] | None


@dataclass(frozen=True)
class Selection:
    """The groups to compute, the dense columns to return, and whose sparse features to add."""

    groups: tuple[Group, ...]
    columns: tuple[Column, ...]
    sparse: tuple[str, ...]
    min_context_count: int = MIN_CONTEXT_COUNT
    python: Mapping[str, PythonGroup] = field(default_factory=dict)

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def places(self) -> list[int]:
        """Where each chosen column stands among all the columns of the groups."""
        every = (column.name for group in self.groups for column in group.columns)
        places = {name: place for place, name in enumerate(every)}
        return [places[column.name] for column in self.columns]

    @property
    def reads(self) -> set[str]:
        return {kind for group in self.groups for kind in group.reads}

    def columns_of(self, group: Group) -> list[Column]:
        own = set(group.columns)
        return [column for column in self.columns if column in own]

    def without_sparse(self) -> Selection:
        return replace(self, sparse=())

    def only(self, groups: Iterable[Group]) -> Selection:
        """The part of this selection that some of its groups compute."""
        kept = {group.name: group for group in groups}
        own = {column for group in kept.values() for column in group.columns}
        return replace(
            self,
            groups=tuple(kept.values()),
            columns=tuple(column for column in self.columns if column in own),
            sparse=tuple(name for name in self.sparse if name in kept),
            python={name: group for name, group in self.python.items() if name in kept},
        )

    def only_sparse(self) -> Selection:
        groups = tuple(group for group in self.groups if group.name in self.sparse)
        return replace(self, groups=groups, columns=(), python={})


def choose(
    connection: Connection,
    python_groups: Mapping[str, PythonGroup],
    groups: Names = None,
    columns: Names = None,
    min_context_count: int = MIN_CONTEXT_COUNT,
) -> Selection:
    """Whole `groups`, then single `columns`, in the order given. With neither, the thesis's six.

    Sparse features come with whole groups only. The name `thesis` stands for the six.
    """
    whole, singles = _checked(groups, columns, min_context_count)
    owners = _owners(connection) if singles else {}
    find = partial(_find, connection, python_groups)
    return _selection(whole, singles, min_context_count, owners, find)


def choose_builtin(groups: Iterable[str], min_context_count: int) -> Selection:
    """Whole built-in groups, which need no question to the store."""
    return _selection(tuple(groups), (), min_context_count, {}, _builtin)


def choose_builtin_sql(groups: Names, columns: Names, min_context_count: int) -> Selection | None:
    """As `choose`, without asking the store. None unless built-in SQL groups have all the names."""
    return _builtin_selection(*_checked(groups, columns, min_context_count), min_context_count)


@lru_cache(maxsize=64)
def _builtin_selection(
    whole: tuple[str, ...], singles: tuple[str, ...], min_context_count: int
) -> Selection | None:
    groups = {name: group for name, group in builtin_groups().items() if group.function}
    owners = {column.name: name for name, group in groups.items() for column in group.columns}
    if set(whole) <= set(groups) and set(singles) <= set(owners):
        return _selection(whole, singles, min_context_count, owners, groups.__getitem__)
    return None


def _checked(
    groups: Names, columns: Names, min_context_count: int
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of the whole groups, and of the single columns."""
    if not (isinstance(min_context_count, Integral) and 0 < int(min_context_count) < 2**31):
        raise FeatureStoreError(
            f"A context's minimum count is a whole number from 1, not {excerpt(min_context_count)}."
        )
    whole = tuple(
        name
        for given in listed("thesis" if groups is None and columns is None else groups)
        for name in ([group.name for group in thesis_groups()] if given == "thesis" else [given])
    )
    singles = tuple(listed(columns))
    if not whole and not singles:
        raise FeatureStoreError("Choose at least one group or column.")
    return whole, singles


def _selection(
    whole: tuple[str, ...],
    singles: tuple[str, ...],
    min_context_count: int,
    owners: Mapping[str, str],
    find: Callable[[str], Group | PythonGroup],
) -> Selection:
    for name in singles:
        if name not in owners:
            raise unknown("column", name, owners)
    found = {
        name: find(name) for name in dict.fromkeys([*whole, *(owners[name] for name in singles)])
    }
    defined = {
        name: group.group if isinstance(group, PythonGroup) else group
        for name, group in found.items()
    }
    by_name = {column.name: column for group in defined.values() for column in group.columns}
    if lost := [name for name in singles if name not in by_name]:
        raise unknown("column", lost[0], by_name)
    names = dict.fromkeys([*(c.name for name in whole for c in defined[name].columns), *singles])
    if len(names) > MAX_COLUMNS:
        raise FeatureStoreError(f"Choose at most {MAX_COLUMNS} columns, not {len(names)}.")
    return Selection(
        groups=tuple(defined.values()),
        columns=tuple(by_name[name] for name in names),
        sparse=tuple(
            name for name, group in builtin_groups().items() if group.sparse and name in whole
        ),
        min_context_count=int(min_context_count),
        python={name: group for name, group in found.items() if isinstance(group, PythonGroup)},
    )


def groups_without_data(connection: Connection, groups: Iterable[Group]) -> dict[str, str]:
    """The built-in groups that give NULLs, each with the kind of source that it lacks."""
    loaded = set(connection.scalars(text("SELECT DISTINCT kind FROM engine.sources()")))
    needs = {group.name: group.needs for group in groups if group.needs}
    return {name: kind for name, kind in needs.items() if kind not in loaded}


def listed(names: Names) -> list[str]:
    """Names as a list. A string holds them between commas."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return list(names if names is not None else ())


def _owners(connection: Connection) -> dict[str, str]:
    rows = connection.execute(text("SELECT name, group_name FROM store.feature_columns"))
    return {name: group for name, group in rows}  # noqa: C416


def _builtin(name: str) -> Group | PythonGroup:
    group = builtin_groups()[name]
    return group if group.function else builtin_python_group(name)


def _find(
    connection: Connection, python_groups: Mapping[str, PythonGroup], name: str
) -> Group | PythonGroup:
    if name in builtin_groups():
        return _builtin(name)
    if name in python_groups:
        return python_groups[name].as_it_is_now()
    query = "SELECT name, function, reads FROM store.feature_groups"
    registered = {row.name: row for row in connection.execute(text(query))}
    if name not in registered:
        raise unknown("group", name, registered)
    if registered[name].function is None:
        raise FeatureStoreError(
            f"The group {name!r} is computed in Python, and the store never holds code. Pass its "
            "function to store.add_group() first, or name its file with --python."
        )
    group = describe_sql_group(
        connection, registered[name].function, name, reads=registered[name].reads
    )
    query = "SELECT name, description FROM store.feature_columns WHERE group_name = :name"
    described = {
        row.name: row.description for row in connection.execute(text(query), {"name": name})
    }
    if set(described) != {column.name for column in group.columns}:
        raise FeatureStoreError(
            f"The columns of {group.function} have changed. Add the group again."
        )
    return replace(
        group, columns=tuple(c._replace(description=described[c.name]) for c in group.columns)
    )


def unknown(what: str, name: object, known: Iterable[str]) -> FeatureStoreError:
    close = get_close_matches(str(name).lower(), list(known), n=1)
    advice = f"Did you mean {close[0]!r}?" if close else "`featurestore catalog` lists them."
    return FeatureStoreError(f"There is no feature {what} named {excerpt(name)}. {advice}")
