"""The steps of a plan, and the reasons for them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from featurestore.project.entries import Section
from featurestore.readers.folders import listed

type Action = Literal[
    "load", "derive", "replace", "add", "materialize", "refresh", "train", "teach", "record",
    "remove",
]  # fmt: skip


@dataclass(frozen=True)
class Change:
    """One step. `record` only notes that the store already has what the file declares."""

    action: Action
    section: Section
    name: str
    reasons: list[str]
    # After `apply`: the LoadResult, TrainingSet or Model that the step made.
    result: Any = field(default=None, compare=False, repr=False)

    @property
    def title(self) -> str:
        return f"{self.action} {self.section.removesuffix('s')} {self.name}"

    def __str__(self) -> str:
        return f"{self.title}: {'; '.join(self.reasons)}"


class Plan(list[Change]):
    """The changes, in order. `notes` names what the file no longer declares, and is kept."""

    def __init__(self) -> None:
        super().__init__()
        self.notes: list[str] = []

    def __str__(self) -> str:
        return "\n".join([*(map(str, self) if self else ["Nothing to change."]), *self.notes])


def option_changes(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    def shown(options: dict[str, Any], key: str) -> str:
        return json.dumps(options[key], ensure_ascii=False) if key in options else "the default"

    for key in sorted(before.keys() | after.keys()):
        if before.get(key) != after.get(key):
            yield f"{key} changed from {shown(before, key)} to {shown(after, key)}"


def file_changes(
    before: dict[str, dict[str, str]], after: dict[str, dict[str, str]]
) -> Iterator[str]:
    """Files compare by content, so moving or renaming one changes nothing."""
    for option in sorted(before.keys() | after.keys()):
        old, new = before.get(option, {}), after.get(option, {})
        old_contents, new_contents = set(old.values()), set(new.values())
        fresh = {path for path, checksum in new.items() if checksum not in old_contents}
        gone = {path for path, checksum in old.items() if checksum not in new_contents}
        edited = (fresh & old.keys()) | (gone & new.keys())
        for paths, text in (
            (edited, "{} changed"),
            (fresh - edited, f"{option} gained {{}}"),
            (gone - edited, f"{option} lost {{}}"),
        ):
            if paths:
                yield text.format(listed(sorted(paths)))
