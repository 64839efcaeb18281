"""Commands: plan and apply."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from featurestore.cli.common import note, open_store, progress_bar, say
from featurestore.cli.load.common import report_load
from featurestore.cli.training import describe

if TYPE_CHECKING:
    from featurestore.project.changes import Change

app = typer.Typer()

File = Annotated[Path, typer.Argument(help="The project file, or its folder.")]
Prune = Annotated[
    bool, typer.Option("--prune", help="Remove what the file once declared and no longer does.")
]


@app.command()
def plan(
    context: typer.Context,
    file: File = Path("featurestore.toml"),
    prune: Prune = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the changes as JSON.")] = False,
) -> None:
    """Say what `apply` would change, and why."""
    planned = open_store(context).plan(file, prune=prune)
    if as_json:
        keys = ("action", "section", "name", "reasons")
        changes = [{key: getattr(change, key) for key in keys} for change in planned]
        typer.echo(json.dumps({"changes": changes, "notes": planned.notes}))
    else:
        say(str(planned))


@app.command()
def apply(
    context: typer.Context, file: File = Path("featurestore.toml"), prune: Prune = False
) -> None:
    """Make the sources, groups, sets and models that a project file declares."""
    store = open_store(context)
    done = store.apply(file, prune=prune, progress=progress_bar, report=_report)
    if not done:
        say("Nothing to change.")
    for message in done.notes:
        say(message)


def _report(change: Change) -> None:
    say(str(change))
    report_result(change)


def report_result(change: Change) -> None:
    """Say what a step made."""
    if change.result is None or change.action == "record":
        return
    if change.section == "sources":
        report_load(change.result)
    elif change.section == "sets":
        describe(change.result)
    else:
        say(f"Made the model {change.result.full_name}.")
        for message in change.result.notes:
            note(f"  {message}")
