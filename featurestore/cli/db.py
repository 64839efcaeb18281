"""Commands: db."""

import typer

app = typer.Typer()
