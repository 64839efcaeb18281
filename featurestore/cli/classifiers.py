"""Commands for classifiers: train, predict, explain and models."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from featurestore.cli.common import note, open_store, print_table, progress_bar, say
from featurestore.cli.load.common import Encoding
from featurestore.cli.training import PythonFiles, SetName, store_with_groups

app = typer.Typer()
models = typer.Typer(help="List, inspect and drop models.")
app.add_typer(models, name="models")

ModelName = Annotated[
    str, typer.Argument(help="A model: its latest version, or one such as bless_v2.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
TagsX = Annotated[str | None, typer.Option(help="Penn tags of x, one for each word.")]
TagsY = Annotated[str | None, typer.Option(help="Penn tags of y, one for each word.")]
AllowStale = Annotated[
    bool, typer.Option("--allow-stale", help="Go on though the sources have changed since.")
]
_ABLATION_TITLES = {
    "retrain": "Weighted F1, retrained without each group",
    "shuffle": "Weighted F1, with each group's values shuffled",
}


@app.command()
def train(
    context: typer.Context,
    training_set: SetName,
    model: Annotated[
        str, typer.Option(help="ensemble, or linear: the thesis's logistic regression.")
    ] = "ensemble",
    name: Annotated[str | None, typer.Option(help="The model's name, if not the set's.")] = None,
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
    """Train a relation classifier on a set's training split, and measure it on the others."""
    store = store_with_groups(context, python)
    with progress_bar(f"Training on {training_set}") as progress:
        trained = store.train(
            training_set,
            kind=model,
            name=name,
            seed=seed,
            without=without,
            encoder=encoder,
            ablation=ablation,
            progress=progress,
        )
    _print_report(trained.report(), as_json)


@app.command()
def predict(
    context: typer.Context,
    model: ModelName,
    x: Annotated[str | None, typer.Argument(help="The first phrase.")] = None,
    y: Annotated[str | None, typer.Argument(help="The second phrase.")] = None,
    tags_x: TagsX = None,
    tags_y: TagsY = None,
    file: Annotated[Path | None, typer.Option(help="Predict this file's pairs instead.")] = None,
    ppdb: Annotated[bool, typer.Option("--ppdb", help="Predict every PPDB rule instead.")] = False,
    batch: Annotated[
        str | None, typer.Option(help="The file's batch in store.predictions, if not its name.")
    ] = None,
    columns: Annotated[
        str | None, typer.Option(help="The file's columns, as for materialize.")
    ] = None,
    encoding: Encoding = "utf-8",
    tagged: Annotated[bool, typer.Option("--tagged", help="Words are dog/NN or dog-n.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Write a batch anew.")] = False,
    allow_stale: AllowStale = False,
    as_json: AsJson = False,
    python: PythonFiles = None,
) -> None:
    """Print a pair's probabilities, or put a file's or PPDB's in the table store.predictions."""
    if (x is None) != (y is None) or (x is not None) + (file is not None) + ppdb != 1:
        raise typer.BadParameter("Give X and Y, or --file, or --ppdb.")
    if (batch and not file) or ((tags_x or tags_y) and x is None):
        raise typer.BadParameter(
            "--batch goes with --file, and --tags-x and --tags-y with X and Y."
        )
    found = store_with_groups(context, python).model(model)
    if x is not None:
        row = found.predict([(x, y, tags_x, tags_y)], allow_stale=allow_stale).iloc[0]
        chances = {label: float(row[f"p({label})"]) for label in found.labels}
        chances = dict(sorted(chances.items(), key=lambda item: -item[1]))
        if as_json:
            say(json.dumps({"x": x, "y": y, "predicted": row.predicted, "probabilities": chances}))
        else:
            _print_probabilities(chances)
        return
    with progress_bar("Predicting") as progress:
        if file:
            batch = batch or _batch_name(file)
            count = found.predict_into(
                batch,
                file,
                file_columns=columns,
                encoding=encoding,
                tagged=tagged,
                replace=replace,
                allow_stale=allow_stale,
                progress=progress,
            )
        else:
            batch = "ppdb"
            count = found.predict_ppdb(replace=replace, allow_stale=allow_stale, progress=progress)
    if as_json:
        say(json.dumps({"model_id": found.id, "batch": batch, "rows": count}))
    else:
        say(f"Predicted {count:,} pairs. To read them:")
        say(f"SELECT * FROM store.predictions WHERE model_id = {found.id} AND batch = '{batch}'")


@app.command()
def explain(
    context: typer.Context,
    model: ModelName,
    x: Annotated[str, typer.Argument(help="The first phrase.")],
    y: Annotated[str, typer.Argument(help="The second phrase.")],
    tags_x: TagsX = None,
    tags_y: TagsY = None,
    top: Annotated[int, typer.Option(min=1, help="How many features to show.")] = 10,
    allow_stale: AllowStale = False,
    as_json: AsJson = False,
    python: PythonFiles = None,
) -> None:
    """Show the features that decided a pair's label, and the paths and sentences behind them."""
    store = store_with_groups(context, python)
    why = store.explain(model, x, y, tags_x, tags_y, top=top, allow_stale=allow_stale)
    if as_json:
        reasons, paths = [r._asdict() for r in why.reasons], [p._asdict() for p in why.paths]
        say(json.dumps(asdict(why) | {"reasons": reasons, "paths": paths}))
        return
    _print_probabilities(why.probabilities)
    say()
    print_table(
        ["feature", "group", "value", "effect"],
        [(*reason[:3], round(reason.effect, 3)) for reason in why.reasons],
        f"Effects on the log odds of {why.predicted} against {why.runner_up}",
    )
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
            *(row.name, row.version, row.kind, f"{row.created_at:%Y-%m-%d %H:%M}"),
            *(row.training_set, row.test_weighted_f1, "; ".join(row.stale_because) or None),
        )
        for row in listed
    ]
    print_table(["name", "version", "kind", "made", "set", "test F1", "stale because"], rows)


@models.command("show")
def show_model(context: typer.Context, model: ModelName, as_json: AsJson = False) -> None:
    """Print a model's report again. With --json, it includes the lineage."""
    _print_report(open_store(context).model(model).report(), as_json)


@models.command("drop")
def drop_model(
    context: typer.Context,
    model: Annotated[str, typer.Argument(help="A model, or one version such as bless_v2.")],
    all_versions: Annotated[bool, typer.Option("--all", help="Drop all its versions.")] = False,
) -> None:
    """Drop a model, with its scores and predictions."""
    dropped = open_store(context).drop_model(model, all_versions=all_versions)
    say(f"Dropped {model} (versions: {', '.join(map(str, dropped))}).")


def _batch_name(file: Path) -> str:
    return ("file_" + re.sub(r"[^a-z0-9]+", "_", file.name.lower().partition(".")[0]))[:63]


def _print_probabilities(chances: dict[str, float]) -> None:
    print_table(["label", "probability"], [(label, round(p, 4)) for label, p in chances.items()])


def _print_report(report: dict[str, Any], as_json: bool) -> None:
    for message in report["notes"]:
        note(message)
    if as_json:
        say(json.dumps(report))
        return
    made_from = report["training_set"]
    say(
        f"{report['name']}_v{report['version']}: {report['kind']} model, trained on "
        f"{report['settings']['training_pairs']:,} pairs of "
        f"{made_from['name']}_v{made_from['version']}."
    )
    say(f"Groups: {', '.join(group['name'] for group in report['groups'])}.")
    splits = report["splits"]
    if splits:
        _print_split([*splits][-1], report)
    say()
    for split, measured in splits.items():
        say(f"Weighted F1 on {split}: {measured['weighted_f1']:.3f}")


def _print_split(split: str, report: dict[str, Any]) -> None:
    measured = report["splits"][split]
    say()
    print_table(
        ["label", "precision", "recall", "F1", "pairs"],
        [
            (
                label,
                *(f"{score[key]:.3f}" for key in ("precision", "recall", "f1")),
                score["support"],
            )
            for label, score in measured["classes"].items()
        ],
        f"Scores on {split}",
    )
    say()
    print_table(
        ["true \\ predicted", *report["labels"]],
        [(label, *row.values()) for label, row in measured["confusion"].items()],
        f"Confusions on {split}",
    )
    if measured["ablation"]:
        say()
        print_table(
            ["group", "F1", "change"],
            [
                (group, f"{row['weighted_f1']:.3f}", f"{row['change']:+.3f}")
                for group, row in measured["ablation"].items()
            ],
            f"{_ABLATION_TITLES[report['settings']['ablation']]}, on {split}",
        )
