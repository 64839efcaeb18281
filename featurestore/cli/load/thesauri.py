"""Commands: load thesaurus and load vectors."""

from typing import Annotated, Any

import typer

from featurestore.cli.common import open_store
from featurestore.cli.load.common import Files, run_load, with_load_options
from featurestore.cli.options import Header, Sheet

load = typer.Typer()


@load.command()
@with_load_options
def thesaurus(
    context: typer.Context,
    paths: Files,
    format: Annotated[
        str | None,
        typer.Option(help="pairs, skos, obo, solr, lmf or paths. By default the content decides."),
    ] = None,
    relation: Annotated[
        str | None,
        typer.Option(
            help="What y is to x, in a table of two columns or in Solr's x => y: synonym, "
            "broader, narrower, opposite or related."
        ),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(help="A table's columns, as x,label,y or x=NAME,y=NAME,label=NAME."),
    ] = None,
    header: Header = None,
    sheet: Sheet = None,
    index: Annotated[
        bool, typer.Option(help="Encode the terms, so that related can place new terms among them.")
    ] = True,
    **options: Any,
) -> None:
    """Load a thesaurus: a table of pairs, SKOS, OBO, Solr synonyms, WN-LMF or category paths."""
    run_load(
        open_store(context).load_thesaurus,
        paths,
        format=format,
        relation=relation,
        columns=columns,
        header=header,
        sheet=sheet,
        index=index,
        **options,
    )


@load.command()
@with_load_options
def vectors(
    context: typer.Context,
    paths: Files,
    limit: Annotated[
        int | None, typer.Option(help="Keep only this many words from the start of each file.")
    ] = None,
    **options: Any,
) -> None:
    """Load word vectors: the text of GloVe, word2vec or fastText, or word2vec's binary."""
    run_load(open_store(context).load_vectors, paths, limit=limit, **options)
