"""Commands for models: train, evaluate, predict, explain and models."""

import typer

from featurestore.cli.classifiers import predicting, training, versions

app = typer.Typer()
app.add_typer(training.app)
app.add_typer(predicting.app)
app.add_typer(versions.models, name="models")
