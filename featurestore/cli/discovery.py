"""Commands: related."""

import typer

app = typer.Typer()
