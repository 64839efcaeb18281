"""Options and output that the commands for models share."""

import json
from collections.abc import Callable
from typing import Annotated, Any

import typer

from featurestore.cli.common import note, say

ModelName = Annotated[
    str,
    typer.Argument(help="A model: its latest version, or such as bless_v2 or bless@production."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
AllowStale = Annotated[
    bool, typer.Option("--allow-stale", help="Read today's sources, not the model's own.")
]
Seed = Annotated[int, typer.Option(help="The seed of its random choices.")]
Encoder = Annotated[
    str | None, typer.Option(help="Another ONNX sentence encoder: a hub name or a folder.")
]
LabelMap = Annotated[
    list[str] | None,
    typer.Option(
        "--map", help="OLD=NEW: the model's name for a label of the file. OLD= skips its pairs."
    ),
]


def parsed_label_map(given: list[str] | None) -> dict[str, str]:
    entries = [
        entry
        for text in given or ()
        # A label may have a comma, so commas separate only where there are several entries.
        for entry in (text.split(",") if text.count("=") > 1 else [text])
    ]
    if wrong := [entry for entry in entries if "=" not in entry]:
        raise typer.BadParameter(f"--map takes OLD=NEW, not {wrong[0]!r}.")
    return {old.strip(): new.strip() for old, _, new in (e.rpartition("=") for e in entries)}


def show(result: dict[str, Any], as_json: bool, as_text: Callable[[dict[str, Any]], None]) -> None:
    for message in result["notes"]:
        note(message)
    if as_json:
        say(json.dumps(result))
    else:
        as_text(result)
