"""Commands: plan and apply."""

import typer

app = typer.Typer()
