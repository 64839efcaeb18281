"""Commands for training sets: materialize, export and sets."""

import json
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featurestore.cli.common import (
    note,
    open_store,
    print_table,
    progress_bar,
    say,
    store_with_groups,
)
from featurestore.cli.options import (
    Overwrite,
    PythonFiles,
    Resume,
    Scheduler,
    SetName,
    with_file_options,
)

if TYPE_CHECKING:
    from featurestore.training.training_set import TrainingSet
    from featurestore.training.versions import Listing

_LISTED_ROWS, _LISTED_VERSIONS, _LISTED_REASONS = 20, 3, 3

app = typer.Typer()
sets = typer.Typer(help="List, inspect, refresh, compare and drop training sets.")
app.add_typer(sets, name="sets")

Replicas = Annotated[
    list[str] | None,
    typer.Option(metavar="URL", help="A streaming replica to compute on. Repeat it for several."),
]


@app.command()
@with_file_options
def materialize(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The set's name. Using it again adds a version.")],
    train_file: Annotated[
        Path | None, typer.Argument(help="Pairs: TSV, CSV, JSON Lines, Parquet or xlsx.")
    ] = None,
    val: Annotated[Path | None, typer.Option(help="The validation pairs.")] = None,
    test: Annotated[Path | None, typer.Option(help="The test pairs.")] = None,
    *,
    table: Annotated[str | None, typer.Option(help="Take the pairs from this table.")] = None,
    query: Annotated[str | None, typer.Option(help="Take the pairs from this SQL query.")] = None,
    ppdb_where: Annotated[
        str | None, typer.Option(help="Take the PPDB rules that meet this SQL condition.")
    ] = None,
    split: Annotated[
        str | None, typer.Option(help="Assign the splits: random, stratified or lexical.")
    ] = None,
    fractions: Annotated[
        tuple[float, float, float], typer.Option(help="The shares of train, val and test.")
    ] = (0.7, 0.05, 0.25),
    seed: Annotated[int, typer.Option(help="The seed of --split.")] = 0,
    groups: Annotated[
        str | None, typer.Option(help="Groups, with commas. The default, thesis, is the six.")
    ] = None,
    features: Annotated[
        str | None, typer.Option(help="Single features, with commas. In Python this is columns.")
    ] = None,
    min_context_count: Annotated[int, typer.Option(help="Occurrences that a context needs.")] = 3,
    min_path_pairs: Annotated[int, typer.Option(help="Training pairs that a path needs.")] = 5,
    python: PythonFiles = None,
    scheduler: Scheduler = None,
    replica: Replicas = None,
    resume: Resume = None,
    **file_options: Any,
) -> None:
    """Compute the features of labelled pairs, and store them as a training set."""
    store = store_with_groups(context, python)
    with progress_bar(f"Materializing {name}") as progress:
        made = store.materialize(
            name,
            train_file,
            val=val,
            test=test,
            table=table,
            query=query,
            ppdb_where=ppdb_where,
            split=split,
            fractions=fractions,
            seed=seed,
            groups=groups,
            columns=features,
            min_context_count=min_context_count,
            min_path_pairs=min_path_pairs,
            progress=progress,
            scheduler=scheduler,
            replicas=replica or (),
            resume=resume,
            **file_options,
        )
    describe(made)


def describe(made: TrainingSet) -> None:
    from featurestore.training.inputs import readings

    summary = made.summary
    say(
        f"training.{made.name}, version {made.version}: {len(made):,} rows ({made.split_sizes()}), "
        f"{len(made.columns)} dense and {len(made.vocabulary):,} sparse features."
    )
    for line in readings(made.record.settings.get("input", {})):
        say(f"  {line}")
    for splits, words in summary.shared_words.items():
        pairs = summary.shared_pairs[splits]
        say(
            f"  {splits.replace('/', ' and ')} share {pairs:,} pairs (in either order) "
            f"and {words:,} words."
        )
    if any(summary.shared_pairs.values()):
        say("  Shared pairs inflate scores, so `train` also scores without them.")
    if summary.conflicting_pairs:
        example = " | ".join(summary.conflict_examples[0])
        say(f"  Pairs with conflicting labels: {summary.conflicting_pairs:,}, such as {example}.")
    for message in made.notes:
        say(f"  {message}")


@app.command()
def export(
    context: typer.Context,
    name: SetName,
    out: Annotated[Path, typer.Argument(help="A .parquet, .csv, .npz or .svm file.")],
    split: Annotated[str | None, typer.Option(help="Only train, val or test.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a training set to a file."""
    rows = open_store(context).training_set(name).export(out, split, overwrite=overwrite)
    say(f"Wrote {rows:,} rows to {out}.")


@sets.callback(invoke_without_command=True)
def list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_sets(context)


@sets.command("list")
def list_sets(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="List every version of this set.")] = None,
    all_versions: Annotated[
        bool, typer.Option("--all", help="List every version, and every reason.")
    ] = False,
) -> None:
    """List the sets and why they are stale. A long list has only each set's latest versions."""
    store = open_store(context)
    versions = store.training_sets()
    if name is not None:
        name = store.training_set(name).name
        versions = [listed for listed in versions if listed.name == name]
    shown = versions if all_versions or name else _latest(versions)
    rows = [
        (
            listed.name,
            listed.version,
            listed.created_at,
            listed.rows,
            listed.columns,
            _reasons(listed.stale_because, all_versions),
        )
        for listed in shown
    ]
    if rows:
        print_table(("name", "version", "made", "rows", "columns", "stale"), rows)
    else:
        note("There are no training sets yet. `featurestore materialize` makes one.")
    if hidden := len(versions) - len(shown):
        note(f"Earlier versions not shown: {hidden:,}. See `sets list NAME` or `sets list --all`.")


def _latest(versions: list[Listing]) -> list[Listing]:
    """All versions if they fit on a screen, or else as many of each set's latest as do."""
    if len(versions) <= _LISTED_ROWS:
        return versions
    by_set = [list(group) for _, group in groupby(versions, attrgetter("name"))]
    each = max(1, min(_LISTED_VERSIONS, _LISTED_ROWS // len(by_set)))
    return [listed for group in by_set for listed in group[-each:]]


def _reasons(reasons: list[str], whole: bool) -> str:
    if whole or len(reasons) <= _LISTED_REASONS:
        return "; ".join(reasons) or "no"
    return f"{reasons[0]}; and {len(reasons) - 1:,} more changes"


@sets.command()
def show(
    context: typer.Context,
    name: SetName,
    as_json: Annotated[bool, typer.Option("--json", help="Print the lineage as JSON.")] = False,
) -> None:
    """Show a set's summary and lineage, and whether it is stale."""
    found = open_store(context).training_set(name)
    reasons = found.stale_because()
    if as_json:
        extra = {"summary": found.summary.to_dict(), "stale_because": reasons}
        typer.echo(json.dumps(found.lineage | extra))
        return
    describe(found)
    say(f"  Groups: {', '.join(f'{g.name} ({g.version})' for g in found.record.groups)}.")
    say(f"  Stale: {'; '.join(reasons)}." if reasons else "  Up to date.")
    sources = [(s.name, s.kind, s.checksum[:12], s.licence) for s in found.record.sources]
    print_table(("source", "kind", "checksum", "licence"), sources)


@sets.command()
def refresh(
    context: typer.Context,
    name: SetName,
    python: PythonFiles = None,
    scheduler: Scheduler = None,
    replica: Replicas = None,
    resume: Resume = None,
    full: Annotated[bool, typer.Option("--full", help="Compute unchanged groups too.")] = False,
) -> None:
    """Make a set's next version, computing the groups whose sources or definitions changed."""
    found = store_with_groups(context, python).training_set(name)
    with progress_bar(f"Refreshing {found.name}") as progress:
        made = found.refresh(
            progress, full=full, scheduler=scheduler, replicas=replica or (), resume=resume
        )
    if copied := made.record.settings.get("copied_groups"):
        say(f"Unchanged since version {found.version}, and copied: {', '.join(copied)}.")
    describe(made)


@sets.command()
def compare(context: typer.Context, before: SetName, after: SetName) -> None:
    """Show the features that differ between two versions, such as bless_v1 and bless_v2."""
    store = open_store(context)
    result = store.training_set(before).compare(store.training_set(after))
    differing = [change for change in result.features if change.status != "same"]
    say(f"{result.shared_pairs:,} pairs are in both. {len(differing)} dense features differ.")
    if differing:
        print_table(("feature", "status", "pairs changed", "mean before", "mean after"), differing)
    say(f"Sparse: {len(result.sparse_added):,} added, {len(result.sparse_removed):,} removed.")


@sets.command()
def drop(
    context: typer.Context,
    name: SetName,
    all_versions: Annotated[bool, typer.Option("--all", help="Drop every version.")] = False,
) -> None:
    """Drop one version of a set, or all of them."""
    dropped = open_store(context).drop_training_set(name, all_versions=all_versions)
    say(f"Dropped {name}: version {', '.join(map(str, dropped))}.")
