"""Commands: learning."""

import typer

app = typer.Typer()
