"""Commands for dashboards and reports."""

from pathlib import Path
from typing import Annotated

import typer

from featurestore.cli.common import open_store, say
from featurestore.cli.options import Overwrite

app = typer.Typer()


@app.command()
def report(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A training set, or one version, such as bless_v2.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The file to write. By default, NAME-report.html."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write one self-contained HTML page of charts about a training set."""
    say(f"Wrote {open_store(context).report(name, output, overwrite=overwrite)}.")


@app.command()
def export_dashboards(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(help="The .zip file to write.")],
    reader: Annotated[
        str,
        typer.Option(metavar="ROLE", help="The login for Superset, from `db create-reader`."),
    ],
    host: Annotated[
        str | None, typer.Option(help="The store's host as Superset sees it, if that differs.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="The store's port as Superset sees it, if that differs.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write three dashboards as an Apache Superset import bundle. It holds no password."""
    open_store(context).export_dashboards(path, reader, host=host, port=port, overwrite=overwrite)
    say(f"Wrote {path}. Import it on Superset's Dashboards page, which asks for the password.")
