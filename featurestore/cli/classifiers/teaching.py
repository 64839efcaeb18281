"""The teach command."""

from pathlib import Path
from typing import Annotated

import typer

from featurestore.cli.classifiers.common import Encoder, Seed
from featurestore.cli.common import open_store, progress_bar, say
from featurestore.relations import DEFAULT_MODEL, TEACHING_PAIRS

app = typer.Typer()


@app.command()
def teach(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The model's name.")] = DEFAULT_MODEL,
    pairs: Annotated[int, typer.Option(help="How many teaching pairs to draw.")] = TEACHING_PAIRS,
    seed: Seed = 0,
    exclude: Annotated[
        Path | None, typer.Option(help="A file of pairs never to teach on, such as a test set.")
    ] = None,
    encoder: Encoder = None,
) -> None:
    """Build a model of the six relations from the loaded lexicons, with no labelled pairs."""
    with progress_bar(f"Teaching {name}") as progress:
        model = open_store(context).teach(
            name, pairs=pairs, seed=seed, exclude=exclude, encoder=encoder, progress=progress
        )
    record = model.record
    say(
        f"Taught {model.full_name} on {record.settings['training_pairs']:,} pairs, which are in "
        f"the set {record.set_name}_v{record.set_version}."
    )
    say(f"Try: featurestore predict {'' if name == DEFAULT_MODEL else f'{name} '}poodle dog")
