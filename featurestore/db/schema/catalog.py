"""The built-in feature groups, as the TOML files in sql/groups/ describe them.

Those files are the only description of a feature: functions' signatures, comments,
features.catalog and the reference page are all made from it.
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from featurestore.installation import SCHEMA_ROOT


class Column(NamedTuple):
    """A dense feature."""

    name: str
    type: str
    description: str


@dataclass(frozen=True)
class Group:
    """Features that are computed together, by the SQL `function` or else by Python."""

    name: str
    description: str
    columns: tuple[Column, ...]
    version: str
    reads: tuple[str, ...]
    origin: str = "user"
    function: str | None = None
    # The kind of source without which all its values are NULL.
    needs: str | None = None
    # Whether engine.<name>_batch(xs, ys) computes many pairs at once.
    batch: bool = False
    # What its sparse features' names start with, before the "=".
    sparse: tuple[str, ...] = ()

    @property
    def is_builtin_sql(self) -> bool:
        return self.function is not None and self.origin != "user"


@cache
def builtin_files() -> dict[str, dict[str, Any]]:
    """Each built-in group's TOML file, by the group's name."""
    files = sorted((SCHEMA_ROOT / "sql" / "groups").glob("*.toml"))
    groups = {file.stem: tomllib.loads(file.read_text("utf-8")) for file in files}
    return dict(sorted(groups.items(), key=lambda item: item[1]["position"]))


@cache
def builtin_groups() -> dict[str, Group]:
    return {name: _group(name, file) for name, file in builtin_files().items()}


def thesis_groups() -> list[Group]:
    """The six groups of features.pair, in its order."""
    return [group for group in builtin_groups().values() if group.origin == "thesis"]


def further_groups() -> list[str]:
    """The built-in groups that an ensemble adds to those of its training set."""
    return [
        name
        for name, group in builtin_groups().items()
        if group.origin != "thesis" and builtin_files()[name].get("ensemble", True)
    ]


@cache
def sparse_owners() -> dict[str, str]:
    """The group of each kind of sparse feature, by the part of its name before the "="."""
    return {kind: name for name, group in builtin_groups().items() for kind in group.sparse}


def _group(name: str, file: dict[str, Any]) -> Group:
    # `repeat` makes the columns once for each of its entries, which fills their {}.
    columns = tuple(
        Column(column.replace("{}", suffix), type_name, description.replace("{}", phrase))
        for suffix, phrase in file.get("repeat", {"": ""}).items()
        for column, (type_name, description) in file["columns"].items()
    )
    return Group(
        name=name,
        description=file["description"],
        columns=columns,
        version=str(file["version"]),
        reads=tuple(file["reads"]),
        origin=file.get("origin", "builtin"),
        function=None if "python" in file else f"features.{name}",
        needs=file.get("needs"),
        batch=file.get("batch", False),
        sparse=tuple(file.get("sparse", ())),
    )
