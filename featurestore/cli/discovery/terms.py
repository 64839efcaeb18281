"""Commands: terms."""

import json
from typing import Annotated

import typer

from featurestore.cli.common import note, open_store, print_table

app = typer.Typer()

_SPELLINGS_SHOWN = 4
_TERMS_PER_ABBREVIATION = 5


@app.command()
def terms(
    context: typer.Context,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="One corpus. By default, all of them.")
    ] = None,
    top: Annotated[int, typer.Option(min=0, help="How many to show, or 0 for all.")] = 50,
    abbreviations: Annotated[
        bool, typer.Option("--abbreviations", help="Show only abbreviations, with examples.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """List the corpora's most typical terms, and the abbreviations that they define."""
    store = open_store(context)
    found = (store.abbreviations if abbreviations else store.terms)(source, top=top or None)
    if as_json:
        typer.echo(json.dumps(found.to_dict("records")))
    elif found.empty:
        note("The text defines no abbreviation." if abbreviations else "No term occurs twice.")
    elif abbreviations:
        print_table(list(found.columns), found.to_numpy().tolist())
    else:
        rows = [
            (term, tag, count, round(score, 1), _spellings(spellings, counts))
            for term, tag, count, score, spellings, counts in found.to_numpy().tolist()
        ]
        print_table(["term", "tag", "count", "score", "spellings"], rows)
        defined = store.abbreviations(source, top=-(-top // _TERMS_PER_ABBREVIATION) or None)
        if len(defined):
            typer.echo()
            shown = defined.drop(columns="example")
            print_table(list(shown.columns), shown.to_numpy().tolist())


def _spellings(spellings: list[str], counts: list[int]) -> str:
    shown = [f"{spelling} ({count:,})" for spelling, count in zip(spellings, counts, strict=True)]
    return ", ".join(shown[:_SPELLINGS_SHOWN] + ["…"] * (len(shown) > _SPELLINGS_SHOWN))
