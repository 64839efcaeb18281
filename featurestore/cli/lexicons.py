"""Commands: lexicons."""

import typer

app = typer.Typer()
load = typer.Typer()
