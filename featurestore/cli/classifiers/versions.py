"""The command `models`: list, inspect, compare, promote and drop."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from featurestore.cli.classifiers.common import (
    AllowStale,
    AsJson,
    LabelMap,
    ModelName,
    parsed_label_map,
    show,
)
from featurestore.cli.classifiers.scores import print_comparison, print_report
from featurestore.cli.common import open_store, print_table, say, store_with_groups
from featurestore.cli.options import PythonFiles, with_file_options

models = typer.Typer(help="List, inspect, compare, promote and drop models.")


@models.callback(invoke_without_command=True)
def list_models(context: typer.Context) -> None:
    if context.invoked_subcommand:
        return
    listed = open_store(context).models()
    if not listed:
        say("There are no models yet. `featurestore train` makes one.")
        return
    rows = [
        (
            row.name + "@production" * row.promoted,
            row.version,
            row.kind,
            row.created_at,
            row.training_set,
            row.test_weighted_f1,
            row.test_spearman,
            "; ".join(row.stale_because) or None,
        )
        for row in listed
    ]
    headers = ["name", "version", "kind", "made", "set", "test F1", "Spearman", "stale because"]
    print_table(headers, rows)


@models.command("show")
def show_model(context: typer.Context, model: ModelName, as_json: AsJson = False) -> None:
    """Print a model's report again. With --json, it includes the lineage."""
    show(open_store(context).model(model).report(), as_json, print_report)


@models.command("compare")
@with_file_options
def compare_models(
    context: typer.Context,
    a: ModelName,
    b: Annotated[str, typer.Argument(help="The model to compare it with.")],
    file: Annotated[
        Path | None, typer.Option(help="Labelled pairs, if not the test pairs that both have.")
    ] = None,
    top: Annotated[int, typer.Option(min=0, help="How many disagreements to show.")] = 20,
    label_map: LabelMap = None,
    *,
    allow_stale: AllowStale = False,
    as_json: AsJson = False,
    python: PythonFiles = None,
    **file_options: Any,
) -> None:
    """Score two models on the same pairs: the difference, its interval, and where they disagree."""
    result = store_with_groups(context, python).compare_models(
        a,
        b,
        file,
        label_map=parsed_label_map(label_map),
        allow_stale=allow_stale,
        **file_options,
    )
    show(result, as_json, partial(print_comparison, top=top))


@models.command()
def promote(
    context: typer.Context,
    model: Annotated[str, typer.Argument(help="A version such as bless_v3, or else the latest.")],
    undo: Annotated[bool, typer.Option("--undo", help="Take back its last promotion.")] = False,
    python: PythonFiles = None,
) -> None:
    """Make a version the model that NAME@production means."""
    store = store_with_groups(context, python)
    if now := store.undo_promotion(model) if undo else store.promote(model):
        say(f"{now.name}@production is {now.name}_v{now.version}.")
    else:
        say("Undid the only promotion, so no version is promoted.")


@models.command()
def promotions(
    context: typer.Context,
    model: Annotated[str | None, typer.Argument(help="Only this model's.")] = None,
) -> None:
    """List who promoted which version and when, and which promotions were undone."""
    rows = [
        (row.name, row.version, row.promoted_at, row.promoted_by, row.undone_at, row.undone_by)
        for row in open_store(context).promotions(model)
    ]
    print_table(["name", "version", "promoted", "by", "undone", "by"], rows)


@models.command("drop")
def drop_model(
    context: typer.Context,
    model: Annotated[str, typer.Argument(help="A model, or one version such as bless_v2.")],
    all_versions: Annotated[bool, typer.Option("--all", help="Drop all its versions.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Even if it is promoted.")] = False,
) -> None:
    """Drop a model, with its scores and predictions."""
    dropped = open_store(context).drop_model(model, all_versions=all_versions, force=force)
    say(f"Dropped {model} (versions: {', '.join(map(str, dropped))}).")
