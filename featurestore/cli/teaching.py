"""Commands: teach."""

import typer

app = typer.Typer()
