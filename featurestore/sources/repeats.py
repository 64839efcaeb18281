"""Checks that keep a load from counting content twice: repeated files, and edited ones."""

import hashlib
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from shlex import quote
from typing import Any

from featurestore.errors import FeatureStoreError
from featurestore.models import Source
from featurestore.parallel.workers import core_count, in_order
from featurestore.readers.files import Pipe, content_checksum, unpacked_name
from featurestore.sources.names import storable


def distinct_files(files: Sequence[Path]) -> tuple[dict[str, Path], list[str]]:
    """The files by checksum, and a note on each that repeats another."""
    by_checksum: dict[str, Path] = {}
    notes = []
    with ThreadPoolExecutor(min(core_count(), 8)) as threads:
        checksums = in_order(threads, content_checksum, files)
        for checksum, file in zip(checksums, files, strict=True):
            if (first := by_checksum.setdefault(checksum, file)) != file:
                notes.append(f"{file} has the same content as {first}, and counts once.")
    return by_checksum, notes


def joint_checksum(checksums: Collection[str]) -> str:
    """The checksum of several files together. A single file keeps its own, as sha256sum gives."""
    if len(checksums) == 1:
        return next(iter(checksums))
    return hashlib.sha256("".join(sorted(checksums)).encode()).hexdigest()


def find_holders(
    sources: Sequence[Source], files: dict[str, Path], whole: bool
) -> dict[str, Source]:
    """The source that already holds a file, by the file's checksum."""
    if whole:
        checksum = joint_checksum(files)
        sources = [source for source in sources if source.checksum == checksum]
    held = {file.checksum: source for source in sources for file in source.files}
    return {checksum: held[checksum] for checksum in files if checksum in held}


def check_settings(
    file: Path, holder: Source, settings: dict[str, Any], ignored: Collection[str]
) -> None:
    """Refuse a file that its holder loaded under other settings."""
    keys = sorted((settings.keys() | holder.settings.keys()) - set(ignored))
    if key := next((key for key in keys if holder.settings.get(key) != settings.get(key)), None):
        raise FeatureStoreError(
            f"{file} is already loaded, as {holder.name}, with another {key}: "
            f"{holder.settings.get(key, 'the default')}. To load it with these settings instead, "
            f"give --replace {quote(holder.name)}, or unload that source first."
        )


def file_key(name: str) -> str:
    """What an edited file has in common with its earlier version: its name, compressed or not."""
    return unpacked_name(storable(name))


def refuse_edited(
    new: Collection[Path], given: Collection[str], sources: Sequence[Source], old: Source | None
) -> None:
    """Stop at a new file that has the name of a loaded one, unless that one is `given` too."""
    by_name = {file_key(file.name): file for file in new if not isinstance(file, Pipe)}
    for replaced in old.files if old else ():
        by_name.pop(file_key(replaced.name), None)
    for source in reversed(sources):
        for held in source.files:
            if held.checksum not in given and (file := by_name.get(file_key(held.name))):
                name, count = quote(source.name), len(source.files)
                step = f"give --replace {name}"
                if old:
                    step = f"first run: featurestore unload {name}"
                elif count > 1:
                    step += f" and all of that source's files (it has {count:,})"
                raise FeatureStoreError(
                    f"{file} differs from the {held.name} that the source {source.name} was "
                    "loaded from, and what they share would count twice. If it is a new version, "
                    f"{step}. If it is other data, give it a --name."
                )
