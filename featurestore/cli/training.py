"""Commands: training."""

import typer

app = typer.Typer()
