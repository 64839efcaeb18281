"""Commands that predict and explain."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featurestore.cli.classifiers.common import AllowStale, AsJson
from featurestore.cli.classifiers.scores import print_probabilities
from featurestore.cli.common import note, print_table, progress_bar, say, store_with_groups
from featurestore.cli.options import PythonFiles, Resume, Scheduler, TagsX, TagsY, with_file_options
from featurestore.relations import DEFAULT_MODEL

if TYPE_CHECKING:
    from featurestore.classifier.explanation import Explanation

app = typer.Typer()

ModelAndPair = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[MODEL] X Y", help="A model, if not the one from `teach`, and the two phrases."
    ),
]


@app.command()
@with_file_options
def predict(
    context: typer.Context,
    names: ModelAndPair = None,
    tags_x: TagsX = None,
    tags_y: TagsY = None,
    file: Annotated[Path | None, typer.Option(help="Predict this file's pairs instead.")] = None,
    ppdb: Annotated[bool, typer.Option("--ppdb", help="Predict every PPDB rule instead.")] = False,
    batch: Annotated[
        str | None, typer.Option(help="The file's batch in store.predictions, if not its name.")
    ] = None,
    *,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Give a file's bad row an error, and go on.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Write a batch anew.")] = False,
    scheduler: Scheduler = None,
    resume: Resume = None,
    allow_stale: AllowStale = False,
    as_json: AsJson = False,
    python: PythonFiles = None,
    **file_options: Any,
) -> None:
    """Print a pair's probabilities, or put a file's or PPDB's in the table store.predictions."""
    model, x, y = _model_and_pair(names)
    if (x is not None) + (file is not None) + ppdb != 1:
        raise typer.BadParameter("Give X and Y, or --file, or --ppdb.")
    if (batch and not file) or ((tags_x or tags_y) and x is None):
        raise typer.BadParameter(
            "--batch goes with --file, and --tags-x and --tags-y with X and Y."
        )
    if (scheduler or resume is not None) and not ppdb:
        raise typer.BadParameter("--scheduler, --resume and --no-resume go with --ppdb.")
    found = store_with_groups(context, python).model(model)
    if x is not None:
        row = found.predict([(x, y, tags_x, tags_y)], allow_stale=allow_stale).iloc[0]
        if found.graded:
            score = float(row.score)
            say(json.dumps({"x": x, "y": y, "score": score}) if as_json else f"{score:.4g}")
            return
        chances = {label: float(row[f"p({label})"]) for label in found.labels}
        chances = dict(sorted(chances.items(), key=lambda item: -item[1]))
        author = row.stated_by if isinstance(row.get("stated_by"), str) else None
        if as_json:
            answer = {"x": x, "y": y, "predicted": row.predicted, "probabilities": chances}
            say(json.dumps(answer | ({"stated_by": author} if author else {})))
        elif author:
            say(f"{row.predicted}, as {author} states.")
        else:
            print_probabilities(chances)
        return
    notes: list[str] = []
    with progress_bar("Predicting") as progress:
        if file:
            batch = batch or _batch_name(file)
            count = found.predict_into(
                batch,
                file,
                replace=replace,
                allow_stale=allow_stale,
                errors="report" if keep_going else "raise",
                on_read=notes.append if as_json else note,
                progress=progress,
                **file_options,
            )
        else:
            batch = "ppdb"
            count = found.predict_ppdb(
                replace=replace,
                allow_stale=allow_stale,
                progress=progress,
                scheduler=scheduler,
                resume=resume,
            )
    failed = found.error_count(batch) if keep_going else 0
    if as_json:
        written = {"model_id": found.id, "batch": batch, "rows": count}
        say(json.dumps(written | {"errors": failed, "notes": notes}))
    else:
        if failed:
            note(f"Rows without a prediction: {failed:,}. The column error says why.")
        say(f"Predicted {count - failed:,} pairs. To read them:")
        say(f"SELECT * FROM store.predictions WHERE model_id = {found.id} AND batch = '{batch}'")


@app.command()
def explain(
    context: typer.Context,
    names: ModelAndPair = None,
    tags_x: TagsX = None,
    tags_y: TagsY = None,
    top: Annotated[int, typer.Option(min=1, help="How many features to show.")] = 10,
    allow_stale: AllowStale = False,
    as_json: AsJson = False,
    python: PythonFiles = None,
) -> None:
    """Show the features that decided a pair's label, and the paths and sentences behind them."""
    model, x, y = _model_and_pair(names)
    if x is None or y is None:
        raise typer.BadParameter("Give X and Y.")
    store = store_with_groups(context, python)
    why = store.explain(model, x, y, tags_x, tags_y, top=top, allow_stale=allow_stale)
    if as_json:
        reasons, paths = [r._asdict() for r in why.reasons], [p._asdict() for p in why.paths]
        say(json.dumps(asdict(why) | {"reasons": reasons, "paths": paths}))
        return
    meanings = dict(store.catalog()[["name", "description"]].to_numpy())
    if why.stated_by:
        say(f"{why.predicted}, as {why.stated_by} states.")
    elif why.score is None:
        print_probabilities(why.probabilities)
        title = f"Effects on the log odds of {why.predicted} against {why.runner_up}"
        _print_reasons(why, meanings, title)
    else:
        say(f"Score: {why.score:.4g}")
        _print_reasons(why, meanings, "Effects on the score")
    for path in why.paths:
        say(f"\n{path.path}  (sentences: {path.sentences:,})")
        for sentence in path.examples:
            say(f"    {sentence}")


def _batch_name(file: Path) -> str:
    return ("file_" + re.sub(r"[^a-z0-9]+", "_", file.name.lower().partition(".")[0]))[:63]


def _print_reasons(why: Explanation, meanings: dict[str, str], title: str) -> None:
    say()
    rows = [
        (*reason[:3], round(reason.effect, 3), meanings.get(reason.feature, ""))
        for reason in why.reasons
    ]
    print_table(["feature", "group", "value", "effect", "description"], rows, title)


def _model_and_pair(names: list[str] | None) -> tuple[str, str | None, str | None]:
    match names or []:
        case []:
            return DEFAULT_MODEL, None, None
        case [model]:
            return model, None, None
        case [x, y]:
            return DEFAULT_MODEL, x, y
        case [model, x, y]:
            return model, x, y
    raise typer.BadParameter("Give [MODEL] X Y. Put quotes around a phrase of several words.")
