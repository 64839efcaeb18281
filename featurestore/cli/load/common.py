"""What the load commands share: their options, the progress bar and the report."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featurestore.cli.common import format_value, note, progress_bar, say
from featurestore.cli.options import Encoding, option_group

if TYPE_CHECKING:
    from featurestore.sources.loading import LoadResult

Files = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Files or folders, compressed or not.")
]
Name = Annotated[
    str | None, typer.Option("--name", help="The source's name. By default it follows the files'.")
]
Replace = Annotated[
    str | None,
    typer.Option(
        "--replace", metavar="NAME", help="Take the place of this source, in one transaction."
    ),
]
DropMissing = Annotated[
    bool,
    typer.Option("--drop-missing", help="With --replace, drop the files that are not given again."),
]
Licence = Annotated[
    str | None,
    typer.Option("--licence", "--license", help="The data's licence, to keep with the source."),
]
SkipBad = Annotated[
    bool,
    typer.Option("--skip-bad", help="Skip and report bad lines, instead of stopping at the first."),
]


@option_group
def with_load_options(
    name: Name = None,
    replace: Replace = None,
    drop_missing: DropMissing = False,
    licence: Licence = None,
    encoding: Encoding = "utf-8",
    skip_bad: SkipBad = False,
) -> None:
    """What every load of files takes, under the names that the store's methods use."""


def run_load(load: Callable[..., LoadResult], *arguments: Any, **options: Any) -> None:
    """Call one of the store's load methods under a progress bar, and report what it did."""
    with progress_bar("Loading") as progress:
        result = load(*arguments, progress=progress, **options)
    report_load(result)


def report_load(result: LoadResult) -> None:
    source = result.source
    if result.loaded:
        say(f"Loaded {source.name} ({source.kind}): {format_counts(source.row_counts)}.")
    else:
        say(f"Nothing changed: this content is already loaded, as {source.name}.")
    if old := result.replaced:
        say(f"It replaces {old.name}, which had {format_counts(old.row_counts)}.")
    for message in (*result.read_as, *result.notes):
        note(message)
    if result.skipped:
        note(f"Skipped {result.skipped:,} bad {'entry' if result.skipped == 1 else 'entries'}:")
        for error in result.first_skipped:
            note(f"  {error}")
        if unlisted := result.skipped - len(result.first_skipped):
            note(f"  and {unlisted:,} more")


def format_counts(counts: dict[str, Any]) -> str:
    """Such as "12 sentences, 240 tokens"."""
    units = {unit: unit.replace("_", " ") for unit in counts}
    units |= {
        unit: re.sub("ies$", "y", units[unit]).removesuffix("s")
        for unit in counts
        if counts[unit] == 1
    }
    return ", ".join(f"{format_value(counts[unit])} {units[unit]}" for unit in sorted(counts))
