"""Commands: reporting."""

import typer

app = typer.Typer()
