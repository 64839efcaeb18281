"""Commands: sources."""

import typer

app = typer.Typer()
load = typer.Typer()
