"""Commands that train and score a model."""

from pathlib import Path
from typing import Annotated, Any

import typer

from featurestore.cli.classifiers.common import (
    AllowStale,
    AsJson,
    Encoder,
    LabelMap,
    ModelName,
    Seed,
    parsed_label_map,
    show,
)
from featurestore.cli.classifiers.scores import print_evaluation, print_report
from featurestore.cli.common import progress_bar, store_with_groups
from featurestore.cli.options import PythonFiles, SetName, with_file_options

app = typer.Typer()


@app.command()
def train(
    context: typer.Context,
    training_set: SetName,
    model: Annotated[
        str, typer.Option(help="ensemble, linear (the thesis's model) or symmetric (as teach).")
    ] = "ensemble",
    name: Annotated[str | None, typer.Option(help="The model's name, if not the set's.")] = None,
    graded: Annotated[
        bool | None,
        typer.Option("--graded/--classes", help="Learn the labels as numbers, or as classes."),
    ] = None,
    seed: Seed = 0,
    without: Annotated[str | None, typer.Option(help="Groups to leave out, with commas.")] = None,
    encoder: Encoder = None,
    ablation: Annotated[
        str | None,
        typer.Option(help="retrain (the linear default), shuffle (the ensemble's) or none."),
    ] = None,
    as_json: AsJson = False,
    python: PythonFiles = None,
) -> None:
    """Train a model of classes or ratings on a set's train split, and score it on the others."""
    store = store_with_groups(context, python)
    with progress_bar(f"Training on {training_set}") as progress:
        trained = store.train(
            training_set,
            kind=model,
            name=name,
            graded=graded,
            seed=seed,
            without=without,
            encoder=encoder,
            ablation=ablation,
            progress=progress,
        )
    show(trained.report(), as_json, print_report)


@app.command()
@with_file_options
def evaluate(
    context: typer.Context,
    model: ModelName,
    file: Annotated[Path, typer.Argument(help="A file of labelled pairs.")],
    label_map: LabelMap = None,
    *,
    allow_stale: AllowStale = False,
    as_json: AsJson = False,
    python: PythonFiles = None,
    **file_options: Any,
) -> None:
    """Score a model on labelled pairs, and on those whose words it was not trained on."""
    result = store_with_groups(context, python).evaluate(
        model,
        file,
        label_map=parsed_label_map(label_map),
        allow_stale=allow_stale,
        **file_options,
    )
    show(result, as_json, print_evaluation)
