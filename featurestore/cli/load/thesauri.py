"""Commands: load thesaurus and load vectors."""

import typer

load = typer.Typer()
