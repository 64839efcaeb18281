"""Commands for frequencies, paraphrase rules and translations."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featurestore.cli.common import note, open_store, print_table, progress_bar, say
from featurestore.cli.load.common import Files, Replace, report_load, run_load, with_load_options
from featurestore.cli.options import Overwrite

if TYPE_CHECKING:
    from featurestore.sources.loading import LoadResult

app = typer.Typer()
load = typer.Typer()


@load.command()
@with_load_options
def frequencies(
    context: typer.Context,
    paths: Files,
    columns: Annotated[
        str | None,
        typer.Option(
            help="The file's columns in order, such as rank,word,count. By default its header "
            "or its lines decide."
        ),
    ] = None,
    **options: Any,
) -> None:
    """Load word counts: two-column lists, CSV, Web 1T vocabularies or Google Books 1-grams."""
    run_load(open_store(context).load_frequencies, paths, columns=columns, **options)


@load.command()
@with_load_options
def ppdb(context: typer.Context, paths: Files, **options: Any) -> None:
    """Load paraphrase rules in the format of PPDB 1.0 or 2.0."""
    run_load(open_store(context).load_ppdb, paths, **options)


@load.command()
@with_load_options
def translations(
    context: typer.Context,
    paths: Files,
    language: Annotated[
        str | None,
        typer.Option(
            help="The foreign language, such as de. Without it, each file becomes a source of "
            "its own, in the language that its header or a name such as en-de.txt gives."
        ),
    ] = None,
    english: Annotated[
        str | None,
        typer.Option(
            metavar="first|second",
            help="The side that holds English. By default the file's header or name decides; "
            "failing that, it is second in phrase tables and first elsewhere.",
        ),
    ] = None,
    max_words: Annotated[int, typer.Option(help="The longest phrase to take from bitext.")] = 7,
    **options: Any,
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
                progress=progress,
                report=results.append,
                **options,
            )
    finally:
        # If a later file is bad, the user must still learn which sources were stored.
        for result in results:
            report_load(result)


@app.command()
def pivot(
    context: typer.Context,
    name: Annotated[str, typer.Option(help="The name of the derived source.")] = "pivot",
    language: Annotated[
        list[str] | None, typer.Option(help="Use only this language. May be repeated.")
    ] = None,
    fanout: Annotated[
        int, typer.Option(help="A foreign phrase leads to at most this many English ones.")
    ] = 30,
    top: Annotated[int, typer.Option(help="The most paraphrases to keep for a phrase.")] = 20,
    min_probability: Annotated[float, typer.Option(help="The least p(y|x) to keep.")] = 0.001,
    min_count: Annotated[
        int, typer.Option(help="Leave out phrase pairs seen fewer times in bitext.")
    ] = 1,
    max_words: Annotated[int, typer.Option(help="Leave out longer English phrases.")] = 7,
    replace: Replace = None,
) -> None:
    """Derive paraphrase rules from the loaded translations, by bilingual pivoting."""
    store = open_store(context)
    with progress_bar("Pivoting"):
        result = store.pivot(
            name,
            languages=language or (),
            fanout=fanout,
            top=top,
            min_probability=min_probability,
            min_count=min_count,
            max_words=max_words,
            replace=replace,
        )
    report_load(result)


@app.command()
def paraphrases(
    context: typer.Context,
    phrase: Annotated[str, typer.Argument(help="A word or phrase.")],
    limit: Annotated[int, typer.Option(help="The most paraphrases to list.")] = 10,
) -> None:
    """List a phrase's best paraphrases among the loaded and derived rules."""
    if found := open_store(context).paraphrases(phrase, limit):
        print_table(["paraphrase", "lhs", "p(y|x)", "PPDB 2.0 score", "label", "source"], found)
    else:
        say(f"No rule rewrites {phrase!r}.")


@app.command()
def export_ppdb(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A source of rules, such as pivot.")],
    out: Annotated[Path, typer.Argument(help="The file to write; gzipped if it ends in .gz.")],
    overwrite: Overwrite = False,
) -> None:
    """Write a source's paraphrase rules in PPDB's format."""
    store = open_store(context)
    with progress_bar("Exporting"):
        count = store.export_ppdb(name, out, overwrite=overwrite)
    (say if out.is_file() else note)(f"Wrote {count:,} rules to {out}.")
