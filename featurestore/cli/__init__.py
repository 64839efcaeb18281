"""The command line: arguments and display."""

from typing import Annotated

import typer

from featurestore.cli import (
    classifiers,
    db,
    demo,
    features,
    project,
    reporting,
    serve,
    snapshots,
    syntax,
    training,
)
from featurestore.cli.classifiers import teaching
from featurestore.cli.discovery import exports, relatives, terms
from featurestore.cli.endings import run_to_the_end
from featurestore.cli.load import lexicons, sources, thesauri

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
load = typer.Typer(no_args_is_help=True, help="Load data into the store, as a named source.")
for loaders in (sources, thesauri, lexicons, syntax):
    load.add_typer(loaders.load)
app.add_typer(load, name="load")
for topic in (
    demo,
    sources,
    terms,
    relatives,
    teaching,
    exports,
    serve,
    lexicons,
    features,
    training,
    classifiers,
    snapshots,
    project,
    syntax,
    reporting,
    db,
):
    app.add_typer(topic.app)


@app.callback()
def choose_database(
    context: typer.Context,
    db: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="A PostgreSQL URL. Without it or FEATURESTORE_URL, the embedded server is used.",
        ),
    ] = None,
    snapshot: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Read only this snapshot's sources, or a past time's."),
    ] = None,
    use_demo: Annotated[
        bool,
        typer.Option("--demo", help="Use the store that `featurestore demo` made, not your own."),
    ] = False,
) -> None:
    """A PostgreSQL feature store for lexical semantics: how are two phrases related?"""
    if snapshot is not None and context.invoked_subcommand in ("db", "demo"):
        raise typer.BadParameter(f"--snapshot does not go with {context.invoked_subcommand}.")
    if use_demo:
        from featurestore.demo import demo_url

        db = demo_url(db)
    context.obj = db


def main() -> None:
    run_to_the_end(app)
