"""Commands: terms."""

import typer

app = typer.Typer()
