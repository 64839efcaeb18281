"""What the commands share: the store, tables and progress bars. Users' text is never markup."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from featurestore.api import FeatureStore

# Control characters, bidirectional overrides, and the surrogates in a file name that is not UTF-8.
_CONTROL_CHARACTERS = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def open_store(context: typer.Context) -> FeatureStore:
    from featurestore.api import FeatureStore

    store = context.with_resource(FeatureStore(context.obj))
    snapshot = context.find_root().params["snapshot"]
    return store if snapshot is None else store.at(snapshot)


def store_with_groups(context: typer.Context, files: list[Path] | None) -> FeatureStore:
    store = open_store(context)
    for file in files or ():
        store.add_groups_from(file)
    return store


def printable(text: str) -> str:
    """Escape the characters that a terminal would interpret."""
    return _CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)


def say(message: str = "") -> None:
    typer.echo(printable(message))


def note(message: str) -> None:
    """Print to standard error, so that piped output holds only the result."""
    typer.echo(printable(message), err=True)


def format_value(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return str(value)


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None
) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for index, header in enumerate(headers):
        numeric = any(isinstance(row[index], int | float) for row in rows)
        table.add_column(
            Text(printable(header)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(format_value(value))) for value in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # A pipe gets each row on one line.
    with console.capture() as drawn:
        if title:
            console.print(Text(printable(title), style="bold"))
        console.print(table)
    typer.echo("\n".join(line.rstrip(" ") for line in drawn.get().split("\n")), nl=False)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """A callback for (done, total) that draws a bar while standard error is a terminal."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(printable(description)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
