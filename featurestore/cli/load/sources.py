"""Commands: load corpus, load wordnet, sources and unload."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from featurestore.cli.common import note, open_store, print_table, say
from featurestore.cli.load.common import (
    Licence,
    Name,
    Replace,
    format_counts,
    run_load,
    with_load_options,
)

app = typer.Typer()
load = typer.Typer()

_LISTED = (
    "name",
    "kind",
    "language",
    "derived",
    "row_counts",
    "licence",
    "checksum",
    "settings",
    "loaded_at",
    "retired_at",
    "id",
)


@load.command()
def wordnet(
    context: typer.Context,
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="WordNet's database files. By default, NLTK's copy."),
    ] = None,
    name: Name = None,
    replace: Replace = None,
    licence: Licence = None,
) -> None:
    """Load WordNet."""
    run_load(open_store(context).load_wordnet, folder, name=name, replace=replace, licence=licence)


@load.command()
@with_load_options
def corpus(
    context: typer.Context,
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Files or folders, compressed or not.")
    ],
    model: Annotated[
        str | None,
        typer.Option(
            help="The spaCy model that parses plain text: a name or a folder. By default "
            "en_core_web_sm, which is downloaded once."
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            help="conll, xml, treebank, text, or lines (text in which no sentence spans lines). "
            "By default, each file's suffix or first line decides."
        ),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to parse on.")
    ] = None,
    **options: Any,
) -> None:
    """Load a corpus: CoNLL-U, CoNLL-X, CoreNLP or Gigaword XML, bracketed trees, or plain text."""
    run_load(
        open_store(context).load_corpus,
        paths,
        model=model,
        format=format,
        scheduler=scheduler,
        **options,
    )


@app.command()
def sources(
    context: typer.Context,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with files, settings and whole checksums.")
    ] = False,
) -> None:
    """List what is loaded: each source's kind, size, licence and checksum.

    Retired sources follow, with the snapshots, models and sets that they are kept for.
    """
    from featurestore.sources.retiring import named

    store = open_store(context)
    loaded, needs = store.sources(), store.source_needs()
    kept = [] if store.snapshot else [s for s in store.sources(retired=True) if s.retired_at]
    if as_json:
        records = [
            {key: getattr(source, key) for key in _LISTED}
            | {"files": sorted(file.name for file in source.files)}
            | {"needed_by": [need._asdict() for need in needs[source.id]]}
            for source in (*loaded, *kept)
        ]
        say(json.dumps(records, indent=2, default=str))
    elif not loaded:
        say("Nothing is loaded. To see what can be, run: featurestore load --help")
    else:
        print_table(
            ["name", "kind", "size", "licence", "checksum", "loaded"],
            [
                (
                    source.name,
                    ", ".join(
                        filter(None, [source.kind, source.language, "derived" * source.derived])
                    ),
                    format_counts(source.row_counts),
                    source.licence,
                    source.checksum[:12],
                    f"{source.loaded_at:%Y-%m-%d}",
                )
                for source in loaded
            ],
        )
    if kept and not as_json:
        rows = [
            (
                *(source.label, source.kind, format_counts(source.row_counts)),
                *(f"{source.retired_at:%Y-%m-%d}", named(needs[source.id])),
            )
            for source in kept
        ]
        say()
        print_table(["name", "kind", "size", "retired", "kept for"], rows, "Retired")


@app.command()
def unload(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The source's name. NAME@ID for a retired one.")],
    force: Annotated[
        bool,
        typer.Option("--force", help="Even if a snapshot, promoted model or source needs it."),
    ] = False,
) -> None:
    """Delete a source, as if it had never been loaded. Training sets keep their values."""
    result = open_store(context).unload(name, force=force)
    say(f"Unloaded {name} ({result.source.kind}): {format_counts(result.source.row_counts)}.")
    for message in result.notes:
        note(message)
