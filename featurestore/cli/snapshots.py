"""Commands for snapshots."""

import json
from typing import Annotated

import typer

from featurestore.cli.common import open_store, print_table, say
from featurestore.cli.options import AsJson

app = typer.Typer()
snapshots = typer.Typer(help="List, create and drop snapshots: fixed sets of sources.")
app.add_typer(snapshots, name="snapshots")

Name = Annotated[str, typer.Argument(help="The snapshot's name.")]


@snapshots.callback(invoke_without_command=True)
def list_snapshots(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand:
        return
    listed = open_store(context).snapshots()
    if as_json:
        say(json.dumps([row._asdict() for row in listed], indent=2, default=str))
    elif not listed:
        say("There are no snapshots yet. `featurestore snapshots create NAME` makes one.")
    else:
        rows = [
            (
                row.name,
                row.created_at,
                row.as_of,
                ", ".join(row.sources) or None,
                ", ".join(row.deleted) or None,
            )
            for row in listed
        ]
        print_table(["name", "made", "as of", "sources", "unreadable without"], rows)


@snapshots.command()
def create(
    context: typer.Context,
    name: Name,
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Take only this source. May be repeated."),
    ] = None,
    as_of: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Take the sources of a past time: 2027-06-30T18:00."),
    ] = None,
) -> None:
    """Name the current sources, or some others. They are kept for as long as the snapshot is."""
    made = open_store(context).create_snapshot(name, sources=source or None, as_of=as_of)
    say(f"Created the snapshot {name}: {', '.join(made.sources) or 'no sources'}.")


@snapshots.command()
def drop(context: typer.Context, name: Name) -> None:
    """Drop a snapshot, and delete the retired sources that only it needed."""
    open_store(context).drop_snapshot(name)
    say(f"Dropped the snapshot {name}.")
