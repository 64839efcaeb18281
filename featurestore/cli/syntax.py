"""Commands: syntax."""

import typer

app = typer.Typer()
load = typer.Typer()
