"""Commands: export-lexicon."""

import typer

app = typer.Typer()
