"""Which features a new model reads, and the record of where they come from."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Self

import pyarrow as pa
from sqlalchemy import Connection

from featurestore.classifier.estimators.kinds import KINDS
from featurestore.classifier.estimators.mirror import can_be_mirrored
from featurestore.classifier.inference.inputs import Inputs
from featurestore.db.schema.catalog import builtin_groups, further_groups
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.features.selection import Names, groups_without_data
from featurestore.lineage.changes import Lineage, loaded_sources, source_record
from featurestore.readers.files import PathLike
from featurestore.text import MAX_PHRASE_LENGTH, normalize
from featurestore.training.training_set import TrainingSet

ABLATIONS = ("retrain", "shuffle", "none")


@dataclass(frozen=True)
class Options:
    kind: str
    seed: int
    without: list[str]
    encoder: str | None
    ablation: str
    # None means classes, unless the labels look like ratings.
    graded: bool | None

    @classmethod
    def checked(
        cls,
        kind: str,
        seed: int,
        without: Names,
        encoder: PathLike | None,
        ablation: str | None,
        graded: bool | None,
    ) -> Self:
        ablation = ablation or (KINDS[kind].default_ablation if kind in KINDS else "none")
        for what, given, known in (("model", kind, KINDS), ("ablation", ablation, ABLATIONS)):
            if given not in known:
                raise FeatureStoreError(
                    f"There is no {what} called {excerpt(given)}. Choose from: {', '.join(known)}."
                )
        if not (isinstance(seed, Integral) and 0 <= int(seed) < 2**32):
            raise FeatureStoreError(
                f"A seed is a whole number from 0 to {2**32 - 1}, not {excerpt(seed)}."
            )
        left_out = without.replace(",", " ").split() if isinstance(without, str) else without or ()
        encoder, graded = (
            str(encoder) if encoder else None,
            None if graded is None else bool(graded),
        )
        options = cls(kind, int(seed), list(left_out), encoder, ablation, graded)
        if encoder and (not options.further_groups or "embedding" in options.without):
            raise FeatureStoreError("An encoder serves only the ensemble's embedding group.")
        return options

    @property
    def further_groups(self) -> bool:
        return KINDS[self.kind].reads_further_groups

    @property
    def symmetric(self) -> bool:
        return KINDS[self.kind].is_symmetric


@dataclass
class Plan:
    """`groups` has each group's name, version, reads, columns and evidence."""

    groups: list[dict[str, Any]]
    notes: list[str] = field(default_factory=list)
    sources: list[dict[str, Any]] = field(default_factory=list)

    def inputs(self, training_set: TrainingSet, options: Options) -> Inputs:
        inputs = Inputs(
            {group["name"]: group["columns"] for group in self.groups},
            [] if options.symmetric else training_set.vocabulary,
            training_set.recipe.min_context_count,
            sides=options.further_groups,
            symmetric=options.symmetric,
        )
        for group in training_set.record.groups:
            if group.name not in inputs.groups:
                inputs = inputs.without(group.name)
        return inputs


def plan(
    connection: Connection, training_set: TrainingSet, rows: pa.Table, options: Options
) -> Plan:
    """The set's groups that have values and, for an ensemble, the further groups with data."""
    record = training_set.record
    known = {*builtin_groups(), *(group.name for group in record.groups)}
    if unknown := set(options.without) - known:
        raise FeatureStoreError(
            f"There is no group {excerpt(min(unknown))} to leave out. The groups: "
            f"{', '.join(sorted(known))}."
        )
    made, empty = Plan([]), []
    for group in record.groups:
        if all(rows[column].null_count == len(rows) for column in group.columns):
            empty.append(group.name)
        elif group.name not in options.without:
            made.groups.append(_described(group, group.columns))
    own = [group.name for group in record.groups]
    further = _further(rows, options, own, made.notes) if options.further_groups else []
    lacking = groups_without_data(connection, [builtin_groups()[name] for name in further])
    further = [name for name in further if name not in lacking]
    for name in further:
        added = builtin_groups()[name]
        made.groups.append(_described(added, [column.name for column in added.columns]))
    if options.symmetric:
        for described in made.groups:
            described["columns"] = list(filter(can_be_mirrored, described["columns"]))
        made.groups = [described for described in made.groups if described["columns"]]
    if left_out := [*empty, *lacking]:
        made.notes.append(f"Left out, since they have no values: {', '.join(left_out)}.")
    if not made.groups:
        raise FeatureStoreError(f"No group of {training_set.name} with any values is left.")

    reads = {kind for group in made.groups for kind in group["reads"]}
    made.sources = [source_record(source) for source in record.sources if source.kind in reads]
    if further or (options.further_groups and "taxonomy" in own):
        if changes := Lineage.of(connection, "set", training_set.id).stale_because(connection):
            raise FeatureStoreError(
                f"Since {training_set.name}_v{training_set.version} was made, "
                f"{', and '.join(changes)}. The further features would not match it. First run: "
                f"featurestore sets refresh {training_set.name}"
            )
        made.sources = loaded_sources(connection, reads)
    return made


def _described(group: Any, columns: list[str]) -> dict[str, Any]:
    return {
        "name": group.name,
        "version": group.version,
        "reads": list(group.reads),
        "columns": list(columns),
        "evidence": getattr(group, "evidence", None),
    }


def _further(rows: pa.Table, options: Options, own: list[str], notes: list[str]) -> list[str]:
    names = [name for name in further_groups() if name not in [*own, *options.without]]
    sides = (text for side in "xy" for text in rows[side].unique().to_pylist())
    if any(len(normalize(text)) > MAX_PHRASE_LENGTH for text in sides):
        refusing = [name for name in names if builtin_groups()[name].function]
        names = [name for name in names if name not in refusing]
        notes.append(
            f"Left out, since a side has over {MAX_PHRASE_LENGTH} characters: "
            f"{', '.join(refusing)}."
        )
    return names
