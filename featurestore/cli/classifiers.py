"""Commands for models: train, predict, evaluate, explain and models."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featurestore.cli.common import note, open_store, print_table, progress_bar, say
from featurestore.cli.load.common import Encoding
from featurestore.cli.scores import (
    print_comparison,
    print_evaluation,
    print_probabilities,
    print_report,
)
from featurestore.cli.training import (
    FileColumns,
    Header,
    PythonFiles,
    SetName,
    Sheet,
    Tagged,
    store_with_groups,
)
from featurestore.relations import DEFAULT_MODEL

if TYPE_CHECKING:
    from featurestore.classifier.explanation import Explanation

app = typer.Typer()
models = typer.Typer(help="List, inspect, compare, promote and drop models.")
app.add_typer(models, name="models")

ModelName = Annotated[
    str,
    typer.Argument(help="A model: its latest version, or such as bless_v2 or bless@production."),
]
ModelAndPair = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[MODEL] X Y", help="A model, if not the one from `teach`, and the two phrases."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
TagsX = Annotated[str | None, typer.Option(help="Penn tags of x, one for each word.")]
TagsY = Annotated[str | None, typer.Option(help="Penn tags of y, one for each word.")]
AllowStale = Annotated[
    bool, typer.Option("--allow-stale", help="Read today's sources, not the model's own.")
]
LabelMap = Annotated[
    list[str] | None,
    typer.Option(
        "--map", help="OLD=NEW: the model's name for a label of the file. OLD= skips its pairs."
    ),
]


@app.command()
def train(
    context: typer.Context,
    training_set: SetName,
    model: Annotated[
        str, typer.Option(help="ensemble, linear (the thesis's model) or symmetric (as teach).")
    ] = "ensemble",
    name: Annotated[str | None, typer.Option(help="The model's name, if not the set's.")] = None,
    graded: Annotated[
        bool | None,
        typer.Option("--graded/--classes", help="Learn the labels as numbers, or as classes."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of its random choices.")] = 0,
    without: Annotated[str | None, typer.Option(help="Groups to leave out, with commas.")] = None,
    encoder: Annotated[
        str | None, typer.Option(help="Another ONNX sentence encoder: a hub name or a folder.")
    ] = None,
    ablation: Annotated[
        str | None,
        typer.Option(help="retrain (the linear default), shuffle (the ensemble's) or none."),
    ] = None,
    as_json: AsJson = False,
    python: PythonFiles = None,
) -> None:
    """Train a model of classes or ratings on a set's train split, and score it on the others."""
    store = store_with_groups(context, python)
    with progress_bar(f"Training on {training_set}") as progress:
        trained = store.train(
            training_set,
            kind=model,
            name=name,
            graded=graded,
            seed=seed,
            without=without,
            encoder=encoder,
            ablation=ablation,
            progress=progress,
        )
    _show(trained.report(), as_json, print_report)


@app.command()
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
    columns: FileColumns = None,
    encoding: Encoding = "utf-8",
    tagged: Tagged = None,
    header: Header = None,
    sheet: Sheet = None,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Give a file's bad row an error, and go on.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Write a batch anew.")] = False,
    allow_stale: AllowStale = False,
    as_json: AsJson = False,
    python: PythonFiles = None,
) -> None:
    """Print a pair's probabilities, or put a file's or PPDB's in the table store.predictions."""
    model, x, y = _model_and_pair(names)
    if (x is not None) + (file is not None) + ppdb != 1:
        raise typer.BadParameter("Give X and Y, or --file, or --ppdb.")
    if (batch and not file) or ((tags_x or tags_y) and x is None):
        raise typer.BadParameter(
            "--batch goes with --file, and --tags-x and --tags-y with X and Y."
        )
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
                file_columns=columns,
                encoding=encoding,
                tagged=tagged,
                header=header,
                sheet=sheet,
                replace=replace,
                allow_stale=allow_stale,
                errors="report" if keep_going else "raise",
                on_read=notes.append if as_json else note,
                progress=progress,
            )
        else:
            batch = "ppdb"
            count = found.predict_ppdb(replace=replace, allow_stale=allow_stale, progress=progress)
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
def evaluate(
    context: typer.Context,
    model: ModelName,
    file: Annotated[Path, typer.Argument(help="A file of labelled pairs.")],
    label_map: LabelMap = None,
    columns: FileColumns = None,
    encoding: Encoding = "utf-8",
    tagged: Tagged = None,
    header: Header = None,
    sheet: Sheet = None,
    allow_stale: AllowStale = False,
    as_json: AsJson = False,
    python: PythonFiles = None,
) -> None:
    """Score a model on labelled pairs, and on those whose words it was not trained on."""
    result = store_with_groups(context, python).evaluate(
        model,
        file,
        label_map=_label_map(label_map),
        file_columns=columns,
        encoding=encoding,
        tagged=tagged,
        header=header,
        sheet=sheet,
        allow_stale=allow_stale,
    )
    _show(result, as_json, print_evaluation)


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
    if why.stated_by:
        say(f"{why.predicted}, as {why.stated_by} states.")
    elif why.score is None:
        print_probabilities(why.probabilities)
        _print_reasons(why, f"Effects on the log odds of {why.predicted} against {why.runner_up}")
    else:
        say(f"Score: {why.score:.4g}")
        _print_reasons(why, "Effects on the score")
    for path in why.paths:
        say(f"\n{path.path}  (sentences: {path.sentences:,})")
        for sentence in path.examples:
            say(f"    {sentence}")


@models.callback(invoke_without_command=True)
def list_models(context: typer.Context) -> None:
    if context.invoked_subcommand:
        return
    listed = open_store(context).models()
    if not listed:
        say("There are no models yet. `featurestore train` makes one.")
        return
    rows = [
        (
            *(
                row.name + "@production" * row.promoted,
                row.version,
                row.kind,
                f"{row.created_at:%Y-%m-%d %H:%M}",
            ),
            *(row.training_set, row.test_weighted_f1, row.test_spearman),
            "; ".join(row.stale_because) or None,
        )
        for row in listed
    ]
    headers = ["name", "version", "kind", "made", "set", "test F1", "Spearman", "stale because"]
    print_table(headers, rows)


@models.command("show")
def show_model(context: typer.Context, model: ModelName, as_json: AsJson = False) -> None:
    """Print a model's report again. With --json, it includes the lineage."""
    _show(open_store(context).model(model).report(), as_json, print_report)


@models.command("compare")
def compare_models(
    context: typer.Context,
    a: ModelName,
    b: Annotated[str, typer.Argument(help="The model to compare it with.")],
    file: Annotated[
        Path | None, typer.Option(help="Labelled pairs, if not the test pairs that both have.")
    ] = None,
    top: Annotated[int, typer.Option(min=0, help="How many disagreements to show.")] = 20,
    label_map: LabelMap = None,
    columns: FileColumns = None,
    encoding: Encoding = "utf-8",
    tagged: Tagged = None,
    header: Header = None,
    sheet: Sheet = None,
    allow_stale: AllowStale = False,
    as_json: AsJson = False,
    python: PythonFiles = None,
) -> None:
    """Score two models on the same pairs: the difference, its interval, and where they disagree."""
    result = store_with_groups(context, python).compare_models(
        a,
        b,
        file,
        label_map=_label_map(label_map),
        file_columns=columns,
        encoding=encoding,
        tagged=tagged,
        header=header,
        sheet=sheet,
        allow_stale=allow_stale,
    )
    _show(result, as_json, partial(print_comparison, top=top))


@models.command()
def promote(
    context: typer.Context,
    model: Annotated[str, typer.Argument(help="A version such as bless_v3, or else the latest.")],
    undo: Annotated[bool, typer.Option("--undo", help="Take back its last promotion.")] = False,
    python: PythonFiles = None,
) -> None:
    """Make a version the model that NAME@production means."""
    store = store_with_groups(context, python)
    if now := store.undo_promotion(model) if undo else store.promote(model):
        say(f"{now.name}@production is {now.name}_v{now.version}.")
    else:
        say("Undid the only promotion, so no version is promoted.")


@models.command()
def promotions(
    context: typer.Context,
    model: Annotated[str | None, typer.Argument(help="Only this model's.")] = None,
) -> None:
    """List who promoted which version and when, and which promotions were undone."""
    rows = [
        (
            *(row.name, row.version, f"{row.promoted_at:%Y-%m-%d %H:%M}", row.promoted_by),
            *(row.undone_at and f"{row.undone_at:%Y-%m-%d %H:%M}", row.undone_by),
        )
        for row in open_store(context).promotions(model)
    ]
    print_table(["name", "version", "promoted", "by", "undone", "by"], rows)


@models.command("drop")
def drop_model(
    context: typer.Context,
    model: Annotated[str, typer.Argument(help="A model, or one version such as bless_v2.")],
    all_versions: Annotated[bool, typer.Option("--all", help="Drop all its versions.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Even if it is promoted.")] = False,
) -> None:
    """Drop a model, with its scores and predictions."""
    dropped = open_store(context).drop_model(model, all_versions=all_versions, force=force)
    say(f"Dropped {model} (versions: {', '.join(map(str, dropped))}).")


def _batch_name(file: Path) -> str:
    return ("file_" + re.sub(r"[^a-z0-9]+", "_", file.name.lower().partition(".")[0]))[:63]


def _label_map(given: list[str] | None) -> dict[str, str]:
    entries = [
        entry
        for text in given or ()
        # A label may have a comma, so commas separate only where there are several entries.
        for entry in (text.split(",") if text.count("=") > 1 else [text])
    ]
    if wrong := [entry for entry in entries if "=" not in entry]:
        raise typer.BadParameter(f"--map takes OLD=NEW, not {wrong[0]!r}.")
    return {old.strip(): new.strip() for old, _, new in (e.rpartition("=") for e in entries)}


def _show(result: dict[str, Any], as_json: bool, as_text: Callable[[dict[str, Any]], None]) -> None:
    for message in result["notes"]:
        note(message)
    if as_json:
        say(json.dumps(result))
    else:
        as_text(result)


def _print_reasons(why: "Explanation", title: str) -> None:
    say()
    rows = [(*reason[:3], round(reason.effect, 3)) for reason in why.reasons]
    print_table(["feature", "group", "value", "effect"], rows, title)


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
