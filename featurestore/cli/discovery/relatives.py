"""Commands: related."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from featurestore.cli.common import note, open_store, print_table, progress_bar, say
from featurestore.cli.options import Scheduler
from featurestore.errors import FeatureStoreError

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()


@app.command()
def related(
    context: typer.Context,
    terms: Annotated[
        list[str] | None, typer.Argument(metavar="TERM", help="Words or phrases.")
    ] = None,
    relation: Annotated[
        str | None,
        typer.Option(help="synonym, broader, narrower, opposite or related. By default, all five."),
    ] = None,
    top: Annotated[int, typer.Option(help="The most answers for each term and relation.")] = 15,
    among: Annotated[
        Path | None, typer.Option(help="A file of the allowed answers, one on each line.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="A model with the six labels, to help with the ranking.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the rows as JSON.")] = False,
    every_term: Annotated[
        bool, typer.Option("--all", help="Store the relatives of all the corpora's terms.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option(help="With --all, keep to this many of the most typical terms.")
    ] = None,
    scheduler: Scheduler = None,
    resume: Annotated[
        bool, typer.Option(help="With --all, keep what an earlier run of the same job stored.")
    ] = True,
    index: Annotated[
        bool, typer.Option("--index", help="Store the indexes that are missing, and stop.")
    ] = False,
) -> None:
    """Find a term's synonyms, broader and narrower terms, opposites and related terms."""
    if [bool(terms), every_term, index].count(True) != 1:
        raise FeatureStoreError("Give one or more terms, or else --all or --index.")
    if not terms and (among or model or as_json):
        raise FeatureStoreError("--among, --model and --json need terms.")
    if not every_term and (limit is not None or scheduler or not resume):
        raise FeatureStoreError("--limit, --scheduler and --no-resume need --all.")
    store = open_store(context)
    if terms:
        found = store.related(terms, relation, top, among, model=model)
        if as_json:
            typer.echo(found.to_json(orient="records", indent=2))
        else:
            _show(terms, found)
    elif index:
        with progress_bar("Encoding terms") as progress:
            names = store.index_related(progress=progress)
        say(f"Indexed {', '.join(names)}." if names else "There was nothing to index.")
    else:
        with progress_bar("Relating terms") as progress:
            run = store.relate_all(
                relation, top, limit=limit, scheduler=scheduler, resume=resume, progress=progress
            )
        if run.computed < run.terms:
            note(f"An earlier run had stored {run.terms - run.computed:,} of the terms.")
        say(f"features.relatives_found has {run.relatives:,} relatives of {run.terms:,} terms.")


def _show(terms: list[str], found: pd.DataFrame) -> None:
    columns = ["relation", "rank", "related", "score", "evidence"]
    for term in dict.fromkeys(terms):
        rows = found[found["term"] == term].round({"score": 2})[columns]
        if rows.empty:
            note(f"No relatives of {term} were found in the loaded sources.")
        else:
            print_table(columns, rows.itertuples(index=False), term)
