"""Compare the declared sources with those that are loaded."""

import hashlib
import os
from collections.abc import Callable
from functools import partial
from shlex import quote

from featurestore.features.selection import listed
from featurestore.models import AppliedEntry, Source
from featurestore.project.changes import Action
from featurestore.project.entries import Entry, blaming, mistake
from featurestore.project.state import (
    NEW,
    State,
    Step,
    differences,
    inputs_of,
    new_step,
    will_change,
)
from featurestore.readers import folders
from featurestore.readers.translations.languages import standard_code
from featurestore.sources.kinds import KINDS
from featurestore.sources.terms.index import Inputs as IndexInputs
from featurestore.sources.terms.ranking import references

# Whether an entry reads sources of a kind and language.
type Reads = Callable[[str, str | None], bool]


class SourcePlanner(State):
    def _source(self, entry: Entry) -> Step | None:
        if entry.method == "index_terms":
            return self._term_index(entry)
        sources, record = self._sources(), self._record(entry)
        present = self._place_of(entry, sources)
        inputs = inputs_of(entry)
        if entry.derived:
            inputs["sources"] = self._identities(partial(_is_parent, entry))
        if present is None:
            reasons = [NEW]
        elif present.kind != _made_kind(entry):
            problem = f"a {present.kind} source has this name. Unload it, or choose another name"
            raise mistake(entry.file, f"{entry.key}.kind", problem)
        elif present.name != entry.name:
            reasons = [f"it takes the place of {present.name}"]
        elif record is None or record.made_id != present.id:
            reasons = ["not loaded from this file, so replaced if its content or options differ"]
        else:
            reasons = differences(record.inputs, inputs)
            if entry.derived:
                reasons += self._changed_sources(
                    partial(_is_parent, entry), record.inputs["sources"]
                )
            elif reasons and self._is_saved_again(entry, record, present):
                inputs["held"] = []
                return new_step(
                    "record", entry, [*reasons, "the content is the same"], inputs, present
                )
        if not reasons:
            return None
        if not entry.derived:
            inputs["held"] = self._held_elsewhere(entry, present)
        action: Action = "replace" if present else "derive" if entry.derived else "load"
        return new_step(action, entry, reasons, inputs, present)

    def check_owners(self) -> None:
        """Refuse to replace a source that this project did not load, if its content would go."""
        sources = self._sources()
        for entry in self.project.entries:
            if entry.section != "sources" or not (present := self._place_of(entry, sources)):
                continue
            if present.derived or present.kind != _made_kind(entry):
                continue
            record = self._find(AppliedEntry, section="sources", made_id=present.id)
            other = self._other_file(record) if record else None
            if record and not (other and os.path.isfile(other)):  # Ours, perhaps before a move.
                continue
            with blaming(entry.file, entry.key):
                declared = _checksums(entry)
            if lost := sorted(file.name for file in present.files if file.checksum not in declared):
                problem = (
                    f"the source {present.name} was loaded by {other or 'hand'}, and applying this "
                    f"would delete its content from {folders.listed(lost)}. To keep it, declare "
                    "those files, or rename or remove this entry. To let it go, first run: "
                    f"featurestore unload {quote(present.name)}"
                )
                raise mistake(entry.file, entry.key, problem)

    def _term_index(self, entry: Entry) -> Step | None:
        """Other commands refresh the index too, so its own checksum decides, not our record."""
        with self.store.database.session() as session:
            index = IndexInputs(session)
        record = self._record(entry)
        if index.index is None and record is None:
            reasons = [NEW]
        elif expected := self._changes_to_terms():
            reasons = list(map(will_change, expected))
        elif not index.current_index:
            reasons = ["it does not match the loaded sources"]
        elif record is None:
            return new_step("record", entry, ["it is up to date"], inputs_of(entry), index.index)
        else:
            return None
        return new_step("derive", entry, reasons, inputs_of(entry))

    def _changes_to_terms(self) -> list[Step]:
        """The expected steps that change the corpora, or what stands for general English."""
        steps = [(step, kind_and_language(step)[0]) for step in self._expected if is_source(step)]
        reference = {source.kind for source in references(self._sources())}
        return [step for step, kind in steps if kind in {"corpus", "frequencies", *reference}]

    def _place_of(self, entry: Entry, sources: list[Source]) -> Source | None:
        """The source with the entry's name, or else an undeclared one that it would duplicate."""
        if named := next((source for source in sources if source.name == entry.name), None):
            return named
        kind, declared = _made_kind(entry), self._declared("sources")
        for source in sources:
            if source.kind != kind or source.name in declared:
                continue
            record = self._find(AppliedEntry, section="sources", name=source.name)
            same_options = record and record.inputs["options"] == entry.options
            same_files = {file.checksum for file in source.files} == entry.contents.keys()
            language = entry.arguments.get("language")
            if language and standard_code(language) != standard_code(source.language or ""):
                continue
            if KINDS[kind].single or (same_options if entry.derived else same_files):
                return source
        return None

    def _reload(self, entry: Entry) -> Step | None:
        """Load a source again if it left out files because of a source that has lost them since."""
        planned = [step.inputs for step in self._expected if step.entry is entry]
        record = self._record(entry)
        before = (planned[0] if planned else record.inputs if record else {}).get("held")
        if not before:
            return None
        present = self._place_of(entry, self._sources())
        inputs = inputs_of(entry) | {"held": self._held_elsewhere(entry, present)}
        if set(before) <= set(inputs["held"]):
            return None
        reason = "another source held some of its files, and no longer does"
        return new_step("replace", entry, [reason], inputs, present)

    def _held_elsewhere(self, entry: Entry, own: Source | None) -> list[str]:
        """The checksums of the entry's files that other sources hold, which a load leaves out."""
        steps = [step for step in self._expected if is_source(step)]
        leaving = {source.id for source in (own, *(step.present for step in steps)) if source}
        held = {
            file.checksum
            for source in self._sources()
            if source.kind == _made_kind(entry) and source.id not in leaving
            for file in source.files
        }
        for step in steps:
            if step.entry and step.entry is not entry and step.entry.method == entry.method:
                held |= step.entry.contents.keys() - step.inputs["held"]
        return sorted(held & entry.contents.keys())

    def _is_saved_again(self, entry: Entry, record: AppliedEntry, present: Source) -> bool:
        """Whether only what a load ignores has changed, such as line ends or compression."""
        held = {file.checksum for file in present.files}
        return record.inputs["options"] == entry.options and held == entry.contents.keys()

    def _loses_files(self, entry: Entry) -> bool:
        record = self._record(entry)
        before = record.inputs["files"].get("paths", {}) if record else {}
        return bool(set(before.values()) - set(entry.checksums.get("paths", {}).values()))

    def _identities(self, reads: Reads) -> dict[str, str]:
        """A hash of the content and settings of each loaded source that an entry reads."""
        return {s.name: _identity(s) for s in self._sources() if reads(s.kind, s.language)}

    def _changed_sources(self, reads: Reads, old: dict[str, str]) -> list[str]:
        """How the sources that an entry reads differ, or will, from their recorded identities."""
        steps = [s for s in self._expected if is_source(s) and reads(*kind_and_language(s))]
        new = self._identities(reads)
        if steps or sorted(old.values()) == sorted(new.values()):
            return list(map(will_change, steps))
        changed = sorted({name for name, _ in old.items() ^ new.items()})
        return [f"the source {name} changed" for name in changed]


def _checksums(entry: Entry) -> set[str]:
    if entry.method != "load_wordnet":
        return set(entry.contents)
    from featurestore.sources.wordnet.loader import wordnet_checksums

    return wordnet_checksums(entry.arguments.get("folder"))


def _identity(source: Source) -> str:
    return hashlib.sha256(repr((source.checksum, source.settings)).encode()).hexdigest()


def _made_kind(entry: Entry) -> str:
    kind: str = entry.options["kind"]
    return "ppdb" if kind == "pivot" else kind


def _is_parent(entry: Entry, kind: str, language: str | None) -> bool:
    """Whether a pivot goes through a source of this kind and language."""
    languages = {standard_code(code) for code in listed(entry.options.get("languages", []))}
    in_language = not (languages and language) or standard_code(language or "") in languages
    return kind == "translations" and in_language


def is_source(step: Step) -> bool:
    return step.change.section == "sources" and bool(step.entry or step.present)


def kind_and_language(step: Step) -> tuple[str, str | None]:
    if step.entry is None:
        return step.present.kind, step.present.language
    language = step.entry.arguments.get("language")
    return _made_kind(step.entry), language and standard_code(language)
