"""A file given to two loads is stored once, with the first. The second must not lose it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from shlex import quote

from sqlalchemy import select
from sqlalchemy.orm import Session

from featurestore.errors import FeatureStoreError
from featurestore.models import AppliedEntry, Source
from featurestore.readers.folders import listed
from featurestore.sources.repeats import SHARED, file_key

_MARK_LENGTH = 12


def marks(checksums: Iterable[str]) -> list[str]:
    """What a source's settings keep of the files that it shares: how their checksums start."""
    return sorted(checksum[:_MARK_LENGTH] for checksum in checksums)


def refuse_taking(
    session: Session,
    leaving: Source,
    sources: Sequence[Source],
    replacement: Mapping[str, Path] | None = None,
) -> None:
    """Stop if `leaving` holds files for another source, and no version of them would stay."""
    given = replacement or {}
    names = {file_key(file.name) for file in given.values()}
    lost = {
        file.checksum[:_MARK_LENGTH]: file.name
        for file in leaving.files
        if file.checksum not in given and file_key(file.name) not in names
    }
    applied = set(session.scalars(select(AppliedEntry.made_id).filter_by(section="sources")))
    for other in sources:
        alike = (other.kind, other.language) == (leaving.kind, leaving.language)
        # `apply` loads a project's source again when another of them gives up its files.
        if other.retired_at or not alike or {leaving.id, other.id} <= applied:
            continue
        if files := sorted(lost[mark] for mark in other.settings.get(SHARED, ()) if mark in lost):
            undone = "replaced" if replacement else "unloaded"
            forced = "" if replacement else " To remove the files from both, give --force."
            raise FeatureStoreError(
                f"{other.name} was loaded with {listed(files)} too, which only {leaving.name} "
                f"stores, so {leaving.name} was not {undone}. First run: featurestore unload "
                f"{quote(other.name)}. Afterwards, load {other.name} again.{forced}"
            )
