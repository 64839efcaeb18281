"""What every part of planning needs: the store as it is, and the steps that are expected."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from featurestore.models import AppliedEntry, ModelVersion, SetVersion, Source
from featurestore.project.changes import Action, Change, file_changes, option_changes
from featurestore.project.entries import Entry, Project, Section
from featurestore.project.records import declared_in

if TYPE_CHECKING:
    from featurestore.api import FeatureStore


NEW = "not in the store yet"


@dataclass(frozen=True)
class Step:
    """A change, with what is needed to carry it out."""

    change: Change
    entry: Entry | None = None
    # What to record as the entry's inputs.
    inputs: dict[str, Any] = field(default_factory=dict)
    # The source or the version that the store has now.
    present: Any = None


class State:
    def __init__(self, store: FeatureStore, project: Project) -> None:
        self.store, self.project = store, project
        # The steps that were planned before this one, and have not been carried out.
        self._expected: list[Step] = []

    def _declared(self, section: Section) -> set[str]:
        return {entry.name for entry in self.project.entries if entry.section == section}

    def _sources(self) -> list[Source]:
        return self.store.sources()

    def _record(self, entry: Entry) -> Any:
        return self._find(AppliedEntry, section=entry.section, name=entry.name)

    def _other_file(self, record: AppliedEntry) -> Path | None:
        """The file that applied an entry, if it is another project's.

        Projects without a `name` share the default one, so only their paths tell them apart.
        """
        file, project = declared_in(record.inputs), self.project
        named_alike = record.project == project.name != project.file.stem
        return None if named_alike or file == project.file.resolve() else file

    def _find(self, model: Any, **wanted: Any) -> Any:
        """The matching row or, among versions, the latest."""
        query = select(model).filter_by(**wanted)
        if model in (SetVersion, ModelVersion):
            query = query.order_by(model.version.desc())
        with self.store.database.session() as session:
            return session.scalar(query.limit(1))


def new_step(
    action: Action, entry: Entry, reasons: list[str], inputs: dict[str, Any], present: Any = None
) -> Step:
    return Step(Change(action, entry.section, entry.name, reasons), entry, inputs, present)


def inputs_of(entry: Entry) -> dict[str, Any]:
    return {"options": entry.options, "files": entry.checksums}


def differences(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    return [
        *option_changes(before["options"], after["options"]),
        *file_changes(before["files"], after["files"]),
    ]


def will_change(step: Step) -> str:
    return f"the {step.change.section[:-1]} {step.change.name} will change"
