"""Commands for features on demand: show, catalog and groups."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from featurestore.cli.common import format_value, open_store, print_table, say
from featurestore.cli.options import TagsX, TagsY

if TYPE_CHECKING:
    from featurestore.api import FeatureStore

app = typer.Typer()
groups = typer.Typer(no_args_is_help=True, help="Add and drop feature groups of your own.")
app.add_typer(groups, name="groups")

_PATHS_SHOWN = 5


@app.command()
def show(
    context: typer.Context,
    x: Annotated[str, typer.Argument(help="The first word or phrase.")],
    y: Annotated[str, typer.Argument(help="The second.")],
    tags_x: TagsX = None,
    tags_y: TagsY = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print all 149 columns as one JSON object.")
    ] = False,
) -> None:
    """Show a pair's features, by group, without the zeros."""
    store = open_store(context)
    if as_json:
        typer.echo(json.dumps(store.pair(x, y, tags_x, tags_y)))
    else:
        print_pair(store, x, y, tags_x, tags_y)


def print_pair(
    store: FeatureStore, x: str, y: str, tags_x: str | None = None, tags_y: str | None = None
) -> None:
    from featurestore.db.schema.catalog import thesis_groups

    values = store.pair(x, y, tags_x, tags_y)
    rows = []
    for group in thesis_groups():
        own = {column.name: values[column.name] for column in group.columns}
        if all(value is None for value in own.values()):
            lines = [("", f"no {group.needs} source is loaded")]
        elif group.name == "wordnet":
            lines = _by_part_of_speech(own)
        elif own.get("ppdb_found") == 0:
            lines = [("", "no rule")]
        else:
            lines = [(name, format_value(value)) for name, value in own.items() if value]
        if own.get("pat_paths"):
            paths = list(store.paths(x, y).items())[:_PATHS_SHOWN]
            lines += [("path", f"{path}  ({count})") for path, count in paths]
        for index, line in enumerate(lines or [("", "all 0")]):
            rows.append(("" if index else group.name, *line))
    print_table(("group", "feature", "value"), rows, title=f"{x} | {y}")


def _by_part_of_speech(values: dict[str, int | float | None]) -> list[tuple[str, str]]:
    holding: dict[str, list[str]] = {}
    for name, value in values.items():
        relation, _, pos = name.removeprefix("wn_").rpartition("_")
        if value and (relation != "oov" or pos == "any"):
            holding.setdefault(f"wn_{relation}_*", []).append(pos)
    return [(name, ", ".join(parts)) for name, parts in holding.items()]


@app.command()
def catalog(
    context: typer.Context,
    group: Annotated[str | None, typer.Argument(help="List only this group's features.")] = None,
) -> None:
    """List the dense features, with their types and descriptions."""
    listed = open_store(context).catalog(group)[["name", "group", "type", "description"]]
    print_table(list(listed.columns), listed.itertuples(index=False))


@groups.command()
def add(
    context: typer.Context,
    function: Annotated[
        str, typer.Argument(help="An SQL function of (x, y) that returns a table.")
    ],
    name: Annotated[str | None, typer.Option(help="By default, the function's name.")] = None,
) -> None:
    """Add an SQL function as a feature group."""
    say(f"Added the group {open_store(context).add_sql_group(function, name=name)}.")


@groups.command()
def drop(context: typer.Context, name: Annotated[str, typer.Argument(help="The group.")]) -> None:
    """Take one of your groups out of the catalog. Sets that have it stay whole."""
    open_store(context).drop_group(name)
    say(f"Dropped the group {name}.")
