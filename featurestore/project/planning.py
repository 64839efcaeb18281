"""Compare a project's entries with the store. Nothing here writes."""

import hashlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from featurestore.classifier.predictions import read_pairs
from featurestore.db.schema.catalog import builtin_groups, further_groups
from featurestore.errors import FeatureStoreError
from featurestore.features.groups.registry import describe_sql_group
from featurestore.features.selection import listed
from featurestore.lineage.changes import Lineage
from featurestore.lineage.versions import Kind, split_name
from featurestore.models import AppliedEntry, FeatureGroup, ModelVersion, SetVersion
from featurestore.project.changes import Action, Change, Plan
from featurestore.project.entries import SECTIONS, Entry, Project, Section, blaming, mistake
from featurestore.project.options import choices
from featurestore.project.reading import training_options
from featurestore.project.sources import SourcePlanner, is_source, kind_and_language
from featurestore.project.state import NEW, Step, differences, inputs_of, new_step, will_change
from featurestore.sources.kinds import KINDS
from featurestore.teaching.pair_set import taught_set
from featurestore.training import inputs as pair_inputs

if TYPE_CHECKING:
    from featurestore.api import FeatureStore


class Planner(SourcePlanner):
    """Gives each step only when it is asked for, from the store as it is then.

    `apply` carries out each step before it asks for the next. `plan` cannot, so it remembers the
    steps as expected, and plans what depends on them as if they had been carried out.
    """

    def __init__(self, store: FeatureStore, project: Project, prune: bool) -> None:
        super().__init__(store, project)
        self.prune = prune
        self._python_groups = store.python_groups | {
            entry.name: entry.python_group for entry in project.entries if entry.python_group
        }

    def plan(self) -> Plan:
        plan = Plan()
        self.check_references()
        self.check_owners()
        for step in self.steps():
            plan.append(step.change)
            if step.change.action != "record":
                self._expected.append(step)
        self._expected.clear()
        plan.notes = self.notes()
        return plan

    def steps(self) -> Iterator[Step]:
        entries = self.project.entries
        loaded = [e for e in entries if e.section == "sources" and not e.derived]
        yield from self._removals("models", "sets", "groups")
        # A load leaves out files that another source holds, so a source that loses some goes first.
        yield from self._steps(sorted(loaded, key=lambda entry: not self._loses_files(entry)))
        yield from self._removals("sources")
        yield from filter(None, map(self._reload, loaded))
        yield from self._steps([e for e in entries if e.section != "sources" or e.derived])

    def notes(self) -> list[str]:
        others = {self._other_file(record) for record in self._records()} if self.prune else set()
        return [
            f"What {file} applied is left alone, since that is another project file."
            for file in sorted(filter(None, others))
        ] + [
            f"The {section[:-1]} {record.name} is no longer declared. It is kept unless you give "
            "--prune."
            for section in SECTIONS
            for record, present in self._undeclared(section)
            if present and not self.prune
        ]

    def _steps(self, entries: list[Entry]) -> Iterator[Step]:
        for entry in entries:
            with blaming(entry.file, entry.key):
                step = getattr(self, f"_{entry.section[:-1]}")(entry)
            if step:
                yield step

    def _group(self, entry: Entry) -> Step | None:
        present, record = self._find(FeatureGroup, name=entry.name), self._record(entry)
        inputs = inputs_of(entry)
        if present is None:
            return new_step("add", entry, [NEW], inputs)
        reasons = differences(record.inputs, inputs) if record else ["not added from this file"]
        if entry.python_group:
            group = entry.python_group.as_it_is_now().group
            if (group.version, list(group.reads)) != (present.version, present.reads):
                reasons.append("its code changed")
        elif not reasons and self._function_version(entry) != present.version:
            reasons.append("its function changed in the database")
        return new_step("replace", entry, reasons, inputs, present) if reasons else None

    def _function_version(self, entry: Entry) -> str | None:
        try:
            with self.store.database.begin() as connection:
                function = entry.arguments["function"]
                return describe_sql_group(connection, function, entry.name).version
        except FeatureStoreError:  # Adding the group will create it, or say what is wrong.
            return None

    def _set(self, entry: Entry) -> Step | None:
        present, inputs = self._find(SetVersion, name=entry.name), inputs_of(entry)
        query = self._query(entry)
        reasons = []
        if query and "ppdb_where" in entry.options:
            reasons = self._expected_changes([{"name": "", "reads": ["ppdb"]}])
        if query and not reasons:
            inputs["rows"] = self._rows_checksum(query)
        if present is None:
            return new_step("materialize", entry, [NEW], inputs)
        if reasons := reasons or self._changed_since(entry, present, inputs):
            return new_step("materialize", entry, reasons, inputs, present)
        reasons = self._stale_because("set", present.id)
        return new_step("refresh", entry, reasons, inputs, present) if reasons else None

    def _query(self, entry: Entry) -> pair_inputs.Query | None:
        if "table" in entry.options:
            return pair_inputs.table_query(self.store.database, entry.options["table"])
        if "ppdb_where" in entry.options:
            return pair_inputs.rules_query(entry.options["ppdb_where"])
        return pair_inputs.Query(entry.options["query"]) if "query" in entry.options else None

    def _rows_checksum(self, query: pair_inputs.Query) -> str | None:
        """A hash of a query's pairs in any order. None if it may need a step that is to come."""
        try:
            pairs = read_pairs(self.store.database, query, wants_labels=True).table
        except FeatureStoreError:
            if self._expected:
                return None
            raise
        digest = hashlib.sha256()
        for batch in pairs.sort_by([(c, "ascending") for c in pairs.column_names]).to_batches(9999):
            for row in zip(*batch.to_pydict().values(), strict=True):
                digest.update(repr(row).encode())
        return digest.hexdigest()

    def _model(self, entry: Entry) -> Step | None:
        present, inputs = self._find(ModelVersion, name=entry.name), inputs_of(entry)
        action: Action = "teach" if entry.method == "teach" else "train"
        kinds = self._further_kinds(entry)

        def reads(kind: str, _language: str | None) -> bool:
            return kind in kinds

        inputs["sources"] = self._identities(reads)
        if present is None:
            return new_step(action, entry, [NEW], inputs)
        reasons = self._changed_since(entry, present, inputs)
        stale = self._stale_because("model", present.id)
        if not reasons:
            stale = self._changed_sources(reads, self._record(entry).inputs["sources"]) or stale
        if action == "train":
            name, version = split_name(entry.options["training_set"])
            numbered = {} if version is None else {"version": version}
            latest = self._find(SetVersion, name=name, **numbered)
            if not numbered and any(_makes_set(step, name) for step in self._expected):
                reasons.append(f"the set {name} will change")
            elif latest and latest.id != present.set_id:
                reasons.append(f"it was not trained on {name}_v{latest.version}")
            elif latest and self._stale_because("set", latest.id):
                stale = []  # The file does not refresh this set, so training again would not help.
        reasons = reasons or stale
        return new_step(action, entry, reasons, inputs, present) if reasons else None

    def _further_kinds(self, entry: Entry) -> set[str]:
        """The kinds of source that a model uses if they are loaded. Its lineage may lack them."""
        kinds = set(KINDS) - {"treebank"}
        if entry.method == "train":
            options = training_options(entry, self.store.train)
            used = set(further_groups()) - set(options.without) if options.further_groups else ()
            kinds = {kind for name in used for kind in builtin_groups()[name].reads}
        # Listing terms builds their index, which is no reason to train again.
        return kinds if "terms" in self._declared("sources") else kinds - {"terms"}

    def _changed_since(self, entry: Entry, present: Any, inputs: dict[str, Any]) -> list[str]:
        record = self._record(entry)
        if record is None or record.made_id != present.id:
            return [f"its latest version, {present.version}, was not made from this file"]
        reasons = differences(record.inputs, inputs)
        if not reasons and record.inputs.get("rows") != inputs.get("rows"):
            reasons.append("its pairs changed in the database")
        return reasons

    def _stale_because(self, kind: Kind, version_id: int) -> list[str]:
        with self.store.database.begin() as connection:
            lineage = Lineage.of(connection, kind, version_id)
            expected = self._expected_changes(lineage.groups)
            return expected or lineage.stale_because(connection, self._python_groups)

    def _expected_changes(self, groups: list[dict[str, Any]]) -> list[str]:
        names = {group["name"] for group in groups}
        reads = {kind for group in groups for kind in group["reads"]}
        return [
            will_change(step)
            for step in self._expected
            if (is_source(step) and kind_and_language(step)[0] in reads)
            or (step.change.section == "groups" and step.change.name in names)
            or ("terms" in reads and any(step is other for other in self._changes_to_terms()))
        ]

    def _removals(self, *sections: Section) -> Iterator[Step]:
        for section in sections if self.prune else ():
            for record, present in self._undeclared(section):
                reason = "no longer declared" + ("" if present else ", and already gone")
                yield Step(Change("remove", section, record.name, [reason]), present=present)

    def _undeclared(self, section: Section) -> Iterator[tuple[AppliedEntry, Any]]:
        """This project's records that are no longer in its file, each with what it made."""
        for record in self._records(section=section):
            if record.name in self._declared(section) or self._other_file(record):
                continue
            if section == "groups":
                yield record, self._find(FeatureGroup, name=record.name)
            elif section != "sources":
                made = SetVersion if section == "sets" else ModelVersion
                yield record, self._find(made, id=record.made_id)
            else:
                sources = self._sources()
                present = next((s for s in sources if s.id == record.made_id), None)
                entries = (e for e in self.project.entries if e.section == "sources")
                if not present or all(self._place_of(e, sources) is not present for e in entries):
                    yield record, present

    def _records(self, **wanted: str) -> list[AppliedEntry]:
        query = select(AppliedEntry).filter_by(project=self.project.name, **wanted)
        with self.store.database.session() as session:
            return list(session.scalars(query.order_by(AppliedEntry.name)))

    def check_references(self) -> None:
        """Refuse names of sets and groups that neither the file nor the store will have."""
        with self.store.database.session() as session:
            stored = {
                "sets": set(session.scalars(select(SetVersion.name))),
                "groups": {
                    "thesis",
                    *builtin_groups(),
                    *session.scalars(select(FeatureGroup.name)),
                },
            }
        for step in self._removals("sets", "groups"):
            stored[step.change.section].discard(step.change.name)
        taught = {taught_set(e.name) for e in self.project.entries if e.method == "teach"}
        sets = stored["sets"] | self._declared("sets") | taught
        groups = stored["groups"] | self._declared("groups")
        for entry in self.project.entries:
            if entry.method == "train":
                key, known = "training_set", sets
                named = [split_name(entry.options[key])[0]]
            elif entry.section == "sets":
                key, known, named = "groups", groups, listed(entry.options.get("groups", []))
            else:
                continue
            for name in named:
                if name not in known:
                    problem = f"{name} is neither declared nor in the store. {choices(name, known)}"
                    raise mistake(entry.file, f"{entry.key}.{key}", problem)


def _makes_set(step: Step, name: str) -> bool:
    change = step.change
    if change.action == "teach":
        return taught_set(change.name) == name
    return (change.section, change.name) == ("sets", name)
