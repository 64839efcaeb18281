"""The docs' pages that are made from the code. `python -m tests.reference_pages` writes them."""

from pathlib import Path

import typer

from featurestore.cli import app
from featurestore.db.schema.catalog import builtin_files, builtin_groups
from tests.support.python_page import python_page

_MADE_BY = "<!-- Made by `python -m tests.reference_pages`. Edit {}, not this page. -->"


def commands(group=None, prefix="featurestore"):
    """Every command that does something, with its full name."""
    group = group or typer.main.get_command(app)
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def cell(text):
    return " ".join(str(text).split()).replace("|", "\\|")


def commands_page():
    lines = [
        "# Commands",
        _MADE_BY.format("featurestore/cli/"),
        "Every command takes `--db URL` before its name. Without that or `FEATURESTORE_URL`, it "
        "uses the embedded server.",
    ]
    for name, command in commands():
        lines += [f"## `{name}`", " ".join(command.help.split())]
        rows = []
        for parameter in command.params:
            is_option = parameter.param_type_name == "option"
            shown = (
                ", ".join(parameter.opts)
                if is_option
                else parameter.metavar or parameter.name.upper()
            )
            default = parameter.default
            if isinstance(default, tuple):
                default = " ".join(map(str, default))
            unset = default is None or default is False
            default = "required" if parameter.required else "" if unset else f"`{default}`"
            rows.append(f"| `{shown}` | {cell(parameter.help)} | {default} |")
        if rows:
            lines.append("\n".join(["| argument | meaning | default |", "|---|---|---|", *rows]))
    return "\n\n".join(lines) + "\n"


def catalog_page():
    lines = [
        "# Feature catalog",
        _MADE_BY.format("the TOML files in sql/"),
        "Every dense feature, as the view `features.catalog` lists it. [Features](features.md) "
        "defines the terms.",
    ]
    for name, group in builtin_groups().items():
        file = builtin_files()[name]
        where = f"`{group.function}(x, y, tags_x, tags_y)`" if group.function else "Python"
        default = "a default group" if group.origin == "thesis" else "chosen by name"
        about = f"{len(group.columns)} columns, {default}, computed by {where}."
        if group.needs:
            about += f" NULL until a {group.needs} source is loaded."
        lines += [f"## {name}", f"{group.description} {about}"]
        if repeat := file.get("repeat"):
            meanings = ", ".join(f"`{key}` ({value.lower()})" for key, value in repeat.items())
            lines.append(f"Each column comes once for each `*`: {meanings}.")
        rows = [
            f"| `{column.replace('{}', '*')}` | {kind} | {cell(text.removeprefix('{}: '))} |"
            for column, (kind, text) in file["columns"].items()
        ]
        lines.append("\n".join(["| column | type | value |", "|---|---|---|", *rows]))
    return "\n\n".join(lines) + "\n"


PAGES = {
    "commands.md": commands_page,
    "catalog.md": catalog_page,
    "python.md": lambda: python_page(_MADE_BY),
}

if __name__ == "__main__":
    for name, make in PAGES.items():
        (Path(__file__).parents[1] / "docs" / name).write_text(make())
