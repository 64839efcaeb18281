"""Commands for frequencies, paraphrase rules and translations."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from featurestore.cli.common import open_store, progress_bar
from featurestore.cli.loading import Encoding, Licence, Name, SkipBad, report_load, run_load

if TYPE_CHECKING:
    from featurestore.sources.loading import LoadResult

app = typer.Typer()
load = typer.Typer()

Files = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Files or folders, gzipped or not.")
]


@load.command()
def frequencies(
    context: typer.Context,
    paths: Files,
    name: Name = None,
    licence: Licence = None,
    encoding: Encoding = "utf-8",
    skip_bad: SkipBad = False,
) -> None:
    """Load word counts: two-column lists, CSV, Web 1T vocabularies or Google Books 1-grams."""
    method = open_store(context).load_frequencies
    run_load(method, paths, name=name, licence=licence, encoding=encoding, skip_bad=skip_bad)


@load.command()
def ppdb(
    context: typer.Context,
    paths: Files,
    name: Name = None,
    licence: Licence = None,
    encoding: Encoding = "utf-8",
    skip_bad: SkipBad = False,
) -> None:
    """Load paraphrase rules in the format of PPDB 1.0 or 2.0."""
    method = open_store(context).load_ppdb
    run_load(method, paths, name=name, licence=licence, encoding=encoding, skip_bad=skip_bad)


@load.command()
def translations(
    context: typer.Context,
    paths: Files,
    language: Annotated[
        str | None,
        typer.Option(
            help="The foreign language, such as de. Without it, each file becomes a source of "
            "its own, in the language that a name such as en-de.txt gives."
        ),
    ] = None,
    english: Annotated[
        str | None,
        typer.Option(
            metavar="first|second",
            help="The side that holds English. By default the file's name decides; failing that, "
            "it is second in phrase tables and first elsewhere.",
        ),
    ] = None,
    max_words: Annotated[int, typer.Option(help="The longest phrase to take from bitext.")] = 7,
    name: Name = None,
    licence: Licence = None,
    encoding: Encoding = "utf-8",
    skip_bad: SkipBad = False,
) -> None:
    """Load dictionaries, Moses phrase tables, Joshua grammars or word-aligned bitext."""
    store = open_store(context)
    results: list[LoadResult] = []
    try:
        with progress_bar("Loading") as progress:
            store.load_translations(
                paths,
                language,
                english=english,
                max_words=max_words,
                name=name,
                licence=licence,
                encoding=encoding,
                skip_bad=skip_bad,
                progress=progress,
                report=results.append,
            )
    finally:
        # If a later file is bad, the user must still learn which sources were stored.
        for result in results:
            report_load(result)
