"""Commands: serve and reviews."""

import typer

app = typer.Typer()
