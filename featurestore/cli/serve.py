"""Commands: serve and reviews."""

import getpass
from pathlib import Path
from typing import Annotated

import typer

from featurestore.cli.common import note, open_store, print_table, say, store_with_groups
from featurestore.cli.options import Encoding, FileColumns, Header, Overwrite, PythonFiles, Sheet
from featurestore.relations import DEFAULT_MODEL

app = typer.Typer()
reviews = typer.Typer(help="List, add, undo, import and export decisions about pairs.")
app.add_typer(reviews, name="reviews")

Reviewer = Annotated[
    str | None, typer.Option(metavar="NAME", help="Who decides. By default, your login name.")
]


def _or_login(reviewer: str | None) -> str | None:
    try:
        return getpass.getuser() if reviewer is None else reviewer
    except KeyError, OSError:  # A container's user may have no name.
        return None


@app.command()
def serve(
    context: typer.Context,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="FEATURESTORE_TOKEN",
            help="The secret that clients must send. Set FEATURESTORE_TOKEN instead where other "
            "users can list your processes.",
        ),
    ] = None,
    model: Annotated[
        str, typer.Option(help="The model for requests that name none.")
    ] = DEFAULT_MODEL,
    time_limit: Annotated[float, typer.Option(help="The seconds that a query may take.")] = 5,
    python: PythonFiles = None,
) -> None:
    """Serve features, predictions and related terms as JSON, and pages to explore and review."""
    from featurestore.web import app as web

    with web.listen(host, port, token) as listener:
        store = store_with_groups(context, python)
        application = web.create_app(
            store, token=token, model=model, time_limit=time_limit, reviewer=_or_login(None)
        )
        note("Preparing the model and the indexes...")
        web.run(
            application, store, listener, lambda url: say(f"Serving at {url} (Ctrl-C stops it)")
        )


@reviews.callback(invoke_without_command=True)
def list_decisions(context: typer.Context) -> None:
    if context.invoked_subcommand:
        return
    rows = [
        (str(d.review_id), d.x, d.y, d.relation, d.reviewer, d.decided_at)
        for d in open_store(context).decisions()
    ]
    if rows:
        print_table(["id", "x", "y", "y is", "reviewer", "when"], rows)
    else:
        say("There are no decisions. `featurestore serve` has a page for making them.")


@reviews.command("add")
def add_decision(
    context: typer.Context,
    x: Annotated[str, typer.Argument(help="The first phrase.")],
    y: Annotated[str, typer.Argument(help="The second phrase.")],
    relation: Annotated[
        str,
        typer.Argument(
            help="What y is to x: synonym, broader, narrower, opposite, related or unrelated."
        ),
    ],
    reviewer: Reviewer = None,
) -> None:
    """Decide how two phrases are related."""
    review_id = open_store(context).decide(x, y, relation, reviewer=_or_login(reviewer))
    say(f"Recorded as review {review_id}.")


@reviews.command("undo")
def undo_review(
    context: typer.Context,
    review: Annotated[int | None, typer.Argument(help="An id. By default, your latest.")] = None,
    reviewer: Reviewer = None,
) -> None:
    """Take back a decision or a skip. The history keeps it."""
    say(f"Undid review {open_store(context).undo_review(review, reviewer=_or_login(reviewer))}.")


@reviews.command("import")
def import_decisions(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A pair file with x, y and relation.")],
    reviewer: Reviewer = None,
    columns: FileColumns = None,
    encoding: Encoding = "utf-8",
    header: Header = None,
    sheet: Sheet = None,
) -> None:
    """Record a file's decisions: all of them or, if a row is wrong, none."""
    done = open_store(context).import_decisions(
        file,
        reviewer=_or_login(reviewer),
        file_columns=columns,
        encoding=encoding,
        header=header,
        sheet=sheet,
    )
    for line in done.notes:
        note(line)
    say(
        f"Recorded {done.added:,} decisions. Rows already in force: {done.unchanged:,}. "
        f"Rows without a relation: {done.unanswered:,}."
    )


@reviews.command("export")
def export_decisions(
    context: typer.Context,
    out: Annotated[Path, typer.Argument(help="The .csv file to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Write the decisions in force, with who made each and when."""
    count = open_store(context).export_decisions(out, overwrite=overwrite)
    say(f"Wrote {count:,} decisions to {out}.")
