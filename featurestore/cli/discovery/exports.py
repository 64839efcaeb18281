"""Commands: export-lexicon."""

from pathlib import Path
from typing import Annotated

import typer

from featurestore.cli.common import note, open_store, progress_bar, say
from featurestore.cli.options import Overwrite

app = typer.Typer()


@app.command()
def export_lexicon(
    context: typer.Context,
    out: Annotated[Path, typer.Argument(help="The file to write; gzipped if it ends in .gz.")],
    format: Annotated[
        str | None,
        typer.Option(help="tsv, ppdb, solr, postgres or skos. By default the suffix decides."),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="The least score to write, from 0 to 1. By default 0.5.")
    ] = None,
    relation: Annotated[
        list[str] | None, typer.Option(help="Write only this relation. May be repeated.")
    ] = None,
    rules: Annotated[
        bool, typer.Option("--rules", help="Write the paraphrase rules, with a model's labels.")
    ] = False,
    model: Annotated[
        str | None, typer.Option(help="The model that labels the rules. By default ready.")
    ] = None,
    allow_stale: Annotated[
        bool,
        typer.Option("--allow-stale", help="Export old relatives, or label with today's sources."),
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write the corpora's related terms, or labelled paraphrase rules, for other programs."""
    store = open_store(context)
    with progress_bar("Exporting") as progress:
        count = store.export_lexicon(
            out,
            format,
            threshold=threshold,
            relation=relation or (),
            rules=rules,
            model=model,
            allow_stale=allow_stale,
            overwrite=overwrite,
            progress=progress,
        )
    (say if out.is_file() else note)(
        f"Wrote {count:,} {'rule' if count == 1 else 'rules'} to {out}."
    )
