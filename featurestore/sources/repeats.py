"""Checks that keep a load from counting content twice: repeated files, and edited ones."""

import hashlib
import os
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from shlex import quote
from typing import Any

from featurestore.errors import FeatureStoreError, InputError
from featurestore.models import Source, SourceFile
from featurestore.parallel.workers import core_count, in_order
from featurestore.readers.columns import first_lines
from featurestore.readers.files import Pipe, Reading, content_checksum, unpacked_name
from featurestore.readers.folders import listed
from featurestore.sources.names import storable

# Of the first lines' hashes, the smallest are kept, which is a sample that ignores their order.
_LINES_SAMPLED, _LINES_KEPT = 500, 32
# Under another name, a file with fewer lines than this may resemble another by chance.
_FEWEST_LINES = 8
# The setting that lists the files which a load left out because other sources held them.
SHARED = "shared_files"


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
    keys = sorted((settings.keys() | holder.settings.keys()) - {*ignored, SHARED})
    if key := next((key for key in keys if holder.settings.get(key) != settings.get(key)), None):
        raise FeatureStoreError(
            f"{file} is already loaded, as {holder.name}, with another {key}: "
            f"{holder.settings.get(key, 'the default')}. To load it with these settings instead, "
            f"give --replace {quote(holder.name)}, or unload that source first."
        )


def file_key(name: str) -> str:
    """What an edited file has in common with its earlier version: its name, compressed or not."""
    return unpacked_name(storable(name))


def file_record(checksum: str, file: Path, encoding: str) -> SourceFile:
    """What the store keeps of a file, to recognise it and its later versions."""
    return SourceFile(
        checksum=checksum,
        name=storable(file.name),
        folder_hash=_folder_hash(file),
        line_hashes=sorted(_line_hashes(file, encoding))[:_LINES_KEPT],
    )


def _folder_hash(file: Path) -> str:
    return hashlib.sha256(os.fsencode(file.parent.resolve())).hexdigest()


def _line_hashes(file: Path, encoding: str) -> Counter[int]:
    try:
        lines = first_lines(file, Reading(encoding), _LINES_SAMPLED)
    except InputError:  # A binary file has no lines, and its reader reports a bad text file.
        return Counter()
    return Counter(zlib.crc32(line.encode()) for line in lines if line.strip())


def _is_version_of(held: SourceFile, file: Path, encoding: str) -> bool:
    """Whether a file with a loaded file's name is in the same folder, or has most of its lines."""
    # Without recorded lines, as for a binary file, the name decides.
    if not held.line_hashes or held.folder_hash == _folder_hash(file):
        return True
    shared = _line_hashes(file, encoding).keys() & held.line_hashes
    return 2 * len(shared) > len(held.line_hashes)


def refuse_edited(
    given: dict[str, Path], sources: Sequence[Source], old: Source | None, encoding: str
) -> None:
    """Stop at a new version of a file that one of `sources` holds. `old` is being replaced."""
    held = {file.checksum for source in sources for file in source.files}
    by_name = defaultdict(list)
    for checksum, file in given.items():
        if checksum not in held and not isinstance(file, Pipe):
            by_name[file_key(file.name)].append(file)
    for replaced in old.files if old else ():
        by_name.pop(file_key(replaced.name), None)
    for source in reversed(sources):
        for earlier in source.files:
            # If the earlier content is given too, the file of the same name is a different one.
            for file in () if earlier.checksum in given else by_name[file_key(earlier.name)]:
                if _is_version_of(earlier, file, encoding):
                    raise FeatureStoreError(_edited_message(file, source, old is not None))


def refuse_renamed(
    files: Iterable[Path], sources: Sequence[Source], old: Source | None, encoding: str
) -> None:
    """Stop at a file that has most of a loaded file's sampled lines, whatever its name."""
    by_line = defaultdict(list)
    for source in sources:
        for held in source.files:
            sample = held.line_hashes or []
            for line in sample if len(sample) >= _FEWEST_LINES else ():
                by_line[line].append((source, held, len(sample)))
    replaced = {file.checksum for file in old.files} if old else set()
    for file in files if by_line else ():
        # A line that repeats within a file, as markup does, says nothing of where it came from.
        lines = [line for line, count in _line_hashes(file, encoding).items() if count == 1]
        shared = Counter(match for line in lines for match in by_line.get(line, ()))
        for (source, held, sampled), count in shared.items():
            if 3 * count > 2 * sampled and content_checksum(file) not in replaced:
                raise FeatureStoreError(_edited_message(file, source, old is not None, held.name))


def refuse_partial(given: dict[str, Path], old: Source) -> None:
    """Stop a replacement that gives some of a source's files, edited or not, and no others."""
    held = {file.checksum for file in old.files}
    absent = Counter(file_key(file.name) for file in old.files if file.checksum not in given)
    edited = Counter(
        file_key(file.name) for checksum, file in given.items() if checksum not in held
    )
    if edited < absent:
        raise FeatureStoreError(
            f"{old.name} also has {listed(sorted(absent - edited))}, which replacing it would "
            "drop. Give all of its files or, to keep only these, add --drop-missing."
        )


def _edited_message(file: Path, source: Source, replacing: bool, renamed: str = "") -> str:
    name, count = quote(source.name), len(source.files)
    step = f"give --replace {name}"
    if replacing:
        step = f"first run: featurestore unload {name}"
    elif count > 1:
        step += f" and all of that source's files (it has {count:,})"
    problem = f"seems to have changed since it was loaded as {source.name}"
    if renamed:
        problem = f"seems to be an edited copy of {renamed}, which is loaded as {source.name}"
    return (
        f"{file} {problem}, so its old content would count twice. If it is a new version, {step}. "
        "If it is other data, give it a --name."
    )
