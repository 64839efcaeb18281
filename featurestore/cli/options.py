"""The options that several commands take."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

Command = Callable[..., None]

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Encoding = Annotated[str, typer.Option("--encoding", help="The files' text encoding.")]
FileColumns = Annotated[
    str | None,
    typer.Option(
        "--columns",
        help="The file's columns, as _,label,x,y (_ skips one) or x=NAME,y=NAME. In Python this "
        "is file_columns.",
    ),
]
Tagged = Annotated[
    bool | None, typer.Option("--tagged/--no-tagged", help="Whether words are dog/NN or dog-n.")
]
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether the first row names the columns."),
]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet that holds the pairs.")]
Overwrite = Annotated[
    bool,
    typer.Option("--overwrite", help="Replace the file even if this command did not write it."),
]
PythonFiles = Annotated[
    list[Path] | None,
    typer.Option("--python", help="A Python file to run, for the feature groups that it defines."),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="A Dask scheduler to work on, or `processes` for a local process on each core.",
    ),
]
Resume = Annotated[
    bool | None,
    typer.Option(
        "--resume/--no-resume",
        help="Keep an interrupted run's rows, and carry on from them. By default, long runs "
        "without groups of your own do.",
    ),
]
SetName = Annotated[
    str, typer.Argument(help="A training set: its latest version, or one such as bless_v2.")
]
TagsX = Annotated[str | None, typer.Option(help="Penn tags of x, one for each word.")]
TagsY = Annotated[str | None, typer.Option(help="Penn tags of y, one for each word.")]


def option_group(template: Command) -> Callable[[Command], Command]:
    """Turn a function's parameters into a decorator that adds them to a command as options.

    The command receives them in its `**` parameter. Its help lists them where its signature has
    a `*`, or else last.
    """
    shared = inspect.signature(template).parameters.values()

    def add_to(command: Any) -> Any:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        command.__signature__ = inspect.Signature(sorted([*own, *shared], key=lambda p: p.kind))
        return command

    return add_to


@option_group
def with_file_options(
    file_columns: FileColumns = None,
    encoding: Encoding = "utf-8",
    tagged: Tagged = None,
    header: Header = None,
    sheet: Sheet = None,
) -> None:
    """How to read a pair file, under the names that the store's methods take."""
