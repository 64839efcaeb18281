"""The demo command."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from featurestore.cli.common import print_table, progress_bar, say
from featurestore.cli.features import print_pair
from featurestore.cli.load.common import format_counts
from featurestore.cli.project import report_result
from featurestore.relations import DEFAULT_MODEL

if TYPE_CHECKING:
    from featurestore.api import FeatureStore
    from featurestore.project.changes import Change

app = typer.Typer()

_TERM = "profit"
_PAIR = ("wheat", "grain")
_MORE_PAIRS = (("buy", "purchase"), ("rise", "fall"), ("vehicle", "pickup truck"))
_SYNONYM_THRESHOLD, _SYNONYM_LINES = 0.9, 6
_SUGGESTED = (
    "related profit car --top 3",
    "predict laptop computer",
    "explain rise fall",
    f"export-lexicon demo-synonyms.txt --format solr --rules --threshold {_SYNONYM_THRESHOLD}",
    'syntax parse --draw "The board approved the plan."',
    "report demo",
)


@app.command()
def demo(
    context: typer.Context,
    write: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Only write its project file and pairs, to start from."
        ),
    ] = None,
) -> None:
    """Build a store from NLTK's samples of real data, in a database of its own, and show it."""
    from featurestore import demo
    from featurestore.db.connections.urls import parse_url

    if write:
        file = demo.write_project(write)
        say(f"Wrote {file}. Edit it to name your own data. To see what it would do to your store:")
        say(f"  {_command(context)} plan {shlex.quote(str(file))}")
        return
    store = context.with_resource(demo.open_demo(context.obj))
    store.apply(demo.PROJECT, progress=progress_bar, report=_report)
    with progress_bar("Encoding terms") as progress:
        store.index_related(progress=progress)
    with progress_bar("Labelling the paraphrase rules") as progress, TemporaryDirectory() as folder:
        file = Path(folder) / "synonyms.txt"
        store.export_lexicon(
            file, "solr", rules=True, threshold=_SYNONYM_THRESHOLD, progress=progress
        )
        synonyms = [line for line in file.read_text("utf-8").splitlines() if line[0] != "#"]
    say()
    sources = [(s.name, format_counts(s.row_counts), s.licence) for s in store.sources()]
    print_table(("source", "size", "licence"), sources)
    say("\nThe demo set's pairs are model-written and model-labelled. One pair's features:\n")
    print_pair(store, *_PAIR)
    _show_relatives(store)
    _show_relations(store)
    _show_synonyms(synonyms)
    say("\nThe demo has a database of its own, which --demo selects. Try:\n")
    for suggestion in _SUGGESTED:
        say(f"  {_command(context)} --demo {suggestion}")
    if (url := context.find_root().params["db"]) and parse_url(url).password:
        say("\nThese leave out the URL's password. Put it in PGPASSWORD or ~/.pgpass.")
    say(f"\nTo start on your own data: {_command(context)} demo --write my-project")


def _report(change: Change) -> None:
    """A source gets one short line, since a table of them all follows."""
    if change.section != "sources":
        report_result(change)
    elif change.action != "record":
        say(f"Loaded {change.name}.")


def _show_relatives(store: FeatureStore) -> None:
    say()
    columns = ["relation", "related", "score", "evidence"]
    rows = store.related(_TERM, top=2)[columns].round(2).itertuples(index=False)
    print_table(columns, rows, f"Relatives of {_TERM}")


def _show_synonyms(lines: list[str]) -> None:
    """Evenly spaced lines, among those whose terms are not spelled alike, as inflections are."""
    sides = {line: line.partition(", ")[::2] for line in lines if not re.search(r"=>|\\", line)}
    unlike = [line for line, (x, y) in sides.items() if x[:4] not in y and y[:4] not in x]
    say(f"\nA synonyms file for Solr, from the labelled rules. Some of its {len(lines):,} lines:")
    step = len(unlike) // _SYNONYM_LINES + 1
    for line in unlike[step // 2 :: step]:
        say(f"  {line}")


def _show_relations(store: FeatureStore) -> None:
    say()
    predicted = store.predict(DEFAULT_MODEL, [_PAIR, *_MORE_PAIRS])
    rows = predicted[["x", "y", "predicted", "probability"]].round(2).itertuples(index=False)
    print_table(("x", "y", "relation", "probability"), rows, "How pairs are related")
    say()
    why = store.explain(DEFAULT_MODEL, *_PAIR, top=4)
    reasons = [(*reason[:3], round(reason.effect, 2)) for reason in why.reasons]
    title = f"Why {' | '.join(_PAIR)} is {why.predicted}"
    print_table(("feature", "group", "value", "effect"), reasons, title)


def _command(context: typer.Context) -> str:
    """The start of a command that runs as this one did, in the same shell."""
    from featurestore.db.connections.urls import parse_url, url_text

    words = ["featurestore"]
    if "UV_RUN_RECURSION_DEPTH" in os.environ:  # `uv run` puts us on the PATH only for this run.
        words = ["uv", "run", *words]
    elif not shutil.which("featurestore"):
        words = [sys.executable, "-m", *words]
    if url := context.find_root().params["db"]:
        words += ["--db", url_text(parse_url(url))]
    return shlex.join(words)
